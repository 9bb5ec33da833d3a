// Who else needs our roles, instance profiles and OIDC provider.
import type { InstanceProfile } from "@aws-sdk/client-iam";
import { nameInArn } from "../../../core/arn.ts";
import { groupBy, unique } from "../../../core/data.ts";
import { type Found, isRemovable } from "../../../model/resource.ts";
import type { Survey } from "../../driver.ts";
import { eksUsers, otherClusters, type PartKind } from "../../users/clusters.ts";
import { handle, machinesWith, machineUsers } from "../../users/machines.ts";
import { present } from "../network/filters.ts";
import { decode, listedProfiles, listedProviders, listedRoles, principalsOf } from "./listings.ts";

/** Only the service that a role trusts can use it, so no other part of any cluster has to be read. */
const ASSUMED_BY: readonly (readonly [RegExp, readonly (PartKind | "cluster")[]])[] = [
  [/^eks\./, ["cluster"]],
  [/^ec2\./, ["cluster", "nodegroup"]],
  [/^eks-fargate-pods\./, ["fargateProfile"]],
  [/^pods\.eks\./, ["podIdentity"]],
  [/^capabilities\.eks\./, ["capability"]],
  [/:oidc-provider\//, ["addon"]],
];

/** IAM is global and EKS is not. These are the regions in which IAM shows a cluster: by an issuer, or by our path. */
async function clusterRegions(survey: Survey): Promise<string[]> {
  const [roles, providers] = await Promise.all([survey.once(listedRoles), survey.once(listedProviders)]);
  return unique(
    present([
      survey.owner.region,
      ...providers.map((arn) => /\/oidc[.-]eks\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(arn)?.[1]),
      ...[...roles.values()].map(({ Path = "" }) => /^\/keelson\/([a-z]+(?:-[a-z]+)+-\d+)\//.exec(Path)?.[1]),
    ]),
  );
}

const profilesByRole = async (survey: Survey) => groupBy(await survey.once(listedProfiles), (it) => it.Roles?.[0]?.Arn);

/** The profiles that EKS and Karpenter make for a cluster hold a role for its nodes, which are asked instead. */
async function profileUsers(survey: Survey, { Arn = "", Path }: InstanceProfile): Promise<string[]> {
  const { owner, destroying } = survey;
  if ((await survey.get("instanceProfile")).some((it) => it.id === Arn && isRemovable(it))) return [];
  const name = nameInArn(Arn);
  const isOurKarpenters =
    Path?.startsWith(`/karpenter/${owner.region}/${owner.name}/`) ||
    (name.startsWith(`${owner.name}_`) && /^\d+$/.test(name.slice(owner.name.length + 1)));
  if (!isOurKarpenters && !name.startsWith("eks-")) return [`instance profile ${name}`];
  const machines = await machinesWith(survey, handle("instanceProfile", name));
  return machines.filter((it) => destroying || !it.inCluster).map((it) => it.label);
}

/** A service account of another cluster is named nowhere in AWS but in the trust policy. */
async function otherIssuers(survey: Survey, principals: readonly string[]): Promise<string[]> {
  if (!principals.some((it) => it.includes(":oidc-provider/"))) return [];
  const [existing, known, [cluster]] = await Promise.all([
    survey.once(listedProviders),
    survey.get("oidcProvider"),
    survey.get("cluster"),
  ]);
  const isOurs = (arn: string) =>
    arn.endsWith(`/${cluster?.attrs.issuerHost}`) || known.some((it) => it.id === arn && isRemovable(it));
  return principals
    .filter((arn) => /\/oidc[.-]eks\./.test(arn) && existing.includes(arn) && !isOurs(arn))
    .map((arn) => `service accounts of the cluster with the issuer ${arn.slice(arn.indexOf("/") + 1)}`);
}

export async function roleBlockers(survey: Survey, { id, props, details }: Found<"role">): Promise<string[]> {
  const principals = principalsOf(props.trust);
  const kinds = ASSUMED_BY.flatMap(([principal, parts]) => (principals.some((it) => principal.test(it)) ? parts : []));
  const [regions, profiles] = await Promise.all([survey.once(clusterRegions), survey.once(profilesByRole)]);
  const lastUsedIn = typeof details?.lastUsedIn === "string" ? [details.lastUsedIn] : [];
  const users = [
    eksUsers(survey, id, unique(kinds), unique([...regions, ...lastUsedIn])),
    otherIssuers(survey, principals),
    ...(profiles.get(id) ?? []).map((it) => profileUsers(survey, it)),
  ];
  return (await Promise.all(users)).flat();
}

export const profileBlockers = (survey: Survey, { props }: Found<"instanceProfile">): Promise<string[]> =>
  machineUsers(survey, handle("instanceProfile", props.name));

export async function providerBlockers(survey: Survey, { id, props }: Found<"oidcProvider">): Promise<string[]> {
  const [cluster] = await survey.get("cluster");
  if (cluster?.attrs.issuer !== props.url) {
    const issuing = (await otherClusters(survey)).filter((it) => it.identity?.oidc?.issuer === props.url);
    return issuing.map((it) => `cluster ${it.name}`);
  }
  // The issuer ends with its cluster, so the roles that trust it lose nothing more with the provider.
  if (survey.destroying) return [];
  const [listed, known] = await Promise.all([survey.once(listedRoles), survey.get("role")]);
  const ours = new Set(known.filter(isRemovable).map((it) => it.id));
  return [...listed.values()]
    .filter((it) => !ours.has(it.Arn ?? "") && principalsOf(decode(it.AssumeRolePolicyDocument)).includes(id))
    .map((it) => `IAM role ${it.RoleName}`);
}
