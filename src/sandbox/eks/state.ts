import type * as Eks from "@aws-sdk/client-eks";
import type { Dict } from "../../core/data.ts";
import type { Store } from "../kubernetes/store.ts";
import { type Context, lookUp, type Slice } from "../service.ts";
import type { Scaling } from "./other-services.ts";
import { badRequest, need, notFound } from "./refusals.ts";

/** An SDK shape as it is kept: `K` are always there, and times are numbers. */
type Kept<T, K extends keyof T> = Omit<T, K | "createdAt" | "modifiedAt" | "tags"> & {
  [P in K]-?: NonNullable<T[P]>;
} & { createdAt: number; modifiedAt?: number; tags: Dict };

type VpcConfig = Eks.VpcConfigResponse & {
  vpcId: string;
  subnetIds: string[];
  securityGroupIds: string[];
  clusterSecurityGroupId: string;
};

export type ClusterView = Kept<
  Omit<Eks.Cluster, "resourcesVpcConfig">,
  "name" | "arn" | "version" | "status" | "roleArn"
> & {
  resourcesVpcConfig: VpcConfig;
};

export type NodegroupView = Kept<
  Omit<Eks.Nodegroup, "scalingConfig">,
  "nodegroupName" | "nodegroupArn" | "version" | "status" | "nodeRole" | "subnets" | "amiType"
> & { scalingConfig: Scaling };

export interface Nodegroup {
  readonly view: NodegroupView;
  /** The name of its scaling group. */
  readonly fleet: string;
  /** Why it will not become active. */
  readonly issue?: Eks.Issue | undefined;
}

export type Addon = Kept<Eks.Addon, "addonName" | "addonArn" | "addonVersion" | "status">;
export type FargateProfile = Kept<
  Eks.FargateProfile,
  "fargateProfileName" | "fargateProfileArn" | "podExecutionRoleArn" | "status"
>;
export type Capability = Kept<Eks.Capability, "capabilityName" | "arn" | "type" | "roleArn" | "status">;
export type PodIdentity = Kept<
  Eks.PodIdentityAssociation,
  "associationId" | "associationArn" | "namespace" | "serviceAccount"
>;
type IdentityProvider = Omit<Eks.OidcIdentityProviderConfig, "tags"> & {
  identityProviderConfigName: string;
  tags: Dict;
};

export interface AccessEntry {
  readonly view: Kept<Eks.AccessEntry, "principalArn" | "accessEntryArn" | "type" | "kubernetesGroups">;
  /** An entry follows the role's unique id, not its name. */
  readonly roleId: string | undefined;
  policies: { policyArn: string; accessScope: Eks.AccessScope; associatedAt: number; modifiedAt: number }[];
}

/** What an update belongs to: the cluster, when it names neither. */
export interface Target {
  readonly nodegroupName?: string | undefined;
  readonly addonName?: string | undefined;
  readonly capabilityName?: string | undefined;
}

export interface Update extends Target {
  readonly view: Omit<Eks.Update, "createdAt"> & { id: string; createdAt: number };
  /** The fields that its target gets when it succeeds. */
  readonly patch: object;
  readonly failure: Eks.ErrorDetail | undefined;
}

export interface Insight {
  readonly name: string;
  readonly status: "PASSING" | "WARNING" | "ERROR" | "UNKNOWN";
  readonly category?: "UPGRADE_READINESS" | "MISCONFIGURATION" | "ROLLBACK_READINESS" | "CA_ROTATION";
  /** By default, the version after the cluster's. */
  readonly kubernetesVersion?: string;
  readonly reason?: string;
  /** The deprecated APIs in use, each with the user agents that call it. */
  readonly apis?: readonly {
    readonly usage: string;
    readonly replacedWith?: string;
    readonly callers: readonly string[];
  }[];
}

export interface Cluster {
  /** Tells it from an earlier cluster of the same name. */
  readonly id: string;
  readonly view: ClusterView;
  readonly zones: string[];
  /** The creator, if it was made an administrator. */
  readonly administrator: string | undefined;
  /** Add-ons that run in the cluster without EKS managing them. */
  selfManaged: string[];
  upgradedAt?: number;
  insights: Insight[];
  /** Older sandbox files have only these names. */
  capabilities?: string[];
  capabilityViews?: Record<string, Capability>;
  identityProvider?: IdentityProvider;
  readonly nodegroups: Record<string, Nodegroup>;
  readonly addons: Record<string, Addon>;
  readonly fargateProfiles: Record<string, FargateProfile>;
  readonly accessEntries: Record<string, AccessEntry>;
  readonly podIdentities: Record<string, PodIdentity>;
  readonly updates: Record<string, Update>;
  readonly kubernetes: Store;
}

export type Step = "cluster" | "nodegroup" | "addon" | "fargateProfile" | "capability" | "updateShows" | "updateEnds";

/** The next step in the life of the thing called `name`. It is dropped if the cluster has gone. */
export interface Transition {
  readonly step: Step;
  readonly cluster: string;
  readonly clusterId: string;
  readonly name: string;
  /** The status that the thing must still have. */
  readonly from?: string;
  readonly doomed?: boolean;
}

export type Clusters = Record<string, Cluster>;

/** What happens to it is added in index.ts, which alone knows every part of EKS. */
export const clustersSlice: Slice<Clusters, Transition> = {
  name: "eks",
  initial: () => ({}),
  inventory: (clusters) =>
    Object.values(clusters).flatMap((cluster) => {
      const items = (type: string, names: object) =>
        Object.keys(names).map((name) => ({ type: `eks:${type}`, id: `${cluster.view.name}/${name}`, name }));
      return [
        { type: "eks:cluster", id: cluster.view.arn, name: cluster.view.name },
        ...items("nodegroup", cluster.nodegroups),
        ...items("addon", cluster.addons),
        ...items("fargate-profile", cluster.fargateProfiles),
        ...items("capability", cluster.capabilityViews ?? {}),
        ...items("access-entry", cluster.accessEntries),
        ...items("pod-identity", cluster.podIdentities),
      ];
    }),
};

export const noCluster = (name: string | undefined): never => notFound(`No cluster found for name: ${name}.`);

export const clusterNamed = (name: string | undefined, context: Context): Cluster =>
  lookUp(context.state(clustersSlice), need(name, "The cluster name")) ?? noCluster(name);

export const isRunning = ({ view }: Cluster): boolean => view.status === "ACTIVE" || view.status === "UPDATING";

export function runningCluster(name: string | undefined, context: Context): Cluster {
  const cluster = clusterNamed(name, context);
  return isRunning(cluster) ? cluster : badRequest(`Cluster '${name}' is not in ACTIVE status`);
}

export function schedule(
  context: Context,
  ms: number,
  { id, view }: Cluster,
  next: Omit<Transition, "cluster" | "clusterId">,
) {
  context.later(clustersSlice, ms, { ...next, cluster: view.name, clusterId: id });
}

export const childArn = (kind: string, cluster: Cluster, name: string, context: Context): string =>
  context.arn("eks", `${kind}/${cluster.view.name}/${name}/${context.uuid()}`);
