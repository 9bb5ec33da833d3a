import type { Role as ListedRole } from "@aws-sdk/client-iam";
import { must } from "../../../core/error.ts";
import { type Policy, statementsOf } from "../../../core/policy.ts";
import { principalId, type Role } from "../../../model/kinds/iam.ts";
import { ADOPTED_TAG, iamPath, isOwnedBy } from "../../../model/ownership.ts";
import type { Found } from "../../../model/resource.ts";
import type { Aws } from "../../aws.ts";
import { found, type Survey } from "../../driver.ts";
import { tagMap } from "../../tags.ts";
import {
  decode,
  eksNodeRoles,
  listedProfiles,
  listedRoles,
  looksOurs,
  mayBeLeftOver,
  mentionedPrincipals,
} from "./listings.ts";

export type RoleDetails = {
  /** Only the listing was read: its tags, boundary and policies are unknown, not empty. */
  readonly unread?: true;
  /** The names of other people's instance profiles that hold it. */
  readonly profiles?: readonly string[];
  /** The region of its last use, as IAM saw it some hours ago. */
  readonly lastUsedIn?: string;
  /** The access entry that EKS made for its nodes. */
  readonly nodeEntry?: { readonly clusterName: string; readonly principalArn: string };
};

export type Policies = Pick<Role, "managedPolicies" | "inlinePolicies">;
export const NO_POLICIES: Policies = { managedPolicies: [], inlinePolicies: {} };

async function readPolicies(aws: Aws, RoleName: string | undefined): Promise<Policies> {
  const readInline = async (PolicyName: string) => {
    const reply = await aws.find("iam:GetRolePolicy", { RoleName, PolicyName });
    return reply ? [[PolicyName, decode(reply.PolicyDocument)] as const] : [];
  };
  const [attached, inline] = await Promise.all([
    aws.list("iam:ListAttachedRolePolicies", { RoleName }, (page) => page.AttachedPolicies),
    aws
      .list("iam:ListRolePolicies", { RoleName }, (page) => page.PolicyNames)
      .then((names) => Promise.all(names.map(readInline))),
  ]);
  return {
    managedPolicies: attached.flatMap((it) => it.PolicyArn ?? []),
    inlinePolicies: Object.fromEntries(inline.flat()),
  };
}

function toFound(survey: Survey, it: ListedRole, policies: Policies, details: RoleDetails): Found<"role"> {
  const arn = must(it.Arn, "a role's ARN");
  const name = must(it.RoleName, "a role's name");
  return found(survey, "role", {
    id: arn,
    name,
    props: {
      name,
      path: it.Path ?? "/",
      description: it.Description,
      trust: decode(it.AssumeRolePolicyDocument),
      boundary: it.PermissionsBoundary?.PermissionsBoundaryArn,
      ...policies,
    },
    tags: tagMap(it.Tags),
    attrs: { arn, name },
    details: { ...details, lastUsedIn: it.RoleLastUsed?.Region },
  });
}

/** What must go before the role can. */
async function holdersOf(survey: Survey, arn: string | undefined): Promise<RoleDetails> {
  const [profiles, entries] = await Promise.all([survey.once(listedProfiles), survey.get("accessEntry")]);
  const entry = entries.find(
    (it) => it.props.principalArn === arn && it.ownership === "claimable" && it.props.type !== "STANDARD",
  )?.props;
  return {
    // Ours go before their role. IAM judges a call on one that has gone without its path, and a scoped policy denies it.
    profiles: profiles
      .filter((it) => it.Path !== iamPath(survey.owner) && it.Roles?.some((role) => role.Arn === arn))
      .flatMap((it) => it.InstanceProfileName ?? []),
    nodeEntry:
      entry && !survey.destroying ? { clusterName: entry.cluster, principalArn: entry.principalArn } : undefined,
  };
}

const getRole = async ({ aws }: Survey, { RoleName }: ListedRole) =>
  (await aws.find("iam:GetRole", { RoleName }))?.Role;

async function readRole(survey: Survey, listed: ListedRole, whole = getRole(survey, listed)): Promise<Found<"role">[]> {
  const [role, policies, details] = await Promise.all([
    whole,
    readPolicies(survey.aws, listed.RoleName),
    holdersOf(survey, listed.Arn),
  ]);
  return role ? [toFound(survey, role, policies, details)] : [];
}

/** How the live cluster and the file relate to roles that do not look like ours. */
async function readUses(survey: Survey) {
  const [[cluster], nodeRoles, addons, podIdentities, profiles, entries, capabilities] = await Promise.all([
    survey.get("cluster"),
    eksNodeRoles(survey),
    survey.get("addon"),
    survey.get("podIdentity"),
    survey.get("instanceProfile"),
    survey.get("accessEntry"),
    survey.get("capability"),
  ]);
  const holders = [
    ...[...(cluster ? [cluster] : []), ...addons, ...podIdentities, ...profiles, ...capabilities].map((it) => it.props),
    ...addons.flatMap((it) => it.props.podIdentities),
  ];
  const people = entries.filter((it) => it.props.type === "STANDARD");
  return {
    used: new Set([...nodeRoles, ...holders.flatMap((it) => it.roleArn ?? [])].map(principalId)),
    people: new Set(people.map((it) => principalId(it.props.principalArn))),
    mentioned: mentionedPrincipals(survey),
    names: new Set([...survey.mentions].map((text) => text.toLowerCase())),
    issuer: cluster?.attrs.issuerHost,
    everything: survey.thorough || cluster?.ownership !== "ours" || ADOPTED_TAG in cluster.tags,
  };
}

const isForWorkloads = (trust: Policy) =>
  statementsOf(trust).some(
    ({ Principal }) => Principal?.Service || Principal?.Federated?.some((it) => it.includes(":oidc-provider/")),
  );

async function readOther(survey: Survey, id: string, listed: ListedRole): Promise<Found<"role">[]> {
  const { used, people, mentioned, names, issuer, everything } = await survey.once(readUses);
  if (used.has(id) || names.has(listed.RoleName?.toLowerCase() ?? "")) return readRole(survey, listed);
  const trust = decode(listed.AssumeRolePolicyDocument);
  if (mentioned.has(id)) {
    if (!people.has(id) && isForWorkloads(trust)) return readRole(survey, listed);
    // A file can name hundreds of people's roles, and nothing depends on their policies.
    return [toFound(survey, listed, NO_POLICIES, { unread: true })];
  }
  // A service account's role may have been adopted. So may one that a destroy, since killed, has left without a user.
  const forAccount = issuer !== undefined && JSON.stringify(trust).includes(issuer);
  if (!forAccount && !(await mayBeLeftOver(survey, listed.Arn, listed))) return [];
  const whole = await getRole(survey, listed);
  const matters = whole && ((forAccount && everything) || isOwnedBy(survey.owner, tagMap(whole.Tags)));
  return matters ? readRole(survey, listed, Promise.resolve(whole)) : [];
}

export async function observeRoles(survey: Survey): Promise<Found<"role">[]> {
  const roles = [...(await survey.once(listedRoles))].map(([id, listed]) =>
    looksOurs(survey.owner, listed) ? readRole(survey, listed) : readOther(survey, id, listed),
  );
  return (await Promise.all(roles)).flat();
}
