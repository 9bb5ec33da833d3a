// An allowance lets a resource that another tool made keep its own way of saying what the file says. `adopt` stores
// them in ADOPTED_TAG. Each is a digest of both values, so it lapses when the file or the resource changes.
import { canonical, type Dict, digest } from "../../core/data.ts";
import { ADOPTED_TAG, isOwnershipTag } from "../../model/ownership.ts";
import type { Observed, Resource } from "../../model/resource.ts";

const LENGTH = 6;

/** This is stored format. */
export const allowance = (subject: string, want?: unknown, have?: unknown): string =>
  digest(canonical({ subject, want, have }), LENGTH);

export const adoptedTag = (allowances: readonly string[]): Dict => ({
  [ADOPTED_TAG]: ["true", ...allowances].join(" ").slice(0, 256),
});

export const allows = (have: Observed, ...about: Parameters<typeof allowance>): boolean =>
  (have.tags[ADOPTED_TAG] ?? "").split(" ").includes(allowance(...about));

/** The wanted tags that a resource lacks. */
export const missingTags = (want: Resource, have: Observed): Dict =>
  Object.fromEntries(
    Object.entries(want.tags).filter(([key, value]) => !isOwnershipTag(key) && have.tags[key] !== value),
  );

export const fieldsOf = (it: { readonly props: object }): Readonly<Record<string, unknown>> => ({ ...it.props });
