import type { ClusterSpec } from "../../config/spec.ts";
import { nameInArn } from "../../core/arn.ts";
import { groupBy, memoised, unique } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import { accessKey } from "../../model/access-key.ts";
import { AUTO_NODE_POLICY, NODES_OF } from "../../model/kinds/access.ts";
import { principalId } from "../../model/kinds/iam.ts";
import { NODE_GROUPS } from "../../model/kinds/kubernetes.ts";
import { iamPath } from "../../model/ownership.ts";
import { hasRef, ref } from "../../model/ref.ts";
import {
  isWritable,
  keyOf,
  type Observed,
  type Origin,
  type Part,
  type Resource,
  resource,
} from "../../model/resource.ts";
import { type Context, clusterRef } from "../context.ts";
import { kubernetesHasAnswered, modeOf } from "./principals.ts";
import { generatedName, type RolePart } from "./role.ts";

const MORE_GROUPS: { readonly [T in Nodes["type"]]?: readonly string[] } = {
  EC2_WINDOWS: ["eks:kube-proxy-windows"],
  FARGATE_LINUX: ["system:node-proxier"],
};

interface Nodes {
  /** `EC2` is Auto Mode's. */
  readonly type: "EC2_LINUX" | "EC2_WINDOWS" | "HYBRID_LINUX" | "FARGATE_LINUX" | "EC2";
  /** EKS grants the access itself, while it makes a managed group, a Fargate profile or a node pool. */
  readonly managed?: boolean;
  readonly origin?: Origin;
  readonly path: Path;
}

interface Access extends Part {
  /** What the nodes must wait for. */
  readonly keys: readonly string[];
}

/** Tells whether an ARN is this role's. Offline the account is not known, and the name has to do. */
function matcher({ account, partition }: Context, role: RolePart): (arn: string) => boolean {
  const own = role.key ? `arn:${partition}:iam::${account}:role/${role.name}` : role.arn;
  return hasRef(own)
    ? (arn) => arn.includes(":role/") && nameInArn(arn).toLowerCase() === role.name.toLowerCase()
    : (arn) => principalId(arn) === principalId(own);
}

/** Finds the items that name a role without reading them all, since every node group asks. */
function finder<T>(arnOf: (item: T) => string) {
  const nameOf = (arn: string) => nameInArn(principalId(arn));
  const indexOf = memoised((items: readonly T[]) => groupBy(items, (it) => nameOf(arnOf(it))));
  return (ctx: Context, role: RolePart, items: readonly T[]): T[] => {
    const [isRole, index] = [matcher(ctx, role), indexOf(items)];
    const namesakes = unique([role.name, role.arn].map(nameOf)).flatMap((name) => index.get(name) ?? []);
    return namesakes.filter((it) => isRole(arnOf(it)));
  };
}

const declaredRows = finder((it: ClusterSpec["iamIdentityMappings"][number]) => it.arn ?? "");
export const declaredEntries = finder((it: ClusterSpec["accessConfig"]["accessEntries"][number]) => it.principalARN);
const liveRows = finder((it: Observed<"authMapping">) => it.props.principal);
const liveEntries = finder((it: Observed<"accessEntry">) => it.props.principalArn);
const liveGroups = finder((it: Observed<"nodegroup">) => it.props.roleArn);
const liveProfiles = finder((it: Observed<"fargateProfile">) => it.props.roleArn);

export const keyFor = (kind: "accessEntry" | "authMapping", role: RolePart) =>
  role.key ? keyOf(kind, role.key) : accessKey(kind, role.arn);

function entry(ctx: Context, role: RolePart, { type, origin, path }: Nodes): Resource {
  const arn = `arn:${ctx.partition}:eks::aws:cluster-access-policy/${AUTO_NODE_POLICY}`;
  const policies = type === "EC2" ? [{ arn, namespaces: [] }] : [];
  const props = { cluster: clusterRef("name"), principalArn: role.arn, type, groups: [], policies };
  const key = keyFor("accessEntry", role);
  return resource("accessEntry", NODES_OF + role.name, props, { key, tags: ctx.spec.metadata.tags, origin, path });
}

function row(role: RolePart, { type, path }: Nodes): Resource {
  const props = {
    cluster: clusterRef("name"),
    list: "mapRoles",
    principal: role.arnWithoutPath,
    username: type.startsWith("EC2_") ? "system:node:{{EC2PrivateDNSName}}" : "system:node:{{SessionName}}",
    groups: [...NODE_GROUPS, ...(MORE_GROUPS[type] ?? [])],
  } as const;
  const key = keyFor("authMapping", role);
  return resource("authMapping", NODES_OF + role.name, props, { key, path });
}

