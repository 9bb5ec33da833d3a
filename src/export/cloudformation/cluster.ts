import { canonical } from "../../core/data.ts";
import type { Cluster } from "../../model/kinds/cluster.ts";
import { ref } from "../../model/ref.ts";
import { IDLE_ADDON_FIX } from "../exported.ts";
import { filled, jsonText, type Mapping, pairs, some, when } from "./piece.ts";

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

export const cluster: Mapping<"cluster"> = {
  pieces({ key, props, tags }, { leaveOut, statesServiceRange }) {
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
        BootstrapClusterCreatorAdminPermissions: props.creatorAdmin,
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
      Tags: pairs(tags),
    };
    return [{ type: "EKS::Cluster", properties }];
  },
  attrs: {
    id: "Arn",
    arn: "Arn",
    endpoint: "Endpoint",
    certificateAuthority: "CertificateAuthorityData",
    issuer: "OpenIdConnectIssuerUrl",
    securityGroupId: "ClusterSecurityGroupId",
    serviceCidr: "KubernetesNetworkConfig.ServiceIpv6Cidr",
  },
};

export const logGroup: Mapping<"logGroup"> = {
  pieces: ({ props, tags }) => [
    {
      type: "Logs::LogGroup",
      properties: { LogGroupName: props.name, RetentionInDays: props.retentionDays, Tags: pairs(tags) },
    },
  ],
  attrs: { arn: "Arn" },
};

export const addon: Mapping<"addon"> = {
  pieces({ props, tags, noWait }, { leaveOut }) {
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
      ConfigurationValues: props.configuration && jsonText(props.configuration),
      ResolveConflicts: props.resolveConflicts,
      Tags: pairs(tags),
    };
    return [{ type: "EKS::Addon", properties }];
  },
  attrs: { id: "Arn", arn: "Arn" },
};

export const fargateProfile: Mapping<"fargateProfile"> = {
  pieces: ({ props, tags }) => [
    {
      type: "EKS::FargateProfile",
      properties: {
        ClusterName: props.cluster,
        FargateProfileName: props.name,
        PodExecutionRoleArn: props.roleArn,
        Subnets: some(props.subnetIds),
        Selectors: props.selectors.map((it) => ({ Namespace: it.namespace, Labels: pairs(it.labels) })),
        Tags: pairs(tags),
      },
    },
  ],
  attrs: { id: "Arn", arn: "Arn" },
};

export const queue: Mapping<"queue"> = {
  pieces({ key, props, tags }) {
    const properties = {
      QueueName: props.name,
      MessageRetentionPeriod: props.retentionSeconds,
      SqsManagedSseEnabled: true,
      Tags: pairs(tags),
    };
    const policy = { Queues: [ref(key, "url")], PolicyDocument: props.policy };
    return [
      { type: "SQS::Queue", properties },
      ...(props.policy ? [{ role: "policy", type: "SQS::QueuePolicy", properties: policy }] : []),
    ];
  },
  attrs: { id: "Arn", arn: "Arn", name: "QueueName" },
};

export const eventRule: Mapping<"eventRule"> = {
  pieces: ({ props, tags }) => [
    {
      type: "Events::Rule",
      properties: {
        EventPattern: props.pattern,
        State: props.enabled ? "ENABLED" : "DISABLED",
        Targets: when(props.targetArn, [{ Id: "karpenter", Arn: props.targetArn }]),
        Tags: pairs(tags),
      },
    },
  ],
  attrs: { id: "Arn", arn: "Arn" },
};
