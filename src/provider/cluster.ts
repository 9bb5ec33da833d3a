// Between the type's properties and the engine's cluster.
import type { Aws } from "../aws/aws.ts";
import { tagList, tagMap } from "../aws/tags.ts";
import { WORLD_V4 } from "../core/cidr.ts";
import { type Dict, isRecord, same } from "../core/data.ts";
import { minorOf, versionOfMinor } from "../core/version.ts";
import { CREATE_ONLY } from "../export/cloudformation/resource-type.ts";
import type { Cluster } from "../model/kinds/cluster.ts";
import { isOwnershipTag, withMarks } from "../model/ownership.ts";
import { type Found, resource, type Wanted } from "../model/resource.ts";
import { keyOf, type Model } from "./model.ts";
import { Refusal } from "./protocol.ts";

/** EKS reads a key back by its own ARN. This holds the alias that the template used. */
const ALIAS_TAG = "keelson:key-alias";

export interface Intent {
  readonly name: string;
  readonly model: Model;
  readonly previous?: Partial<Model>;
  /** The stack's tags, and the type's own. */
  readonly tags: Dict;
  /** CloudFormation is going back to the template before. What cannot go back stays, or the stack would be stuck. */
  readonly rollback: boolean;
}

const isAlias = (key: string | undefined): key is string => /(^|:)alias\//.test(key ?? "");

async function keyArnOf(aws: Aws, key: string | undefined): Promise<string | undefined> {
  if (!isAlias(key)) return key;
  const arn = (await aws.find("kms:DescribeKey", { KeyId: key }))?.KeyMetadata?.Arn;
  if (arn) return arn;
  throw new Refusal("InvalidRequest", `There is no KMS key ${key}.`);
}

/** A setting that leaves the template returns to its default. One that it never had stays as it is, so nothing opens. */
function endpoint({ model, previous }: Intent, have: Cluster | undefined) {
  const [now, before] = [model.ResourcesVpcConfig, previous?.ResourcesVpcConfig];
  const publicAccess =
    now.EndpointPublicAccess ?? (before?.EndpointPublicAccess === undefined ? have?.publicAccess : undefined) ?? true;
  const keepsPrivate = before?.EndpointPrivateAccess === undefined && have?.privateAccess;
  const byDefault = before?.PublicAccessCidrs?.length ? [WORLD_V4] : undefined;
  return {
    publicAccess,
    privateAccess: now.EndpointPrivateAccess ?? (keepsPrivate || !publicAccess),
    publicCidrs: publicAccess ? (now.PublicAccessCidrs?.length ? now.PublicAccessCidrs : byDefault) : undefined,
  };
}

/** EKS upgrades by one minor version at a time. */
const nextVersion = (want: string | undefined, have: string | undefined) =>
  want && have && minorOf(want) > minorOf(have) ? versionOfMinor(minorOf(have) + 1) : want;

/** The cluster as it is to be next. What the type has no property for stays as it is. */
export async function wantedCluster(aws: Aws, intent: Intent, have: Cluster | undefined): Promise<Wanted<"cluster">> {
  const { name, model, tags } = intent;
  const key = keyOf(model);
  const { Roles = [], Users = [] } = model.KubernetesApiAccess ?? {};
  const lacksEntries = have?.authenticationMode === "CONFIG_MAP" && Roles.length + Users.length > 0;
  const props: Cluster = {
    name,
    roleArn: model.RoleArn,
    subnetIds: model.ResourcesVpcConfig.SubnetIds,
    securityGroupIds: model.ResourcesVpcConfig.SecurityGroupIds ?? [],
    serviceIpv4Cidr: model.KubernetesNetworkConfig?.ServiceIpv4Cidr,
    ipFamily: "ipv4",
    remoteNodeCidrs: [],
    remotePodCidrs: [],
    // The creator is the execution role, which has no business inside the cluster.
    creatorAdmin: false,
    ...have,
    ...endpoint(intent, have),
    version: nextVersion(model.Version, have?.version),
    logTypes: model.EnabledClusterLoggingTypes ?? [],
    secretsKeyArn: have?.secretsKeyArn ?? (await keyArnOf(aws, key)),
    // aws-auth keeps working, for templates that let their nodes in through it.
    authenticationMode: !have || lacksEntries ? "API_AND_CONFIG_MAP" : have.authenticationMode,
  };
  const own = Object.entries(tags).filter(([tag]) => isOwnershipTag(tag));
  const users = Object.entries({ ...tags, ...tagMap(model.Tags) }).filter(([tag]) => !isOwnershipTag(tag));
  const all = { ...withMarks(Object.fromEntries(users)), ...Object.fromEntries(own) };
  return resource("cluster", "main", props, { name, tags: isAlias(key) ? { ...all, [ALIAS_TAG]: key } : all });
}

export function modelOf({ props, attrs, tags }: Found<"cluster">): Model {
  const Tags = tagList(tags).filter(({ Key }) => !isOwnershipTag(Key) && !Key.startsWith("aws:"));
  const KeyArn = props.secretsKeyArn && (tags[ALIAS_TAG] ?? props.secretsKeyArn);
  return {
    Name: props.name,
    RoleArn: props.roleArn,
    Version: props.version,
    KubernetesNetworkConfig: { ServiceIpv4Cidr: props.serviceIpv4Cidr },
    ResourcesVpcConfig: {
      SubnetIds: props.subnetIds,
      SecurityGroupIds: props.securityGroupIds,
      EndpointPublicAccess: props.publicAccess,
      EndpointPrivateAccess: props.privateAccess,
      PublicAccessCidrs: props.publicCidrs,
    },
    EnabledClusterLoggingTypes: props.logTypes,
    EncryptionConfig: KeyArn ? [{ Resources: ["secrets"], Provider: { KeyArn } }] : undefined,
    Tags,
    Arn: attrs.arn,
    Endpoint: attrs.endpoint,
    ClusterSecurityGroupId: attrs.securityGroupId,
    CertificateAuthorityData: attrs.certificateAuthority,
    // `Fn::GetAtt` fails on an attribute that is absent.
    EncryptionConfigKeyArn: props.secretsKeyArn ?? "",
    OIDCIssuerURL: attrs.issuer,
  };
}

const valueAt = (model: unknown, path: string) =>
  path.split("/").reduce((value, name) => (isRecord(value) ? value[name] : undefined), model);

/** Refuses an update that EKS cannot make, before anything is changed. */
export async function checkUpdatable(aws: Aws, intent: Intent, have: Found<"cluster">): Promise<void> {
  const { model, previous, rollback } = intent;
  const live = modelOf(have);
  const fixed = CREATE_ONLY.filter((path) => {
    const value = valueAt(model, path);
    if (same(value, valueAt(live, path)) || (path === "Name" && !value)) return false;
    return previous ? !same(value, valueAt(previous, path)) : value !== undefined;
  });
  if (fixed.length) throw new Refusal("NotUpdatable", `${fixed.join(", ")} can be set only when a cluster is created.`);
  if (rollback) return;

  const { version, secretsKeyArn } = have.props;
  if (model.Version && version && model.Version !== previous?.Version && minorOf(model.Version) < minorOf(version)) {
    throw new Refusal(
      "NotUpdatable",
      `The cluster runs Kubernetes ${version}, and cannot go back to ${model.Version}.`,
    );
  }
  const key = keyOf(model);
  if (secretsKeyArn && key !== keyOf(previous) && (await keyArnOf(aws, key)) !== secretsKeyArn) {
    throw new Refusal("NotUpdatable", `The cluster keeps the key that first encrypted its secrets, ${secretsKeyArn}.`);
  }
}
