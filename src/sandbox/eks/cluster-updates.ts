import type * as Eks from "@aws-sdk/client-eks";
import { MINUTE, SECOND } from "../../core/clock.ts";
import { same, sum } from "../../core/data.ts";
import { MAX_SKEW, minorOf } from "../../core/version.ts";
import { DAY } from "../context.ts";
import type { Context } from "../service.ts";
import { addAutoModeEntry, addOwnEntries } from "./access.ts";
import { isCompatible } from "./catalogue.ts";
import {
  autoModeFlags,
  checkAutoMode,
  checkComponents,
  checkEncryption,
  checkGroups,
  controlPlaneSubnets,
  endpointAccess,
  MIXED_AUTO_MODE,
  MODES,
  withLogging,
} from "./cluster-rules.ts";
import { placeInterfaces, writeLogs } from "./clusters.ts";
import { subnetsIn } from "./references.ts";
import { badRequest, checkChoice, inUse, invalid, need, notFound } from "./refusals.ts";
import { idempotent, listed } from "./replies.ts";
import { type Cluster, type ClusterView, clusterNamed, isRunning, type Update } from "./state.ts";
import { type Change, checkIdle, startUpdate } from "./updates.ts";
import { checkVersion, isExtended } from "./versions.ts";

type Request = Eks.UpdateClusterConfigRequest;
type Planner = (input: Request, cluster: Cluster, context: Context) => Change | Promise<Change>;

const change = (type: Eks.UpdateType, ms: number, patch: Partial<ClusterView>): Change => ({ type, ms, patch });

const vpcChange = (type: Eks.UpdateType, { view }: Cluster, fields: Partial<ClusterView["resourcesVpcConfig"]>) =>
  change(type, 5 * MINUTE, { resourcesVpcConfig: { ...view.resourcesVpcConfig, ...fields } });

const endpoint: Planner = ({ resourcesVpcConfig = {} }, cluster, context) => {
  const have = cluster.view.resourcesVpcConfig;
  const want = endpointAccess(resourcesVpcConfig, have, context);
  if (same({ ...have, ...want }, have))
    invalid(
      `Cluster is already at the desired configuration with endpointPrivateAccess: ${want.endpointPrivateAccess} , endpointPublicAccess: ${want.endpointPublicAccess}, and Public Endpoint Restrictions: [${want.publicAccessCidrs.join(", ")}]`,
    );
  return vpcChange("EndpointAccessUpdate", cluster, want);
};

const subnets: Planner = async ({ resourcesVpcConfig: { subnetIds = [] } = {} }, cluster, context) => {
  const { zones } = await controlPlaneSubnets(subnetIds, cluster.view.resourcesVpcConfig.vpcId, context);
  if (!same(zones, cluster.zones))
    invalid(
      `Provided subnets belong to the AZs '${zones}'. But they should belong to the exact set of AZs '${cluster.zones}' in which subnets were provided during cluster creation.`,
    );
  return vpcChange("VpcConfigUpdate", cluster, { subnetIds });
};

const groups: Planner = async ({ resourcesVpcConfig: { securityGroupIds = [] } = {} }, cluster, context) => {
  await checkGroups(securityGroupIds, cluster.view.resourcesVpcConfig.vpcId, context);
  return vpcChange("VpcConfigUpdate", cluster, { securityGroupIds });
};

const egress: Planner = ({ resourcesVpcConfig: { controlPlaneEgressMode } = {} }, cluster) =>
  cluster.view.resourcesVpcConfig.controlPlaneEgressMode === "CUSTOMER_ROUTED"
    ? invalid("The control plane egress mode cannot be changed from CUSTOMER_ROUTED")
    : vpcChange("ControlPlaneEgressUpdate", cluster, { controlPlaneEgressMode });

const logging: Planner = (input, { view }) => {
  const want = withLogging(view.logging, input.logging);
  if (same(want, view.logging)) invalid("No changes needed for the logging config provided");
  return change("LoggingUpdate", MINUTE, { logging: want });
};

const access: Planner = ({ accessConfig }, { view }) => {
  const [from, to] = [view.accessConfig?.authenticationMode, accessConfig?.authenticationMode];
  if (to === undefined || to !== MODES[MODES.indexOf(from ?? "CONFIG_MAP") + 1])
    invalid(`Unsupported authentication mode update from ${from} to ${to}`);
  return change("AccessConfigUpdate", MINUTE, { accessConfig });
};

const support: Planner = ({ upgradePolicy }, { view }) => {
  checkChoice(upgradePolicy?.supportType ?? "", "supportType", ["STANDARD", "EXTENDED"]);
  if (same(upgradePolicy, view.upgradePolicy)) invalid("No changes needed for the upgrade policy provided");
  if (isExtended(view.version))
    invalid("The upgrade policy of a cluster that has entered extended support cannot be changed");
  return change("UpgradePolicyUpdate", 5 * SECOND, { upgradePolicy });
};

