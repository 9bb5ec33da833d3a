import type { Dict } from "../../core/data.ts";
import { type Policy, policyMeaning } from "../../core/policy.ts";
import type { KindInfo } from "../kind-info.ts";
import { principalId } from "./iam.ts";

export interface AccessEntry {
  readonly cluster: string;
  readonly principalArn: string;
  /** `STANDARD`, `EC2_LINUX`, `EC2_WINDOWS`, `FARGATE_LINUX`, `HYBRID_LINUX` or `EC2`. */
  readonly type: string;
  readonly username?: string;
  readonly groups: readonly string[];
  /** With no namespaces, a policy covers the whole cluster. */
  readonly policies: readonly { readonly arn: string; readonly namespaces: readonly string[] }[];
}

export interface PodIdentity {
  readonly cluster: string;
  readonly namespace: string;
  readonly serviceAccount: string;
  readonly roleArn: string;
  readonly targetRoleArn?: string;
  readonly disableSessionTags: boolean;
  readonly policy?: Policy;
}

export interface IdentityProvider {
  readonly cluster: string;
  readonly name: string;
  readonly issuerUrl: string;
  readonly clientId: string;
  readonly usernameClaim?: string;
  readonly usernamePrefix?: string;
  readonly groupsClaim?: string;
  readonly groupsPrefix?: string;
  readonly requiredClaims: Dict;
}

export const grantsClusterAdmin = ({ policies }: Pick<AccessEntry, "policies">): boolean =>
  policies.some((it) => it.arn.endsWith("/AmazonEKSClusterAdminPolicy") && it.namespaces.length === 0);

/** The access policy of Auto Mode's nodes. */
export const AUTO_NODE_POLICY = "AmazonEKSAutoNodePolicy";

/** IAM gives times to the second, and from another clock than EKS's. */
const CLOCK_SLACK_MS = 2000;

/** An entry is bound to its principal's unique id, which EKS does not show. One that is older lets nobody in. */
export const predatesPrincipal = (entryCreatedAt: number | undefined, principalCreatedAt = 0): boolean =>
  Boolean(entryCreatedAt && principalCreatedAt > entryCreatedAt + CLOCK_SLACK_MS);

/** A cluster has at most one. */
export const IDENTITY_PROVIDER_KEY = "identityProvider/oidc";

export const accessEntry: KindInfo<AccessEntry> = {
  noun: "access entry",
  area: "access",
  supplied: "no",
  fields: {
    cluster: "ignore",
    principalArn: "ignore",
    type: "replace",
    username: "update",
    groups: "update",
    policies: "update",
  },
  liveWins: ["username"],
  identity: (it) => principalId(it.principalArn),
  attrs: ["arn"],
  shareable: true,
  insideCluster: true,
  outlives: ["nodes", "fargateProfile", "capability"],
  grantsAccess: true,
};

export const podIdentity: KindInfo<PodIdentity> = {
  noun: "pod identity",
  area: "access",
  supplied: "no",
  fields: {
    cluster: "ignore",
    namespace: "ignore",
    serviceAccount: "ignore",
    roleArn: "update",
    targetRoleArn: "update",
    disableSessionTags: "update",
    policy: "update",
  },
  satisfied: { policy: (want, have) => policyMeaning(want) === policyMeaning(have) },
  identity: (it) => `${it.namespace}/${it.serviceAccount}`,
  attrs: ["arn"],
  insideCluster: true,
  grantsAccess: true,
};

export const identityProvider: KindInfo<IdentityProvider> = {
  noun: "identity provider",
  area: "access",
  supplied: "no",
  fields: {
    cluster: "ignore",
    name: "replace",
    issuerUrl: "replace",
    clientId: "replace",
    usernameClaim: "replace",
    usernamePrefix: "replace",
    groupsClaim: "replace",
    groupsPrefix: "replace",
    requiredClaims: "replace",
  },
  attrs: ["arn"],
  insideCluster: true,
  grantsAccess: true,
};

/** How the name begins of an entry or an aws-auth row that lets a role's nodes join. */
export const NODES_OF = "nodes of ";
