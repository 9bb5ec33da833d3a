import type * as Eks from "@aws-sdk/client-eks";
import { nameInArn, parseArn } from "../../core/arn.ts";
import { addAuthRow, removeAuthRow, withoutPath } from "../kubernetes/aws-auth.ts";
import { type Context, lookUp } from "../service.ts";
import { badRequest, checkChoice, checkRoom, eksTags, inUse, invalid, need, notFound } from "./refusals.ts";
import { dated, idempotent, listed, seenIn } from "./replies.ts";
import { type AccessEntry, type Capability, type Cluster, childArn, clusterNamed, runningCluster } from "./state.ts";

const NODE = { username: "system:node:{{EC2PrivateDNSName}}", groups: ["system:bootstrappers", "system:nodes"] };
const SESSION_NODE = { ...NODE, username: "system:node:{{SessionName}}" };

/** What Kubernetes takes a machine of each type of entry for. */
const NODE_TYPES = {
  EC2: SESSION_NODE,
  EC2_LINUX: NODE,
  EC2_WINDOWS: { ...NODE, groups: [...NODE.groups, "eks:kube-proxy-windows"] },
  FARGATE_LINUX: { ...SESSION_NODE, groups: [...NODE.groups, "system:node-proxier"] },
  HYBRID_LINUX: SESSION_NODE,
  HYPERPOD_LINUX: SESSION_NODE,
};
type NodeType = keyof typeof NODE_TYPES;

const POLICIES =
  "ACK Admin AdminView ArgoCD ArgoCDCluster AutoNode BlockStorage ClusterAdmin Compute Edit Hybrid KRO LoadBalancing Networking SecretAdmin SecretReader View"
    .split(" ")
    .map((name) => `AmazonEKS${name}Policy`);

const policyArnOf = (name: string, { partition }: Context) => `arn:${partition}:eks::aws:cluster-access-policy/${name}`;

export const accessPolicies = ({ assumed }: Context): string[] => [...POLICIES, ...(assumed.accessPolicies ?? [])];

export const usesEntries = ({ view }: Cluster): boolean => view.accessConfig?.authenticationMode !== "CONFIG_MAP";
export const usesConfigMap = ({ view }: Cluster): boolean => view.accessConfig?.authenticationMode !== "API";

function defaultUsername(principalArn: string, { partition }: Context): string {
  const { account, resource = "" } = parseArn(principalArn) ?? {};
  return resource.startsWith("role/")
    ? `arn:${partition}:sts::${account}:assumed-role/${nameInArn(resource)}/{{SessionName}}`
    : principalArn;
}

type Asked = Pick<Eks.CreateAccessEntryRequest, "type" | "username" | "kubernetesGroups" | "tags">;

async function addEntry(cluster: Cluster, principalArn: string, asked: Asked, context: Context): Promise<AccessEntry> {
  const { type = "STANDARD", username, kubernetesGroups = [] } = asked;
  const node = lookUp(NODE_TYPES, type);
  const { account, resource = "" } = parseArn(principalArn) ?? {};
  const isOwnRole = account === context.account && resource.startsWith("role/");
  const name = `${resource.split("/")[0]}/${account}/${nameInArn(resource)}`;
  const entry: AccessEntry = {
    roleId: isOwnRole ? (await context.around.role(principalArn))?.id : undefined,
    policies: [],
    view: {
      clusterName: cluster.view.name,
      principalArn,
      type,
      accessEntryArn: childArn("access-entry", cluster, name, context),
      username: node?.username ?? username ?? defaultUsername(principalArn, context),
      kubernetesGroups: node
        ? node.groups.filter((it) => type === "FARGATE_LINUX" || it !== "system:bootstrappers")
        : kubernetesGroups,
      tags: eksTags(asked.tags),
      createdAt: context.now,
      modifiedAt: context.now,
    },
  };
  cluster.accessEntries[principalArn] = entry;
  context.fresh(entry.view.accessEntryArn);
  return entry;
}

/** An entry that EKS makes unasked, unless the principal has one. */
async function ensureEntry(cluster: Cluster, arn: string, type: string, policy: string | undefined, context: Context) {
  if (!usesEntries(cluster) || lookUp(cluster.accessEntries, arn)) return;
  const entry = await addEntry(cluster, arn, { type }, context);
  if (policy) associate(entry, policyArnOf(policy, context), { type: "cluster" }, context);
}

function associate(entry: AccessEntry, policyArn: string, scope: Eks.AccessScope, { now }: Context) {
  const policy = { policyArn, accessScope: { namespaces: [], ...scope }, associatedAt: now, modifiedAt: now };
  entry.policies = [...entry.policies.filter((it) => it.policyArn !== policyArn), policy];
  return policy;
}

