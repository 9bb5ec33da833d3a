import type * as Sdk from "@aws-sdk/client-auto-scaling";
import { unique, without } from "../../core/data.ts";
import { elbSlice } from "../elb/state.ts";
import { type Context, lookUp, refuse } from "../service.ts";
import { attemptCapacity, rebalanceLater, subnetsOf } from "./capacity.ts";
import { type Group, getChangeableGroup, getGroup, groupTag, invalid } from "./state.ts";

const MAX_TAGS = 50;
const MAX_PER_CALL = 10;

const PROCESSES =
  "Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh ReplaceUnhealthy ScheduledActions".split(
    " ",
  );
const METRICS =
  `GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances GroupStandbyInstances
  GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity GroupStandbyCapacity
  GroupTerminatingCapacity GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity WarmPoolPendingCapacity
  WarmPoolTerminatingCapacity WarmPoolTotalCapacity GroupAndWarmPoolDesiredCapacity GroupAndWarmPoolTotalCapacity`.split(
    /\s+/,
  );

const vpcOf = (context: Context, group: Group) => subnetsOf(context, group)[0]?.VpcId;

export function checkBalancers(context: Context, group: Group, names: readonly string[]): void {
  const found = names.map((name) => lookUp(context.state(elbSlice).classic, name)?.description);
  if (found.includes(undefined))
    invalid("Provided Load Balancers may not be valid. Please ensure they exist and try again.");
  if (found.some((it) => it?.VPCId !== vpcOf(context, group)))
    invalid("Provided Load Balancers must be in the same VPC as the Auto Scaling group.");
}

export function checkTargetGroups(context: Context, group: Group, arns: readonly string[]): void {
  for (const arn of arns) {
    const { TargetType, VpcId } =
      lookUp(context.state(elbSlice).targetGroups, arn)?.description ??
      invalid("Provided Target Groups may not be valid. Please ensure they exist and try again.");
    if (TargetType !== "instance") invalid(`Provided Target Group '${arn}' has invalid target type.`);
    if (VpcId !== vpcOf(context, group))
      invalid(`Provided Target Group '${arn}' must be in the same VPC as the Auto Scaling group.`);
  }
}

export function withTags(group: Group, tags: readonly Sdk.Tag[]): Sdk.TagDescription[] {
  const merged = new Map(group.Tags.map((tag) => [tag.Key, tag]));
  for (const tag of tags) {
    const { Key = "", Value = "" } = tag;
    if (!Key || Key.length > 128 || Value.length > 256)
      invalid("A tag key is 1 to 128 characters, and a value at most 256.");
    if (Key.toLowerCase().startsWith("aws:")) invalid("Tag keys starting with 'aws:' are reserved for internal use");
    merged.set(Key, groupTag(group.AutoScalingGroupName, tag));
  }
  if (merged.size > MAX_TAGS) refuse("LimitExceededFault", `A group can have at most ${MAX_TAGS} tags.`);
  return [...merged.values()];
}

function tagsByGroup(context: Context, tags: readonly Sdk.Tag[] = []): [Group, Sdk.Tag[]][] {
  if (!tags.length) invalid("At least one tag is required.");
  if (tags.some((tag) => tag.ResourceType !== "auto-scaling-group"))
    invalid("The resource type of a tag must be auto-scaling-group.");
  return unique(tags.map((tag) => tag.ResourceId)).map((name) => [
    getGroup(context, name),
    tags.filter((tag) => tag.ResourceId === name),
  ]);
}

/** An empty list means all of them. */
function chosen(names: readonly string[] | undefined, known: readonly string[], what: string): readonly string[] {
  const unknown = without(names ?? [], known);
  if (unknown.length) invalid(`Invalid ${what}: ${unknown.join(", ")}`);
  return names?.length ? names : known;
}

type Attached = "LoadBalancerNames" | "TargetGroupARNs";
type AttachRequest = { AutoScalingGroupName?: string } & { [K in Attached]?: string[] };

