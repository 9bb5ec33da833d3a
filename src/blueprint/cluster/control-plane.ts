import { STANDARD_SYNC_SECONDS } from "../../config/rules/control-plane.ts";
import { secondsIn } from "../../config/rules/setting-types.ts";
import { isWorld, WORLD_V4 } from "../../core/cidr.ts";
import { type JsonObject, valueAt } from "../../core/data.ts";
import { type Cluster, logGroupName } from "../../model/kinds/cluster.ts";
import { type Part, resource, type Wanted } from "../../model/resource.ts";
import { type Context, clusterRef, type Network, type Security } from "../context.ts";
import { autoModeNodeRole, clusterRole, creatorAdmin, hybridNodeRole } from "../iam/index.ts";
import { modeOf } from "../iam/principals.ts";

interface ControlPlane extends Part {
  readonly cluster: Wanted<"cluster">;
  /** A later stage has more to do. */
  readonly partial: boolean;
}

const PATHS: Wanted<"cluster">["paths"] = {
  version: ["metadata", "version"],
  roleArn: ["iam", "serviceRoleARN"],
  subnetIds: ["vpc", "subnets"],
  publicAccess: ["vpc", "clusterEndpoints", "publicAccess"],
  privateAccess: ["vpc", "clusterEndpoints", "privateAccess"],
  publicCidrs: ["vpc", "publicAccessCIDRs"],
  egressMode: ["vpc", "controlPlaneEgressMode"],
  ipFamily: ["kubernetesNetworkConfig", "ipFamily"],
  serviceIpv4Cidr: ["kubernetesNetworkConfig", "serviceIPv4CIDR"],
  secretsKeyArn: ["secretsEncryption", "keyARN"],
  authenticationMode: ["accessConfig", "authenticationMode"],
  autoMode: ["autoModeConfig", "nodeRoleARN"],
};

/** Left to EKS, the group would have no retention and no owner, and would outlast a destroy. */
function logGroups({ spec, facts }: Context): Wanted<"logGroup">[] {
  const { enableTypes, logRetentionInDays: retentionDays } = spec.cloudWatch.clusterLogging;
  // Turning logging off must not delete what was logged.
  if (!enableTypes.length && retentionDays === undefined && !facts.all("logGroup").length) return [];
  const name = logGroupName(spec.metadata.name);
  const more = { name, tags: spec.metadata.tags, path: ["cloudWatch", "clusterLogging"] };
  return [resource("logGroup", "cluster", { name, retentionDays }, more)];
}

function publicCidrs({ spec: { vpc }, liveCluster }: Context): readonly string[] | undefined {
  if (!vpc.clusterEndpoints.publicAccess) return undefined;
  if (vpc.publicAccessCIDRs.length) return vpc.publicAccessCIDRs;
  // EKS spells the world in its own way for a dual-stack endpoint.
  const live = liveCluster?.props.publicCidrs;
  if (!liveCluster || (liveCluster.props.publicAccess && live?.some(isWorld) !== false)) return undefined;
  return [WORLD_V4];
}

function autoMode(ctx: Context): Part & Pick<Cluster, "autoMode"> {
  const { enabled, nodePools = ["general-purpose", "system"] } = ctx.spec.autoModeConfig;
  const role = enabled ? autoModeNodeRole(ctx, nodePools) : undefined;
  if (!role) return { resources: [], autoMode: enabled ? { nodePools } : undefined };
  // EKS refuses a role without a pool.
  return { ...role, autoMode: { nodePools, nodeRoleArn: nodePools.length ? role.arn : undefined } };
}

const SYNC_PERIOD = ["horizontalPodAutoscalerControllerConfig", "horizontalPodAutoscalerSyncPeriod"] as const;

/** The standard tier has one sync period, and EKS does not move a cluster to it that has another. */
function controllerManagerConfig({ spec, liveCluster, facts, report }: Context): JsonObject | undefined {
  const { kubeControllerManagerConfig: config, controlPlaneScalingConfig: scaling } = spec;
  const [asked, live] = [config, liveCluster?.props.controllerManagerConfig].map((it) =>
    valueAt(it, SYNC_PERIOD.join(".")),
  );
  const period = asked ?? live;
  const tier = scaling.tier ?? liveCluster?.props.scalingTier ?? "standard";
  if (tier !== "standard" || !period || secondsIn(String(period)) === STANDARD_SYNC_SECONDS) return config;
  if (!asked) return { ...config, [SYNC_PERIOD[0]]: { [SYNC_PERIOD[1]]: `${STANDARD_SYNC_SECONDS}s` } };
  if (facts.online) {
    report("field-conflict", {
      message: `${SYNC_PERIOD[1]} is ${asked}, but the cluster's tier is standard, which has only ${STANDARD_SYNC_SECONDS}s.`,
      fix: "Remove it, or set controlPlaneScalingConfig.tier to a tier such as tier-xl.",
      path: ["kubeControllerManagerConfig", ...SYNC_PERIOD],
    });
  }
  return config;
}

