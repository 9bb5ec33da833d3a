// What another tool made keeps its name and path, so a policy can tell it only by the owner tag.
import { isRead } from "../../core/backend.ts";
import { OWNER_TAG, ownerId } from "../../model/ownership.ts";
import type { Command, Permission, PolicyScope } from "./permission.ts";

/** The types of resource that the printed policy limits by name. */
const NAMED = /(:role\/|:instance-profile\/|:rule\/|:autoScalingGroup:).*/;
const CREATES = /:Create(?!OrUpdateTags)/;

const isOnNamed = ({ action, resource, context }: Permission) =>
  NAMED.test(resource) && !context && !isRead(action) && !CREATES.test(action);

/** The need with the owner tag that its resource has, or that `adopt` is giving it. */
export function withOwnerTag(need: Permission, command: Command, { owner }: PolicyScope): Permission {
  if (!isOnNamed(need)) return need;
  const isTaking = command === "adopt" && !/Untag|DeleteTags/.test(need.action);
  return { ...need, context: { [`aws:${isTaking ? "RequestTag" : "ResourceTag"}/${OWNER_TAG}`]: ownerId(owner) } };
}

/** IAM does not reliably judge the first by a role's tags, and the second is also sent to a profile that has gone. */
const BY_NO_TAG = ["iam:PassRole", "iam:RemoveRoleFromInstanceProfile"];

/** The same need on a resource of any name. */
export function onAnyName(need: Permission, command: Command, setting: PolicyScope): Permission[] {
  const scope = [need.resource.replace(NAMED, "$1*")];
  if (BY_NO_TAG.includes(need.action)) return [{ ...need, scope }];
  return isOnNamed(need) ? [{ ...withOwnerTag(need, command, setting), scope }] : [];
}
