import type { LaunchTemplateSpecification } from "@aws-sdk/client-auto-scaling";
import type { _InstanceType, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { MINUTE, SECOND } from "../../core/clock.ts";
import { groupBy } from "../../core/data.ts";
import { messageOf, must } from "../../core/error.ts";
import { type Instance, isLive, launch, profileArnOf, TO_START, TO_TERMINATE, terminate } from "../ec2/launch.ts";
import { findTemplate, versionNumber } from "../ec2/launch-templates.ts";
import { all, find } from "../ec2/state.ts";
import { tagValue } from "../ec2/tags.ts";
import type { Context } from "../service.ts";
import { toTagList } from "../tags.ts";
import { launchConfigurationSlice } from "./others.ts";
import { autoScalingSlice, findGroup, type Group, invalid } from "./state.ts";

export const GROUP_TAG = "aws:autoscaling:groupName";
export const TEMPLATE_TAG = "aws:ec2launchtemplate:id";
export const VERSION_TAG = "aws:ec2launchtemplate:version";
const KEPT_ACTIVITIES = 200;
const SHORTAGE_LASTS = 30 * MINUTE;

/** The instances of every group, oldest first, with those that are shutting down. */
export const membersByGroup = (context: Context): Map<string | undefined, Instance[]> =>
  groupBy(
    all(context, "instances").filter((it) => it.State !== "terminated"),
    (it) => tagValue(it.Tags, GROUP_TAG),
  );

export const membersOf = (context: Context, group: Group): Instance[] =>
  membersByGroup(context).get(group.AutoScalingGroupName) ?? [];

export const specificationOf = (group: Group): LaunchTemplateSpecification | undefined =>
  group.LaunchTemplate ?? group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;

export function resolveTemplate(context: Context, specification: LaunchTemplateSpecification = {}) {
  const template = findTemplate(context, specification) ?? invalid("The specified launch template does not exist.");
  const version =
    versionNumber(template, specification.Version) ?? invalid("The specified launch template version does not exist.");
  return { template, version, data: must(template.versions[version - 1], "a template version").data };
}

/** The template's data, once for each instance type that the group may launch. */
export function variantsOf(group: Group, data: RequestLaunchTemplateData): RequestLaunchTemplateData[] {
  const types = (group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? []).flatMap((it) => it.InstanceType ?? []);
  return types.length ? types.map((type) => ({ ...data, InstanceType: type as _InstanceType })) : [data];
}

export const subnetsOf = (context: Context, group: Group) =>
  group.VPCZoneIdentifier.split(",").map(
    (id) => find(context, "subnets", id.trim()) ?? invalid(`The subnet ID '${id}' does not exist`),
  );

function record(context: Context, group: Group, description: string, ms: number, failure?: string): void {
  const activity = { id: context.uuid(), description, startedAt: context.now, endsAt: context.now + ms, failure };
  group.activities = [activity, ...group.activities.slice(0, KEPT_ACTIVITIES - 1)];
}

function isNextSpot(group: Group, live: readonly Instance[]): boolean {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: share = 100 } =
    group.MixedInstancesPolicy?.InstancesDistribution ?? {};
  const onDemand = live.filter((it) => it.InstanceLifecycle !== "spot").length;
  return onDemand >= base + Math.ceil((Math.max(live.length + 1 - base, 0) * share) / 100);
}

/** Runs `act`, and returns what AWS would have refused in place of throwing it. */
export function refusalOf(act: () => void): string | undefined {
  try {
    act();
    return undefined;
  } catch (error) {
    if (!(error instanceof Error && "$fault" in error)) throw error;
    return messageOf(error);
  }
}

/** For a group that has a launch configuration in place of a template. */
function configuredLaunch(context: Context, { LaunchConfigurationName: name }: Group) {
  if (!name) return undefined;
  const it = context.state(launchConfigurationSlice)[name] ?? invalid("Launch configuration name not found");
  const data: RequestLaunchTemplateData = {
    ImageId: it.ImageId,
    InstanceType: it.InstanceType as _InstanceType,
    IamInstanceProfile: { Name: it.IamInstanceProfile?.split("/").at(-1) },
    SecurityGroupIds: it.SecurityGroups,
    UserData: it.UserData,
  };
  return { data, template: undefined, version: undefined };
}

