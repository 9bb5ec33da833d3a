import type { AMITypes, NodeRepairConfig } from "@aws-sdk/client-eks";
import { plural } from "../../../core/data.ts";
import type { Changed, Step } from "../../../engine/step.ts";
import { CUSTOM_AMI_TYPE, type Nodegroup, type Taint } from "../../../model/kinds/nodes.ts";
import { diffTags, withMarks } from "../../../model/ownership.ts";
import { own } from "../../../model/ref.ts";
import { type Driver, step } from "../../driver.ts";
import { progressOf, startsUpdate, updateProgress } from "../../progress.ts";
import { retagEks } from "../../tags.ts";
import { describeNodegroup, EFFECTS, observeNodegroups, stateOf } from "./nodegroup-state.ts";
import { processSteps, resizing, retagScalingGroup, SECONDS } from "./scaling.ts";

const address = (it: Nodegroup) => ({ clusterName: it.cluster, nodegroupName: it.name });
const template = (it: Nodegroup) => (it.templateId ? { id: it.templateId, version: it.templateVersion } : undefined);
const eksTaints = (taints: readonly Taint[]) => taints.map((it) => ({ ...it, effect: EFFECTS[it.effect] }));
const some = <T>(items: T[]) => (items.length ? items : undefined);

/** EKS has no call for these, so they go to the Auto Scaling group that it made. */
function scalingGroupSteps(name: string, want: Nodegroup, have?: Nodegroup): Step[] {
  const tags = diffTags(withMarks(want.scalingGroupTags), withMarks(have?.scalingGroupTags ?? {}));
  return [
    ...retagScalingGroup(name, tags),
    ...processSteps(name, want.suspendedProcesses, have?.suspendedProcesses ?? []),
  ];
}

function labelChanges(want: Nodegroup, have: Nodegroup) {
  const set = Object.entries(want.labels).filter(([key, value]) => have.labels[key] !== value);
  return {
    addOrUpdateLabels: set.length ? Object.fromEntries(set) : undefined,
    removeLabels: some(Object.keys(have.labels).filter((key) => !Object.hasOwn(want.labels, key))),
  };
}

/** A taint is known by its key and its effect. */
function taintChanges(want: Nodegroup, have: Nodegroup) {
  const twin = (taint: Taint, among: Nodegroup) =>
    among.taints.find(({ key, effect }) => key === taint.key && effect === taint.effect);
  const isNew = (taint: Taint) => !twin(taint, have) || twin(taint, have)?.value !== taint.value;
  return {
    addOrUpdateTaints: some(eksTaints(want.taints.filter(isNew))),
    removeTaints: some(eksTaints(have.taints.filter((taint) => !twin(taint, want)))),
  };
}

function configure(want: Nodegroup, have: Nodegroup, changed: Changed<"nodegroup">): Step[] {
  const fields = (["minSize", "maxSize", "labels", "taints", "updateConfig", "repairConfig"] as const).filter((field) =>
    changed(field),
  );
  if (!fields.length) return [];
  const { size, note, nodes } = resizing(want, have);
  const { minSize, maxSize } = want;
  const input = {
    ...address(have),
    scalingConfig: changed("minSize", "maxSize") ? { minSize, maxSize, desiredSize: size } : undefined,
    labels: changed("labels") ? labelChanges(want, have) : undefined,
    taints: changed("taints") ? taintChanges(want, have) : undefined,
    updateConfig: changed("updateConfig") ? want.updateConfig : undefined,
    nodeRepairConfig: changed("repairConfig") ? (want.repairConfig as NodeRepairConfig) : undefined,
  };
  const options = { ...startsUpdate, seconds: SECONDS.configure, nodes };
  return [step(`set ${fields.join(", ")}${note}`, "eks:UpdateNodegroupConfig", input, options)];
}

/** Left unsaid, the version becomes the cluster's and the release the newest. So both are said, unless they are to move. */
function release(want: Nodegroup, changed: Changed<"nodegroup">) {
  if (want.amiType === CUSTOM_AMI_TYPE) return {};
  // EKS keeps only the newest Windows images.
  const stays = !changed("version") && !want.amiType?.startsWith("WINDOWS");
  return { version: want.version, releaseVersion: want.releasePinned || stays ? want.releaseVersion : undefined };
}

/** One call for the version and the template, so that the nodes are recycled once. */
function roll(want: Nodegroup, have: Nodegroup, changed: Changed<"nodegroup">): Step[] {
  const targets = [
    ...(changed("version") ? [`Kubernetes ${want.version}`] : []),
    ...(changed("releaseVersion") ? [`release ${want.releaseVersion}`] : []),
    ...(changed("templateVersion") ? ["the new launch template version"] : []),
  ];
  if (!targets.length) return [];
  const nodes = resizing(want, have).size ?? have.desiredSize;
  return [
    step(
      `roll ${plural(nodes, "node")} to ${targets.join(" and ")}`,
      "eks:UpdateNodegroupVersion",
      { ...address(have), ...release(want, changed), launchTemplate: template(want) },
      { ...startsUpdate, seconds: SECONDS.roll, nodes },
    ),
  ];
}

export const nodegroup: Driver<"nodegroup"> = {
  observe: observeNodegroups,

  // With no version, since EKS makes a group only at the cluster's.
  create: ({ props, tags }) => [
    step(
      `start ${plural(props.desiredSize, "node")}`,
      "eks:CreateNodegroup",
      {
        ...address(props),
        nodeRole: props.roleArn,
        subnets: [...props.subnetIds],
        scalingConfig: { minSize: props.minSize, maxSize: props.maxSize, desiredSize: props.desiredSize },
        instanceTypes: some([...props.instanceTypes]),
        capacityType: props.capacityType,
        amiType: props.amiType === CUSTOM_AMI_TYPE ? undefined : (props.amiType as AMITypes),
        releaseVersion: props.releasePinned ? props.releaseVersion : undefined,
        launchTemplate: template(props),
        labels: props.labels,
        taints: some(eksTaints(props.taints)),
        updateConfig: props.updateConfig,
        nodeRepairConfig: props.repairConfig as NodeRepairConfig | undefined,
        tags,
      },
      {
        yields: (it) => ({ id: it.nodegroup?.nodegroupArn, name: props.name }),
        until: "ready",
        seconds: SECONDS.create,
      },
    ),
    ...scalingGroupSteps(own("scalingGroupName"), props),
  ],

  update: ({ props: want }, { props: have, attrs }, changed) => [
    ...configure(want, have, changed),
    ...scalingGroupSteps(attrs.scalingGroupName ?? "", want, have),
    ...roll(want, have, changed),
  ],

  remove: ({ props }) => [
    step("have EKS drain and delete the group", "eks:DeleteNodegroup", address(props), {
      until: "gone",
      seconds: SECONDS.remove,
      nodes: props.desiredSize,
    }),
  ],

  retag: retagEks,

  async poll(aws, { props, attrs }, until) {
    // A group that replaced another does not have the name in the file.
    const nodegroupName = attrs.name ?? props.name;
    if (until === "updated")
      return updateProgress(aws, { name: props.cluster, nodegroupName, updateId: attrs.updateId });
    const described = await describeNodegroup(aws, props.cluster, nodegroupName);
    const state = described && stateOf(described);
    if (described?.status !== "DELETE_FAILED") return progressOf(state, until);
    return { state: "failed", cause: state?.problem ?? "EKS could not delete it." };
  },
};
