import type * as Sdk from "@aws-sdk/client-auto-scaling";
import type { Instance } from "../ec2/launch.ts";
import { find } from "../ec2/state.ts";
import { tagValue } from "../ec2/tags.ts";
import type { Context } from "../service.ts";
import { membersByGroup, TEMPLATE_TAG, VERSION_TAG } from "./capacity.ts";
import { type Activity, autoScalingSlice, type Group, getGroup, invalid } from "./state.ts";

const MAX_RECORDS = 100;

function paged<T>(context: Context, items: readonly T[], token: string | undefined, size: number) {
  if (size < 1 || size > MAX_RECORDS) invalid(`MaxRecords must be from 1 to ${MAX_RECORDS}.`);
  return context.page(items, { token, size, invalidToken: "InvalidNextToken" });
}

function showInstance(context: Context, group: Group, instance: Instance): Sdk.Instance {
  const LaunchTemplateId = tagValue(instance.Tags, TEMPLATE_TAG);
  return {
    InstanceId: instance.InstanceId,
    InstanceType: instance.InstanceType,
    AvailabilityZone: instance.zone,
    LifecycleState:
      instance.State === "pending" ? "Pending" : instance.State === "running" ? "InService" : "Terminating",
    HealthStatus: "Healthy",
    ProtectedFromScaleIn: group.NewInstancesProtectedFromScaleIn,
    LaunchTemplate: {
      LaunchTemplateId,
      LaunchTemplateName: find(context, "launchTemplates", LaunchTemplateId)?.LaunchTemplateName,
      Version: tagValue(instance.Tags, VERSION_TAG),
    },
  };
}

function show(context: Context, group: Group, members: readonly Instance[] = []): Sdk.AutoScalingGroup {
  const { createdAt, activities: _activities, retryAt: _retryAt, managed: _managed, attached: _, ...rest } = group;
  return {
    ...rest,
    CreatedTime: new Date(createdAt),
    Instances: members.map((it) => showInstance(context, group, it)),
  };
}

function showActivity(context: Context, group: Group, activity: Activity): Sdk.Activity {
  const isOver = activity.endsAt <= context.now;
  return {
    ActivityId: activity.id,
    AutoScalingGroupName: group.AutoScalingGroupName,
    Description: activity.description,
    Cause: "The desired and the actual capacity differed.",
    StartTime: new Date(activity.startedAt),
    EndTime: isOver ? new Date(activity.endsAt) : undefined,
    StatusCode: activity.failure ? "Failed" : isOver ? "Successful" : "InProgress",
    StatusMessage: activity.failure,
    Progress: isOver ? 100 : 50,
  };
}

/** Only tags can be filtered on, with at most five values and no wildcards. */
function tagTest({ Name = "", Values = [] }: Sdk.Filter): (tag: Sdk.TagDescription) => boolean {
  if (Values.length > 5) invalid("A filter takes at most 5 values.");
  if (Name === "tag-key") return (tag) => Values.includes(tag.Key ?? "");
  if (Name === "tag-value") return (tag) => Values.includes(tag.Value ?? "");
  if (Name.startsWith("tag:")) return (tag) => tag.Key === Name.slice(4) && Values.includes(tag.Value ?? "");
  return invalid(`Filter type ${Name} is not correct. Allowed Filter types are: tag-key, tag-value, tag:<key>`);
}

export const describeOperations = {
  /** An unknown name is passed over in silence. */
  DescribeAutoScalingGroups(input: Sdk.AutoScalingGroupNamesType, context: Context) {
    const { AutoScalingGroupNames: names = [], MaxRecords = 50 } = input;
    if (names.length > MaxRecords) invalid("The number of group names that may be passed in is limited to MaxRecords.");
    const tests = (input.Filters ?? []).map(tagTest);
    const groups = Object.values(context.state(autoScalingSlice)).filter(
      (group) =>
        context.visible(group.AutoScalingGroupARN ?? "") &&
        (!names.length || names.includes(group.AutoScalingGroupName)) &&
        tests.every((test) => group.Tags.some(test)),
    );
    const { items, next } = paged(context, groups, input.NextToken, MaxRecords);
    const members = input.IncludeInstances === false ? undefined : membersByGroup(context);
    return {
      AutoScalingGroups: items.map((group) => show(context, group, members?.get(group.AutoScalingGroupName))),
      NextToken: next,
    };
  },

  DescribeScalingActivities(input: Sdk.DescribeScalingActivitiesType, context: Context) {
    const name = input.AutoScalingGroupName;
    const groups = name ? [getGroup(context, name)] : Object.values(context.state(autoScalingSlice));
    const activities = groups.flatMap((group) => group.activities.map((it) => showActivity(context, group, it)));
    const { items, next } = paged(context, activities, input.NextToken, input.MaxRecords ?? MAX_RECORDS);
    return { Activities: items, NextToken: next };
  },
};
