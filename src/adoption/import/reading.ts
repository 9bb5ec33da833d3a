import { type Dict, filterKeys, isRecord } from "../../core/data.ts";
import type { Facts } from "../../model/facts.ts";
import { diffTags, isOwnershipTag, type Owner } from "../../model/ownership.ts";
import type { Observed } from "../../model/resource.ts";
import { chosen } from "../conventions.ts";

/** What the file names by id, because describing it would not give what is there. */
export interface NamedById {
  readonly network: boolean;
  /** By ARN. */
  readonly roles: ReadonlySet<string>;
}

/** What every part of an imported file is written from. */
export interface Reading {
  readonly facts: Facts;
  readonly cluster: Observed<"cluster">;
  readonly owner: Owner;
  /** keelson made all that it owns here. */
  readonly native: boolean;
  /** The Kubernetes API answered. */
  readonly readKubernetes: boolean;
  /** The file's `metadata.tags`. */
  readonly tags: Dict;
  readonly partition: string;
  readonly supplied: NamedById;
  /** Says what the file cannot express. */
  note(text: string): void;
}

/** `value`, unless that is what the file means by saying nothing. */
export const unless = <T>(value: T, standard: T): T | undefined => (value === standard ? undefined : value);

type Tagged = Pick<Observed, "tags" | "ownership">;

/** On what is ours, the tags that a file gave: others stay there without being in the file. */
export function fileTags({ tags, ownership }: Tagged): Dict {
  if (ownership !== "ours") return chosen(tags);
  const written = diffTags({}, tags).unset;
  return filterKeys(tags, (key) => written.includes(key) && !isOwnershipTag(key));
}

/** The tags that a resource has beyond its cluster's. */
export const ownTags = (reading: Reading, have: Tagged): Dict =>
  Object.fromEntries(Object.entries(fileTags(have)).filter(([key, value]) => reading.tags[key] !== value));

/** Under these keys, an empty value says something. */
const VERBATIM = ["attachPolicy", "permissionPolicy", "nodePools", "kubeletExtraConfig", "settings"];

/** Without the fields that are unset or empty. */
export function tidy(value: unknown): unknown {
  if (Array.isArray(value)) return value.length ? value.map(tidy) : undefined;
  if (!isRecord(value)) return value;
  const fields = Object.entries(value)
    .map(([key, item]) => [key, VERBATIM.includes(key) ? item : tidy(item)] as const)
    .filter(([, item]) => item !== undefined);
  return fields.length ? Object.fromEntries(fields) : undefined;
}
