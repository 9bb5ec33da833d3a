import { usesExistingVpc } from "../../config/rules/network.ts";
import { same, unique } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import { settled } from "../../model/facts.ts";
import { showRefs } from "../../model/ref.ts";
import type { Context, NetworkSubnet } from "../context.ts";
import { type Layout, refuse } from "./layout.ts";
import { inRegion, subnetById } from "./subnets-for.ts";

const IDS = ["vpc", "controlPlaneSubnetIDs"];

const isRouted = ({ spec, liveCluster }: Context) =>
  (spec.vpc.controlPlaneEgressMode ?? liveCluster?.props.egressMode) === "CUSTOMER_ROUTED";

/** EKS moves a control plane only within the zones that it has. */
function canHold({ facts, liveCluster }: Context, subnets: readonly NetworkSubnet[]): boolean {
  const live = unique(liveCluster?.props.subnetIds.map((id) => facts.byId("subnet", id)?.props.zone) ?? []);
  return liveCluster ? same(live, unique(subnets.map((it) => it.zone))) : subnets.length > 1;
}

function select(ctx: Context, layout: Layout): readonly NetworkSubnet[] {
  const { vpc, autoModeConfig } = ctx.spec;
  if (vpc.controlPlaneSubnetIDs.length) {
    return vpc.controlPlaneSubnetIDs.flatMap((id, index) => subnetById(ctx, layout, id, [...IDS, index]) ?? []);
  }
  const privateSubnets = layout.subnets.filter((it) => !it.public);
  // Auto Mode starts its nodes in the control plane's subnets.
  const privateOnly =
    vpc.controlPlaneOnPrivateSubnets ||
    (autoModeConfig.enabled && privateSubnets.length > 0) ||
    (isRouted(ctx) && canHold(ctx, privateSubnets));
  return privateOnly ? privateSubnets : layout.subnets;
}

function pathOf(ctx: Context): Path {
  const { vpc } = ctx.spec;
  if (vpc.controlPlaneSubnetIDs.length) return IDS;
  if (!usesExistingVpc(ctx.spec)) return ["availabilityZones"];
  return vpc.controlPlaneOnPrivateSubnets ? ["vpc", "controlPlaneOnPrivateSubnets"] : ["vpc", "subnets"];
}

/** The control plane's interfaces have no public address, so an internet gateway is no way out for them. */
function checkEgress(ctx: Context, subnets: readonly NetworkSubnet[]): void {
  const { facts, liveCluster, spec } = ctx;
  const open = subnets.filter((it) => it.public);
  const path = ["vpc", "controlPlaneEgressMode"];
  const loss = "cannot reach OIDC providers, or webhooks outside the VPC";
  if (open.length) {
    const { egressMode, subnetIds = [] } = liveCluster?.props ?? {};
    const runsSo = egressMode === "CUSTOMER_ROUTED" && open.every(({ id }) => subnetIds.includes(settled(facts, id)));
    ctx.report("control-plane-egress", {
      severity: runsSo ? "warning" : "error",
      message: `With CUSTOMER_ROUTED, the control plane ${loss}, from a public subnet: ${open.map((it) => it.alias ?? showRefs(it.id)).join(", ")}.`,
      fix: "Give it a private subnet in each of its zones, routed to a NAT gateway or another egress device.",
      path,
    });
  } else if (!usesExistingVpc(spec) && (spec.privateCluster.enabled || spec.vpc.nat.gateway === "Disable")) {
    ctx.report("control-plane-egress", {
      severity: "warning",
      message: `With CUSTOMER_ROUTED and no NAT gateway, the control plane ${loss}.`,
      fix: "If it needs them, give the private subnets a NAT gateway or another egress device.",
      path,
    });
  }
}

export function controlPlaneSubnets(ctx: Context, layout: Layout): string[] {
  const namedAt = ctx.spec.vpc.controlPlaneSubnetIDs.length ? IDS : undefined;
  const subnets = inRegion(ctx, "The control plane", select(ctx, layout), namedAt);
  if (isRouted(ctx)) checkEgress(ctx, subnets);
  const zones = unique(subnets.flatMap((it) => it.zone ?? [])).sort();
  const unplaced = subnets.filter((it) => !it.zone).length;
  // With no subnets at all, the cause has been reported already.
  if (layout.subnets.length && zones.length + unplaced < 2) {
    const message = `The control plane needs subnets in two zones, but has ${zones.length ? `only ${zones}` : "none"}.`;
    refuse(ctx, "too-few-zones", pathOf(ctx), message, "Give it subnets in at least two zones.");
  }
  return unique(subnets.map((it) => it.id));
}
