import type { ClusterSpec } from "../../config/spec.ts";
import { nameInArn } from "../../core/arn.ts";
import { groupBy, memoised, unique } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import { NODES_OF } from "../../model/kinds/access.ts";
import { principalId } from "../../model/kinds/iam.ts";
import { iamPath } from "../../model/ownership.ts";
import { hasRef, ref } from "../../model/ref.ts";
import { keyOf, type Observed, type Part, type Resource, resource } from "../../model/resource.ts";
import { type Context, clusterRef } from "../context.ts";
import { accessKey, modeOf } from "./principals.ts";
import { generatedName, type RolePart } from "./role.ts";

const NODE_GROUPS = ["system:bootstrappers", "system:nodes"];

interface Nodes {
  readonly type: "EC2_LINUX" | "EC2_WINDOWS" | "HYBRID_LINUX";
  /** EKS grants a managed group's access itself, while it makes the group. */
  readonly managed?: boolean;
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
const declaredEntries = finder((it: ClusterSpec["accessConfig"]["accessEntries"][number]) => it.principalARN);
const liveRows = finder((it: Observed<"authMapping">) => it.props.principal);
const liveEntries = finder((it: Observed<"accessEntry">) => it.props.principalArn);
const liveGroups = finder((it: Observed<"nodegroup">) => it.props.roleArn);

const keyFor = (kind: "accessEntry" | "authMapping", role: RolePart) =>
  role.key ? keyOf(kind, role.key) : accessKey(kind, role.arn);

function entry(ctx: Context, role: RolePart, { type, path }: Nodes): Resource {
  const props = { cluster: clusterRef("name"), principalArn: role.arn, type, groups: [], policies: [] };
  const key = keyFor("accessEntry", role);
  return resource("accessEntry", NODES_OF + role.name, props, { key, tags: ctx.spec.metadata.tags, path });
}

function row(role: RolePart, { type, path }: Nodes): Resource {
  const props = {
    cluster: clusterRef("name"),
    list: "mapRoles",
    principal: role.arnWithoutPath,
    username: type === "HYBRID_LINUX" ? "system:node:{{SessionName}}" : "system:node:{{EC2PrivateDNSName}}",
    groups: type === "EC2_WINDOWS" ? [...NODE_GROUPS, "eks:kube-proxy-windows"] : NODE_GROUPS,
  } as const;
  const key = keyFor("authMapping", role);
  return resource("authMapping", NODES_OF + role.name, props, { key, path });
}

function declaredKey(ctx: Context, role: RolePart): string | undefined {
  if (modeOf(ctx) === "CONFIG_MAP") {
    const arn = declaredRows(ctx, role, ctx.spec.iamIdentityMappings)[0]?.arn;
    return arn && accessKey("authMapping", arn);
  }
  const entries = ctx.spec.accessConfig.accessEntries;
  const [declared] = declaredEntries(ctx, role, entries);
  if (declared?.type === "STANDARD") {
    ctx.report({
      id: "lockout-nodes",
      severity: "error",
      message: `Nodes use the role ${nameInArn(declared.principalARN)}, and an access entry of type STANDARD keeps them out of the cluster.`,
      fix: "Remove the entry, or give it the type EC2_LINUX or EC2_WINDOWS.",
      path: ["accessConfig", "accessEntries", entries.indexOf(declared)],
    });
  }
  return declared && accessKey("accessEntry", declared.principalARN);
}

/**
 * Asking for a managed group's access would race with EKS. So we only keep what we once made for other nodes of the
 * same role, and bring back an entry that a running group has lost.
 */
function managedAccess(ctx: Context, role: RolePart, nodes: Nodes): Resource[] {
  const { facts } = ctx;
  const mode = modeOf(ctx);
  const [liveEntry] = liveEntries(ctx, role, facts.all("accessEntry"));
  if (liveEntry)
    return liveEntry.ownership === "ours" || liveEntry.status === "failed" ? [entry(ctx, role, nodes)] : [];
  if (mode !== "API") {
    const ourRow = liveRows(ctx, role, facts.all("authMapping")).some((it) => it.ownership === "ours");
    return ourRow ? [row(role, nodes)] : [];
  }
  // A group that is only forecast has a reference for an id.
  const running = liveGroups(ctx, role, facts.all("nodegroup")).some((it) => it.status === "ready" && !hasRef(it.id));
  return running ? [entry(ctx, role, nodes)] : [];
}

/** The access entry or, on a cluster that has none, the aws-auth row that lets a role's nodes join. */
export function nodeAccess(ctx: Context, role: RolePart, nodes: Nodes): Access {
  const declared = declaredKey(ctx, role);
  if (declared) return { resources: [], keys: [declared] };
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
