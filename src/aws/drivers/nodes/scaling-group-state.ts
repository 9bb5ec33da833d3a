import type { AutoScalingGroup as Described } from "@aws-sdk/client-auto-scaling";
import { MINUTE } from "../../../core/clock.ts";
import { unique, when } from "../../../core/data.ts";
import { must } from "../../../core/error.ts";
import type { Progress } from "../../../engine/step.ts";
import { type AutoScalingGroup, LAUNCH_CONFIGURATION } from "../../../model/kinds/nodes.ts";
import { type Found, keyOf, nameInKey } from "../../../model/resource.ts";
import type { Aws } from "../../aws.ts";
import { found, type Survey } from "../../driver.ts";
import { tagMap } from "../../tags.ts";
import { otherInScalingGroup, unkeptInScalingGroup } from "./other-settings.ts";
import { clusterScalingGroups, describeScalingGroups, launchFailures, liveInstances, suspendedIn } from "./scaling.ts";

/** The first launches of a group often fail, while its new instance profile spreads. */
const GRACE = 2 * MINUTE;

/** Creating a group does not give its ARN, but its name is unique in the region. */
export const scalingGroupId = (name: string): string => `autoScalingGroupName/${name}`;

export const describeScalingGroup = async (aws: Aws, name: string): Promise<Described | undefined> =>
  (await describeScalingGroups(aws, { AutoScalingGroupNames: [name] }))[0];

export const inService = (group: Described) =>
  (group.Instances ?? []).filter((it) => it.LifecycleState === "InService").length;

/** How far a group is from having `count` instances in service. */
export async function launchProgress(
  aws: Aws,
  group: Described,
  count: number,
): Promise<Exclude<Progress, { state: "act" | "stale" }>> {
  if (inService(group) >= count) return { state: "done" };
  const { AutoScalingGroupName = "", CreatedTime } = group;
  const cause = (await launchFailures(aws, AutoScalingGroupName))[0]?.cause;
  if (cause && aws.clock.now() - Number(CreatedTime) > GRACE) return { state: "failed", cause };
  if (suspendedIn(group).includes("Launch")) return { state: "done" };
  return { state: "wait", note: cause ?? `${inService(group)} of ${count} instances in service` };
}

/** A group with one instance in service is ready: growing and shrinking are its ordinary life. */
async function stateOf(aws: Aws, group: Described): Promise<Pick<Found<"autoScalingGroup">, "status" | "problem">> {
  if (group.Status) return { status: "deleting" };
  const progress = await launchProgress(aws, group, Math.min(group.DesiredCapacity ?? 0, 1));
  if (progress.state === "done") return { status: "ready" };
  if (progress.state === "wait") return { status: "pending", problem: progress.note };
  return { status: group.Instances?.length ? "ready" : "failed", problem: progress.cause };
}

function propsOf(cluster: string, group: Described): AutoScalingGroup {
  const { LaunchTemplate: mixed, InstancesDistribution: split } = group.MixedInstancesPolicy ?? {};
  const template = mixed?.LaunchTemplateSpecification ?? group.LaunchTemplate;
  return {
    cluster,
    name: must(group.AutoScalingGroupName, "a scaling group's name"),
    subnetIds: group.VPCZoneIdentifier?.match(/[^,\s]+/g) ?? [],
    instanceTypes: (mixed?.Overrides ?? []).flatMap((it) => it.InstanceType ?? []),
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    desiredSize: group.DesiredCapacity ?? 0,
    templateId:
      template?.LaunchTemplateId ??
      when(group.LaunchConfigurationName, LAUNCH_CONFIGURATION + group.LaunchConfigurationName),
    templateVersion: template?.Version,
    suspendedProcesses: suspendedIn(group),
    distribution: split && {
      maxPrice: split.SpotMaxPrice ? String(Number(split.SpotMaxPrice)) : undefined,
      onDemandBase: split.OnDemandBaseCapacity,
      onDemandPercentage: split.OnDemandPercentageAboveBaseCapacity,
      spotStrategy: split.SpotAllocationStrategy,
      spotPools: split.SpotAllocationStrategy === "lowest-price" ? split.SpotInstancePools : undefined,
    },
    capacityRebalance: group.CapacityRebalance ?? false,
    maxInstanceLifetime: group.MaxInstanceLifetime || undefined,
    targetGroupArns: group.TargetGroupARNs ?? [],
    loadBalancerNames: group.LoadBalancerNames ?? [],
    metrics: (group.EnabledMetrics ?? []).flatMap((it) => it.Metric ?? []),
    otherSettings: otherInScalingGroup(group),
  };
}

export async function observeScalingGroups(survey: Survey): Promise<Found<"autoScalingGroup">[]> {
  const groups = await survey.once(clusterScalingGroups);
  // Those behind managed groups are EKS's.
  const selfManaged = groups.filter((group) => !("eks:nodegroup-name" in tagMap(group.Tags)));
  return Promise.all(
    selfManaged.map(async (group) => {
      const props = propsOf(survey.owner.name, group);
      const { name } = props;
      const tags = tagMap(group.Tags);
      const key = keyOf("autoScalingGroup", tags["alpha.eksctl.io/nodegroup-name"] ?? name);
      const state = await stateOf(survey.aws, group);
      const details = {
        instances: liveInstances(group).length,
        instanceTypes: unique(group.Instances?.flatMap((it) => it.InstanceType ?? []) ?? []).sort(),
        unkept: unkeptInScalingGroup(group),
      };
      const it = found(survey, "autoScalingGroup", { ...state, id: scalingGroupId(name), key, props, tags, details });
      return { ...it, name: nameInKey(it), attrs: { name } };
    }),
  );
}