const autoMode: Planner = async (input, { view }, context) => {
  const { computeConfig, storageConfig, kubernetesNetworkConfig: { elasticLoadBalancing, ...fixed } = {} } = input;
  if (!same({ ...view.kubernetesNetworkConfig, ...fixed }, view.kubernetesNetworkConfig))
    invalid("ipFamily and serviceIpv4Cidr cannot be changed after a cluster is created");
  if (autoModeFlags(input).includes(undefined)) invalid(MIXED_AUTO_MODE);
  await checkAutoMode(input, view, context);
  const role = view.computeConfig?.nodeRoleArn;
  if (role && computeConfig?.nodeRoleArn && computeConfig.nodeRoleArn !== role)
    invalid("The nodeRoleArn cannot be changed after the compute capability of EKS Auto Mode is enabled");
  if (computeConfig?.enabled ? same(computeConfig, view.computeConfig) : !view.computeConfig?.enabled)
    invalid("No changes needed for EKS Auto Mode configuration provided");
  const kubernetesNetworkConfig = { ...view.kubernetesNetworkConfig, elasticLoadBalancing };
  return change("AutoModeUpdate", 3 * MINUTE, { computeConfig, storageConfig, kubernetesNetworkConfig });
};

type Kind = readonly [asked: (input: Request) => readonly unknown[], plan: Planner];

/** Settings that are simply stored. */
const plain = (type: Eks.UpdateType, ms: number, ...fields: (keyof Request & keyof ClusterView)[]): Kind => [
  (input) => fields.map((field) => input[field]),
  (input, { view }) => {
    checkComponents(input, view);
    const changed = fields.filter((field) => input[field] !== undefined && !same(input[field], view[field]));
    if (!changed.length) invalid(`No changes needed for the ${fields[0]} provided`);
    return change(type, ms, Object.fromEntries(changed.map((field) => [field, input[field]])));
  },
];

const KINDS: readonly Kind[] = [
  [
    ({ resourcesVpcConfig: it }) => [it?.endpointPublicAccess, it?.endpointPrivateAccess, it?.publicAccessCidrs],
    endpoint,
  ],
  [(it) => [it.resourcesVpcConfig?.subnetIds], subnets],
  [(it) => [it.resourcesVpcConfig?.securityGroupIds], groups],
  [(it) => [it.resourcesVpcConfig?.controlPlaneEgressMode], egress],
  [(it) => [it.logging], logging],
  [(it) => [it.accessConfig], access],
  [(it) => [it.upgradePolicy], support],
  [(it) => [it.computeConfig, it.storageConfig, it.kubernetesNetworkConfig], autoMode],
  plain("ZonalShiftConfigUpdate", 30 * SECOND, "zonalShiftConfig"),
  plain("DeletionProtectionUpdate", 5 * SECOND, "deletionProtection"),
  plain("RemoteNetworkConfigUpdate", 5 * MINUTE, "remoteNetworkConfig"),
  plain("ControlPlaneScalingConfigUpdate", 5 * MINUTE, "controlPlaneScalingConfig"),
  plain(
    "ControlPlaneComponentConfigUpdate",
    5 * MINUTE,
    "kubeApiServerConfig",
    "kubeSchedulerConfig",
    "kubeControllerManagerConfig",
  ),
];

export function idleCluster(name: string | undefined, context: Context): Cluster {
  const cluster = clusterNamed(name, context);
  if (!isRunning(cluster)) inUse(`Cannot update cluster ${name} because its status is ${cluster.view.status}`);
  checkIdle(cluster, "update");
  return cluster;
}

const insightsOf = ({ insights, view }: Cluster) =>
  insights.map(({ name, status, reason, category = "UPGRADE_READINESS", kubernetesVersion }, index) => ({
    id: `insight-${index}`,
    name,
    category,
    description: name,
    kubernetesVersion: kubernetesVersion ?? `1.${minorOf(view.version) + 1}`,
    insightStatus: { status, reason },
  }));

async function upgrade(cluster: Cluster, version: string, force: boolean, context: Context): Promise<Change> {
  const { view } = cluster;
  const behind = Object.values(cluster.nodegroups).filter(
    (it) => it.view.amiType !== "CUSTOM" && minorOf(view.version) - minorOf(it.view.version) >= MAX_SKEW,
  );
  if (behind.length)
    invalid(
      `Nodegroups [${behind.map((it) => it.view.nodegroupName)}] must be updated to match cluster version ${view.version} before updating the cluster version`,
    );
  const blocking = insightsOf(cluster).filter(
    (it) =>
      it.category === "UPGRADE_READINESS" && it.kubernetesVersion === version && it.insightStatus.status === "ERROR",
  );
  if (blocking.length && !force)
    badRequest(
      `Cluster has upgrade readiness insights in ERROR: ${blocking.map((it) => it.name)}. Resolve them, or use force.`,
    );
  const found = await subnetsIn(view.resourcesVpcConfig.subnetIds, undefined, context);
  const failure: Eks.ErrorDetail | undefined =
    sum(found.map((it) => it.freeAddresses)) < 5
      ? {
          errorCode: "InsufficientFreeAddresses",
          errorMessage: "The cluster's subnets need five free IP addresses for an upgrade.",
          resourceIds: found.map(({ id }) => id),
        }
      : undefined;
  return { ...change("VersionUpdate", 10 * MINUTE, { version }), failure };
}

