import { nameInArn } from "../../core/arn.ts";
import { isRecord, mapStrings } from "../../core/data.ts";
import { must } from "../../core/error.ts";
import type { Policy } from "../../core/policy.ts";
import type { Role } from "../../model/kinds/iam.ts";
import { hasRef, ref, refsIn } from "../../model/ref.ts";
import { keyOf } from "../../model/resource.ts";
import { inAnyPartition, jsonText, type Mapping, pairs, REGION_REF, some, when } from "./piece.ts";

const hasOpenKey = (value: unknown): boolean =>
  (isRecord(value) || Array.isArray(value)) && Object.entries(value).some(([key, it]) => hasRef(key) || hasOpenKey(it));

/** No function can stand in a key, where IRSA has the issuer. CloudFormation takes the document as text too. */
const document = (policy: Policy) => (hasOpenKey(policy) ? jsonText(policy) : policy);

/** Karpenter's policy, which is all keelson's text, confines it to the cluster's region. */
const inlineOf = (key: string, { inlinePolicies }: Role, region: string) =>
  key === keyOf("role", "karpenter")
    ? mapStrings(inlinePolicies, (it) => (it === region ? REGION_REF : it))
    : inlinePolicies;

export const role: Mapping<"role"> = {
  pieces: ({ key, props, tags }, { region }) => [
    {
      type: "IAM::Role",
      properties: {
        // Only a role that the user named is at the root. Naming the others would take CAPABILITY_NAMED_IAM.
        RoleName: when(props.path === "/", props.name),
        AssumeRolePolicyDocument: document(props.trust),
        PermissionsBoundary: props.boundary && inAnyPartition(props.boundary),
        ManagedPolicyArns: some([...new Set(props.managedPolicies.map(inAnyPartition))]),
        Policies: some(
          Object.entries(inlineOf(key, props, region)).map(([PolicyName, it]) => ({
            PolicyName,
            PolicyDocument: document(it),
          })),
        ),
        Tags: pairs(tags),
      },
    },
  ],
  attrs: { id: "Arn", arn: "Arn" },
};

export const instanceProfile: Mapping<"instanceProfile"> = {
  pieces({ props, tags }, { leaveOut, published }) {
    if (pairs(tags)) leaveOut("the tags", "Tag it once it is deployed, if you need them.");
    const arn = must(props.roleArn, "a profile's role");
    const [made] = refsIn(arn);
    const properties = {
      InstanceProfileName: when(published.includes(props.name), props.name),
      Roles: [made ? ref(made.key, "name") : nameInArn(arn)],
    };
    return [{ type: "IAM::InstanceProfile", properties }];
  },
  attrs: { id: "Arn", arn: "Arn" },
};

export const oidcProvider: Mapping<"oidcProvider"> = {
  pieces: ({ props, tags }) => [
    { type: "IAM::OIDCProvider", properties: { Url: props.url, ClientIdList: props.clientIds, Tags: pairs(tags) } },
  ],
};

export const accessEntry: Mapping<"accessEntry"> = {
  pieces: ({ props, tags }) => [
    {
      type: "EKS::AccessEntry",
      properties: {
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
        Tags: pairs(tags),
      },
    },
  ],
  attrs: { id: "AccessEntryArn", arn: "AccessEntryArn" },
};

export const podIdentity: Mapping<"podIdentity"> = {
  pieces: ({ props, tags }) => [
    {
      type: "EKS::PodIdentityAssociation",
      properties: {
        ClusterName: props.cluster,
        Namespace: props.namespace,
        ServiceAccount: props.serviceAccount,
        RoleArn: props.roleArn,
        TargetRoleArn: props.targetRoleArn,
        DisableSessionTags: when(props.disableSessionTags, true),
        Policy: props.policy && jsonText(props.policy),
        Tags: pairs(tags),
      },
    },
  ],
};

export const identityProvider: Mapping<"identityProvider"> = {
  pieces: ({ props, tags }) => [
    {
      type: "EKS::IdentityProviderConfig",
      properties: {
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
        Tags: pairs(tags),
      },
    },
  ],
  attrs: { id: "IdentityProviderConfigArn", arn: "IdentityProviderConfigArn" },
};
