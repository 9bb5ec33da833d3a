import { canonical, some, when } from "../../core/data.ts";
import type { Cluster } from "../../model/kinds/cluster.ts";
import { ref } from "../../model/ref.ts";
import { IDLE_ADDON_FIX, ROLLBACK_FIX } from "../shared.ts";
import { CREATOR_ADMIN } from "./creator.ts";
import { filled, literalJson, type Mapping, pairs, piece } from "./piece.ts";

const NO_PROPERTY = {
  egressMode: "vpc.controlPlaneEgressMode",
  apiServerConfig: "the API server's configuration",
  schedulerConfig: "the scheduler's configuration",
  controllerManagerConfig: "the controller manager's configuration",
} as const;

const networks = (cidrs: readonly string[]) => when(cidrs.length, [{ Cidrs: cidrs }]);

const autoMode = ({ autoMode: it }: Cluster) =>
  it && {
    ComputeConfig: { Enabled: true, NodePools: some(it.nodePools), NodeRoleArn: it.nodeRoleArn },
    StorageConfig: { BlockStorage: { Enabled: true } },
  };

export const cluster: Mapping<"cluster"> = ({ key, props }, { leaveOut, statesServiceRange }) => {
  if (props.rollbackMinutes) leaveOut("rollbackConfig", ROLLBACK_FIX);
  for (const [field, what] of Object.entries(NO_PROPERTY)) {
    const value = props[field as keyof typeof NO_PROPERTY];
    if (canonical(value) && value !== "AWS_MANAGED") leaveOut(what, "Set it with `aws eks update-cluster-config`.");
  }
  const properties = {
    Name: props.name,
    Version: props.version,
    Force: when(props.forceUpgrade, true),
    RoleArn: props.roleArn,
    ResourcesVpcConfig: {
      SubnetIds: props.subnetIds,
      SecurityGroupIds: some(props.securityGroupIds),
      EndpointPublicAccess: props.publicAccess,
      EndpointPrivateAccess: props.privateAccess,
      PublicAccessCidrs: some(props.publicCidrs ?? []),
    },
    KubernetesNetworkConfig: {
      IpFamily: props.ipFamily,
      ServiceIpv4Cidr: props.serviceIpv4Cidr ?? when(statesServiceRange, ref(key, "serviceCidr")),
      ElasticLoadBalancing: props.autoMode && { Enabled: true },
    },
    AccessConfig: filled({
      AuthenticationMode: props.authenticationMode,
      BootstrapClusterCreatorAdminPermissions: props.creatorAdmin && { Ref: CREATOR_ADMIN },
    }),
    BootstrapSelfManagedAddons: props.selfManagedAddons,
    Logging: when(props.logTypes.length, {
      ClusterLogging: { EnabledTypes: props.logTypes.map((Type) => ({ Type })) },
    }),
    EncryptionConfig: when(props.secretsKeyArn, [
      { Resources: ["secrets"], Provider: { KeyArn: props.secretsKeyArn } },
    ]),
    ...autoMode(props),
    RemoteNetworkConfig: filled({
      RemoteNodeNetworks: networks(props.remoteNodeCidrs),
      RemotePodNetworks: networks(props.remotePodCidrs),
    }),
    UpgradePolicy: filled({ SupportType: props.supportType }),
    ZonalShiftConfig: filled({ Enabled: props.zonalShift }),
    ControlPlaneScalingConfig: filled({ Tier: props.scalingTier }),
    DeletionProtection: props.deletionProtection,
  };
  return [piece("EKS::Cluster", properties)];
};

export const logGroup: Mapping<"logGroup"> = ({ props }) => [
  piece("Logs::LogGroup", { LogGroupName: props.name, RetentionInDays: props.retentionDays }),
];

export const addon: Mapping<"addon"> = ({ props, noWait }, { leaveOut }) => {
  if (noWait) {
    leaveOut("", `A stack waits for an add-on to be healthy, and this one has no node. ${IDLE_ADDON_FIX}`);
    return [];
  }
  if (props.unresolvedVersion) {
    leaveOut(`the version \`${props.unresolvedVersion}\``, "Write the version in full, or EKS installs its default.");
  }
  const properties = {
    ClusterName: props.cluster,
    AddonName: props.name,
    AddonVersion: props.version,
    NamespaceConfig: filled({ Namespace: props.namespace }),
    ServiceAccountRoleArn: props.roleArn,
    PodIdentityAssociations: some(
      props.podIdentities.map((it) => ({ ServiceAccount: it.serviceAccount, RoleArn: it.roleArn })),
    ),
    ConfigurationValues: props.configuration && literalJson(props.exactValues ?? JSON.stringify(props.configuration)),
    ResolveConflicts: props.resolveConflicts,
  };
  return [piece("EKS::Addon", properties)];
};

export const fargateProfile: Mapping<"fargateProfile"> = ({ props }) => [
  piece("EKS::FargateProfile", {
    ClusterName: props.cluster,
    FargateProfileName: props.name,
    PodExecutionRoleArn: props.roleArn,
    Subnets: some(props.subnetIds),
    Selectors: props.selectors.map((it) => ({ Namespace: it.namespace, Labels: pairs(it.labels) })),
  }),
];

export const queue: Mapping<"queue"> = ({ key, props }) => {
  const properties = {
    QueueName: props.name,
    MessageRetentionPeriod: props.retentionSeconds,
    SqsManagedSseEnabled: true,
  };
  const policy = { Queues: [ref(key, "url")], PolicyDocument: props.policy };
  return [piece("SQS::Queue", properties), ...(props.policy ? [piece("SQS::QueuePolicy", policy, "policy")] : [])];
};

export const eventRule: Mapping<"eventRule"> = ({ props }) => [
  piece("Events::Rule", {
    EventPattern: props.pattern,
    State: props.enabled ? "ENABLED" : "DISABLED",
    Targets: when(props.targetArn, [{ Id: "karpenter", Arn: props.targetArn }]),
  }),
];
