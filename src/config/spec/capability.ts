import type { Dict } from "../../core/data.ts";
import type { Policy } from "../../core/policy.ts";
import type { ArgoGrant, CapabilityType } from "../../model/kinds/capability.ts";

export interface AccessPolicySpec {
  readonly policyARN: string;
  readonly accessScope: { readonly type: "cluster" | "namespace"; readonly namespaces: readonly string[] };
}

export interface ArgoSpec {
  readonly namespace?: string;
  readonly awsIdc: { readonly idcInstanceArn: string; readonly idcRegion?: string };
  readonly networkAccess: { readonly vpceIds: readonly string[] };
  readonly rbacRoleMappings: readonly {
    readonly role: ArgoGrant["role"];
    readonly identities: readonly Omit<ArgoGrant, "role">[];
  }[];
}

export interface CapabilitySpec {
  readonly name: string;
  readonly type: CapabilityType;
  readonly roleArn?: string;
  readonly attachPolicyARNs: readonly string[];
  readonly attachPolicy?: Policy;
  readonly permissionsBoundary?: string;
  readonly accessPolicies: readonly AccessPolicySpec[];
  readonly configuration: { readonly argocd?: ArgoSpec };
  readonly tags: Dict;
}