/** Tries the emptiest subnet first, and each instance type in turn. */
function launchOne(context: Context, group: Group, live: Instance[]): void {
  const { template, version, data } =
    configuredLaunch(context, group) ?? resolveTemplate(context, specificationOf(group));
  const profileArn = group.managed?.profileArn ?? profileArnOf(context, data);
  const tags = [
    ...group.Tags.filter((tag) => tag.PropagateAtLaunch),
    ...toTagList({
      [GROUP_TAG]: group.AutoScalingGroupName,
      ...(template && { [TEMPLATE_TAG]: template.LaunchTemplateId, [VERSION_TAG]: String(version) }),
    }),
  ];
  const load = groupBy(live, (it) => it.SubnetId);
  const subnets = subnetsOf(context, group).sort(
    (a, b) => (load.get(a.SubnetId)?.length ?? 0) - (load.get(b.SubnetId)?.length ?? 0),
  );
  let refusal: string | undefined;
  for (const subnet of subnets)
    for (const variant of variantsOf(group, data)) {
      refusal = refusalOf(() =>
        live.push(launch(context, { data: variant, subnet, tags, profileArn, spot: isNextSpot(group, live) })),
      );
      if (!refusal) {
        record(context, group, `Launching a new EC2 instance: ${live.at(-1)?.InstanceId}`, TO_START);
        return;
      }
    }
  invalid(must(refusal, "a reason"));
}

export function retire(context: Context, group: Group, instance: Instance, ms = TO_TERMINATE): void {
  if (isLive(instance)) record(context, group, `Terminating EC2 instance: ${instance.InstanceId}`, ms);
  terminate(context, instance, ms);
}

const isSuspended = (group: Group, process: string) =>
  group.SuspendedProcesses.some((it) => it.ProcessName === process);

/** The instances in each of the group's zones, the fullest zone first. */
const byZone = (group: Group, live: readonly Instance[]) =>
  group.AvailabilityZones?.map((zone) => live.filter((it) => it.zone === zone)).sort((a, b) => b.length - a.length) ??
  [];

/** The default termination policy: the oldest in the fullest zone. */
const nextToGo = (group: Group, live: readonly Instance[]) =>
  must(byZone(group, live)[0]?.[0] ?? live[0], "an instance");

/** AZRebalance, which asks Kubernetes nothing. */
export function rebalance(context: Context, group: Group): void {
  if (["AZRebalance", "Launch", "Terminate"].some((it) => isSuspended(group, it))) return;
  const live = membersOf(context, group).filter(isLive);
  const zones = byZone(group, live);
  if ((zones[0]?.length ?? 0) - (zones.at(-1)?.length ?? 0) < 2) return;
  const old = nextToGo(group, live);
  if (refusalOf(() => launchOne(context, group, live))) return;
  retire(context, group, old);
  if (live.at(-1)?.zone !== old.zone) rebalanceLater(context, group);
}

export const rebalanceLater = (context: Context, { AutoScalingGroupName: name }: Group): void =>
  context.later(autoScalingSlice, 2 * MINUTE, { name, rebalance: true });

/** Launches or terminates up to the desired capacity. After a failed launch, the group waits ever longer to try again. */
export function attemptCapacity(context: Context, group: Group, waited = 30 * SECOND): void {
  group.retryAt = undefined;
  const live = membersOf(context, group).filter(isLive);
  while (!isSuspended(group, "Terminate") && live.length > group.DesiredCapacity) {
    const instance = nextToGo(group, live);
    live.splice(live.indexOf(instance), 1);
    retire(context, group, instance);
  }
  if (isSuspended(group, "Launch") || live.length >= group.DesiredCapacity) return;
  const isDoomed = !group.managed && context.doomed();
  const refusal = refusalOf(() => {
    if (isDoomed) invalid("We currently do not have sufficient capacity in the Availability Zone you requested.");
    while (live.length < group.DesiredCapacity) launchOne(context, group, live);
  });
  if (!refusal) return;
  const failure = `${refusal} Launching EC2 instance failed.`;
  record(context, group, `Launching a new EC2 instance.  Status Reason: ${failure}`, 0, failure);
  const wait = isDoomed ? SHORTAGE_LASTS : 2 * waited;
  group.retryAt = context.now + wait;
  context.later(autoScalingSlice, wait, { name: group.AutoScalingGroupName, waited: wait });
}

export function replaceLostInstance(context: Context, instance: Instance): void {
  const group = findGroup(context, tagValue(instance.Tags, GROUP_TAG));
  if (group) attemptCapacity(context, group);
}

export function addGroup(context: Context, group: Group): void {
  context.state(autoScalingSlice)[group.AutoScalingGroupName] = group;
  context.fresh(group.AutoScalingGroupARN ?? "");
  attemptCapacity(context, group);
}

/** The group is listed, and its name is taken, until its instances have gone. */
export function startDeletion(context: Context, group: Group, ms = TO_TERMINATE): void {
  Object.assign(group, { Status: "Delete in progress", MinSize: 0, MaxSize: 0, DesiredCapacity: 0 });
  for (const instance of membersOf(context, group)) retire(context, group, instance, ms);
  context.later(autoScalingSlice, ms, { name: group.AutoScalingGroupName });
}
