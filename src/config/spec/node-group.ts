import type { Dict, JsonObject } from "../../core/data.ts";
import type { Policy } from "../../core/policy.ts";
import type { Taint } from "../../model/kinds/nodes.ts";

export type AmiFamily =
  | "AmazonLinux2023"
  | "AmazonLinux2"
  | "Bottlerocket"
  | "BottlerocketFips"
  | `Ubuntu${"" | "Pro"}${2004 | 2204 | 2404 | 2604}`
  | `WindowsServer${2019 | 2022 | 2025}${"Core" | "Full"}Container`;

/** Its value is empty when there is none. */
export type TaintSpec = Required<Taint>;

/** As written: the defaults depend on the image family and the volume type. */
export interface VolumeSpec {
  readonly volumeName?: string;
  readonly volumeSize?: number;
  readonly volumeType?: "gp2" | "gp3" | "io1" | "io2" | "sc1" | "st1";
  readonly volumeIOPS?: number;
  readonly volumeThroughput?: number;
  readonly volumeEncrypted?: boolean;
  readonly volumeKmsKeyID?: string;
}

export interface AddonPolicies {
  /** The old name of `awsLoadBalancerController`. */
  readonly albIngress: boolean;
  readonly appMesh: boolean;
  readonly appMeshPreview: boolean;
  readonly autoScaler: boolean;
  readonly awsLoadBalancerController: boolean;
  readonly certManager: boolean;
  readonly cloudWatch: boolean;
  readonly ebs: boolean;
  readonly efs: boolean;
  readonly externalDNS: boolean;
  readonly fsx: boolean;
  readonly imageBuilder: boolean;
  readonly xRay: boolean;
}

export interface NodeIamSpec {
  readonly instanceProfileARN?: string;
  readonly instanceRoleARN?: string;
  readonly instanceRoleName?: string;
  readonly instanceRolePermissionsBoundary?: string;
  /** Empty means the default policies. */
  readonly attachPolicyARNs: readonly string[];
  readonly attachPolicy?: Policy;
  readonly withAddonPolicies: AddonPolicies;
}

/** When `allow` is true, exactly one of the three keys is set. When it is false, ignore the rest. */
export interface SshSpec {
  readonly allow: boolean;
  readonly publicKeyName?: string;
  readonly publicKey?: string;
  /** Not read yet, and may start with `~`. */
  readonly publicKeyPath?: string;
  readonly sourceSecurityGroupIds: readonly string[];
}

export interface InstanceSelectorSpec {
  readonly vCPUs?: number;
  /** In MiB, whatever unit the file used. */
  readonly memory?: number;
  readonly gpus?: number;
  readonly neuron_devices?: number;
  readonly cpuArchitecture?: "x86_64" | "arm64";
  /** Regular expressions over instance type names, known to compile. */
  readonly allow?: string;
  readonly deny?: string;
}

/** What managed and self-managed groups have in common. */
export interface NodeGroupSpec extends VolumeSpec {
  readonly name: string;
  /** Unset: the live group's family, or AmazonLinux2023. */
  readonly amiFamily?: AmiFamily;
  /** An image id. `auto` and `auto-ssm` are read as unset. */
  readonly ami?: string;
  /** m5.large unless the group names its types another way or has a launch template. */
  readonly instanceType?: string;
  /** Unset when it has no criteria. */
  readonly instanceSelector?: InstanceSelectorSpec;
  readonly minSize: number;
  readonly maxSize: number;
  /** As written. Unset: the live size, or `minSize`. */
  readonly desiredCapacity?: number;
  readonly privateNetworking: boolean;
  readonly availabilityZones: readonly string[];
  /** Subnet ids, or keys of `vpc.subnets`. */
  readonly subnets: readonly string[];
  /** As written, without eksctl's two labels unless the file lists them. */
  readonly labels: Dict;
  readonly taints: readonly TaintSpec[];
  readonly tags: Dict;
  readonly propagateASGTags: boolean;
  readonly iam: NodeIamSpec;
  readonly ssh: SshSpec;
  /** `withShared` and `withLocal` are always true on a managed group, where they mean nothing. */
  readonly securityGroups: {
    readonly attachIDs: readonly string[];
    readonly withShared: boolean;
    readonly withLocal: boolean;
  };
  readonly additionalVolumes: readonly (VolumeSpec & { readonly volumeName: string; readonly snapshotID?: string })[];
  readonly ebsOptimized?: boolean;
  readonly instanceName?: string;
  readonly instancePrefix?: string;
  readonly maxPodsPerNode?: number;
  readonly preBootstrapCommands: readonly string[];
  readonly overrideBootstrapCommand?: string;
  /** An unset `enableAdminContainer` is true on Bottlerocket when SSH is allowed. */
  readonly bottlerocket: { readonly enableAdminContainer?: boolean; readonly settings: JsonObject };
  readonly disableIMDSv1: boolean;
  readonly disablePodIMDS: boolean;
  readonly efaEnabled: boolean;
  readonly enableDetailedMonitoring: boolean;
  readonly placement: { readonly groupName?: string };
  readonly capacityReservation?: {
    readonly capacityReservationPreference?: "open" | "none";
    readonly capacityReservationTarget?: {
      readonly capacityReservationID?: string;
      readonly capacityReservationResourceGroupARN?: string;
    };
  };
  readonly instanceMarketOptions: { readonly marketType?: "capacity-block" };
  readonly asgSuspendProcesses: readonly string[];
  readonly updateConfig: { readonly maxUnavailable?: number; readonly maxUnavailablePercentage?: number };
}

export interface NodeRepairSpec {
  readonly enabled?: boolean;
  readonly maxUnhealthyNodeThresholdCount?: number;
  readonly maxUnhealthyNodeThresholdPercentage?: number;
  readonly maxParallelNodesRepairedCount?: number;
  readonly maxParallelNodesRepairedPercentage?: number;
  readonly nodeRepairConfigOverrides: readonly {
    readonly nodeMonitoringCondition: string;
    readonly nodeUnhealthyReason: string;
    readonly minRepairWaitTimeMins: number;
    readonly repairAction: string;
  }[];
}

export interface ManagedNodeGroupSpec extends NodeGroupSpec {
  readonly instanceTypes: readonly string[];
  readonly spot: boolean;
  readonly releaseVersion?: string;
  readonly launchTemplate?: { readonly id: string; readonly version?: string };
  readonly nodeRepairConfig?: NodeRepairSpec;
}

export interface InstancesDistributionSpec {
  /** Empty only with `instanceSelector`. */
  readonly instanceTypes: readonly string[];
  readonly maxPrice?: number;
  readonly onDemandBaseCapacity: number;
  readonly onDemandPercentageAboveBaseCapacity: number;
  readonly spotAllocationStrategy?:
    | "lowest-price"
    | "capacity-optimized"
    | "capacity-optimized-prioritized"
    | "price-capacity-optimized";
  readonly spotInstancePools?: number;
  readonly capacityRebalance: boolean;
}

export interface SelfManagedNodeGroupSpec extends NodeGroupSpec {
  readonly localZones?: readonly string[];
  readonly instancesDistribution?: InstancesDistributionSpec;
  readonly kubeletExtraConfig: JsonObject;
  readonly clusterDNS?: string;
  readonly targetGroupARNs: readonly string[];
  readonly classicLoadBalancerNames: readonly string[];
  readonly asgMetricsCollection: readonly { readonly granularity: "1Minute"; readonly metrics: readonly string[] }[];
  readonly cpuCredits?: "standard" | "unlimited";
  readonly enclaveEnabled: boolean;
  readonly maxInstanceLifetime?: number;
}
