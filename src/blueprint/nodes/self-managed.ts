import type { InstancesDistributionSpec, SelfManagedNodeGroupSpec } from "../../config/spec.ts";
import { type Dict, unique } from "../../core/data.ts";
import type { AutoScalingGroup } from "../../model/kinds/nodes.ts";
import { clusterTag } from "../../model/kinds/security.ts";
import { resource } from "../../model/resource.ts";
import { nodeIdentity } from "../iam/index.ts";
import { subnetsFor } from "../network/index.ts";
import { deviceNeeds, type NodesPart } from "./devices.ts";
import { type Group, regionalName } from "./group.ts";
import { imageFor, isWindows } from "./image.ts";
import { instanceTypesOf } from "./instance-types.ts";
import { groupLinks, type NodePrerequisites, nodeSet } from "./node-set.ts";
import { usingTemplate } from "./rolling.ts";
import { placeGroup } from "./subnets.ts";
import { checkScalingGroupTags, instanceTags, nodeTemplateTags } from "./tags.ts";
import { templateFor } from "./template.ts";

/** What an entry of `asgMetricsCollection` that lists none stands for. Naming them keeps a new metric from being drift. */
const ALL_METRICS = [
  "GroupMinSize",
  "GroupMaxSize",
  "GroupDesiredCapacity",
  "GroupInServiceInstances",
  "GroupPendingInstances",
  "GroupStandbyInstances",
  "GroupTerminatingInstances",
  "GroupTotalInstances",
  "GroupInServiceCapacity",
  "GroupPendingCapacity",
  "GroupStandbyCapacity",
  "GroupTerminatingCapacity",
  "GroupTotalCapacity",
  "WarmPoolDesiredCapacity",
  "WarmPoolWarmedCapacity",
  "WarmPoolPendingCapacity",
  "WarmPoolTerminatingCapacity",
  "WarmPoolTotalCapacity",
  "GroupAndWarmPoolDesiredCapacity",
  "GroupAndWarmPoolTotalCapacity",
];

/** With AWS's defaults filled in, as it reads them back. */
function distributionOf(spec: Partial<InstancesDistributionSpec> = {}): AutoScalingGroup["distribution"] {
  const { spotAllocationStrategy: spotStrategy = "lowest-price" } = spec;
  return {
    maxPrice: spec.maxPrice?.toString(),
    onDemandBase: spec.onDemandBaseCapacity ?? 0,
    onDemandPercentage: spec.onDemandPercentageAboveBaseCapacity ?? 100,
    spotStrategy,
    spotPools: spotStrategy === "lowest-price" ? (spec.spotInstancePools ?? 2) : undefined,
  };
}

function tagsOf(group: Group): Dict {
  const { spec } = group;
  const cluster = group.ctx.owner.name;
  const tags = {
    ...(spec.iam.withAddonPolicies.autoScaler && {
      "k8s.io/cluster-autoscaler/enabled": "true",
      [`k8s.io/cluster-autoscaler/${cluster}`]: "owned",
    }),
    ...(spec.propagateASGTags && nodeTemplateTags(group)),
    ...instanceTags(group),
    [clusterTag(cluster)]: "owned",
  };
  checkScalingGroupTags(group, tags);
  return tags;
}

export function selfManagedGroup(group: Group<SelfManagedNodeGroupSpec>, around: NodePrerequisites): NodesPart {
  const { ctx, spec, path } = group;
  const candidates = subnetsFor(ctx, around.network, spec, path);
  const types = instanceTypesOf(group, candidates);
  const image = imageFor(group, types);
  const identity = nodeIdentity(ctx, spec, { managed: false, windows: isWindows(group), path });
  const { profileArn } = identity;
  const template = templateFor(group, around.security, { image, types, instanceType: types[0], profileArn });

  const mixed = spec.instancesDistribution !== undefined || spec.instanceSelector !== undefined;
  const props: AutoScalingGroup = {
    ...nodeSet(group, {
      name: regionalName(ctx, spec.name),
      subnetIds: placeGroup(group, types, candidates),
      instanceTypes: mixed ? types : [],
    }),
    distribution: mixed ? distributionOf(spec.instancesDistribution) : undefined,
    capacityRebalance: spec.instancesDistribution?.capacityRebalance ?? false,
    maxInstanceLifetime: spec.maxInstanceLifetime || undefined,
    targetGroupArns: spec.targetGroupARNs,
    loadBalancerNames: spec.classicLoadBalancerNames,
    metrics: unique(spec.asgMetricsCollection.flatMap(({ metrics }) => (metrics.length ? metrics : ALL_METRICS))),
  };
  const using = usingTemplate(group, template.want, props);
  const want = resource("autoScalingGroup", spec.name, using.props, {
    ...groupLinks(group, around, identity),
    tags: tagsOf(group),
  });
  return {
    resources: [...identity.resources, ...template.resources, using.template, want],
    outputs: identity.outputs,
    devices: deviceNeeds(group, types, image),
  };
}
