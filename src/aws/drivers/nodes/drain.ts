import type { AutoScalingGroup as Described } from "@aws-sdk/client-auto-scaling";
import { plural, without } from "../../../core/data.ts";
import type { Progress, Step } from "../../../engine/step.ts";
import type { AutoScalingGroup } from "../../../model/kinds/nodes.ts";
import { KEY_TAG, OWNER_TAG } from "../../../model/ownership.ts";
import { own } from "../../../model/ref.ts";
import type { Found } from "../../../model/resource.ts";
import type { Aws } from "../../aws.ts";
import { step } from "../../driver.ts";
import { tagMap } from "../../tags.ts";
import { describeScalingGroups, SECONDS } from "./scaling.ts";
import { instanceIds } from "./scaling-group-state.ts";

/** All that could bring a new node into a group that is being drained, or take one out before its turn. */
const STOPPED = [
  "Launch",
  "ReplaceUnhealthy",
  "AZRebalance",
  "AlarmNotification",
  "ScheduledActions",
  "InstanceRefresh",
];

const isStopped = ({ suspendedProcesses }: AutoScalingGroup) => without(STOPPED, suspendedProcesses).length === 0;

/** The group goes on scaling and serving until others can take its pods. */
export function drainSteps(have: Found<"autoScalingGroup">): Step[] {
  const { cluster, name: AutoScalingGroupName, desiredSize } = have.props;
  if (have.status === "failed" || (desiredSize === 0 && !have.details?.instances)) return [];
  return [
    { summary: "wait until the nodes that take over are Ready", until: "relieved" },
    // The second look gives the instances that there are once no more can come.
    step(
      "stop the group from scaling",
      "autoscaling:SuspendProcesses",
      { AutoScalingGroupName, ScalingProcesses: STOPPED },
      { until: "relieved" },
    ),
    step(
      `cordon ${plural(desiredSize, "node")} and evict the pods`,
      "kubernetes:DrainNodes",
      { cluster, instances: own("instances") },
      {
        yields: ({ refusal }) => ({ refusal }),
        until: "drained",
        seconds: SECONDS.configure * desiredSize,
      },
    ),
  ];
}

/** For a group that is wanted again after its drain began. It comes before the processes resume, as they are the sign. */
export const undrainSteps = (want: AutoScalingGroup, have: AutoScalingGroup): Step[] =>
  isStopped(have) && !isStopped(want)
    ? [
        { summary: "find the group's instances", until: "ready" },
        step("uncordon its nodes", "kubernetes:UncordonNodes", { cluster: have.cluster, instances: own("instances") }),
      ]
    : [];

/**
 * Whether the pods of `old` have somewhere to go. One of the groups with its key must be Ready in full. Where there is
 * none, as when a group is renamed, each newer group of ours must have shown that its nodes can join.
 */
export async function reliefProgress(aws: Aws, cluster: string, old: Described | undefined): Promise<Progress> {
  const done = { state: "done", attrs: { instances: instanceIds(old).join() } } as const;
  const { [OWNER_TAG]: owner, [KEY_TAG]: key } = tagMap(old?.Tags);
  if (!old || !owner) return done;
  const ours = await describeScalingGroups(aws, { Filters: [{ Name: `tag:${OWNER_TAG}`, Values: [owner] }] });
  const others = ours.filter((it) => it.AutoScalingGroupName !== old.AutoScalingGroupName && !it.Status);
  const heirs = others.filter((it) => tagMap(it.Tags)[KEY_TAG] === key);
  const newer = others.filter((it) => Number(it.CreatedTime) > Number(old.CreatedTime));
  if (!heirs.length && !newer.length) return done;

  const nodes = await aws.call("kubernetes:ListNodes", { cluster });
  const nodesOf = (group: Described) => nodes.filter((node) => instanceIds(group).includes(node.instance));
  // Nodes that never joined hold no pods.
  if (!nodesOf(old).length) return done;
  const ready = (group: Described) => nodesOf(group).filter((node) => node.ready && !node.cordoned).length;
  const size = (group: Described) => group.DesiredCapacity ?? 0;
  const awaited = heirs.length
    ? heirs.every((it) => ready(it) < size(it)) && heirs[0]
    : newer.find((it) => size(it) > 0 && ready(it) === 0);
  if (!awaited) return done;
  return {
    state: "wait",
    note: `${ready(awaited)} of ${size(awaited)} nodes of ${awaited.AutoScalingGroupName} are Ready`,
  };
}

export async function drainProgress(aws: Aws, cluster: string, instances: string, refusal = ""): Promise<Progress> {
  const [pod, ...more] = await aws.call("kubernetes:ListPodsToEvict", { cluster, instances });
  if (!pod) return { state: "done" };
  const rest = more.length ? ` and ${plural(more.length, "more pod")}` : "";
  return { state: "wait", note: refusal || `evicting ${pod.namespace}/${pod.name}${rest}` };
}
