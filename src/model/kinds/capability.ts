import { nameInArn } from "../../core/arn.ts";
import type { KindInfo } from "../kind-info.ts";
import type { AccessEntry } from "./access.ts";
import { isSameRole } from "./iam.ts";

export const CAPABILITY_TYPES = ["ACK", "ARGOCD", "KRO"] as const;
export type CapabilityType = (typeof CAPABILITY_TYPES)[number];

export const CAPABILITY_SERVICE = "capabilities.eks.amazonaws.com";

/** Each allows all that those after it do. */
export const ARGO_ROLES = ["ADMIN", "EDITOR", "VIEWER"] as const;

/** One user or group of IAM Identity Center, and a role that it has in Argo CD. */
export interface ArgoGrant {
  readonly role: (typeof ARGO_ROLES)[number];
  readonly type: "SSO_USER" | "SSO_GROUP";
  readonly id: string;
}

/** All but the first four are Argo CD's. */
export interface Capability {
  readonly cluster: string;
  readonly name: string;
  readonly type: CapabilityType;
  readonly roleArn: string;
  readonly namespace?: string;
  readonly idcInstanceArn?: string;
  readonly idcRegion?: string;
  readonly grants: readonly ArgoGrant[];
  /** With none, the server is public. */
  readonly endpointIds: readonly string[];
}

export const capability: KindInfo<Capability> = {
  noun: "capability",
  area: "add-ons",
  supplied: "no",
  fields: {
    cluster: "ignore",
    name: "replace",
    type: "ignore",
    roleArn: "update",
    namespace: "replace",
    idcInstanceArn: "replace",
    idcRegion: "replace",
    grants: "update",
    endpointIds: "update",
  },
  liveWins: ["namespace", "idcRegion"],
  // A cluster has at most one of each type.
  identity: (it) => it.type,
  attrs: ["arn"],
};

/** Grants as EKS, eksctl and the other engines write them. */
export const roleMappings = (grants: readonly ArgoGrant[]) =>
  ARGO_ROLES.map((role) => ({
    role,
    identities: grants.filter((it) => it.role === role).map(({ id, type }) => ({ id, type })),
  })).filter((it) => it.identities.length);

/** Argo CD's settings in the shape of EKS's API, without what is empty. */
export function argoSettings({ namespace, idcInstanceArn, idcRegion, grants, endpointIds }: Capability) {
  if (!idcInstanceArn) return undefined;
  return {
    namespace,
    awsIdc: { idcInstanceArn, idcRegion },
    rbacRoleMappings: grants.length ? roleMappings(grants) : undefined,
    networkAccess: endpointIds.length ? { vpceIds: [...endpointIds] } : undefined,
  };
}

/** The access policies that a capability needs to run at all, and that EKS gives to an entry which it makes itself. */
export function basePolicies(
  { type, namespace = "argocd" }: Pick<Capability, "type" | "namespace">,
  partition: string,
): AccessEntry["policies"] {
  const policy = (name: string, ...namespaces: string[]) => ({
    arn: `arn:${partition}:eks::aws:cluster-access-policy/AmazonEKS${name}Policy`,
    namespaces,
  });
  return type === "ARGOCD" ? [policy("ArgoCDCluster"), policy("ArgoCD", namespace)] : [policy(type)];
}

export const servesCapability = ({ policies }: Pick<AccessEntry, "policies">): boolean =>
  policies.some(({ arn }) => /^AmazonEKS(ACK|KRO|ArgoCD|ArgoCDCluster)Policy$/.test(nameInArn(arn)));

/** Only EKS can take a capability's role, so its access lets no person in. */
export const isCapabilityRole = (capabilities: readonly { readonly props: Capability }[], arn: string): boolean =>
  capabilities.some((it) => isSameRole(it.props.roleArn, arn));
