import type { Dict, JsonObject } from "../../core/data.ts";
import type { KindInfo } from "../kind-info.ts";

/** In the only order that a cluster can move through them. */
export const AUTHENTICATION_MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"] as const;
export type AuthenticationMode = (typeof AUTHENTICATION_MODES)[number];

export interface Cluster {
  readonly name: string;
  readonly version?: string;
  /** Upgrade even when EKS's readiness insights object. */
  readonly forceUpgrade?: boolean;
  readonly roleArn: string;
  readonly subnetIds: readonly string[];
  readonly securityGroupIds: readonly string[];
  readonly publicAccess: boolean;
  readonly privateAccess: boolean;
  readonly publicCidrs?: readonly string[];
  readonly egressMode?: string;
  readonly ipFamily: "ipv4" | "ipv6";
  readonly serviceIpv4Cidr?: string;
  readonly logTypes: readonly string[];
  readonly secretsKeyArn?: string;
  readonly authenticationMode?: AuthenticationMode;
  /** AWS does not read these two back. */
  readonly creatorAdmin?: boolean;
  readonly selfManagedAddons?: boolean;
  readonly supportType?: "STANDARD" | "EXTENDED";
  readonly zonalShift: boolean;
  readonly deletionProtection?: boolean;
  readonly autoMode?: { readonly nodePools: readonly string[]; readonly nodeRoleArn?: string };
  readonly remoteNodeCidrs: readonly string[];
  readonly remotePodCidrs: readonly string[];
  readonly scalingTier?: string;
  /** These three are in the shape of EKS's API. */
  readonly apiServerConfig?: JsonObject;
  readonly schedulerConfig?: JsonObject;
  readonly controllerManagerConfig?: JsonObject;
}

export interface LogGroup {
  readonly name: string;
  readonly retentionDays?: number;
}

export interface Addon {
  readonly cluster: string;
  readonly name: string;
  readonly version?: string;
  readonly namespace?: string;
  readonly roleArn?: string;
  readonly podIdentities: readonly { readonly serviceAccount: string; readonly roleArn: string }[];
  /** `configurationValues`, parsed. */
  readonly configuration?: JsonObject;
  readonly resolveConflicts?: "NONE" | "OVERWRITE" | "PRESERVE";
}

export interface FargateProfile {
  readonly cluster: string;
  readonly name: string;
  readonly roleArn: string;
  readonly subnetIds: readonly string[];
  readonly selectors: readonly { readonly namespace: string; readonly labels: Dict }[];
}

export const cluster: KindInfo<Cluster> = {
  noun: "cluster",
  area: "cluster",
  fields: {
    name: "never",
    version: "update",
    forceUpgrade: "ignore",
    roleArn: "never",
    subnetIds: "update",
    securityGroupIds: "update",
    publicAccess: "update",
    privateAccess: "update",
    publicCidrs: "update",
    egressMode: "update",
    ipFamily: "never",
    serviceIpv4Cidr: "never",
    logTypes: "update",
    secretsKeyArn: "update",
    authenticationMode: "update",
    creatorAdmin: "ignore",
    selfManagedAddons: "ignore",
    supportType: "update",
    zonalShift: "update",
    deletionProtection: "update",
    autoMode: "update",
    remoteNodeCidrs: "update",
    remotePodCidrs: "update",
    scalingTier: "update",
    apiServerConfig: "update",
    schedulerConfig: "update",
    controllerManagerConfig: "update",
  },
  liveWins: [
    "version",
    "publicCidrs",
    "egressMode",
    "serviceIpv4Cidr",
    "secretsKeyArn",
    "authenticationMode",
    "supportType",
    "deletionProtection",
    "scalingTier",
    "apiServerConfig",
    "schedulerConfig",
    "controllerManagerConfig",
  ],
  identity: (it) => it.name,
  // `issuerHost` is the issuer without its scheme; `serviceCidr` is of the cluster's own IP family.
  attrs: [
    "arn",
    "name",
    "endpoint",
    "certificateAuthority",
    "issuer",
    "issuerHost",
    "securityGroupId",
    "serviceCidr",
    "vpcId",
  ],
  // A rule that names the cluster's own security group would keep EKS from deleting that group.
  outlives: ["nodegroup", "autoScalingGroup", "fargateProfile", "loadBalancer", "rule"],
};

export const logGroup: KindInfo<LogGroup> = {
  noun: "log group",
  area: "cluster",
  fields: { name: "ignore", retentionDays: "update" },
  liveWins: ["retentionDays"],
  identity: (it) => it.name,
  attrs: ["arn"],
  shareable: true,
  // While the cluster lives, EKS makes it again.
  outlives: ["cluster"],
};

export const addon: KindInfo<Addon> = {
  noun: "add-on",
  area: "add-ons",
  fields: {
    cluster: "ignore",
    name: "ignore",
    version: "update",
    namespace: "replace",
    roleArn: "update",
    podIdentities: "update",
    configuration: "update",
    resolveConflicts: "ignore",
  },
  liveWins: ["version", "namespace"],
  identity: (it) => it.name,
  attrs: ["arn"],
  insideCluster: true,
};

export const fargateProfile: KindInfo<FargateProfile> = {
  noun: "Fargate profile",
  area: "nodes",
  fields: { cluster: "ignore", name: "ignore", roleArn: "replace", subnetIds: "replace", selectors: "replace" },
  attrs: ["arn", "name"],
  createFirst: { nameLimit: 100 },
};
