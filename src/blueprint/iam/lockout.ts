import { nameInArn } from "../../core/arn.ts";
import { same } from "../../core/data.ts";
import { type AccessEntry, grantsClusterAdmin } from "../../model/kinds/access.ts";
import { principalId } from "../../model/kinds/iam.ts";
import type { AuthMapping } from "../../model/kinds/kubernetes.ts";
import { infoOf } from "../../model/kinds.ts";
import { resolveRefs } from "../../model/ref.ts";
import { isWritable, ofKind, type Resource } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { creatorAdmin } from "./access.ts";
import { modeOf } from "./principals.ts";

type Row = Omit<AuthMapping, "cluster">;

const MODE_PATH = ["accessConfig", "authenticationMode"];

/** The entries and rows that the file asks for, by `principalId`. */
function wantedAccess(resources: readonly Resource[]) {
  const known = new Map(ofKind(resources, "role").map((it) => [it.key, it.known]));
  const idOf = (arn: string) => principalId(resolveRefs(arn, ({ key, attr }) => known.get(key)?.[attr]));
  return {
    entries: new Map(ofKind(resources, "accessEntry").map(({ props }) => [idOf(props.principalArn), props])),
    rows: new Map<string, Row>(ofKind(resources, "authMapping").map(({ props }) => [idOf(props.principal), props])),
  };
}

type Wanted = ReturnType<typeof wantedAccess>;

/** The entries that the cluster will have: what is not ours stays as it is. */
function entriesAfter({ facts }: Context, wanted: Wanted): Map<string, AccessEntry> {
  const entries = new Map(wanted.entries);
  for (const have of facts.all("accessEntry")) {
    const id = principalId(have.props.principalArn);
    if (!isWritable(have) || (have.ownership === "claimable" && !entries.has(id))) entries.set(id, have.props);
  }
  return entries;
}

// RBAC may bind any group or chosen user name to cluster-admin, and keelson does not read RBAC.
const mayAdminister = ({ type, policies, groups, username }: AccessEntry) =>
  type === "STANDARD" &&
  (policies.some((it) => /\/AmazonEKS(Cluster)?AdminPolicy$/.test(it.arn) && !it.namespaces.length) ||
    groups.length > 0 ||
    (username !== undefined && !username.startsWith("arn:")));

const isForNodes = (row: Row) => row.groups.includes("system:nodes");
const isForAdmins = (row: Row) => row.groups.includes("system:masters");

function noAdmin(ctx: Context, message: string, severity: "error" | "warning" = "error"): void {
  const fix = "Add an access entry with AmazonEKSClusterAdminPolicy and the scope `cluster`.";
  ctx.report({ id: "lockout-admin", severity, message, fix, path: ["accessConfig"] });
}

function checkNewCluster(ctx: Context, wanted: Wanted): void {
  // Rows of aws-auth do not count: it takes an administrator to write them.
  if (creatorAdmin(ctx) || [...wanted.entries.values()].some(mayAdminister)) return;
  const why = ctx.spec.accessConfig.bootstrapClusterCreatorAdminPermissions
    ? "the file's entry for you, its creator, grants less"
    : "bootstrapClusterCreatorAdminPermissions is false";
  noAdmin(ctx, `The cluster would have no administrator: ${why}, and no access entry makes one.`);
}

function checkAdmins(ctx: Context, wanted: Wanted): void {
  const admins = ctx.facts.all("accessEntry").filter((it) => grantsClusterAdmin(it.props));
  if (!admins.length || [...entriesAfter(ctx, wanted).values()].some(mayAdminister)) return;
  const loss = `This takes away the last administrator (${admins.map((it) => it.props.principalArn).join(", ")})`;
  if (ctx.spec.identityProviders.length) {
    noAdmin(ctx, `${loss}, unless one signs in through the identity provider.`, "warning");
    return;
  }
  const live = modeOf(ctx) === "API" ? [] : ctx.facts.get("authRows", ctx.owner.name);
  if (!live) {
    noAdmin(ctx, `${loss}, unless aws-auth names one. It could not be read.`, "warning");
    return;
  }
  const rows = new Map(wanted.rows);
  for (const { row, ours } of live) if (!ours) rows.set(principalId(row.principal), row);
  // A principal's entry hides its row.
  const entries = entriesAfter(ctx, wanted);
  if (![...rows].some(([id, row]) => !isForNodes(row) && !entries.has(id))) noAdmin(ctx, `${loss}.`);
}

