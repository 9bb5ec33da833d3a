import type { Cluster as EksCluster, LogType, VpcConfigRequest } from "@aws-sdk/client-eks";
import { dnsAddressIn } from "../../../core/cidr.ts";
import { type JsonObject, without } from "../../../core/data.ts";
import { must } from "../../../core/error.ts";
import { type Cluster, LOG_TYPES } from "../../../model/kinds/cluster.ts";
import type { Attrs } from "../../../model/resource.ts";
import type { Input } from "../../calls.ts";

type Settings = Omit<Input<"eks:UpdateClusterConfig">, "name">;

const cidrsOf = (networks: readonly { cidrs?: string[] }[] = []) => networks.flatMap((it) => it.cidrs ?? []);

export function propsOf(it: EksCluster): Cluster {
  const { resourcesVpcConfig: vpc = {}, kubernetesNetworkConfig: network = {}, computeConfig: compute } = it;
  return {
    name: must(it.name, "a cluster name"),
    version: it.version,
    roleArn: must(it.roleArn, "a cluster's role"),
    subnetIds: vpc.subnetIds ?? [],
    securityGroupIds: vpc.securityGroupIds ?? [],
    publicAccess: vpc.endpointPublicAccess ?? true,
    privateAccess: vpc.endpointPrivateAccess ?? false,
    publicCidrs: vpc.publicAccessCidrs,
    egressMode: vpc.controlPlaneEgressMode ?? "AWS_MANAGED",
    ipFamily: network.ipFamily ?? "ipv4",
    serviceIpv4Cidr: network.serviceIpv4Cidr,
    logTypes: (it.logging?.clusterLogging ?? []).flatMap(({ enabled, types = [] }) => (enabled ? types : [])),
    secretsKeyArn: it.encryptionConfig?.[0]?.provider?.keyArn,
    authenticationMode: it.accessConfig?.authenticationMode ?? "CONFIG_MAP",
    supportType: it.upgradePolicy?.supportType,
    zonalShift: it.zonalShiftConfig?.enabled ?? false,
    deletionProtection: it.deletionProtection ?? false,
    autoMode: compute?.enabled ? { nodePools: compute.nodePools ?? [], nodeRoleArn: compute.nodeRoleArn } : undefined,
    remoteNodeCidrs: cidrsOf(it.remoteNetworkConfig?.remoteNodeNetworks),
    remotePodCidrs: cidrsOf(it.remoteNetworkConfig?.remotePodNetworks),
    scalingTier: it.controlPlaneScalingConfig?.tier ?? "standard",
    apiServerConfig: it.kubeApiServerConfig as JsonObject | undefined,
    schedulerConfig: it.kubeSchedulerConfig as JsonObject | undefined,
    controllerManagerConfig: it.kubeControllerManagerConfig as JsonObject | undefined,
  };
}

