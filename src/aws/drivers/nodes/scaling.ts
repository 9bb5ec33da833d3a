// What managed and self-managed groups have in common: an Auto Scaling group.

import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { type Dict, uniqueBy, without } from "../../../core/data.ts";
import type { Action, Step } from "../../../engine/step.ts";
import { NODE_TEMPLATE_TAG } from "../../../model/kinds/nodes.ts";
import { clusterTag } from "../../../model/kinds/security.ts";
import { isOwnershipTag, OWNER_TAG, ownerId, type TagChange } from "../../../model/ownership.ts";
import type { Aws } from "../../aws.ts";
import type { Call, Input } from "../../calls.ts";
import { retagSteps, type Survey, step } from "../../driver.ts";
import { tagList, tagMap } from "../../tags.ts";

/** How long AWS usually takes. */
export const SECONDS = { create: 120, remove: 240, roll: 480, configure: 60 };

export const describeScalingGroups = (aws: Aws, input: Input<"autoscaling:DescribeAutoScalingGroups">) =>
  aws.list("autoscaling:DescribeAutoScalingGroups", { ...input, MaxRecords: 100 }, (page) => page.AutoScalingGroups);

/** Those of the cluster, whoever made them, and ours even if they have lost the cluster's tag. */
export async function clusterScalingGroups({ aws, owner }: Survey): Promise<AutoScalingGroup[]> {
  const tag = clusterTag(owner.name);
  const groups = await describeScalingGroups(aws, { Filters: [{ Name: "tag-key", Values: [tag, OWNER_TAG] }] });
  return groups.filter((group) => {
    const tags = tagMap(group.Tags);
    return tag in tags || tags[OWNER_TAG] === ownerId(owner);
  });
}

/** The failures since the last activity that did not fail, newest first, and each cause once. */
export async function launchFailures(aws: Aws, AutoScalingGroupName: string) {
  const reply = await aws.find("autoscaling:DescribeScalingActivities", { AutoScalingGroupName, MaxRecords: 10 });
  const all = reply?.Activities ?? [];
  const end = all.findIndex((it) => it.StatusCode !== "Failed" && it.StatusCode !== "Cancelled");
  const failures = all
    .slice(0, end < 0 ? undefined : end)
    .flatMap(({ ActivityId: id = "", StatusMessage: cause }) => (cause ? { id, cause } : []));
  return uniqueBy(failures, (it) => it.cause);
}

export const suspendedIn = (group: AutoScalingGroup | undefined): string[] =>
  (group?.SuspendedProcesses ?? []).flatMap((it) => it.ProcessName ?? []);

/** Instances carry all of their group's tags but those that describe the group itself. */
export const scalingGroupTags = (name: string, tags: Dict) =>
  tagList(tags).map((tag) => ({
    ...tag,
    ResourceId: name,
    ResourceType: "auto-scaling-group",
    PropagateAtLaunch: !isOwnershipTag(tag.Key) && !tag.Key.startsWith(NODE_TEMPLATE_TAG),
  }));

export const retagScalingGroup = (name: string, change: TagChange): Step[] =>
  retagSteps(
    change,
    (summary, keys) =>
      step(`${summary} of the Auto Scaling group`, "autoscaling:DeleteTags", {
        Tags: keys.map((Key) => ({ Key, ResourceId: name, ResourceType: "auto-scaling-group" })),
      }),
    (summary, tags) =>
      step(`${summary} of the Auto Scaling group`, "autoscaling:CreateOrUpdateTags", {
        Tags: scalingGroupTags(name, tags),
      }),
  );

/** The steps that turn one list into another: what is new first. */
export function listSteps(
  want: readonly string[],
  have: readonly string[],
  add: (items: string[]) => Step | Step[],
  remove: (items: string[]) => Step | Step[],
): Step[] {
  const [added, removed] = [without(want, have), without(have, want)];
  return [added.length ? add(added) : [], removed.length ? remove(removed) : []].flat();
}

export function processSteps(AutoScalingGroupName: string, want: readonly string[], have: readonly string[]): Step[] {
  const change = (verb: "Suspend" | "Resume") => (ScalingProcesses: string[]) => {
    const summary = `${verb.toLowerCase()} ${ScalingProcesses.join(", ")}`;
    return step(summary, `autoscaling:${verb}Processes`, { AutoScalingGroupName, ScalingProcesses });
  };
  return listSteps(want, have, change("Suspend"), change("Resume"));
}

/** Those that have not begun to leave the group. */
export const liveInstances = (group: AutoScalingGroup | undefined) =>
  (group?.Instances ?? []).flatMap(({ InstanceId: id, AvailabilityZone: zone = "", LifecycleState: state = "" }) =>
    id && !/Terminat|Detach/.test(state) ? [{ id, zone, state }] : [],
  );

export const action = <C extends Call>(call: C, input: Input<C>): Action => ({ call, input });

/** As the cluster autoscaler sets it, also for a managed group. */
export const setCapacity = (AutoScalingGroupName: string, DesiredCapacity: number) =>
  action("autoscaling:UpdateAutoScalingGroup", { AutoScalingGroupName, DesiredCapacity });

export const terminate = (InstanceId: string, ShouldDecrementDesiredCapacity: boolean) =>
  action("autoscaling:TerminateInstanceInAutoScalingGroup", { InstanceId, ShouldDecrementDesiredCapacity });
