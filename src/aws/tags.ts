import type { Dict } from "../core/data.ts";
import { OWNER_TAG, type Owner, ownerId } from "../model/ownership.ts";

export const tagList = (tags: Dict) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export const tagMap = (tags: readonly { Key?: string; Value?: string }[] = []): Dict =>
  Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));

/** EC2's `TagSpecifications`. It refuses one that has no tags. */
export const tagSpecs = <const T extends string>(ResourceType: T, tags: Dict) =>
  Object.keys(tags).length ? [{ ResourceType, Tags: tagList(tags) }] : [];

/** An EC2 or Auto Scaling filter for what is ours. */
export const ownerFilter = (owner: Owner) => ({ Name: `tag:${OWNER_TAG}`, Values: [ownerId(owner)] });
