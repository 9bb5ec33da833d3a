// The step between observation and diff for what another tool made. It finds the live resource that stands for each
// wanted one, and shows the account as `adopt` would leave it. A drift report is the ordinary plan of that account.

import { type BlueprintOptions, blueprint, dueHop, hopsOf, ownerOf } from "../blueprint/index.ts";
import { runningGroups } from "../blueprint/nodes/live.ts";
import type { Config } from "../config/spec.ts";
import type { Dict } from "../core/data.ts";
import type { Finding } from "../core/diagnostic.ts";
import { type Facts, factsOf } from "../model/facts.ts";
import { ADOPTED_TAG, OWNER_TAG, type Owner, ownershipTags, tagsFor } from "../model/ownership.ts";
import { type Graph, isWhole, nameInKey, type Observed, ofKind, type Resource } from "../model/resource.ts";
import { adoptedTags, allows, keptTags } from "./allowances.ts";
import { asOurs, bind, keysOf, type MayBind, unbound } from "./bind.ts";
import { losses, unsaidFinding, withoutSettledTags } from "./carry.ts";
import { allowancesFor, type Comparing, seenOnceOurs, unsaidUserData } from "./equivalents.ts";
import { fit } from "./fit.ts";
import { type Tier, TREATMENT } from "./kinds.ts";
import { candidates } from "./parts.ts";
import { ofPresent, undescribed, untagged, withoutNewNetwork } from "./report.ts";

type Documents = Pick<Config, "cluster" | "firewall">;

export interface Binding {
  /** As it was observed. */
  readonly have: Observed;
  readonly tier: Tier;
  /** The tags that would make it ours. */
  readonly tags: Dict;
}

export interface Recognition {
  /** The cluster or firewall is not ours. */
  readonly readOnly: boolean;
  readonly bindings: readonly Binding[];
  /** What to plan against. */
  readonly live: readonly Observed[];
  readonly findings: readonly Finding[];
  /** The blueprint, for `live` or for a later stage of it. */
  draw(facts: Facts): Graph;
}

export interface RecognitionOptions extends BlueprintOptions {
  /** Bind all that could be adopted, even if the cluster is ours already. */
  readonly adopting?: boolean;
}

function tierOf(have: Observed, cluster: Observed<"cluster"> | undefined): Tier {
  // EKS cannot delete its own group while a rule names it.
  const eksGroup = cluster?.attrs.securityGroupId;
  if (!cluster || (have.kind === "rule" && [have.props.groupId, have.props.peer.value].includes(eksGroup ?? "")))
    return "core";
  return TREATMENT[have.kind].tier;
}

/** The groups that have the names of a standalone firewall's, and are no keelson's. */
export function foreignGroups(config: Documents, live: readonly Observed[]): Observed<"securityGroup">[] {
  if (config.cluster || live.every((it) => it.kind !== "securityGroup" || OWNER_TAG in it.tags)) return [];
  const wanted = ofKind(blueprint(config, factsOf()).resources, "securityGroup").filter(
    ({ key }) => !live.some((it) => it.key === key && it.ownership === "ours"),
  );
  return ofKind(live, "securityGroup").filter(
    ({ props, tags }) =>
      !(OWNER_TAG in tags) && wanted.some((it) => it.props.name === props.name && it.props.vpcId === props.vpcId),
  );
}

/** A version that was added before adoption, and that no group runs, is not what the file is held against. */
function atVersionInUse(have: Observed, facts: Facts): Observed {
  if (have.kind !== "launchTemplate" || !allows(have, "unused version", have.attrs.version)) return have;
  const name = nameInKey(have);
  const [group] = [...runningGroups(facts, "nodegroup", name), ...runningGroups(facts, "autoScalingGroup", name)];
  const used =
    group && facts.get("templateVersion", { id: have.id, version: group.have.props.templateVersion ?? "$Default" });
  return used ? { ...have, props: used.props, attrs: { version: used.version } } : have;
}

/** A bound resource as `adopt` would leave it: with its allowances, and the rest of our tags. */
function asAdopted(comparing: Comparing, owner: Owner, want: Resource, have: Observed): Observed {
  const seen = seenOnceOurs(want, have);
  const allowances = adoptedTags(allowancesFor(comparing, want, have, seen));
  const kept = keptTags(want, { ...have, tags: { ...have.tags, ...allowances } });
  const tags = { ...have.tags, ...ownershipTags(tagsFor(owner, { ...want, tags: kept })), ...allowances };
  return { ...seen, key: want.key, name: want.name, tags };
}

