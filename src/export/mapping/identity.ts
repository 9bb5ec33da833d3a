import { nameInArn } from "../../core/arn.ts";
import { when } from "../../core/data.ts";
import { argoSettings } from "../../model/kinds/capability.ts";
import { ref } from "../../model/ref.ts";
import { AUTO_MODE_ROLE, roleName } from "../shared.ts";
import { json, type Mapper, piece } from "./declaration.ts";

export const role: Mapper<"role"> = ({ key, props }) => [
  piece(
    "iam.Role",
    {
      name: props.name,
      path: props.path,
      description: props.description,
      permissionsBoundary: props.boundary,
      assumeRolePolicy: json(props.trust),
    },
    {
      importId: props.name,
      ignore: [
        key === AUTO_MODE_ROLE && { paths: ["path"], why: "A new ARN for this role would replace the cluster." },
      ],
    },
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

export const instanceProfile: Mapper<"instanceProfile"> = ({ props: { name, path, roleArn } }) => [
  piece("iam.InstanceProfile", { name, path, role: roleArn && roleName(roleArn) }, { importId: name }),
];

export const oidcProvider: Mapper<"oidcProvider"> = ({ props }) => [
  piece("iam.OpenIdConnectProvider", { url: props.url, clientIdLists: [...props.clientIds] }),
];

export const accessEntry: Mapper<"accessEntry"> = ({ key, props }) => [
  piece(
    "eks.AccessEntry",
    {
      clusterName: props.cluster,
      principalArn: props.principalArn,
      type: props.type,
      userName: props.username,
      kubernetesGroups: [...props.groups],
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

export const podIdentity: Mapper<"podIdentity"> = ({ key, props }) => [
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
    },
    { importId: `${props.cluster},${ref(key)}` },
  ),
];

export const identityProvider: Mapper<"identityProvider"> = ({ props: { cluster, name, ...settings } }) => [
  piece(
    "eks.IdentityProviderConfig",
    { clusterName: cluster, oidc: { identityProviderConfigName: name, ...settings } },
    { importId: `${cluster}:${name}` },
  ),
];

export const capability: Mapper<"capability"> = ({ props }) => [
  piece(
    "eks.Capability",
    {
      clusterName: props.cluster,
      capabilityName: props.name,
      type: props.type,
      roleArn: props.roleArn,
      deletePropagationPolicy: "RETAIN",
      configuration: { argoCd: argoSettings(props) },
    },
    { importId: `${props.cluster},${props.name}` },
  ),
];
