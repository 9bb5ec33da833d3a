import { type Dict, filterKeys } from "../../core/data.ts";
import { NODE_TEMPLATE_TAG, type Taint } from "../../model/kinds/nodes.ts";
import { clusterTag } from "../../model/kinds/security.ts";
import type { Observed } from "../../model/resource.ts";
import { tagsBeyond } from "../carry.ts";
import { chosen } from "../conventions.ts";
import { templateInUse } from "../equivalents.ts";
import { essenceOf } from "../user-data/index.ts";
import { ownTags, type Reading } from "./reading.ts";

/** A scaling group of keelson's making has more tags than the file gives, and its launch template has just those. */
function keelsonTemplate({ facts }: Reading, { props }: Observed<"autoScalingGroup">) {
  const template = facts.byId("launchTemplate", props.templateId);
  return template?.props.name.startsWith("keelson.") ? template : undefined;
}

/** The group's `tags`, where the account shows them apart from those that follow from other fields. */
export function groupTags(reading: Reading, have: Observed<"nodegroup" | "autoScalingGroup">): Dict {
  const holder = have.kind === "nodegroup" ? have : keelsonTemplate(reading, have);
  return holder ? ownTags(reading, holder) : {};
}

const describing = (labels: Dict, taints: readonly Taint[]) =>
  [...Object.keys(labels).map((key) => `label/${key}`), ...taints.map((it) => `taint/${it.key}`)].map(
    (it) => NODE_TEMPLATE_TAG + it,
  );

/** A managed group's `propagateASGTags`: set only where its Auto Scaling group has all that this would write. */
export function propagatesTags(reading: Reading, have: Observed<"nodegroup">, name: string): true | undefined {
  const { labels, taints, scalingGroupTags } = have.props;
  const present = Object.keys(scalingGroupTags);
  const given = [...describing(chosen(labels), taints), ...Object.keys({ ...reading.tags, ...ownTags(reading, have) })];
  const propagates =
    present.some((key) => key.startsWith(NODE_TEMPLATE_TAG)) &&
    (have.ownership === "ours" || given.every((key) => present.includes(key)));
  const others = tagsBeyond(have, propagates ? given : []);
  if (others.length) reading.note(`These tags of the Auto Scaling group of ${name}, which stay: ${others.join(", ")}.`);
  return propagates || undefined;
}

/** `autoScaler`: the group has that policy, which brings the tags that the cluster autoscaler finds it by. */
export function scalingGroupTags(reading: Reading, have: Observed<"autoScalingGroup">, autoScaler: boolean) {
  const { name } = reading.cluster;
  const { labels, taints } = essenceOf(templateInUse(reading.facts, have)?.userData);
  const isOfEksctl = (key: string) => key.startsWith(`${NODE_TEMPLATE_TAG}label/alpha.eksctl.io/`);
  const derived = describing(labels, taints);
  const isOurs = keelsonTemplate(reading, have) !== undefined;
  const propagates =
    Object.keys(have.tags).some(isOfEksctl) ||
    (!isOurs && derived.length > 0 && derived.every((it) => it in have.tags));
  const implied = [
    "Name",
    clusterTag(name),
    ...(autoScaler ? ["k8s.io/cluster-autoscaler/enabled", `k8s.io/cluster-autoscaler/${name}`] : []),
    ...(propagates ? derived : []),
  ];
  return {
    propagateASGTags: propagates || undefined,
    tags: isOurs
      ? groupTags(reading, have)
      : filterKeys(ownTags(reading, have), (key) => !implied.includes(key) && !isOfEksctl(key)),
  };
}
