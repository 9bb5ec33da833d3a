import type { SoftwareSpec } from "../../config/spec/software.ts";
import { uniqueBy } from "../../core/data.ts";
import { infoOf, isNodeGroup } from "../../model/kinds.ts";
import type { Graph, Observed } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { access, workloads } from "../iam/index.ts";
import { network } from "../network/index.ts";
import { nodeGroups } from "../nodes/index.ts";
import { security } from "../security/index.ts";
import { addons, beforeNodes } from "./addons.ts";
import { capabilities } from "./capabilities.ts";
import { steppingCni } from "./cni-steps.ts";
import { controlPlane } from "./control-plane.ts";
import { devicePlugins } from "./device-plugins.ts";
import { fargateProfiles } from "./fargate.ts";
import { karpenter } from "./karpenter.ts";
import { withDiscoveryTags } from "./karpenter-discovery.ts";
import { software } from "./software.ts";
import { inSoftwareOrder } from "./software-parts.ts";
import { stage } from "./staging.ts";

/** One stage of a cluster, from all its parts. */
export function compose(ctx: Context, declared?: SoftwareSpec): Omit<Graph, "findings"> {
  const vpc = network(ctx);
  const groups = security(ctx, vpc);
  const plane = controlPlane(ctx, vpc, groups);
  const nodes = nodeGroups(ctx, vpc, groups, beforeNodes(ctx));
  const fargate = fargateProfiles(ctx, vpc);
  const compute = [...nodes.resources, ...fargate.resources].filter(
    (it) => isNodeGroup(it) || it.kind === "fargateProfile",
  );
  const plugins = devicePlugins(ctx, nodes.devices, declared);
  const parts = [
    plane,
    withDiscoveryTags(ctx, vpc),
    groups,
    capabilities(ctx),
    // What the file says about a principal comes before what nodes would get by default.
    access(ctx),
    workloads(ctx),
    nodes,
    fargate,
    addons(ctx, compute),
    karpenter(ctx, vpc, declared),
    plugins,
  ];
  // Parts may each emit a resource that they share. The first stands.
  const drawn = parts.flatMap((it) => it.resources);
  const outputs = Object.assign({}, ...parts.map((it) => it.outputs));
  const own = software(ctx, declared, drawn, outputs);
  // A chart or manifest of the user's takes the place of keelson's own.
  const replaced = new Set(own.filter((it) => infoOf(it.kind).software).map((it) => it.key));
  const all = [...drawn.filter((it) => !replaced.has(it.key)), ...own];
  const stepped = steppingCni(
    ctx,
    uniqueBy(all, (it) => it.key),
  );
  const keeps = ({ kind }: Observed) => declared?.prune === false && Boolean(infoOf(kind).software);
  const staged = stage(ctx, plane.cluster, inSoftwareOrder(stepped.resources), keeps);
  return {
    resources: staged.resources,
    outputs,
    keeps,
    partial: plane.partial || plugins.partial || stepped.partial || staged.partial,
  };
}