/** In a firewall's group, every rule is the file's business. In a cluster's, the other tool's layout stays. */
function withRuleOwnership(live: readonly Observed[], isFirewall: boolean): Observed[] {
  const adopted = new Set(live.filter((it) => ADOPTED_TAG in it.tags).map((it) => it.id));
  return live.map((it) => {
    if (it.kind !== "rule" || it.ownership === "ours" || !adopted.has(it.props.groupId)) return it;
    if (OWNER_TAG in it.tags || it.details?.controller) return it;
    return it.ownership === "referenced" ? it : { ...it, ownership: isFirewall ? "stray" : "foreign" };
  });
}

/** `undefined` where keelson made everything itself, or nothing exists yet. */
export function recognise(
  config: Documents,
  observed: Facts,
  options: RecognitionOptions = {},
): Recognition | undefined {
  const [cluster] = observed.all("cluster");
  const theirGroups = foreignGroups(config, observed.live);
  const readOnly = cluster ? cluster.ownership !== "ours" : theirGroups.length > 0;
  const takesAll = readOnly || Boolean(options.adopting);
  if (!takesAll && !observed.live.some((it) => it.ownership === "ours" && ADOPTED_TAG in it.tags)) return undefined;

  const facts = factsOf(
    observed.live.map((it) => atVersionInUse(it, observed)),
    observed.get,
  );
  const mayBind: MayBind = (have) => have.status !== "deleting" && (takesAll || tierOf(have, cluster) !== "core");
  const offered = keysOf(config.cluster && cluster ? candidates(config.cluster, facts, cluster) : [], facts, mayBind);
  const { resources } = blueprint(config, asOurs(facts, offered), options);
  const wanted = new Map(resources.map((it) => [it.key, it]));
  const keys = bind(offered, wanted, facts, mayBind);
  const comparing = { spec: config.cluster, adopting: options.adopting, facts: asOurs(facts, keys), wanted };

  const bindings: Binding[] = [];
  const unsaid: Finding[] = [];
  const shown = facts.live.map((have): Observed => {
    const want = wanted.get(keys.get(have) ?? "");
    if (!want) return unbound(have);
    const it = asAdopted(comparing, ownerOf(config), want, have);
    const lost = unsaidUserData(comparing, want, have)?.lost ?? [];
    if (lost.length) unsaid.push(unsaidFinding(want, lost));
    bindings.push({ have, tier: tierOf(have, cluster), tags: ownershipTags(it.tags) });
    return { ...it, ownership: takesAll ? "ours" : "referenced" };
  });
  const live = withRuleOwnership(shown, !cluster);
  const adopted = new Map(live.filter((it) => ADOPTED_TAG in it.tags).map((it) => [it.id, it]));
  const networkIsTheirs = live.some((it) => it.kind === "vpc" && it.ownership === "referenced");

  function draw(known: Facts): Graph {
    // The blueprint describes only what is ours. And what a later stage forecasts has lost the other tool's tags.
    const view = factsOf(
      known.live.map((it): Observed => {
        const first = adopted.get(it.id);
        return first ? { ...it, ownership: "ours", tags: { ...it.tags, ...first.tags } } : it;
      }),
      known.get,
    );
    const { levelled, next } = hopsOf(config, view, options);
    function fitted(graph: Graph): Graph {
      const resources = fit(graph.resources, view);
      // Neither a drift report nor `adopt` makes the edit.
      const refusals = takesAll ? [] : losses(resources, view);
      const findings = [...withoutSettledTags(graph.findings, resources, view), ...refusals];
      return { ...graph, resources, findings, whole: isWhole(graph), outputs: ofPresent(graph.outputs, resources) };
    }
    const graph = dueHop({ levelled: levelled && fitted(levelled), next: fitted(next) }, view);
    return networkIsTheirs ? withoutNewNetwork(graph, view) : graph;
  }

  const findings = [...undescribed(live), ...unsaid, ...(options.adopting ? [] : untagged(theirGroups, observed.live))];
  return { readOnly, bindings, live, findings: takesAll ? findings : [], draw };
}
