/**
 * What each status of an EKS resource means. An add-on or a node group that is degraded, or whose update failed, still
 * runs: `failed` would have it deleted.
 */
export const EKS_STATUS = {
  ACTIVE: "ready",
  DEGRADED: "ready",
  UPDATE_FAILED: "ready",
  CREATING: "pending",
  PENDING: "pending",
  UPDATING: "pending",
  FAILED: "failed",
  CREATE_FAILED: "failed",
  DELETE_FAILED: "failed",
  DELETING: "deleting",
} as const;

interface Issue {
  readonly code?: string;
  readonly message?: string;
  readonly resourceIds?: readonly string[];
}

function showIssue({ code, message = "", resourceIds = [] }: Issue): string {
  const ids = resourceIds.filter((id) => !message.includes(id));
  return `${code}: ${message}${ids.length ? ` (${ids.join(", ")})` : ""}`;
}

/** What EKS says is wrong with a resource, with the instances or other resources that it names. */
export const problemOf = (health: { readonly issues?: readonly Issue[] } | undefined): string | undefined =>
  health?.issues?.map(showIssue).join("; ") || undefined;
