import type { Dict } from "../core/data.ts";
import type { Step } from "../engine/step.ts";
import { OWNER_TAG, type Owner, ownerId, type TagChange } from "../model/ownership.ts";
import type { Attrs } from "../model/resource.ts";
import { step } from "./driver.ts";

export const tagList = (tags: Dict) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export const tagMap = (tags: readonly { Key?: string; Value?: string }[] = []): Dict =>
  Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));

/** EC2's `TagSpecifications`. */
export const tagSpecs = <const T extends string>(ResourceType: T, tags: Dict) => [
  { ResourceType, Tags: tagList(tags) },
];

/** An EC2 or Auto Scaling filter for what is ours. */
export const ownerFilter = (owner: Owner) => ({ Name: `tag:${OWNER_TAG}`, Values: [ownerId(owner)] });

/** The steps of a retag, given one service's two calls. */
export const retagSteps = (
  { set, unset }: TagChange,
  remove: (summary: string, keys: string[]) => Step,
  add: (summary: string, tags: Dict) => Step,
): Step[] => [
  ...(unset.length ? [remove("remove tags", [...unset])] : []),
  ...(Object.keys(set).length ? [add("set tags", set)] : []),
];

export const retagEc2 = ({ id }: { readonly id: string }, change: TagChange): Step[] =>
  retagSteps(
    change,
    (summary, keys) => step(summary, "ec2:DeleteTags", { Resources: [id], Tags: keys.map((Key) => ({ Key })) }),
    (summary, tags) => step(summary, "ec2:CreateTags", { Resources: [id], Tags: tagList(tags) }),
  );

export const retagEks = ({ attrs: { arn: resourceArn } }: { readonly attrs: Attrs }, change: TagChange): Step[] =>
  retagSteps(
    change,
    (summary, tagKeys) => step(summary, "eks:UntagResource", { resourceArn, tagKeys }),
    (summary, tags) => step(summary, "eks:TagResource", { resourceArn, tags }),
  );
