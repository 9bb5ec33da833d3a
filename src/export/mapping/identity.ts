import { nameInArn } from "../../core/arn.ts";
import { ref, splitRefs } from "../../model/ref.ts";
import { json, type Mapper, piece, when } from "./declaration.ts";

export const role: Mapper<"role"> = ({ key, props, tags }) => [
  piece(
    "iam.Role",
    {
      name: props.name,
      path: props.path,
      description: props.description,
      permissionsBoundary: props.boundary,
      assumeRolePolicy: json(props.trust),
      tags,
    },
    { importId: props.name },
  ),
  ...props.managedPolicies.map((policyArn) =>
    piece(
      "iam.RolePolicyAttachment",
      { role: ref(key, "name"), policyArn },
      { suffix: nameInArn(policyArn), importId: `${props.name}/${policyArn}`, essential: true },
    ),
  ),
  ...Object.entries(props.inlinePolicies).map(([name, policy]) =>
    piece(
      "iam.RolePolicy",
      { role: ref(key, "name"), name, policy: json(policy) },
      { suffix: name, importId: `${props.name}:${name}`, essential: true },
    ),
  ),
];

/** A profile takes its role by name. */
function roleName(arn: string): string {
  const [first, more] = splitRefs(arn);
  return typeof first === "object" && !more ? ref(first.key, "name") : nameInArn(arn);
}

export const instanceProfile: Mapper<"instanceProfile"> = ({ props: { name, path, roleArn }, tags }) => [
  piece("iam.InstanceProfile", { name, path, role: roleArn && roleName(roleArn), tags }, { importId: name }),
];

export const oidcProvider: Mapper<"oidcProvider"> = ({ key, props, tags }) => [
  piece(
    "iam.OpenIdConnectProvider",
    { url: props.url, clientIdLists: [...props.clientIds], tags },
    { importId: ref(key) },
  ),
];

export const accessEntry: Mapper<"accessEntry"> = ({ key, props, tags }) => [
  piece(
    "eks.AccessEntry",
    {
      clusterName: props.cluster,
      principalArn: props.principalArn,
      type: props.type,
      userName: props.username,
      kubernetesGroups: [...props.groups],
      tags,
    },
    { importId: `${props.cluster}:${props.principalArn}` },
  ),
  ...props.policies.map(({ arn, namespaces }) =>
    piece(
      "eks.AccessPolicyAssociation",
      {
        clusterName: props.cluster,
        principalArn: ref(key, "principalArn"),
        policyArn: arn,
        accessScope: { type: namespaces.length ? "namespace" : "cluster", namespaces: [...namespaces] },
      },
      { suffix: nameInArn(arn), importId: `${props.cluster}#${props.principalArn}#${arn}`, essential: true },
    ),
  ),
];

export const podIdentity: Mapper<"podIdentity"> = ({ key, props, tags }) => [
  piece(
    "eks.PodIdentityAssociation",
    {
      clusterName: props.cluster,
      namespace: props.namespace,
      serviceAccount: props.serviceAccount,
      roleArn: props.roleArn,
      targetRoleArn: props.targetRoleArn,
      disableSessionTags: when(props.disableSessionTags, true),
      policy: props.policy && json(props.policy),
      tags,
    },
    { importId: `${props.cluster},${ref(key)}` },
  ),
];

export const identityProvider: Mapper<"identityProvider"> = ({ props: { cluster, name, ...settings }, tags }) => [
  piece(
    "eks.IdentityProviderConfig",
    { clusterName: cluster, oidc: { identityProviderConfigName: name, ...settings }, tags },
    { importId: `${cluster}:${name}` },
  ),
];
