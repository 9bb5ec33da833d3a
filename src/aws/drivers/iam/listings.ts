// IAM cannot filter by tag, and a role whose name the user fixes is not under our path. So one account-wide listing
// of each sort serves every kind that needs it, through `survey.once`.

import type { Role } from "@aws-sdk/client-iam";
import { nameInArn } from "../../../core/arn.ts";
import { must } from "../../../core/error.ts";
import { type Policy, statementsOf } from "../../../core/policy.ts";
import { principalId, roleDescription } from "../../../model/kinds/iam.ts";
import { ADOPTED_TAG, iamPath, type Owner, ownerId } from "../../../model/ownership.ts";
import type { Survey } from "../../driver.ts";

export const WHOLE_PAGE = { MaxItems: 1000 };

/** By `principalId`, and without tags or boundaries. */
export async function listedRoles({ aws }: Survey): Promise<ReadonlyMap<string, Role>> {
  const roles = await aws.list("iam:ListRoles", WHOLE_PAGE, (page) => page.Roles);
  return new Map(roles.map((it) => [principalId(must(it.Arn, "a role's ARN")), it]));
}

/** With their roles, and without tags. */
export const listedProfiles = ({ aws }: Survey) =>
  aws.list("iam:ListInstanceProfiles", WHOLE_PAGE, (page) => page.InstanceProfiles);

/** Their ARNs. */
export const listedProviders = ({ aws }: Survey) =>
  aws.list("iam:ListOpenIDConnectProviders", {}, (page) =>
    page.OpenIDConnectProviderList?.flatMap((it) => it.Arn ?? []),
  );

/** IAM returns documents URL-encoded, and the SDK leaves them so. */
export const decode = (document = "{}"): Policy => JSON.parse(decodeURIComponent(document));

export const principalsOf = (trust: Policy): string[] =>
  statementsOf(trust).flatMap(({ Principal }) => [...(Principal?.Service ?? []), ...(Principal?.Federated ?? [])]);

/** A reason to read its tags, which decide. */
export const looksOurs = (owner: Owner, role: Role): boolean =>
  role.Path === iamPath(owner) || role.Description === roleDescription(ownerId(owner));

const FOR_NODES = /node|worker|eks|k8s|karpenter/i;

/** Whether the cluster can have used it. A role for service accounts must not be that of another cluster's issuer. */
async function mayHaveServed(survey: Survey, role: Role): Promise<boolean> {
  const principals = principalsOf(decode(role.AssumeRolePolicyDocument));
  if (principals.some((it) => /^(eks|eks-fargate-pods|pods\.eks|capabilities\.eks)\./.test(it))) return true;
  if (principals.some((it) => it.startsWith("ec2."))) return FOR_NODES.test(`${role.RoleName} ${role.Description}`);
  const issuers = principals.filter((it) => it.includes(`eks.${survey.owner.region}.`));
  if (!issuers.length) return false;
  const [all, known] = await Promise.all([survey.once(listedProviders), survey.get("oidcProvider")]);
  return issuers.some((arn) => !all.includes(arn) || known.some((it) => it.id === arn));
}

/**
 * On destroy, a reason to read the tags of a role or profile that nothing leads to: it may have been adopted, and then
 * lost its user to a run that was killed. Each costs a call, so the listing must show signs of that.
 */
export async function mayBeLeftOver(survey: Survey, arn = "", role?: Role): Promise<boolean> {
  const { destroying, sighted, owner } = survey;
  if (!destroying || sighted) return sighted?.has(arn) ?? false;
  const [cluster] = await survey.get("cluster");
  if (cluster && !(ADOPTED_TAG in cluster.tags)) return false;
  // Other tools name it after the cluster, or with Terraform's suffix.
  const name = nameInArn(arn);
  if (!name.includes(`${owner.name}-`) && !/-[0-9a-f]{26}$/.test(name)) return false;
  return role ? mayHaveServed(survey, role) : FOR_NODES.test(name);
}

/** The `principalId` of every role and user that the file names by ARN. */
export const mentionedPrincipals = (survey: Survey): ReadonlySet<string> =>
  new Set(survey.mentioned(/^arn:[^:]+:iam::\d+:(role|user)\//).map(principalId));

/** The roles for which EKS itself grants access to the cluster. */
export async function eksNodeRoles(survey: Survey): Promise<string[]> {
  const [clusters, groups, profiles] = await Promise.all([
    survey.get("cluster"),
    survey.get("nodegroup"),
    survey.get("fargateProfile"),
  ]);
  return [
    ...clusters.flatMap((it) => it.props.autoMode?.nodeRoleArn ?? []),
    ...[...groups, ...profiles].map((it) => it.props.roleArn),
  ];
}
