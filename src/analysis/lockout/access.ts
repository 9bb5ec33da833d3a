import type { ReportFinding } from "../../core/diagnostic.ts";
import type { Facts } from "../../model/facts.ts";
import { type AccessEntry, predatesPrincipal } from "../../model/kinds/access.ts";
import type { AuthenticationMode } from "../../model/kinds/cluster.ts";
import { principalId, withoutPath } from "../../model/kinds/iam.ts";
import type { AuthMapping } from "../../model/kinds/kubernetes.ts";
import type { Observed, Resource } from "../../model/resource.ts";
import type { World } from "../world.ts";

type AuthRow = Omit<AuthMapping, "cluster">;
export type ObservedEntry = Observed<"accessEntry">;

/** A cluster now, and as a plan would leave it. */
export interface AccessChange {
  readonly facts: Facts;
  readonly wanted: readonly Resource[];
  /** Absent for a new cluster, and offline. */
  readonly live?: Observed<"cluster">;
  readonly cluster: Observed<"cluster">;
  readonly after: World;
  readonly mode: AuthenticationMode | undefined;
  /** The access entries afterwards, by `principalId`. */
  readonly entries: ReadonlyMap<string, ObservedEntry>;
  readonly report: ReportFinding;
}

export const idOf = (entry: Pick<ObservedEntry, "props">): string => principalId(entry.props.principalArn);

export const callerOf = (facts: Facts): string => principalId(facts.get("identity", null)?.arn ?? "");

export const isForNodes = (row: AuthRow): boolean => row.groups.includes("system:nodes");
export const isForAdmins = (row: AuthRow): boolean => row.groups.includes("system:masters");

// RBAC may bind any group or chosen user name to cluster-admin, and keelson does not read RBAC.
export const mayAdminister = ({ type, policies, groups, username }: AccessEntry): boolean =>
  type === "STANDARD" &&
  (policies.some((it) => /\/AmazonEKS(Cluster)?AdminPolicy$/.test(it.arn) && !it.namespaces.length) ||
    groups.length > 0 ||
    (username !== undefined && !username.startsWith("arn:")));

/** The rows that the plan writes or is known to leave. It costs no call. */
export const knownRows = ({ mode, after }: AccessChange): AuthRow[] =>
  mode === "API" ? [] : after.all("authMapping").map((it) => it.props);

/** Every row of aws-auth that counts afterwards, or `undefined` if it cannot be read. */
export function allRows(it: AccessChange): AuthRow[] | undefined {
  if (it.mode === "API") return [];
  const live = it.facts.get("authRows", it.cluster.props.name);
  if (!live) return undefined;
  const rows = [...knownRows(it), ...live.flatMap(({ row, ours }) => (ours ? [] : row))];
  return [...new Map(rows.map((row) => [principalId(row.principal), row])).values()];
}

type Sides = { readonly facts: Facts; readonly after: Pick<Facts, "all"> };

const roleIds = (roles: readonly Observed<"role">[]) => new Set(roles.map((it) => principalId(it.id)));

/** The `principalId` of the roles that the plan deletes, and of those that are known to exist afterwards. */
export function rolesOf({ facts, after }: Sides): { deleted: Set<string>; kept: Set<string> } {
  const kept = roleIds(after.all("role"));
  return { kept, deleted: new Set([...roleIds(facts.all("role"))].filter((id) => !kept.has(id))) };
}

/** Tells the entries and rows that will let nobody in. Of another account's principals, nothing can be told. */
export function brokenAccess(it: Sides) {
  const { facts } = it;
  const { deleted, kept } = rolesOf(it);
  const account = facts.get("identity", null)?.account;

  function isGone(arn: string, grantedAt?: number): boolean {
    const id = principalId(arn);
    const sort = (["role", "user"] as const).find((it) => id.includes(`:${account}:${it}/`));
    if (!sort || deleted.has(id)) return sort !== undefined;
    if (grantedAt === undefined && (kept.has(id) || id === callerOf(facts))) return false;
    const all = facts.get("principals", sort);
    const createdAt = all?.[id];
    if (createdAt !== undefined) return predatesPrincipal(grantedAt, createdAt);
    // The listing may be older than a role that this run has made.
    return all !== undefined && !kept.has(id) && id !== callerOf(facts);
  }

  return {
    entry: ({ props, details, status }: ObservedEntry) =>
      status === "failed" ||
      isGone(props.principalArn, typeof details?.createdAt === "number" ? details.createdAt : undefined),
    // The authenticator matches no role's ARN that has a path.
    row: ({ list, principal }: AuthRow) =>
      (list === "mapRoles" && withoutPath(principal) !== principal) || isGone(principal),
  };
}
