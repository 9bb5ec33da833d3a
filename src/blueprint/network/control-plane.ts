import { same, unique } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import type { Context, NetworkSubnet } from "../context.ts";
import { type Layout, refuse, usesExistingVpc } from "./layout.ts";
import { subnetById } from "./subnets-for.ts";
import { zonesOfCluster } from "./zones.ts";

const IDS = ["vpc", "controlPlaneSubnetIDs"];

function select(ctx: Context, layout: Layout): readonly NetworkSubnet[] {
  const { vpc, autoModeConfig } = ctx.spec;
  if (vpc.controlPlaneSubnetIDs.length) {
    return vpc.controlPlaneSubnetIDs.flatMap((id, index) => subnetById(ctx, layout, id, [...IDS, index]) ?? []);
  }
  const privateSubnets = layout.subnets.filter((it) => !it.public);
  // Auto Mode starts its nodes in the control plane's subnets.
  const privateOnly = vpc.controlPlaneOnPrivateSubnets || (autoModeConfig.enabled && privateSubnets.length > 0);
  return privateOnly ? privateSubnets : layout.subnets;
}

function pathOf(ctx: Context): Path {
  const { vpc } = ctx.spec;
  if (vpc.controlPlaneSubnetIDs.length) return IDS;
  if (!usesExistingVpc(ctx)) return ["availabilityZones"];
  return vpc.controlPlaneOnPrivateSubnets ? ["vpc", "controlPlaneOnPrivateSubnets"] : ["vpc", "subnets"];
}

/** EKS lets a cluster's subnets change, but neither their VPC nor their zones. */
function checkAgainstLive(ctx: Context, layout: Layout, zones: readonly string[]): void {
  const vpcId = ctx.liveCluster?.attrs.vpcId;
  if (ctx.liveCluster?.ownership !== "ours" || ctx.liveCluster.status === "failed" || !vpcId) return;
  if (vpcId !== layout.live?.id) {
    const message = `The cluster is in ${vpcId}, and EKS cannot move it to ${layout.live?.id ?? "another VPC"}.`;
    refuse(ctx, "vpc-changed", ["vpc"], message, "Restore vpc.id and vpc.subnets as they were.");
    return;
  }
  const live = zonesOfCluster(ctx);
  const allSeen = ctx.liveCluster.props.subnetIds.every((id) => ctx.facts.byId("subnet", id));
  if (!allSeen || same(zones, live)) return;
  const message = `The control plane is in ${live.join(", ")}, and EKS cannot move it to ${zones.join(", ")}.`;
  refuse(ctx, "zones-changed", pathOf(ctx), message, "Set vpc.controlPlaneSubnetIDs to subnets in exactly its zones.");
}

export function controlPlaneSubnets(ctx: Context, layout: Layout): string[] {
  const subnets = select(ctx, layout);
  const zones = unique(subnets.flatMap((it) => it.zone ?? [])).sort();
  const unplaced = subnets.filter((it) => !it.zone).length;
  // With no subnets at all, the cause has been reported already.
  if (layout.subnets.length && zones.length + unplaced < 2) {
    const message = `The control plane needs subnets in two zones, but has ${zones.length ? `only ${zones}` : "none"}.`;
    refuse(ctx, "too-few-zones", pathOf(ctx), message, "Give it subnets in at least two zones.");
  } else if (!unplaced) checkAgainstLive(ctx, layout, zones);
  return unique(subnets.map((it) => it.id));
}