function rollBack({ view, upgradedAt, nodegroups, addons }: Cluster, version: string, context: Context): Change {
  if (upgradedAt === undefined || context.now - upgradedAt > 7 * DAY)
    invalid(
      `Unsupported Kubernetes minor version update from ${view.version} to ${version}: a rollback is possible only within 7 days of an upgrade`,
    );
  if (isExtended(version) && view.upgradePolicy?.supportType !== "EXTENDED")
    invalid(`A rollback to ${version} needs the upgrade policy EXTENDED`);
  const ahead = [
    ...Object.entries(nodegroups).filter(([, it]) => minorOf(it.view.version) > minorOf(version)),
    ...Object.entries(addons).filter(([name, it]) => !isCompatible(name, it.addonVersion, version, context)),
  ].map(([name]) => name);
  if (ahead.length) badRequest(`[${ahead}] must be rolled back before the cluster`);
  return change("VersionRollback", 10 * MINUTE, { version });
}

/** What follows from a successful update, whose fields are already in the view. */
export async function afterClusterUpdate(
  cluster: Cluster,
  { view: { type } }: Update,
  context: Context,
): Promise<void> {
  const { name } = cluster.view;
  const { clusterSecurityGroupId } = cluster.view.resourcesVpcConfig;
  const upgraded = type === "VersionUpdate";
  if (upgraded) cluster.upgradedAt = context.now;
  if (type === "VersionRollback") delete cluster.upgradedAt;
  if (upgraded || type === "VpcConfigUpdate") await placeInterfaces(cluster, context);
  if (type === "AccessConfigUpdate" && cluster.view.accessConfig?.authenticationMode !== "API")
    await addOwnEntries(cluster, context);
  if (type === "AutoModeUpdate") await addAutoModeEntry(cluster, context);
  await context.around.restoreClusterGroup(name, clusterSecurityGroupId, upgraded ? "upgrade" : "update");
  await writeLogs(cluster, context);
}

export const clusterUpdateOperations = {
  UpdateClusterConfig: idempotent("update", async (input: Request, context) => {
    const cluster = idleCluster(input.name, context);
    const [kind, other] = KINDS.filter(([asked]) => asked(input).some((it) => it !== undefined));
    if (other) invalid("Only one type of update can be allowed.");
    const [, plan] = kind ?? invalid("The type for cluster update was not provided.");
    return startUpdate(cluster, {}, await plan(input, cluster, context), context);
  }),

  UpdateClusterVersion: idempotent("update", async (input: Eks.UpdateClusterVersionRequest, context) => {
    const cluster = idleCluster(input.name, context);
    const version = checkVersion(need(input.version, "version"));
    const hop = minorOf(version) - minorOf(cluster.view.version);
    if (Math.abs(hop) !== 1)
      invalid(`Unsupported Kubernetes minor version update from ${cluster.view.version} to ${version}`);
    const planned =
      hop > 0 ? await upgrade(cluster, version, input.force ?? false, context) : rollBack(cluster, version, context);
    return startUpdate(cluster, {}, { ...planned, params: [{ type: "Version", value: version }] }, context);
  }),

  AssociateEncryptionConfig: idempotent("update", async (input: Eks.AssociateEncryptionConfigRequest, context) => {
    const cluster = idleCluster(input.clusterName, context);
    const { encryptionConfig = [] } = input;
    need(encryptionConfig.length, "encryptionConfig");
    if (cluster.view.encryptionConfig) invalid("Encryption is already enabled on this cluster, and cannot be changed");
    await checkEncryption(encryptionConfig, context);
    return startUpdate(cluster, {}, change("AssociateEncryptionConfig", 15 * MINUTE, { encryptionConfig }), context);
  }),

  DescribeInsight(input: Eks.DescribeInsightRequest, context: Context) {
    const cluster = clusterNamed(input.clusterName, context);
    const all = insightsOf(cluster);
    const at = all.findIndex((it) => it.id === input.id);
    if (at < 0) notFound(`No insight found for ID: ${input.id}`);
    const deprecationDetails = cluster.insights[at]?.apis?.map(({ callers, ...api }) => ({
      ...api,
      clientStats: callers.map((userAgent) => ({ userAgent, numberOfRequestsLast30Days: 1 })),
    }));
    return { insight: { ...all[at], resources: [], categorySpecificSummary: { deprecationDetails } } };
  },

  ListInsights(input: Eks.ListInsightsRequest, context: Context) {
    const { categories, kubernetesVersions, statuses } = input.filter ?? {};
    const passes = <T>(wanted: T[] | undefined, value: T) => !wanted?.length || wanted.includes(value);
    const insights = insightsOf(clusterNamed(input.clusterName, context)).filter(
      (it) =>
        passes(categories, it.category) &&
        passes(kubernetesVersions, it.kubernetesVersion) &&
        passes(statuses, it.insightStatus.status),
    );
    return listed("insights", insights, input, context);
  },
};