/** Others may still administer the cluster, but every later run as this caller would fail at its Kubernetes objects. */
function checkCaller(ctx: Context, wanted: Wanted, resources: readonly Resource[]): void {
  const caller = principalId(ctx.facts.get("identity", null)?.arn ?? "");
  const own = ctx.facts.all("accessEntry").find((it) => principalId(it.props.principalArn) === caller);
  if (!own || !mayAdminister(own.props)) return;
  const entries = entriesAfter(ctx, wanted);
  const next = entries.get(caller);
  if (next ? mayAdminister(next) : wanted.rows.has(caller)) return;
  // The loss of the last administrator has its own finding.
  if (![...entries.values()].some(mayAdminister)) return;
  const needsApi = resources.some((it) => infoOf(it.kind).area === "kubernetes");
  const rows = needsApi && !next && modeOf(ctx) !== "API" ? ctx.facts.get("authRows", ctx.owner.name) : [];
  if (rows?.some(({ row, ours }) => !ours && principalId(row.principal) === caller)) return;
  ctx.report({
    id: "lockout-caller",
    severity: needsApi && rows ? "error" : "warning",
    message: `This takes away your own access as an administrator (${own.props.principalArn})${needsApi ? ", which keelson needs for the file's Kubernetes objects" : ""}.`,
    fix: "Keep your entry in accessConfig.accessEntries, or apply this as an administrator who stays.",
    path: ["accessConfig", "accessEntries"],
  });
}

/** The roles of running nodes that are not ours, and so stay whatever the file says. */
function foreignNodeRoles({ facts }: Context): Set<string> {
  const profileRole = (templateId: string | undefined) =>
    facts.byId("instanceProfile", facts.byId("launchTemplate", templateId)?.props.profileArn)?.props.roleArn;
  const roles = [
    ...[...facts.all("nodegroup"), ...facts.all("fargateProfile")].map((it) => !isWritable(it) && it.props.roleArn),
    ...facts.all("autoScalingGroup").map((it) => !isWritable(it) && profileRole(it.props.templateId)),
  ];
  return new Set(roles.flatMap((arn) => (arn ? principalId(arn) : [])));
}

function checkNodes(ctx: Context, wanted: Wanted): void {
  const inUse = foreignNodeRoles(ctx);
  for (const profile of ctx.spec.fargateProfiles) {
    const arn = profile.podExecutionRoleARN ?? ctx.spec.iam.fargatePodExecutionRoleARN;
    if (arn) inUse.add(principalId(arn));
  }
  const entries = entriesAfter(ctx, wanted);
  const granted = [
    ...ctx.facts
      .all("accessEntry")
      .flatMap((it) => (isWritable(it) && it.props.type !== "STANDARD" ? it.props.principalArn : [])),
    ...ctx.facts.all("authMapping").flatMap((it) => (isWritable(it) && isForNodes(it.props) ? it.props.principal : [])),
  ];
  for (const arn of granted) {
    const id = principalId(arn);
    const entry = entries.get(id);
    if (!inUse.has(id) || (entry ? entry.type !== "STANDARD" : wanted.rows.has(id))) continue;
    ctx.report({
      id: "lockout-nodes",
      severity: "error",
      message: `Running nodes use the role ${nameInArn(arn)}, and this takes away its access to the cluster.`,
      fix: `Keep a node access entry for ${arn} in accessConfig.accessEntries, or delete those nodes first.`,
      path: ["accessConfig"],
    });
  }
}