function nodeRoles({ nodegroups, fargateProfiles }: Cluster): (readonly [string, NodeType])[] {
  return [
    ...Object.values(nodegroups).map(
      ({ view }) => [view.nodeRole, view.amiType.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX"] as const,
    ),
    ...Object.values(fargateProfiles).map((it) => [it.podExecutionRoleArn, "FARGATE_LINUX"] as const),
  ];
}

/** Lets in the machines of the managed group or Fargate profile that has the role. */
export async function admitNodes(cluster: Cluster, roleArn: string, context: Context): Promise<void> {
  const [, type = "EC2_LINUX"] = nodeRoles(cluster).find(([arn]) => arn === roleArn) ?? [];
  await ensureEntry(cluster, roleArn, type, undefined, context);
  // A cluster with no access entries gets the ARN as it was given, with any path.
  const written = usesEntries(cluster) ? withoutPath(roleArn) : roleArn;
  if (usesConfigMap(cluster)) addAuthRow(cluster.kubernetes, written, NODE_TYPES[type], context);
}

/** The row goes with the role's last user, whoever else relies on it. The access entry stays. */
export function dismissNodes(cluster: Cluster, roleArn: string, context: Context): void {
  if (usesConfigMap(cluster) && !nodeRoles(cluster).some(([arn]) => arn === roleArn))
    removeAuthRow(cluster.kubernetes, roleArn, context);
}

export async function addAutoModeEntry(cluster: Cluster, context: Context): Promise<void> {
  const role = cluster.view.computeConfig?.nodeRoleArn;
  if (role) await ensureEntry(cluster, role, "EC2", "AmazonEKSAutoNodePolicy", context);
}

export async function addCapabilityEntry(cluster: Cluster, it: Capability, context: Context): Promise<void> {
  const entry = lookUp(cluster.accessEntries, it.roleArn) ?? (await addEntry(cluster, it.roleArn, {}, context));
  const namespace = it.configuration?.argoCd?.namespace;
  const grant = (name: string, scope: Eks.AccessScope) => {
    const arn = policyArnOf(`AmazonEKS${name}Policy`, context);
    if (!entry.policies.some(({ policyArn }) => policyArn === arn)) associate(entry, arn, scope, context);
  };
  grant(namespace ? "ArgoCDCluster" : it.type, { type: "cluster" });
  if (namespace) grant("ArgoCD", { type: "namespace", namespaces: [namespace] });
}

/** The entries that appear when a cluster begins to use entries. */
export async function addOwnEntries(cluster: Cluster, context: Context): Promise<void> {
  const linkedRole = context.arn("iam", "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS");
  await ensureEntry(cluster, linkedRole, "STANDARD", "AmazonEKSClusterInsightsPolicy", context);
  if (cluster.administrator)
    await ensureEntry(cluster, cluster.administrator, "STANDARD", "AmazonEKSClusterAdminPolicy", context);
  for (const [arn, type] of nodeRoles(cluster)) await ensureEntry(cluster, arn, type, undefined, context);
  await addAutoModeEntry(cluster, context);
}

export const withEntries = (cluster: Cluster) =>
  usesEntries(cluster)
    ? cluster
    : badRequest(
        "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
      );

const seen = (clusterName: string | undefined, context: Context) =>
  seenIn(withEntries(clusterNamed(clusterName, context)).accessEntries, (it) => it.view.accessEntryArn, context);

function entryOf({ clusterName, principalArn }: Eks.DescribeAccessEntryRequest, context: Context) {
  const entry = lookUp(withEntries(clusterNamed(clusterName, context)).accessEntries, principalArn);
  return entry && context.visible(entry.view.accessEntryArn)
    ? entry
    : notFound("The specified access entry resource could not be found.");
}

function checkIdentity({ type = "STANDARD", username, kubernetesGroups = [] }: Asked) {
  if (type !== "STANDARD" && (username || kubernetesGroups.length))
    invalid(`Access entries of type ${type} cannot have a username or kubernetesGroups.`);
  if (username && /^(system|eks|aws|amazon|iam):/.test(username))
    invalid(`The username ${username} begins with a reserved prefix.`);
  const reserved = kubernetesGroups.find((group) => group.startsWith("system:"));
  if (reserved) invalid(`The kubernetes group name ${reserved} is invalid, it cannot start with system:`);
}

async function checkPrincipal(arn: string, type: string, context: Context) {
  const parts = parseArn(arn);
  if (parts?.service !== "iam" || !/^(role\/|user\/|root$)/.test(parts.resource))
    return invalid("The principalArn parameter format is not valid");
  if (parts.resource.startsWith("role/aws-service-role/"))
    invalid("Service-linked roles cannot be used in access entries.");
  const ownRole = parts.account === context.account && parts.resource.startsWith("role/");
  if (type !== "STANDARD" && !ownRole)
    invalid(`An access entry of type ${type} needs a role in the cluster's account.`);
  const ownUser = parts.account === context.account && parts.resource.startsWith("user/");
  if (ownUser && (await context.around.hasUser?.(nameInArn(arn))) === false)
    invalid("The specified principalArn is invalid: invalid principal.");
  if (parts.partition !== context.partition || (ownRole && (await context.around.role(arn))?.arn !== arn))
    invalid("The specified principalArn is invalid: invalid principal.");
}

export const accessOperations = {
  CreateAccessEntry: idempotent("accessEntry", async (input: Eks.CreateAccessEntryRequest, context) => {
    const cluster = withEntries(runningCluster(input.clusterName, context));
    const arn = need(input.principalArn, "principalArn");
    checkChoice(input.type, "type", ["STANDARD", ...Object.keys(NODE_TYPES)]);
    checkIdentity(input);
    await checkPrincipal(arn, input.type ?? "STANDARD", context);
    if (lookUp(cluster.accessEntries, arn))
      inUse("The specified access entry resource is already in use on this cluster.");
    checkRoom(cluster.accessEntries, context.quotas.accessEntries, "access entries");
    return (await addEntry(cluster, arn, input, context)).view;
  }),

  UpdateAccessEntry: idempotent("accessEntry", (input: Eks.UpdateAccessEntryRequest, context) => {
    const { view } = entryOf(input, context);
    checkIdentity({ ...input, type: view.type });
    if (view.type !== "STANDARD") return view;
    // The request replaces both fields: what it leaves out is reset.
    view.kubernetesGroups = input.kubernetesGroups ?? [];
    view.username = input.username || defaultUsername(view.principalArn, context);
    view.modifiedAt = context.now;
    return view;
  }),

  DescribeAccessEntry: (input: Eks.DescribeAccessEntryRequest, context: Context) => ({
    accessEntry: dated(entryOf(input, context).view),
  }),

  DeleteAccessEntry(input: Eks.DeleteAccessEntryRequest, context: Context) {
    delete clusterNamed(input.clusterName, context).accessEntries[entryOf(input, context).view.principalArn];
  },

  ListAccessEntries(input: Eks.ListAccessEntriesRequest, context: Context) {
    const wanted = input.associatedPolicyArn;
    const entries = Object.values(seen(input.clusterName, context)).filter(
      ({ policies }) => !wanted || policies.some((it) => it.policyArn === wanted),
    );
    return listed("accessEntries", entries.map(({ view }) => view.principalArn).sort(), input, context);
  },

  ListAccessPolicies(input: Eks.ListAccessPoliciesRequest, context: Context) {
    const policies = accessPolicies(context).map((name) => ({ name, arn: policyArnOf(name, context) }));
    return listed("accessPolicies", policies, input, context);
  },

  AssociateAccessPolicy(input: Eks.AssociateAccessPolicyRequest, context: Context) {
    const { clusterName, principalArn, policyArn = "" } = input;
    const entry = entryOf(input, context);
    const scope = need(input.accessScope, "accessScope");
    if (!["STANDARD", "EC2"].includes(entry.view.type))
      invalid("This operation can only be performed on Access Entries with a type of STANDARD or EC2.");
    if (!accessPolicies(context).some((name) => policyArnOf(name, context) === policyArn))
      notFound("The specified policyArn could not be found.");
    checkChoice(scope.type ?? "", "The type of accessScope", ["cluster", "namespace"]);
    if ((scope.type === "namespace") !== Boolean(scope.namespaces?.length))
      invalid("An access scope of type namespace needs namespaces, and one of type cluster takes none.");
    return { clusterName, principalArn, associatedAccessPolicy: dated(associate(entry, policyArn, scope, context)) };
  },

  DisassociateAccessPolicy(input: Eks.DisassociateAccessPolicyRequest, context: Context) {
    const entry = entryOf(input, context);
    const kept = entry.policies.filter((it) => it.policyArn !== input.policyArn);
    if (kept.length === entry.policies.length)
      notFound("The specified policyArn is not associated with the access entry.");
    entry.policies = kept;
  },

  ListAssociatedAccessPolicies: (input: Eks.ListAssociatedAccessPoliciesRequest, context: Context) => ({
    clusterName: input.clusterName,
    principalArn: input.principalArn,
    ...listed("associatedAccessPolicies", entryOf(input, context).policies.map(dated), input, context),
  }),
};
