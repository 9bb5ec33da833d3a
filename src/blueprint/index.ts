import { pinnedAccount } from "../config/pin.ts";
import type { ClusterSpec, Config } from "../config/spec.ts";
import { partitionOf } from "../core/arn.ts";
import type { Dict } from "../core/data.ts";
import { collector } from "../core/diagnostic.ts";
import { must } from "../core/error.ts";
import type { Facts } from "../model/facts.ts";
import type { Owner } from "../model/ownership.ts";
import { ACCOUNT_REF, DNS_SUFFIX_REF, PARTITION_REF } from "../model/ref.ts";
import { type Graph, isAlive } from "../model/resource.ts";
import { dueGroups, holding, lagsBehind, waitingGroups } from "./cluster/catching-up.ts";
import { compose } from "./cluster/compose.ts";
import { type VersionStep, versionPlan } from "./cluster/version.ts";
import { checkAccounts } from "./own-account.ts";
import { firewallGraph } from "./security/index.ts";
import { withWritten } from "./written.ts";

type Documents = Pick<Config, "cluster" | "firewall"> & Partial<Pick<Config, "secrets">>;

export interface BlueprintOptions {
  /** The text of the SSH public key files that the file names, by the path as written. */
  readonly publicKeys?: Dict;
  /** Leave the account, the partition and the DNS suffix as references. */
  readonly portable?: boolean;
  /** Upgrade managed node groups with every step of the control plane, and not once at the end. */
  readonly levelNodes?: boolean;
}

export interface Hops {
  /** Before an upgrade: the file, drawn for the version that the control plane has. */
  readonly levelled?: Graph;
  readonly next: Graph;
}

export function ownerOf({ cluster, firewall }: Documents): Owner {
  const { name, region } = must(cluster ?? firewall, "a cluster or a firewall").metadata;
  return { type: cluster ? "cluster" : "firewall", region, name };
}

function clusterHops(config: Documents, spec: ClusterSpec, facts: Facts, options: BlueprintOptions): Hops {
  const { publicKeys = {}, portable } = options;
  const partition = partitionOf(spec.metadata.region);
  const shared = {
    spec,
    firewall: config.firewall,
    facts,
    owner: ownerOf(config),
    account: (portable ? undefined : facts.get("identity", null)?.account) ?? ACCOUNT_REF,
    partition: portable ? PARTITION_REF : partition.id,
    dnsSuffix: portable ? DNS_SUFFIX_REF : partition.dnsSuffix,
    // One that failed or is going settles nothing: it will be made anew.
    liveCluster: facts.all("cluster").find(isAlive),
    publicKeys,
  };
  const account = shared.account === ACCOUNT_REF ? pinnedAccount(config) : shared.account;
  const { findings: general, report } = collector();
  if (account) checkAccounts(spec, account, report);
  const plan = versionPlan({ ...shared, report });
  if (!plan.hop) return { next: { resources: [], outputs: {}, findings: general } };

  function draw(hop: VersionStep): Graph {
    const { findings, report } = collector();
    const live = hop.midUpgrade ? shared.liveCluster?.props.version : undefined;
    const waiting = live ? waitingGroups(shared, dueGroups(facts, live, options.levelNodes)) : new Set<string>();
    const { resources: drawn, outputs, partial } = compose({ ...shared, ...hop, waitingGroups: waiting, report });
    const graph = { resources: withWritten(drawn, config.secrets), outputs, findings: [...general, ...findings] };
    return live ? { ...graph, partial: true, holds: holding(graph, waiting) } : { ...graph, partial };
  }

  return { levelled: plan.levelling && draw(plan.levelling), next: draw(plan.hop) };
}

export function hopsOf(config: Documents, facts: Facts, options: BlueprintOptions): Hops {
  if (config.cluster) return clusterHops(config, config.cluster, facts, options);
  return { next: firewallGraph(must(config.firewall, "a cluster or a firewall"), facts) };
}

/** What the control plane cannot leave behind catches up before it moves on. */
export const dueHop = ({ levelled, next }: Hops, facts: Facts): Graph =>
  levelled && lagsBehind(levelled, facts) ? levelled : next;

/** What a file asks for, given what is known. During an upgrade, that is the next hop. */
export const blueprint = (config: Documents, facts: Facts, options: BlueprintOptions = {}): Graph =>
  dueHop(hopsOf(config, facts, options), facts);
