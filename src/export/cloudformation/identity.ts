import { isRecord, mapStrings, some, when } from "../../core/data.ts";
import { must } from "../../core/error.ts";
import type { Policy } from "../../core/policy.ts";
import { argoSettings } from "../../model/kinds/capability.ts";
import type { Role } from "../../model/kinds/iam.ts";
import { hasRef, REGION_REF } from "../../model/ref.ts";
import { keyOf } from "../../model/resource.ts";
import { AUTO_MODE_ROLE, roleName } from "../shared.ts";
import { inAnyPartition, jsonText, type Mapping, pairs, piece, withCapitals } from "./piece.ts";

const hasOpenKey = (value: unknown): boolean =>
  (isRecord(value) || Array.isArray(value)) && Object.entries(value).some(([key, it]) => hasRef(key) || hasOpenKey(it));

/** No function can stand in a key, where IRSA has the issuer. CloudFormation takes the document as text too. */
const document = (policy: Policy) => (hasOpenKey(policy) ? jsonText(policy) : policy);

/** Karpenter's policy, which is all keelson's text, confines it to the cluster's region. */
const inlineOf = (key: string, { inlinePolicies }: Role, region: string) =>
  key === keyOf("role", "karpenter")
    ? mapStrings(inlinePolicies, (it) => (it === region ? REGION_REF : it))
    : inlinePolicies;

export const role: Mapping<"role"> = ({ key, props }, { region }) => [
  piece("IAM::Role", {
    // A role that the user named is at the root. Naming the others would take CAPABILITY_NAMED_IAM.
    RoleName: when(props.path === "/" && key !== AUTO_MODE_ROLE, props.name),
    AssumeRolePolicyDocument: document(props.trust),
    PermissionsBoundary: props.boundary && inAnyPartition(props.boundary),
    ManagedPolicyArns: some([...new Set(props.managedPolicies.map(inAnyPartition))]),
    Policies: some(
      Object.entries(inlineOf(key, props, region)).map(([PolicyName, it]) => ({
        PolicyName,
        PolicyDocument: document(it),
      })),
    ),
  }),
];

export const instanceProfile: Mapping<"instanceProfile"> = ({ props, tags }, { leaveOut, published }) => {
  if (pairs(tags)) leaveOut("the tags", "Tag it once it is deployed, if you need them.");
  const properties = {
    InstanceProfileName: when(published.includes(props.name), props.name),
    Roles: [roleName(must(props.roleArn, "a profile's role"))],
    Tags: undefined,
  };
  return [piece("IAM::InstanceProfile", properties)];
};

export const oidcProvider: Mapping<"oidcProvider"> = ({ props }) => [
  piece("IAM::OIDCProvider", { Url: props.url, ClientIdList: props.clientIds }),
];

export const accessEntry: Mapping<"accessEntry"> = ({ props }) => [
  piece("EKS::AccessEntry", {
    ClusterName: props.cluster,
    PrincipalArn: props.principalArn,
    Type: props.type,
    Username: props.username,
    KubernetesGroups: some(props.groups),
    AccessPolicies: some(
      props.policies.map(({ arn, namespaces }) => ({
        PolicyArn: inAnyPartition(arn),
        AccessScope: { Type: namespaces.length ? "namespace" : "cluster", Namespaces: some(namespaces) },
      })),
    ),
  }),
];

export const podIdentity: Mapping<"podIdentity"> = ({ props }) => [
  piece("EKS::PodIdentityAssociation", {
    ClusterName: props.cluster,
    Namespace: props.namespace,
    ServiceAccount: props.serviceAccount,
    RoleArn: props.roleArn,
    TargetRoleArn: props.targetRoleArn,
    DisableSessionTags: when(props.disableSessionTags, true),
    Policy: props.policy && jsonText(props.policy),
  }),
];

export const identityProvider: Mapping<"identityProvider"> = ({ props }) => [
  piece("EKS::IdentityProviderConfig", {
    ClusterName: props.cluster,
    IdentityProviderConfigName: props.name,
    Type: "oidc",
    Oidc: {
      IssuerUrl: props.issuerUrl,
      ClientId: props.clientId,
      UsernameClaim: props.usernameClaim,
      UsernamePrefix: props.usernamePrefix,
      GroupsClaim: props.groupsClaim,
      GroupsPrefix: props.groupsPrefix,
      RequiredClaims: pairs(props.requiredClaims),
    },
  }),
];

export const capability: Mapping<"capability"> = ({ props }) => {
  const argoCd = argoSettings(props);
  return [
    piece("EKS::Capability", {
      ClusterName: props.cluster,
      CapabilityName: props.name,
      Type: props.type,
      RoleArn: props.roleArn,
      DeletePropagationPolicy: "RETAIN",
      Configuration: argoCd && withCapitals({ argoCd }),
    }),
  ];
};
