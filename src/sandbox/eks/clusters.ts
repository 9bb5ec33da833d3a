import type * as Eks from "@aws-sdk/client-eks";
import { MINUTE } from "../../core/clock.ts";
import { principalOf } from "../iam/state.ts";
import { newStore } from "../kubernetes/store.ts";
import { type Context, lookUp } from "../service.ts";
import { addOwnEntries } from "./access.ts";
import { capabilitiesIn } from "./capabilities.ts";
import {
  checkApart,
  checkAutoMode,
  checkComponents,
  checkEncryption,
  checkGroups,
  controlPlaneSubnets,
  enabledLogs,
  endpointAccess,
  MODES,
  serviceNetwork,
  withLogging,
} from "./cluster-rules.ts";
import { passedRole, trusts } from "./references.ts";
import { badRequest, checkChoice, checkName, checkRoom, eksTags, inUse, invalid, need } from "./refusals.ts";
import { dated, idempotent, listed } from "./replies.ts";
import {
  type Cluster,
  type ClusterView,
  clusterNamed,
  clustersSlice,
  noCluster,
  schedule,
  type Transition,
} from "./state.ts";
import { checkIdle } from "./updates.ts";
import { checkVersion, DEFAULT_VERSION, isExtended } from "./versions.ts";

async function checkRole(arn: string, context: Context) {
  const role =
    (await passedRole(arn, context)) ??
    invalid(
      `Role with arn: ${arn}, could not be assumed because it does not exist or the trusted entity is not correct`,
    );
  if (!trusts(role, "eks.amazonaws.com"))
    invalid(`Role with arn: ${arn}, could not be assumed because the trusted entity is not correct`);
}

/** The settings of a new cluster that need no look at its network. */
async function settingsOf(input: Eks.CreateClusterRequest, context: Context) {
  const version = checkVersion(input.version ?? DEFAULT_VERSION);
  const roleArn = need(input.roleArn, "roleArn");
  const { authenticationMode = "CONFIG_MAP", bootstrapClusterCreatorAdminPermissions } = input.accessConfig ?? {};
  const { supportType = "EXTENDED" } = input.upgradePolicy ?? {};
  checkChoice(authenticationMode, "authenticationMode", MODES);
  checkChoice(supportType, "supportType", ["STANDARD", "EXTENDED"]);
  if (authenticationMode === "CONFIG_MAP" && bootstrapClusterCreatorAdminPermissions === false)
    invalid("bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP");
  if (supportType === "STANDARD" && isExtended(version))
    invalid(`Version ${version} is in extended support, so the upgrade policy must be EXTENDED`);
  if (input.outpostConfig) invalid("The sandbox does not model Outposts.");
  if (input.computeConfig?.enabled && input.bootstrapSelfManagedAddons !== false)
    invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false");
  checkComponents(input, { controlPlaneScalingConfig: { tier: "standard" } });
  const accessConfig = { authenticationMode };
  await checkRole(roleArn, context);
  await checkAutoMode(input, { roleArn, accessConfig }, context);
  await checkEncryption(input.encryptionConfig ?? [], context);
  const { bootstrapSelfManagedAddons: _unreadable, clientRequestToken: _token, ...rest } = input;
  const { kubernetesNetworkConfig = {} } = input;
  return {
    ...rest,
    version,
    roleArn,
    accessConfig,
    upgradePolicy: { supportType },
    deletionProtection: input.deletionProtection ?? false,
    controlPlaneScalingConfig: input.controlPlaneScalingConfig ?? { tier: "standard" as const },
    encryptionConfig: input.encryptionConfig?.length ? input.encryptionConfig : undefined,
    logging: withLogging(undefined, input.logging),
    tags: eksTags(input.tags),
    kubernetesNetworkConfig: {
      ...serviceNetwork(kubernetesNetworkConfig, context),
      elasticLoadBalancing: { enabled: kubernetesNetworkConfig.elasticLoadBalancing?.enabled ?? false },
    },
  };
}

