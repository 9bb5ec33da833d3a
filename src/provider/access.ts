// `KubernetesApiAccess` as access entries. They go through EKS's API, so a private cluster needs no way in.
import type { Survey } from "../aws/driver.ts";
import { describeEntry } from "../aws/drivers/access/observe-entries.ts";
import { DRIVERS } from "../aws/drivers/index.ts";
import { nameInArn, parseArn } from "../core/arn.ts";
import { same, unique, without } from "../core/data.ts";
import type { Job } from "../engine/advance.ts";
import { compare } from "../engine/compare.ts";
import { buildSteps, removalSteps } from "../engine/work.ts";
import { type AccessEntry, grantsClusterAdmin } from "../model/kinds/access.ts";
import { principalId, withoutPath } from "../model/kinds/iam.ts";
import { type Found, resource, type Wanted } from "../model/resource.ts";
import type { Model, Principal } from "./model.ts";
import { Refusal } from "./protocol.ts";

type Entry = Found<"accessEntry">;

/** It marks an entry as this type's, and holds the ARN as the template spells it. */
const DECLARED_TAG = "keelson:declared";
/** The user name is the template's, not one that EKS chose. */
const NAMED_TAG = "keelson:named";
const MASTERS = "system:masters";
const RESERVED_NAME = /^(system|eks|aws|amazon|iam):/;

const NODES = ["system:bootstrappers", "system:nodes"];
const BY_HOST = "system:node:{{EC2PrivateDNSName}}";
/** The aws-auth rows that stand for nodes, by the type of entry that does the same. */
const NODE_ROWS: Readonly<Record<string, Omit<Principal, "Arn">>> = {
  EC2_LINUX: { Username: BY_HOST, Groups: NODES },
  EC2_WINDOWS: { Username: BY_HOST, Groups: [...NODES, "eks:kube-proxy-windows"] },
  FARGATE_LINUX: { Username: "system:node:{{SessionName}}", Groups: [...NODES, "system:node-proxier"] },
};

function wantedEntry(cluster: string, { Arn, Username, Groups = [] }: Principal): Wanted<"accessEntry"> {
  const refusal = (why: string) => new Refusal("InvalidRequest", `KubernetesApiAccess: ${Arn} ${why}.`);
  const arn = parseArn(Arn);
  if (arn?.service !== "iam") throw refusal("is not the ARN of an IAM role or user");
  const entry = (props: Omit<AccessEntry, "cluster" | "principalArn">) => {
    const tags = { [DECLARED_TAG]: Arn, ...(Username && { [NAMED_TAG]: "true" }) };
    return resource("accessEntry", Arn, { cluster, principalArn: Arn, ...props }, { tags });
  };
  const type = Object.keys(NODE_ROWS).find((it) => same(NODE_ROWS[it]?.Groups, Groups));
  if (type) return entry({ type, groups: [], policies: [] });

  const groups = without(unique(Groups), [MASTERS]);
  const reserved = groups.find((it) => it.startsWith("system:"));
  if (reserved)
    throw refusal(`cannot be in the group ${reserved}, which access entries reserve. Bind a group of your own`);
  if (RESERVED_NAME.test(Username ?? "")) throw refusal(`cannot be called ${Username}, whose prefix EKS reserves`);
  const admin = {
    arn: `arn:${arn.partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`,
    namespaces: [],
  };
  return entry({ type: "STANDARD", username: Username, groups, policies: Groups.includes(MASTERS) ? [admin] : [] });
}

export function wantedEntries(cluster: string, { KubernetesApiAccess: access }: Model): Wanted<"accessEntry">[] {
  const principals = [...(access?.Roles ?? []), ...(access?.Users ?? [])];
  const ids = principals.map((it) => principalId(it.Arn));
  const twice = principals.find((it, index) => ids.indexOf(principalId(it.Arn)) < index);
  if (twice) throw new Refusal("InvalidRequest", `KubernetesApiAccess lists ${twice.Arn} twice.`);
  return principals.map((it) => wantedEntry(cluster, it));
}