function componentConfigs(ctx: Context) {
  const { kubeAPIServerConfig: api, kubeSchedulerConfig } = ctx.spec;
  const strategy = kubeSchedulerConfig?.nodeResourcesFit?.scoringStrategy;
  const resources = strategy?.resources.length ? strategy.resources : undefined;
  return {
    apiServerConfig: api && { eventTtl: api.eventTTL, serviceNodePortRange: api.serviceNodePortRange },
    schedulerConfig: strategy && { nodeResourcesFit: { scoringStrategy: { type: strategy.type, resources } } },
    controllerManagerConfig: controllerManagerConfig(ctx),
  } satisfies Record<string, JsonObject | undefined>;
}

const cidrsOf = (networks: readonly { readonly cidrs: readonly string[] }[] = []) => networks.flatMap((it) => it.cidrs);

export function controlPlane(ctx: Context, network: Network, security: Security): ControlPlane {
  const { spec } = ctx;
  const { metadata, vpc, remoteNetworkConfig: remote, upgradePolicy } = spec;
  // EKS needs Auto Mode's policies to delete its nodes and load balancers, so they go in the next stage.
  const leavesAutoMode = Boolean(ctx.liveCluster?.props.autoMode) && !spec.autoModeConfig.enabled;
  const role = clusterRole(ctx);
  const auto = autoMode(ctx);
  const hybrid = remote && hybridNodeRole(ctx);
  const logs = logGroups(ctx);

  const props: Cluster = {
    name: metadata.name,
    version: ctx.version,
    forceUpgrade: metadata.forceUpdateVersion,
    rollbackMinutes: metadata.rollbackConfig?.timeoutMinutes,
    roleArn: role.arn,
    subnetIds: network.controlPlaneSubnetIds,
    securityGroupIds: security.controlPlaneGroupIds,
    publicAccess: vpc.clusterEndpoints.publicAccess,
    privateAccess: vpc.clusterEndpoints.privateAccess,
    publicCidrs: publicCidrs(ctx),
    egressMode: vpc.controlPlaneEgressMode,
    ipFamily: spec.kubernetesNetworkConfig.ipFamily === "IPv6" ? "ipv6" : "ipv4",
    serviceIpv4Cidr: spec.kubernetesNetworkConfig.serviceIPv4CIDR,
    logTypes: spec.cloudWatch.clusterLogging.enableTypes,
    secretsKeyArn: spec.secretsEncryption.keyARN,
    authenticationMode: modeOf(ctx),
    creatorAdmin: creatorAdmin(ctx),
    selfManagedAddons: false,
    // The versions on the way may be past standard support.
    supportType: ctx.midUpgrade && upgradePolicy.supportType === "STANDARD" ? undefined : upgradePolicy.supportType,
    zonalShift: spec.zonalShiftConfig.enabled,
    deletionProtection: spec.deletionProtection,
    autoMode: auto.autoMode,
    remoteNodeCidrs: cidrsOf(remote?.remoteNodeNetworks),
    remotePodCidrs: cidrsOf(remote?.remotePodNetworks),
    scalingTier: spec.controlPlaneScalingConfig.tier,
    ...componentConfigs(ctx),
  };
  // With CUSTOMER_ROUTED, the control plane's own traffic leaves through the VPC.
  const routes = vpc.controlPlaneEgressMode === "CUSTOMER_ROUTED" ? network.wayOut : [];
  const cluster = resource("cluster", "main", props, {
    name: metadata.name,
    tags: metadata.tags,
    after: [...logs.map((it) => it.key), ...routes],
    known: {
      name: metadata.name,
      arn: `arn:${ctx.partition}:eks:${metadata.region}:${ctx.account}:cluster/${metadata.name}`,
    },
    path: ["metadata", "name"],
    paths: PATHS,
  });

  return {
    cluster,
    partial: leavesAutoMode,
    resources: [...role.resources, ...auto.resources, ...(hybrid?.resources ?? []), ...logs],
    outputs: {
      ClusterName: metadata.name,
      KubernetesVersion: ctx.version,
      ARN: clusterRef("arn"),
      Endpoint: clusterRef("endpoint"),
      CertificateAuthorityData: clusterRef("certificateAuthority"),
      OIDCIssuer: clusterRef("issuer"),
      ClusterSecurityGroupId: clusterRef("securityGroupId"),
      ...role.outputs,
      ...auto.outputs,
      ...hybrid?.outputs,
    },
  };
}