function batch(names: string[] = []): string[] {
  return names.length >= 1 && names.length <= MAX_PER_CALL
    ? names
    : invalid(`A call takes 1 to ${MAX_PER_CALL} balancers or target groups.`);
}

const attach = (field: Attached, check: typeof checkBalancers) => (input: AttachRequest, context: Context) => {
  const group = getChangeableGroup(context, input.AutoScalingGroupName);
  const names = batch(input[field]);
  check(context, group, names);
  group[field] = unique([...group[field], ...names]);
};

const detach = (field: Attached) => (input: AttachRequest, context: Context) => {
  const group = getChangeableGroup(context, input.AutoScalingGroupName);
  const names = batch(input[field]);
  if (without(names, group[field]).length)
    invalid("Trying to remove balancers or target groups that are not part of the group.");
  group[field] = without(group[field], names);
};

export const attachmentOperations = {
  AttachLoadBalancers: attach("LoadBalancerNames", checkBalancers),
  AttachLoadBalancerTargetGroups: attach("TargetGroupARNs", checkTargetGroups),
  DetachLoadBalancers: detach("LoadBalancerNames"),
  DetachLoadBalancerTargetGroups: detach("TargetGroupARNs"),

  CreateOrUpdateTags(input: Sdk.CreateOrUpdateTagsType, context: Context) {
    if (input.Tags?.some((tag) => tag.PropagateAtLaunch === undefined))
      invalid("Incomplete tags information: PropagateAtLaunch is required.");
    const changes = tagsByGroup(context, input.Tags).map(([group, tags]) => [group, withTags(group, tags)] as const);
    for (const [group, tags] of changes) group.Tags = tags;
  },

  DeleteTags(input: Sdk.DeleteTagsType, context: Context) {
    for (const [group, tags] of tagsByGroup(context, input.Tags))
      group.Tags = group.Tags.filter((have) => !tags.some((tag) => tag.Key === have.Key));
  },

  SuspendProcesses(input: Sdk.ScalingProcessQuery, context: Context) {
    const group = getChangeableGroup(context, input.AutoScalingGroupName);
    const names = [
      ...group.SuspendedProcesses.map((it) => it.ProcessName),
      ...chosen(input.ScalingProcesses, PROCESSES, "scaling processes"),
    ];
    group.SuspendedProcesses = unique(names).map((ProcessName) => ({
      ProcessName,
      SuspensionReason: "User suspended",
    }));
  },

  ResumeProcesses(input: Sdk.ScalingProcessQuery, context: Context) {
    const group = getChangeableGroup(context, input.AutoScalingGroupName);
    const names = chosen(input.ScalingProcesses, PROCESSES, "scaling processes");
    group.SuspendedProcesses = group.SuspendedProcesses.filter((it) => !names.includes(it.ProcessName ?? ""));
    attemptCapacity(context, group);
    rebalanceLater(context, group);
  },

  EnableMetricsCollection(
    { AutoScalingGroupName, Metrics, Granularity }: Sdk.EnableMetricsCollectionQuery,
    context: Context,
  ) {
    const group = getChangeableGroup(context, AutoScalingGroupName);
    if (Granularity !== "1Minute") invalid("Valid metrics granularity type is: [1Minute].");
    const names = [...group.EnabledMetrics.map((it) => it.Metric), ...chosen(Metrics, METRICS, "metrics")];
    group.EnabledMetrics = unique(names).map((Metric) => ({ Metric, Granularity }));
  },

  DisableMetricsCollection({ AutoScalingGroupName, Metrics }: Sdk.DisableMetricsCollectionQuery, context: Context) {
    const group = getChangeableGroup(context, AutoScalingGroupName);
    const names = chosen(Metrics, METRICS, "metrics");
    group.EnabledMetrics = group.EnabledMetrics.filter((it) => !names.includes(it.Metric ?? ""));
  },
};
