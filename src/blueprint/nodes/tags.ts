import { type Dict, fitName } from "../../core/data.ts";
import { NODE_TEMPLATE_TAG } from "../../model/kinds/nodes.ts";
import type { Group } from "./group.ts";

export const groupTags = ({ ctx, spec }: Group): Dict => ({ ...ctx.spec.metadata.tags, ...spec.tags });

/** A name may end in - or _, and be 100 characters long. A label's value may do neither. */
export const asLabel = (name: string) => fitName(name, 63).replace(/[-_]+$/, "");

export const GROUP_LABEL = "alpha.eksctl.io/nodegroup-name";

/** Workloads written for eksctl's clusters select on its two labels. */
export const withGroupLabels = (labels: Dict, cluster: string, group: string): Dict => ({
  ...labels,
  "alpha.eksctl.io/cluster-name": asLabel(cluster),
  [GROUP_LABEL]: asLabel(group),
});

export const nodeLabels = ({ ctx, spec }: Group): Dict => withGroupLabels(spec.labels, ctx.owner.name, spec.name);

const LONGEST_VALUE = 256;

export function instanceTags(group: Group): Dict {
  const { instancePrefix, instanceName, name, tags } = group.spec;
  const base = instanceName ?? tags.Name ?? `${group.ctx.owner.name}-${name}-Node`;
  return { ...groupTags(group), Name: fitName(instancePrefix ? `${instancePrefix}-${base}` : base, LONGEST_VALUE) };
}

/** What tells the cluster autoscaler about the nodes of a group that has none running. */
export const nodeTemplateTags = (group: Group): Dict =>
  Object.fromEntries([
    ...Object.entries(nodeLabels(group)).map(([key, value]) => [`${NODE_TEMPLATE_TAG}label/${key}`, value]),
    ...group.spec.taints.map(({ key, value, effect }) => [`${NODE_TEMPLATE_TAG}taint/${key}`, `${value}:${effect}`]),
  ]);

/** Of a scaling group's 50 tags, some are keelson's or EKS's. */
const MOST_TAGS = 44;
const LONGEST_KEY = 128;

export function checkScalingGroupTags(group: Group, tags: Dict): void {
  const keys = Object.keys(tags);
  const long = keys.find((key) => key.length > LONGEST_KEY);
  if (!long && keys.length <= MOST_TAGS) return;
  group.report(group.spec.propagateASGTags ? "propagateASGTags" : "tags", "scaling-group-tags", {
    message: long
      ? `needs the tag ${long}, which is longer than ${LONGEST_KEY} characters.`
      : `needs ${keys.length} tags on its Auto Scaling group, which has room for ${MOST_TAGS}.`,
    fix: "Use fewer or shorter tags. With propagateASGTags, each label and taint is a tag too.",
  });
}