/** The move to API cannot be undone, and ends every row of aws-auth. */
function checkMoveToApi(ctx: Context, wanted: Wanted): void {
  const live = ctx.facts.get("authRows", ctx.owner.name);
  if (!live) {
    ctx.report({
      id: "lockout-unknown",
      severity: "warning",
      message: "aws-auth could not be read, so it is not known who loses access when the mode becomes API.",
      fix: "Plan from where the Kubernetes API answers, and as somebody whom it lets in.",
      path: MODE_PATH,
    });
    return;
  }
  const entries = entriesAfter(ctx, wanted);
  const declared = new Set(ctx.spec.iamIdentityMappings.map((it) => principalId(it.arn ?? it.account ?? "")));
  // When entries are first turned on, EKS makes them for its own nodes.
  const firstEntries = ctx.liveCluster?.props.authenticationMode === "CONFIG_MAP";
  const eksNodes = [...ctx.facts.all("nodegroup"), ...ctx.facts.all("fargateProfile")];
  const migrated = new Set(firstEntries ? eksNodes.map((it) => principalId(it.props.roleArn)) : []);
  for (const { row, ours } of live) {
    const id = principalId(row.principal);
    // Taking a mapping out of the file is asking for it to end.
    if (entries.has(id) || migrated.has(id) || (ours && !declared.has(id))) continue;
    const [finding, who] = isForNodes(row)
      ? ["lockout-nodes", "The nodes of "]
      : ["lockout-admin", "The administrator "];
    const vital = isForNodes(row) || isForAdmins(row);
    ctx.report({
      id: vital ? finding : "aws-auth-row-ends",
      severity: vital ? "error" : "warning",
      message: `${vital ? who : ""}${row.principal} would lose access: it has a row in aws-auth and no access entry, and the mode API ignores aws-auth.`,
      fix: "Add an access entry for it or, if it needs no access, delete its row.",
      path: MODE_PATH,
    });
  }
}

function reportUndeclared(ctx: Context, wanted: Wanted): void {
  for (const { ownership, props } of ctx.facts.all("accessEntry")) {
    if (ownership !== "foreign" || wanted.entries.has(principalId(props.principalArn))) continue;
    const grants = [...props.policies.map((it) => nameInArn(it.arn)), ...props.groups].join(", ") || props.type;
    ctx.report({
      id: "access-entry-undeclared",
      severity: "warning",
      message: `${props.principalArn} has an access entry (${grants}) that is not in the file. keelson leaves it alone.`,
      fix: "Add it to accessConfig.accessEntries, or delete it with `aws eks delete-access-entry`.",
    });
  }
}

/** EKS would say so only once the cluster exists. Roles of other accounts cannot be seen. */
function reportMissingRoles(ctx: Context, resources: readonly Resource[]): void {
  const made = ofKind(resources, "role").flatMap((it) => it.known?.arn ?? []);
  const roles = new Set([...made, ...ctx.facts.all("role").map((it) => it.id)].map(principalId));
  for (const [index, { principalARN: arn }] of ctx.spec.accessConfig.accessEntries.entries()) {
    if (!arn.includes(`:${ctx.account}:role/`) || roles.has(principalId(arn))) continue;
    ctx.report({
      id: "access-entry-role-missing",
      severity: "warning",
      message: `The role ${arn} does not exist, and EKS refuses an access entry for a role that does not.`,
      fix: "Correct the ARN, or create the role first.",
      path: ["accessConfig", "accessEntries", index, "principalARN"],
    });
  }
}

const movesToApi = (ctx: Context) =>
  modeOf(ctx) === "API" && ctx.liveCluster !== undefined && ctx.liveCluster.props.authenticationMode !== "API";

/**
 * Whether this stage must stop at API_AND_CONFIG_MAP. Entries wait for the cluster's changes, so going on to API at
 * once would end aws-auth before the entries that replace it are in place.
 */
export function holdsBackApiMode(ctx: Context, resources: readonly Resource[]): boolean {
  if (!movesToApi(ctx)) return false;
  const live = new Map(ctx.facts.all("accessEntry").map((it) => [principalId(it.props.principalArn), it]));
  const grants = ({ type, groups, policies }: AccessEntry) => ({ type, groups, policies });
  return [...wantedAccess(resources).entries].some(([id, want]) => {
    const have = live.get(id);
    return !have || (isWritable(have) && !same(grants(want), grants(have.props)));
  });
}

/** Reports what would leave the cluster without an administrator or cut off its nodes. What is unknown only warns. */
export function lockoutFindings(ctx: Context, resources: readonly Resource[]): void {
  const wanted = wantedAccess(resources);
  if (ctx.facts.online) reportMissingRoles(ctx, resources);
  if (!ctx.liveCluster) {
    // Offline, the cluster may well exist already, with administrators that the file does not name.
    if (ctx.facts.online) checkNewCluster(ctx, wanted);
    return;
  }
  checkAdmins(ctx, wanted);
  checkCaller(ctx, wanted, resources);
  checkNodes(ctx, wanted);
  if (movesToApi(ctx)) checkMoveToApi(ctx, wanted);
  reportUndeclared(ctx, wanted);
}
