import type * as Sdk from "@aws-sdk/client-auto-scaling";
import { type Context, lookUp, refuse, type Slice } from "../service.ts";

type Always =
  | "AutoScalingGroupName"
  | "MinSize"
  | "MaxSize"
  | "DesiredCapacity"
  | "VPCZoneIdentifier"
  | "Tags"
  | "LoadBalancerNames"
  | "TargetGroupARNs"
  | "SuspendedProcesses"
  | "EnabledMetrics";

export interface Activity {
  readonly id: string;
  readonly description: string;
  readonly startedAt: number;
  readonly endsAt: number;
  readonly failure?: string;
}

export type Group = Omit<Sdk.AutoScalingGroup, Always | "CreatedTime" | "Instances"> & {
  [K in Always]-?: NonNullable<Sdk.AutoScalingGroup[K]>;
} & {
  readonly createdAt: number;
  /** Newest first. */
  activities: Activity[];
  /** Lifecycle hooks, scaling policies and scheduled actions, by the name of their list. */
  attached?: Record<string, readonly object[]>;
  /** When the group next tries a launch that failed. */
  retryAt?: number;
  /** Set on the group of an EKS node group, whose instance profile is EKS's own and whose failures EKS decides. */
  managed?: { readonly profileArn: string };
};

interface Event {
  readonly name: string;
  /** How long the group waited before this try. Without it, the group is being deleted. */
  readonly waited?: number;
  /** Instead of either, it is time to look at the balance of its zones. */
  readonly rebalance?: true;
}

export const autoScalingSlice: Slice<Record<string, Group>, Event> = {
  name: "autoscaling",
  initial: () => ({}),
  inventory: (groups) => Object.keys(groups).map((name) => ({ type: "autoscaling:group", id: name, name })),
};

export const findGroup = (context: Context, name: string | undefined): Group | undefined =>
  lookUp(context.state(autoScalingSlice), name);

export const invalid = (message: string): never => refuse("ValidationError", message);

export function getGroup(context: Context, name: string | undefined): Group {
  const group = findGroup(context, name);
  return group && context.visible(group.AutoScalingGroupARN ?? "")
    ? group
    : invalid(`AutoScalingGroup name not found - AutoScalingGroup '${name}' not found`);
}

export function getChangeableGroup(context: Context, name: string | undefined): Group {
  const group = getGroup(context, name);
  return group.Status ? invalid(`AutoScalingGroup ${name} is pending delete.`) : group;
}

type Settings = Pick<Group, "AutoScalingGroupName" | "MinSize" | "MaxSize" | "DesiredCapacity" | "VPCZoneIdentifier"> &
  Partial<Group>;

/** A group with AWS's defaults, not yet in the state. */
export const newGroup = (context: Context, settings: Settings): Group => ({
  AutoScalingGroupARN: context.arn(
    "autoscaling",
    `autoScalingGroup:${context.uuid()}:autoScalingGroupName/${settings.AutoScalingGroupName}`,
  ),
  ServiceLinkedRoleARN: `arn:${context.partition}:iam::${context.account}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`,
  AvailabilityZones: [],
  DefaultCooldown: 300,
  HealthCheckType: "EC2",
  HealthCheckGracePeriod: 0,
  NewInstancesProtectedFromScaleIn: false,
  TerminationPolicies: ["Default"],
  Tags: [],
  LoadBalancerNames: [],
  TargetGroupARNs: [],
  SuspendedProcesses: [],
  EnabledMetrics: [],
  activities: [],
  createdAt: context.now,
  ...settings,
});

export function groupTag(
  ResourceId: string,
  { Key, Value = "", PropagateAtLaunch = true }: Sdk.Tag,
): Sdk.TagDescription {
  return { ResourceId, ResourceType: "auto-scaling-group", Key, Value, PropagateAtLaunch };
}
