import type * as Sdk from "@aws-sdk/client-auto-scaling";
import { canonical, unique } from "../../core/data.ts";
import { must } from "../../core/error.ts";
import { checkLaunch, isLive, profileArnOf } from "../ec2/launch.ts";
import { find } from "../ec2/state.ts";
import { tagValue } from "../ec2/tags.ts";
import { type Context, refuse } from "../service.ts";
import { checkBalancers, checkTargetGroups, withTags } from "./attachments.ts";
import {
  addGroup,
  attemptCapacity,
  GROUP_TAG,
  membersOf,
  rebalanceLater,
  refusalOf,
  resolveTemplate,
  retire,
  specificationOf,
  startDeletion,
  subnetsOf,
  variantsOf,
} from "./capacity.ts";
import { findGroup, type Group, getChangeableGroup, getGroup, invalid, newGroup } from "./state.ts";

const DAY_IN_SECONDS = 86400;

const DISTRIBUTION: Sdk.InstancesDistribution = {
  OnDemandAllocationStrategy: "prioritized",
  OnDemandBaseCapacity: 0,
  OnDemandPercentageAboveBaseCapacity: 100,
  SpotAllocationStrategy: "lowest-price",
};

/** Without what the SDK would not send. */
const given = <T extends object>(input: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => canonical(value))) as Partial<T>;