function declaredKey(ctx: Context, role: RolePart, { type }: Nodes): string | undefined {
  if (modeOf(ctx) === "CONFIG_MAP") {
    const arn = declaredRows(ctx, role, ctx.spec.iamIdentityMappings)[0]?.arn;
    return arn && accessKey("authMapping", arn);
  }
  const entries = ctx.spec.accessConfig.accessEntries;
  const [declared] = declaredEntries(ctx, role, entries);
  if (declared?.type === "STANDARD") {
    ctx.report("lockout-nodes", {
      message: `Nodes use the role ${nameInArn(declared.principalARN)}, and an access entry of type STANDARD keeps them out of the cluster.`,
      fix: `Remove the entry, or give it the type ${type}.`,
      path: ["accessConfig", "accessEntries", entries.indexOf(declared)],
    });
  }
  return declared && accessKey("accessEntry", declared.principalARN);
}

/** Whether EKS has had its turn at granting the access. What is only forecast has a reference for an id. */
function isRunning(ctx: Context, role: RolePart, { type }: Nodes): boolean {
  const { facts, liveCluster } = ctx;
  const isReady = (it: Observed) => it.status === "ready" && !hasRef(it.id);
  if (type === "FARGATE_LINUX") return liveProfiles(ctx, role, facts.all("fargateProfile")).some(isReady);
  if (type !== "EC2") return liveGroups(ctx, role, facts.all("nodegroup")).some(isReady);
  const autoMode = liveCluster && isReady(liveCluster) ? liveCluster.props.autoMode : undefined;
  // Without built-in pools EKS names no role, and node classes go on using ours.
  const arn = autoMode && (autoMode.nodeRoleArn ?? facts.keyed("role", role.key ?? "")[0]?.id);
  return arn !== undefined && matcher(ctx, role)(arn);
}

/**
 * Asking for what EKS grants itself would race with it. So we only keep what we once made, and bring back what running
 * nodes have lost.
 */
function managedAccess(ctx: Context, role: RolePart, nodes: Nodes): Resource[] {
  const { facts } = ctx;
  const [liveRow] = liveRows(ctx, role, facts.all("authMapping"));
  if (modeOf(ctx) === "CONFIG_MAP") {
    const isLost = !liveRow && kubernetesHasAnswered(facts) && isRunning(ctx, role, nodes);
    return isLost || liveRow?.ownership === "ours" ? [row(role, nodes)] : [];
  }
  const [live] = liveEntries(ctx, role, facts.all("accessEntry"));
  // When entries are first turned on, EKS makes them from its own rows, which go on working meanwhile.
  const migrates =
    ctx.liveCluster?.props.authenticationMode === "CONFIG_MAP" &&
    modeOf(ctx) !== "API" &&
    liveRow?.ownership !== "ours";
  if (!live) return !migrates && isRunning(ctx, role, nodes) ? [entry(ctx, role, nodes)] : [];
  const lostPolicy = live.props.type === "EC2" && nodes.type === "EC2" && !live.props.policies.length;
  const isBroken = live.status === "failed" || (lostPolicy && isWritable(live));
  return live.ownership === "ours" || isBroken ? [entry(ctx, role, nodes)] : [];
}

/** The access entry or, on a cluster that has none, the aws-auth row that lets a role's nodes join. */
export function nodeAccess(ctx: Context, role: RolePart, nodes: Nodes): Access {
  const declared = declaredKey(ctx, role, nodes);
  if (declared) return { resources: [], keys: [declared] };
  const { nodeRoleARN } = ctx.spec.autoModeConfig;
  if (!nodes.managed && nodeRoleARN && matcher(ctx, role)(nodeRoleARN)) {
    ctx.report("field-conflict", {
      message: `The role ${role.name} is also autoModeConfig.nodeRoleARN. A role has one access entry, and Auto Mode's is of type EC2, not ${nodes.type}.`,
      fix: "Give one of the two a role of its own.",
      path: nodes.path,
    });
  }
  const resources = nodes.managed
    ? managedAccess(ctx, role, nodes)
    : [modeOf(ctx) === "CONFIG_MAP" ? row(role, nodes) : entry(ctx, role, nodes)];
  return { resources, keys: resources.map((it) => it.key) };
}

/**
 * Each role gets a profile of its own. Swapping the role inside one would leave running nodes without credentials,
 * where a new profile brings new nodes first.
 */
export function instanceProfileFor(
  ctx: Context,
  role: RolePart,
  { purpose, path }: { readonly purpose: string; readonly path: Path },
): Part & { readonly arn: string; readonly name: string } {
  const key = keyOf("instanceProfile", `${purpose}/${role.name}`);
  const [live] = ctx.facts.keyed("instanceProfile", key);
  const name = live?.props.name ?? generatedName(ctx.owner, purpose, role.name);
  const props = { name, path: live?.props.path ?? iamPath(ctx.owner), roleArn: role.arn };
  const arn = `arn:${ctx.partition}:iam::${ctx.account}:instance-profile${props.path}${name}`;
  const known = hasRef(arn) ? { name } : { name, id: arn, arn };
  const profile = resource("instanceProfile", name, props, { key, known, tags: ctx.spec.metadata.tags, path });
  return { resources: [profile], arn: ref(key, "arn"), name: ref(key, "name") };
}