async function create(input: Eks.CreateClusterRequest, context: Context) {
  const clusters = context.state(clustersSlice);
  const name = checkName(input.name, "name", 100);
  const tokenLength = input.clientRequestToken?.length ?? 33;
  if (tokenLength < 33 || tokenLength > 126)
    invalid("The client request token parameter must be between 33 and 126 characters.");
  if (lookUp(clusters, name)) inUse(`Cluster already exists with name: ${name}`);
  checkRoom(clusters, context.quotas.clusters, "clusters");
  const settings = await settingsOf(input, context);
  const asked = need(input.resourcesVpcConfig, "resourcesVpcConfig");
  const { subnetIds = [], securityGroupIds = [], controlPlaneEgressMode } = asked;
  const { subnets, zones, vpcId } = await controlPlaneSubnets(subnetIds, undefined, context);
  checkApart(input, subnets[0]?.vpcBlocks);
  const lacking = settings.kubernetesNetworkConfig.ipFamily === "ipv6" && subnets.find((it) => !it.assignsIpv6);
  if (lacking)
    invalid(`Subnet ${lacking.id} must have an IPv6 CIDR block and assign IPv6 addresses for an IPv6 cluster`);
  await checkGroups(securityGroupIds, vpcId, context);
  const access = endpointAccess(asked, {}, context);

  const clusterSecurityGroupId = await context.around.createClusterGroup(name, vpcId);
  const cluster: Cluster = {
    id: context.hex(32).toUpperCase(),
    view: {
      ...settings,
      outpostConfig: undefined,
      name,
      arn: context.arn("eks", `cluster/${name}`),
      status: "CREATING",
      createdAt: context.now,
      platformVersion: "eks.1",
      health: { issues: [] },
      resourcesVpcConfig: {
        ...access,
        vpcId,
        subnetIds,
        securityGroupIds,
        clusterSecurityGroupId,
        controlPlaneEgressMode,
      },
    },
    zones,
    administrator:
      input.accessConfig?.bootstrapClusterCreatorAdminPermissions === false
        ? undefined
        : principalOf(context.callerArn, context),
    selfManaged: input.bootstrapSelfManagedAddons === false ? [] : ["vpc-cni", "coredns", "kube-proxy"],
    insights: [],
    nodegroups: {},
    addons: {},
    fargateProfiles: {},
    accessEntries: {},
    podIdentities: {},
    updates: {},
    kubernetes: newStore(context),
  };
  await placeInterfaces(cluster, context);
  clusters[name] = cluster;
  context.fresh(cluster.id);
  schedule(context, 9 * MINUTE, cluster, { step: "cluster", name, from: "CREATING", doomed: context.doomed() });
  return shown(cluster.view);
}

export async function placeInterfaces({ view }: Cluster, context: Context): Promise<void> {
  const { subnetIds, securityGroupIds, clusterSecurityGroupId } = view.resourcesVpcConfig;
  await context.around.placeInterfaces(view.name, subnetIds.slice(0, 2), [clusterSecurityGroupId, ...securityGroupIds]);
}

/** The cluster's own group is reported only together with its endpoint. */
const shown = (view: ClusterView) =>
  view.endpoint
    ? view
    : {
        ...view,
        certificateAuthority: {},
        resourcesVpcConfig: { ...view.resourcesVpcConfig, clusterSecurityGroupId: undefined },
      };

/** A control plane that logs makes its log group whenever there is none. */
export async function writeLogs({ view }: Cluster, context: Context): Promise<void> {
  if (enabledLogs(view.logging).length) await context.around.ensureLogGroup(`/aws/eks/${view.name}/cluster`);
}

export async function advanceCluster(cluster: Cluster, { from, doomed }: Transition, context: Context): Promise<void> {
  const { view, id } = cluster;
  if (view.status !== from) return;
  if (from === "DELETING") {
    if (view.endpoint) await writeLogs(cluster, context);
    await context.around.placeInterfaces(view.name, [], []);
    await context.around.deleteClusterGroup(view.resourcesVpcConfig.clusterSecurityGroupId);
    delete context.state(clustersSlice)[view.name];
  } else if (doomed) {
    view.status = "FAILED";
    view.health = {
      issues: [{ code: "InternalFailure", message: "The control plane could not be created.", resourceIds: [] }],
    };
  } else {
    view.status = "ACTIVE";
    // A reserved domain, so that a kubeconfig for the sandbox leads nowhere.
    view.endpoint = `https://${id}.gr7.${context.region}.eks.sandbox.invalid`;
    view.certificateAuthority = { data: btoa(`-----BEGIN CERTIFICATE-----\n${btoa(id)}\n-----END CERTIFICATE-----\n`) };
    view.identity = { oidc: { issuer: `https://oidc.eks.${context.region}.${context.dnsSuffix}/id/${id}` } };
    await addOwnEntries(cluster, context);
    await writeLogs(cluster, context);
  }
}

export const clusterOperations = {
  CreateCluster: idempotent("cluster", create),

  DescribeCluster({ name }: Eks.DescribeClusterRequest, context: Context) {
    const cluster = clusterNamed(name, context);
    return context.visible(cluster.id) ? { cluster: dated(shown(cluster.view)) } : noCluster(name);
  },

  ListClusters(input: Eks.ListClustersRequest, context: Context) {
    const clusters = Object.values(context.state(clustersSlice)).filter(({ id }) => context.visible(id));
    return listed("clusters", clusters.map(({ view }) => view.name).sort(), input, context);
  },

  DeleteCluster({ name }: Eks.DeleteClusterRequest, context: Context) {
    const cluster = clusterNamed(name, context);
    const { view } = cluster;
    if (view.deletionProtection && !["CREATING", "FAILED", "DELETING"].includes(view.status))
      badRequest(`Cannot delete cluster ${name} because deletion protection is enabled.`);
    checkIdle(cluster, "delete");
    if (Object.keys(cluster.nodegroups).length) inUse("Cluster has nodegroups attached");
    if (Object.keys(cluster.fargateProfiles).length) inUse("Cluster has Fargate profiles attached");
    if (capabilitiesIn(cluster).length) inUse("Cluster has capabilities attached");
    if (view.status !== "DELETING")
      schedule(context, 4 * MINUTE, cluster, { step: "cluster", name: view.name, from: "DELETING" });
    view.status = "DELETING";
    return { cluster: dated(shown(view)) };
  },
};