export async function liveEntries(survey: Survey, { props, attrs, status }: Found<"cluster">): Promise<Entry[]> {
  if (props.authenticationMode === "CONFIG_MAP" || !attrs.endpoint || status === "deleting") return [];
  const input = { clusterName: props.name, maxResults: 100 };
  const arns = await survey.aws.list("eks:ListAccessEntries", input, (page) => page.accessEntries);
  return (await Promise.all(arns.map((arn) => describeEntry(survey, props.name, arn)))).flat();
}

const isOurs = (entry: Entry) => DECLARED_TAG in entry.tags;

/** aws-auth wanted a role's ARN without its path, and an access entry wants it with. */
async function withPath({ aws }: Survey, want: Wanted<"accessEntry">, account: string | undefined) {
  const arn = want.props.principalArn;
  if (arn !== withoutPath(arn) || !arn.includes(`::${account}:role/`)) return want;
  const role = (await aws.find("iam:GetRole", { RoleName: nameInArn(arn) }))?.Role;
  return { ...want, props: { ...want.props, principalArn: role?.Arn ?? arn } };
}

const jobOf = ({ kind, props }: Entry | Wanted<"accessEntry">, goal: Job["goal"], steps: Job["steps"]): Job => ({
  subject: { kind, props },
  goal,
  steps,
});

const removal = (have: Entry) => jobOf(have, "remove", removalSteps(DRIVERS, have, false));

/** What brings the entries in line: grants first, then removals, and only ever of what this type made. */
export async function entryJobs(
  survey: Survey,
  cluster: Found<"cluster">,
  wanted: readonly Wanted<"accessEntry">[],
  live: readonly Entry[],
): Promise<Job[]> {
  const unmatched = new Map(live.map((it) => [principalId(it.props.principalArn), it]));
  const jobs: Job[] = [];
  for (const want of wanted) {
    const have = unmatched.get(principalId(want.props.principalArn));
    unmatched.delete(principalId(want.props.principalArn));
    const { differing = [], replacing = [] } = have ? compare(want, have) : {};
    if (have && !isOurs(have)) {
      if (!differing.length) continue;
      const message = `${want.name} has an access entry that this resource did not make, with other ${differing.join(", ")}. Delete that entry, or take it out of KubernetesApiAccess.`;
      throw new Refusal("InvalidRequest", message);
    }
    // EKS cannot be asked to choose a user name again.
    const anew = !have || replacing.length > 0 || (NAMED_TAG in have.tags && !(NAMED_TAG in want.tags));
    if (have && anew) jobs.push(removal(have));
    const steps = anew
      ? buildSteps(DRIVERS, await withPath(survey, want, parseArn(cluster.id)?.account), undefined)
      : buildSteps(DRIVERS, want, have);
    if (steps.length) jobs.push(jobOf(want, "build", steps));
  }
  return [...jobs, ...[...unmatched.values()].filter(isOurs).map(removal)];
}

function principalOf({ props, tags }: Entry): Principal {
  const standard = {
    Username: props.username,
    Groups: [...(grantsClusterAdmin(props) ? [MASTERS] : []), ...props.groups],
  };
  const { Username, Groups } = NODE_ROWS[props.type] ?? standard;
  return {
    Arn: tags[DECLARED_TAG] ?? props.principalArn,
    Username: NAMED_TAG in tags ? Username : undefined,
    Groups: Groups?.length ? Groups : undefined,
  };
}

/** The property, as our entries have it now. */
export function accessOf(live: readonly Entry[]): Model["KubernetesApiAccess"] {
  const principals = live.filter(isOurs).map(principalOf);
  const Users = principals.filter((it) => it.Arn.includes(":user/"));
  const Roles = without(principals, Users);
  return principals.length ? { ...(Roles.length > 0 && { Roles }), ...(Users.length > 0 && { Users }) } : undefined;
}
