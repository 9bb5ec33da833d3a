import { compile, type End, peerGroup, suppliedGroup } from "../../blueprint/security/flow.ts";
import {
  CNIS,
  flowsOf,
  overlayRows,
  PROFILES,
  type ProfileRow,
  type SourceName,
} from "../../blueprint/security/profiles.ts";
import type { Cni, FirewallProfile, FlowEnd } from "../../config/spec.ts";
import { isWorld } from "../../core/cidr.ts";
import { groupBy, sortBy, unique } from "../../core/data.ts";
import type { Facts } from "../../model/facts.ts";
import { clusterTag, type Peer, type Rule, ruleIdentity } from "../../model/kinds/security.ts";
import { OWNER_TAG, type Owner } from "../../model/ownership.ts";
import type { Observed } from "../../model/resource.ts";
import { chosen } from "../conventions.ts";
import type { Imported } from "./cluster.ts";
import { tidy, unless } from "./reading.ts";

type Group = Observed<"securityGroup">;
/** By role. */
type Groups = ReadonlyMap<string, Group>;

const NO_SOURCES = { ssh: [], api: [], web: [], nodePorts: [], icmp: [] };

/** The groups that carry the cluster's tag or its name, but for those that EKS, Kubernetes or another keelson made. */
export function groupsFor({ name }: Owner, vpcId: string, facts: Facts): Group[] {
  const belongs = ({ props, tags }: Group) => {
    if (OWNER_TAG in tags || /^(k8s-|eks-cluster-sg-)/.test(props.name)) return false;
    if (Object.keys(tags).some((key) => key.startsWith(clusterTag("")))) return clusterTag(name) in tags;
    return props.name.startsWith(`${name}-`) || props.name.startsWith(`${name}_`);
  };
  const all = facts
    .all("securityGroup")
    .filter((it) => it.props.vpcId === vpcId && (it.ownership === "ours" || belongs(it)));
  return sortBy(all, (it) => it.props.name);
}

export const isWayOut = (it: Rule) => it.direction === "egress" && it.protocol === "all" && isWorld(it.peer.value);

const egressOf = (group: Group, rules: readonly Rule[]) =>
  rules.some((it) => it.groupId === group.id && isWayOut(it)) ? "open" : "listed";

export const endOf = ({ type, value }: Peer): FlowEnd => ({
  kind: type === "group" ? "securityGroup" : type === "prefixList" ? type : "cidr",
  value,
});

export function trafficFields({ protocol, fromPort, toPort }: Rule) {
  if (protocol.startsWith("icmp")) return { protocol, icmp: { type: unless(fromPort, -1), code: unless(toPort, -1) } };
  const ports = fromPort === toPort ? fromPort : `${fromPort}-${toPort}`;
  return { protocol: unless(protocol, "tcp"), ports };
}

/** Flows that differ only in their source become one. */
export const alike = (flows: readonly { readonly from?: string }[]) =>
  [...groupBy(flows, ({ from: _, ...rest }) => JSON.stringify(rest)).values()].map((all) => ({
    ...all[0],
    from: all.length > 1 ? all.map((it) => it.from) : all[0].from,
  }));

/** A flow between two roles is an egress rule too, where the sender's egress is listed. Other pairs go by id. */
function flowsFor(left: readonly Rule[], groups: Groups, all: readonly Rule[]) {
  const roles = new Map(
    [...groups].map(([role, group]) => [group.id, { role, open: egressOf(group, all) === "open" }]),
  );
  const unwritten = new Set(left.filter((it) => !isWayOut(it)).map(ruleIdentity));
  const flows = sortBy(left, (it) => (it.direction === "ingress" ? "0" : "1")).flatMap(
    (rule): { readonly from?: string; readonly to?: string }[] => {
      if (!unwritten.delete(ruleIdentity(rule))) return [];
      const own = roles.get(rule.groupId)?.role;
      const rest = { ...trafficFields(rule), why: rule.description };
      if (rule.direction === "egress") return [{ from: own, to: rule.peer.value, ...rest }];
      const peer = roles.get(rule.peer.value);
      const wayOut = ruleIdentity({
        ...rule,
        groupId: rule.peer.value,
        direction: "egress",
        peer: { type: "group", value: rule.groupId },
      });
      return [
        { from: peer && (peer.open || unwritten.delete(wayOut)) ? peer.role : rule.peer.value, to: own, ...rest },
      ];
    },
  );
  return alike(flows);
}

