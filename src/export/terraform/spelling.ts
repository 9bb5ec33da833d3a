// Terraform's names are Pulumi's in snake case, but for these.
import { isLookup, type Type } from "../mapping/declaration.ts";
import { type Declaration, snakeCase } from "../mapping/index.ts";

const TYPES: Partial<Record<Type, string>> = {
  "autoscaling.Tag": "autoscaling_group_tag",
  "ec2transitgateway.VpcAttachment": "ec2_transit_gateway_vpc_attachment",
  "iam.OpenIdConnectProvider": "iam_openid_connect_provider",
};

/** Pulumi makes the name of every list a plural. */
const SINGULARS: Readonly<Record<string, string>> = {
  clientIdLists: "client_id_list",
  filters: "filter",
  identities: "identity",
  oidcs: "oidc",
  overrides: "override",
  podIdentityAssociations: "pod_identity_association",
  rbacRoleMappings: "rbac_role_mapping",
  selectors: "selector",
  taints: "taint",
  vpcZoneIdentifiers: "vpc_zone_identifier",
};

/** Arguments whose keys are the user's. Any other object is a block. */
export const MAPS = ["tags", "labels", "requiredClaims"];

/** The provider that the export is tested with, and the arguments that came after it. */
export const PROVIDER_VERSION = "6.46";
export const NEWER_ARGUMENTS: Partial<Record<Type, readonly string[]>> = {
  "eks.Cluster": [
    "kubeApiServerConfig",
    "kubeSchedulerConfig",
    "kubeControllerManagerConfig",
    "vpcConfig.controlPlaneEgressMode",
  ],
  "eks.PodIdentityAssociation": ["policy"],
};

export const typeName = (type: Type): string =>
  `aws_${TYPES[type] ?? snakeCase(type.replace(/^ec2\./, "").replace(/get(?=[A-Z])/, ""))}`;

export const argumentName = (name: string): string => SINGULARS[name] ?? snakeCase(name);

/** Singular only where they are lists of blocks: an Auto Scaling group's tags, and the scheduler's resources. */
export const blockName = (name: string): string =>
  ["tags", "resources"].includes(name) ? name.slice(0, -1) : argumentName(name);

/** A single block is a list of one. */
export const pathName = (path: string): string =>
  path.replace(
    /(\w+)(\[\d+\])?(\.)?/g,
    (_, name, index, dot = "") => `${argumentName(name)}${index ?? (dot && "[0]")}${dot}`,
  );

export function addressOf({ type, label }: Declaration): string {
  if (type === "variable") return `var.${label}`;
  return `${isLookup(type) ? "data." : ""}${typeName(type)}.${label}`;
}