function checkSizes({ MinSize, MaxSize, DesiredCapacity }: Group): void {
  if (!(MinSize >= 0 && MaxSize >= MinSize))
    invalid(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize)
    invalid(
      `Desired capacity:${DesiredCapacity} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
}

/** An update keeps the parts of a policy that it leaves out. */
function mergedPolicy(
  have: Sdk.MixedInstancesPolicy | undefined,
  want: Sdk.MixedInstancesPolicy,
): Sdk.MixedInstancesPolicy {
  const asked = given(want.InstancesDistribution);
  const distribution = { ...DISTRIBUTION, ...have?.InstancesDistribution, ...asked };
  const hasPools = distribution.SpotAllocationStrategy === "lowest-price";
  if (asked.SpotInstancePools && !hasPools)
    invalid("SpotInstancePools option is only available with the lowest-price allocation strategy.");
  const LaunchTemplate = { ...have?.LaunchTemplate, ...given(want.LaunchTemplate) };
  const types = (LaunchTemplate.Overrides ?? []).flatMap((it) => it.InstanceType ?? []);
  if (unique(types).length < types.length)
    invalid(
      "Cannot add same instance type override more than once. Remove these duplicates from the request and try again.",
    );
  if (types.length > 40) invalid("The number of LaunchTemplateOverrides must not exceed 40.");
  return {
    LaunchTemplate,
    InstancesDistribution: {
      ...distribution,
      SpotInstancePools: hasPools ? (distribution.SpotInstancePools ?? 2) : undefined,
      SpotMaxPrice: distribution.SpotMaxPrice || undefined,
    },
  };
}

/** Auto Scaling makes a dry run of the launch, and reads the template back with both its id and its name. */
function adoptTemplate(context: Context, group: Group): void {
  const specification =
    specificationOf(group) ??
    invalid("Valid requests must contain either LaunchTemplate or MixedInstancesPolicy parameter.");
  const vpcId = must(subnetsOf(context, group)[0], "a subnet").VpcId;
  const refusal = refusalOf(() => {
    const { template, data } = resolveTemplate(context, specification);
    if (group.MixedInstancesPolicy && data.InstanceMarketOptions?.MarketType === "spot")
      invalid("A template that requests Spot Instances cannot be used with a mixed instances policy.");
    if (!group.managed) profileArnOf(context, data);
    for (const variant of variantsOf(group, data)) checkLaunch(context, variant, vpcId);
    const { LaunchTemplateId, LaunchTemplateName } = template;
    Object.assign(specification, {
      LaunchTemplateId,
      LaunchTemplateName,
      Version: specification.Version ?? "$Default",
    });
  });
  if (refusal) invalid(`You must use a valid fully-formed launch template. ${refusal}`);
}

/** A checked copy of `have` with the settings of a create or an update. */
function configured(context: Context, have: Group, settings: Partial<Sdk.UpdateAutoScalingGroupType>): Group {
  const { LaunchTemplate, MixedInstancesPolicy, ...rest } = given(settings);
  if (LaunchTemplate && MixedInstancesPolicy)
    invalid("Valid requests must contain either LaunchTemplate or MixedInstancesPolicy parameter, not both.");
  const named = LaunchTemplate ?? MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
  if (named?.LaunchTemplateId && named.LaunchTemplateName)
    invalid("Valid requests must contain either launchTemplateId or LaunchTemplateName, not both.");
  const want: Group = Object.assign(structuredClone(have), rest);
  if (LaunchTemplate) Object.assign(want, { LaunchTemplate, MixedInstancesPolicy: undefined });
  if (MixedInstancesPolicy)
    Object.assign(want, {
      LaunchTemplate: undefined,
      MixedInstancesPolicy: mergedPolicy(want.MixedInstancesPolicy, MixedInstancesPolicy),
    });
  // New bounds pull the capacity along, unless the request sets that too.
  if (rest.DesiredCapacity === undefined)
    want.DesiredCapacity = Math.min(Math.max(want.DesiredCapacity, want.MinSize), want.MaxSize);
  checkSizes(want);
  if (want.MaxInstanceLifetime && want.MaxInstanceLifetime < DAY_IN_SECONDS)
    invalid(`maxInstanceLifetime must be either 0 or at least ${DAY_IN_SECONDS} seconds.`);
  want.MaxInstanceLifetime ||= undefined;
  const subnets = subnetsOf(context, want);
  if (unique(subnets.map((it) => it.VpcId)).length > 1) invalid("The subnets must belong to the same VPC.");
  want.AvailabilityZones = unique(subnets.map((it) => it.AvailabilityZone));
  if (named) want.LaunchConfigurationName = undefined;
  if (named || !(specificationOf(want) || want.LaunchConfigurationName)) adoptTemplate(context, want);
  return want;
}

export const groupOperations = {
  CreateAutoScalingGroup(input: Sdk.CreateAutoScalingGroupType, context: Context) {
    const { Tags = [], LoadBalancerNames = [], TargetGroupARNs = [], ...settings } = input;
    const { AutoScalingGroupName: name = "", MinSize, MaxSize, VPCZoneIdentifier } = settings;
    if (!/^[!-9;-~ ]{1,255}$/.test(name)) invalid("A group name is 1 to 255 ASCII characters, without a colon.");
    const existing = findGroup(context, name);
    if (existing)
      refuse(
        "AlreadyExistsFault",
        `AutoScalingGroup by this name already exists - A group with the name ${name} already exists${existing.Status ? " and is pending delete" : ""}`,
      );
    if (MinSize === undefined || MaxSize === undefined) return invalid("MinSize and MaxSize are required.");
    if (!VPCZoneIdentifier) return invalid("At least one Availability Zone or VPC Subnet is required.");
    const group = newGroup(context, {
      AutoScalingGroupName: name,
      MinSize,
      MaxSize,
      DesiredCapacity: MinSize,
      VPCZoneIdentifier,
      LoadBalancerNames,
      TargetGroupARNs,
    });
    checkBalancers(context, group, LoadBalancerNames);
    checkTargetGroups(context, group, TargetGroupARNs);
    addGroup(context, configured(context, { ...group, Tags: withTags(group, Tags) }, settings));
  },

  /** Running instances keep the template version that they were launched with. */
  UpdateAutoScalingGroup(input: Sdk.UpdateAutoScalingGroupType, context: Context) {
    const group = getChangeableGroup(context, input.AutoScalingGroupName);
    attemptCapacity(context, Object.assign(group, configured(context, group, input)));
  },

  SetDesiredCapacity({ AutoScalingGroupName, DesiredCapacity = -1 }: Sdk.SetDesiredCapacityType, context: Context) {
    const group = getChangeableGroup(context, AutoScalingGroupName);
    checkSizes({ ...group, DesiredCapacity });
    attemptCapacity(context, Object.assign(group, { DesiredCapacity }));
  },

  TerminateInstanceInAutoScalingGroup(input: Sdk.TerminateInstanceInAutoScalingGroupType, context: Context) {
    const instance = find(context, "instances", input.InstanceId);
    const group = instance && isLive(instance) && findGroup(context, tagValue(instance.Tags, GROUP_TAG));
    if (!group)
      return invalid(`Instance Id not found - No managed instance found for instance ID: ${input.InstanceId}`);
    const DesiredCapacity = group.DesiredCapacity - (input.ShouldDecrementDesiredCapacity ? 1 : 0);
    checkSizes({ ...group, DesiredCapacity });
    retire(context, group, instance);
    rebalanceLater(context, group);
    attemptCapacity(context, Object.assign(group, { DesiredCapacity }));
  },

  DeleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete }: Sdk.DeleteAutoScalingGroupType, context: Context) {
    const group = getGroup(context, AutoScalingGroupName);
    if (group.Status) return {};
    const members = ForceDelete ? [] : membersOf(context, group);
    if (members.some((it) => it.State !== "running"))
      refuse(
        "ScalingActivityInProgressFault",
        "You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.",
      );
    if (members.length)
      refuse(
        "ResourceInUseFault",
        "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group.",
      );
    startDeletion(context, group);
  },
};
