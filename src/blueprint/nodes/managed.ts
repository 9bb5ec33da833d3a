import type { ManagedNodeGroupSpec } from "../../config/spec.ts";
import { canonical, type Dict } from "../../core/data.ts";
import { CUSTOM_AMI_TYPE, type Nodegroup } from "../../model/kinds/nodes.ts";
import { SUSPENDS_TAG } from "../../model/ownership.ts";
import { resource } from "../../model/resource.ts";
import { nodeIdentity } from "../iam/index.ts";
import { subnetsFor } from "../network/index.ts";
import { deviceNeeds, type NodesPart } from "./devices.ts";
import { amiTypeOf } from "./families.ts";
import type { Group } from "./group.ts";
import { type Image, imageFor, isWindows } from "./image.ts";
import { instanceTypesOf } from "./instance-types.ts";
import { groupLinks, type NodePrerequisites, nodeSet } from "./node-set.ts";
import { usingTemplate } from "./rolling.ts";
import { placeGroup } from "./subnets.ts";
import { suppliedTemplate } from "./supplied-template.ts";
import { checkScalingGroupTags, groupTags, nodeLabels, nodeTemplateTags } from "./tags.ts";
import { templateFor } from "./template.ts";
import { releaseFor } from "./versions.ts";

/** EKS refuses a type, a version or a release beside an image of the template's own. */
function imageProps(group: Group, image: Image | undefined): Partial<Nodegroup> {
  if (image && !image.id) return { amiType: amiTypeOf(image), ...releaseFor(group, image) };
  if (group.spec.releaseVersion) {
    group.report("releaseVersion", "node-field-unusable", {
      message: "cannot use releaseVersion, because EKS does not pick its image.",
      fix: "Remove releaseVersion.",
    });
  }
  return { amiType: CUSTOM_AMI_TYPE };
}

/** Where EKS may suspend AZRebalance too, only a suspension that has this tag is ever resumed. */
function suspensionTag({ ctx, spec }: Group): Dict {
  const shifts = ctx.spec.zonalShiftConfig.enabled || ctx.liveCluster?.props.zonalShift;
  return shifts && spec.asgSuspendProcesses.includes("AZRebalance") ? { [SUSPENDS_TAG]: "AZRebalance" } : {};
}

export function managedGroup(group: Group<ManagedNodeGroupSpec>, around: NodePrerequisites): NodesPart {
  const { ctx, spec, path } = group;
  const candidates = subnetsFor(ctx, around.network, spec, path);
  const chosen = instanceTypesOf(group, candidates);
  const supplied = spec.launchTemplate && suppliedTemplate(group, spec.launchTemplate, chosen);
  const types = supplied?.instanceType ? [supplied.instanceType] : chosen;
  const image = supplied?.hasImage ? undefined : imageFor(group, types);
  const identity = nodeIdentity(ctx, spec, {
    managed: true,
    windows: isWindows(group),
    path,
  });

  // A capacity block takes its one type from the template.
  const block = spec.instanceMarketOptions.marketType === "capacity-block";
  const instanceType = block && !supplied ? types[0] : undefined;
  const template = image && !supplied ? templateFor(group, around.security, { image, types, instanceType }) : undefined;

  const scalingGroupTags = spec.propagateASGTags ? { ...groupTags(group), ...nodeTemplateTags(group) } : {};
  checkScalingGroupTags(group, scalingGroupTags);
  const props: Nodegroup = {
    ...nodeSet(group, {
      name: spec.name,
      subnetIds: placeGroup(group, types, candidates),
      instanceTypes: instanceType ? [] : chosen,
    }),
    ...imageProps(group, image),
    templateId: spec.launchTemplate?.id,
    templateVersion: supplied?.version,
    roleArn: identity.roleArn,
    capacityType: block ? "CAPACITY_BLOCK" : spec.spot ? "SPOT" : "ON_DEMAND",
    labels: nodeLabels(group),
    taints: spec.taints.map(({ key, value, effect }) => ({ key, value: value || undefined, effect })),
    updateConfig: canonical(spec.updateConfig) ? spec.updateConfig : undefined,
    repairConfig: spec.nodeRepairConfig && {
      ...spec.nodeRepairConfig,
      enabled: spec.nodeRepairConfig.enabled ?? false,
    },
    scalingGroupTags,
  };
  const using = template && usingTemplate(group, template.want, props);
  const launch = using ? [...template.resources, using.template] : [];
  const want = resource("nodegroup", spec.name, using?.props ?? props, {
    ...groupLinks(group, around, identity),
    tags: { ...groupTags(group), ...suspensionTag(group) },
  });
  return {
    resources: [...identity.resources, ...launch, want],
    outputs: identity.outputs,
    devices: deviceNeeds(group, types, image),
  };
}