/** The fields of a known profile, if the groups have its names and all of its rules. */
function asProfile(name: string, profileName: FirewallProfile, live: readonly Group[], rules: readonly Rule[]) {
  const profile = PROFILES[profileName];
  const nameOf = (role: string) => profile.group({ name, role, cluster: name, clusterId: name }).name;
  const groups = new Map(
    profile.roles.flatMap((role) =>
      live.filter((it) => it.props.name === nameOf(role)).map((it) => [role, it] as const),
    ),
  );
  const [egress, mixed] = unique(live.map((it) => egressOf(it, rules)));
  if (groups.size !== profile.roles.length || groups.size !== live.length || mixed) return undefined;

  const controlPlane =
    profileName === "eks"
      ? rules.find((it) => it.fromPort === 1025 && it.peer.type === "group")?.peer.value
      : undefined;
  const named = (role: string): End[] => {
    const id = groups.get(role)?.id;
    return [id ? { ...peerGroup(id), egress } : suppliedGroup(controlPlane ?? "", role)];
  };
  const present = new Set(rules.map(ruleIdentity));
  const covered = new Set<string>();
  /** Whether the groups hold all the rules of these rows, which then need no flow. */
  function take(rows: readonly ProfileRow[], sources = {}): boolean {
    const ids = compile(flowsOf(rows, named, { ...NO_SOURCES, ...sources }))
      .filter((it) => it.props.groupId !== controlPlane)
      .map((it) => ruleIdentity(it.props));
    if (!ids.every((id) => present.has(id))) return false;
    for (const id of ids) covered.add(id);
    return ids.length > 0;
  }
  if (!take(profile.rows)) return undefined;
  const cnis = unique([profile.cni, ...(Object.keys(CNIS) as Cni[])]);
  const cni = profile.podHosts.length ? cnis.find((it) => take(overlayRows(profile, it))) : profile.cni;
  if (!cni) return undefined;

  const outside = rules.filter(
    (it) =>
      it.direction === "ingress" && !live.some(({ id }) => id === it.peer.value) && it.peer.value !== controlPlane,
  );
  const peers = [...new Map(outside.map((it) => [it.peer.value, endOf(it.peer)])).values()];
  const admitted = (source: SourceName) =>
    peers
      .filter((end) =>
        take(
          profile.rows.filter(([, , from]) => from === source),
          { [source]: [end] },
        ),
      )
      .map((it) => it.value);
  const sources = Object.fromEntries(
    (Object.keys(NO_SOURCES) as SourceName[]).map((source) => [source, admitted(source)]),
  );
  const tagged = Object.keys(live[0]?.tags ?? {})
    .find((key) => key.startsWith(clusterTag("")))
    ?.slice(clusterTag("").length);
  return {
    profile: profileName,
    cni: unless(cni, profile.cni),
    cluster: controlPlane && { name: unless(tagged, name), securityGroupId: controlPlane },
    clusterId: unless(live[0]?.tags.tectonicClusterID, name),
    egress: unless(egress, "open"),
    sources,
    allow: flowsFor(
      rules.filter((it) => !covered.has(ruleIdentity(it))),
      groups,
      rules,
    ),
  };
}

function asListed(name: string, live: readonly Group[], rules: readonly Rule[]) {
  const groups = new Map<string, Group>();
  for (const group of live) {
    const bare = group.props.name.startsWith(name) ? group.props.name.slice(name.length) : group.props.name;
    const plain =
      bare
        .replace(/[^\w-]+/g, "-")
        .replace(/^(sg-|pl-|[_-])+/, "")
        .slice(0, 56) || "main";
    const role = group.ownership === "ours" ? group.name : plain;
    groups.set(groups.has(role) ? `${role}-${groups.size}` : role, group);
  }
  const listed = [...groups].map(([role, group]) => {
    const usual = PROFILES.none.group({ name, role, cluster: name, clusterId: name });
    return {
      role,
      name: unless(group.props.name, usual.name),
      description: unless(group.props.description, usual.description),
      egress: unless(egressOf(group, rules), "open"),
    };
  });
  return { profile: "none", groups: listed, allow: flowsFor(rules, groups, rules) };
}

/** The `ClusterFirewall` of some live groups: a known profile where one fits. */
export function importFirewall({ name, region }: Owner, vpcId: string, live: readonly Group[], facts: Facts): Imported {
  const held = facts.all("rule").filter((it) => live.some(({ id }) => id === it.props.groupId));
  const rules = sortBy(
    held.filter((it) => !it.details?.controller).map((it) => it.props),
    ruleIdentity,
  );
  const known = (["eks", "kubeadm", "tectonic"] as const).map((it) => asProfile(name, it, live, rules)).find(Boolean);
  const tags = Object.entries(chosen(live[0]?.tags ?? {})).filter(
    ([key, value]) =>
      !/^(Name|tectonicClusterID|sigs\.k8s\.io\/.*)$/.test(key) && live.every((it) => it.tags[key] === value),
  );
  const document = tidy({
    apiVersion: "keelson/v1",
    kind: "ClusterFirewall",
    metadata: { name, region, tags: Object.fromEntries(tags) },
    vpcId,
    ...(known ?? asListed(name, live, rules)),
  });
  const notes = held
    .filter((it) => it.details?.controller)
    .map((it) => `The rule ${it.name}, which a Kubernetes controller manages.`);
  return { document, notes };
}