export function attrsOf(it: EksCluster): Attrs {
  const { kubernetesNetworkConfig: network = {} } = it;
  const serviceCidr = network.ipFamily === "ipv6" ? network.serviceIpv6Cidr : network.serviceIpv4Cidr;
  const issuer = it.identity?.oidc?.issuer;
  return {
    arn: it.arn,
    name: it.name,
    endpoint: it.endpoint,
    certificateAuthority: it.certificateAuthority?.data,
    issuer,
    issuerHost: issuer?.replace(/^https:\/\//, ""),
    securityGroupId: it.resourcesVpcConfig?.clusterSecurityGroupId,
    serviceCidr,
    dnsAddress: dnsAddressIn(serviceCidr),
    vpcId: it.resourcesVpcConfig?.vpcId,
  };
}

export type Endpoint = Pick<Cluster, "publicAccess" | "privateAccess" | "publicCidrs">;

export const endpointOf = (it: Endpoint): VpcConfigRequest => ({
  endpointPublicAccess: it.publicAccess,
  endpointPrivateAccess: it.privateAccess,
  publicAccessCidrs: it.publicAccess && it.publicCidrs?.length ? [...it.publicCidrs] : undefined,
});

export const egressOf = (it: Cluster): VpcConfigRequest => ({
  controlPlaneEgressMode: it.egressMode as VpcConfigRequest["controlPlaneEgressMode"],
});

export const encryptionOf = (keyArn: string) => [{ resources: ["secrets"], provider: { keyArn } }];

const networksOf = (cidrs: readonly string[]) => (cidrs.length ? [{ cidrs: [...cidrs] }] : []);

/** Settings in the shape that creating and updating share. Each is one type of update. */
export const SETTINGS = {
  logging: ({ logTypes }) => ({
    logging: {
      clusterLogging: [
        { enabled: true, types: [...logTypes] as LogType[] },
        { enabled: false, types: without(LOG_TYPES, logTypes) as LogType[] },
      ].filter((it) => it.types.length),
    },
  }),
  support: ({ supportType }) => ({ upgradePolicy: supportType && { supportType } }),
  zonalShift: ({ zonalShift: enabled }) => (enabled === undefined ? {} : { zonalShiftConfig: { enabled } }),
  protection: ({ deletionProtection }) => ({ deletionProtection }),
  // EKS takes compute, storage and load balancing only together.
  autoMode: ({ autoMode }) => ({
    computeConfig: {
      enabled: Boolean(autoMode),
      nodePools: autoMode && [...autoMode.nodePools],
      nodeRoleArn: autoMode?.nodeRoleArn,
    },
    storageConfig: { blockStorage: { enabled: Boolean(autoMode) } },
    kubernetesNetworkConfig: { elasticLoadBalancing: { enabled: Boolean(autoMode) } },
  }),
  remoteNetworks: (it) => ({
    remoteNetworkConfig: {
      remoteNodeNetworks: networksOf(it.remoteNodeCidrs),
      remotePodNetworks: networksOf(it.remotePodCidrs),
    },
  }),
  tier: ({ scalingTier: tier }) => (tier ? ({ controlPlaneScalingConfig: { tier } } as Settings) : {}),
  apiServer: (it) => ({ kubeApiServerConfig: it.apiServerConfig }),
  scheduler: (it) => ({ kubeSchedulerConfig: it.schedulerConfig }),
  controllerManager: (it) => ({ kubeControllerManagerConfig: it.controllerManagerConfig }),
} satisfies Record<string, (it: Cluster) => Settings>;

export function creationOf(it: Cluster): Input<"eks:CreateCluster"> {
  const autoMode = it.autoMode && SETTINGS.autoMode(it);
  return {
    name: it.name,
    version: it.version,
    roleArn: it.roleArn,
    resourcesVpcConfig: {
      subnetIds: [...it.subnetIds],
      securityGroupIds: [...it.securityGroupIds],
      ...endpointOf(it),
      ...egressOf(it),
    },
    ...autoMode,
    kubernetesNetworkConfig: {
      ipFamily: it.ipFamily,
      serviceIpv4Cidr: it.serviceIpv4Cidr,
      ...autoMode?.kubernetesNetworkConfig,
    },
    accessConfig: {
      authenticationMode: it.authenticationMode,
      bootstrapClusterCreatorAdminPermissions: it.creatorAdmin,
    },
    bootstrapSelfManagedAddons: it.selfManagedAddons,
    encryptionConfig: it.secretsKeyArn ? encryptionOf(it.secretsKeyArn) : undefined,
    ...(it.logTypes.length > 0 && SETTINGS.logging(it)),
    ...(it.remoteNodeCidrs.length > 0 && {
      remoteNetworkConfig: {
        remoteNodeNetworks: networksOf(it.remoteNodeCidrs),
        remotePodNetworks: it.remotePodCidrs.length ? networksOf(it.remotePodCidrs) : undefined,
      },
    }),
    ...SETTINGS.support(it),
    ...SETTINGS.zonalShift(it),
    ...SETTINGS.protection(it),
    ...SETTINGS.tier(it),
    ...SETTINGS.apiServer(it),
    ...SETTINGS.scheduler(it),
    ...SETTINGS.controllerManager(it),
  };
}
