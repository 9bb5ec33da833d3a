import { groupBy, sortBy, without } from "../../core/data.ts";
import type { VpcEndpoint } from "../../model/kinds/network.ts";
import { isAlive, type Observed, type Resource, resource } from "../../model/resource.ts";
import type { Context, NetworkSubnet } from "../context.ts";
import { endpointGroup } from "../security/index.ts";
import { servicesFor, spellingsOf } from "./endpoint-services.ts";
import { idInGraph, type Layout, tagsNamed } from "./layout.ts";

const PATH = ["privateCluster"];
type Live = Observed<"vpcEndpoint">;

function endpoint(
  ctx: Context,
  name: string,
  props: Pick<VpcEndpoint, "vpcId" | "service" | "type"> & Partial<VpcEndpoint>,
) {
  const none = { privateDns: false, subnetIds: [], securityGroupIds: [], routeTableIds: [] };
  return resource("vpcEndpoint", name, { ...none, ...props }, { tags: tagsNamed(ctx, name), path: PATH });
}

/** A route table takes one gateway endpoint per service, so ours serves the tables that have none. */
function s3Gateway(ctx: Context, layout: Layout, live: readonly Live[]): Resource[] {
  const [service] = spellingsOf(ctx.spec.metadata.region, "s3");
  const served = live.filter((it) => it.props.service === service && it.ownership !== "ours" && isAlive(it));
  const tables = served.flatMap((it) => it.props.routeTableIds).flatMap((id) => ctx.facts.byId("routeTable", id) ?? []);
  const routeTableIds = without(layout.privateTableIds, tables.map(idInGraph));
  if (!routeTableIds.length) return [];
  return [endpoint(ctx, "s3", { vpcId: layout.vpcId, service, type: "Gateway", routeTableIds })];
}

/** An interface endpoint takes one subnet per zone. One that it is in already stays. */
function onePerZone(subnets: readonly NetworkSubnet[], current: readonly string[]): string[] {
  const zones = groupBy(
    sortBy(subnets, (it) => it.id),
    (it) => it.zone ?? it.id,
  );
  return [...zones.values()].flatMap((all) => (all.find((it) => current.includes(it.id)) ?? all[0])?.id ?? []);
}

export function endpoints(ctx: Context, layout: Layout): Resource[] {
  const { spec, facts } = ctx;
  if (!spec.privateCluster.enabled || spec.privateCluster.skipEndpointCreation) return [];
  const subnets = layout.subnets.filter((it) => !it.public);
  if (!subnets.length) return [];
  const live = facts.all("vpcEndpoint").filter((it) => it.props.vpcId === layout.live?.id);
  const services = without(servicesFor(spec), ["s3"]).flatMap((name) => {
    const spellings = spellingsOf(spec.metadata.region, name);
    const present = live.filter((it) => spellings.includes(it.props.service));
    const have = present.find((it) => it.ownership === "ours");
    // AWS allows one endpoint with private DNS per service and VPC.
    const taken = present.some((it) => it.props.privateDns && isAlive(it));
    return taken && !have ? [] : [{ name, spellings, have }];
  });
  if (!services.length) return s3Gateway(ctx, layout, live);

  const offered = services.every((it) => it.have) ? undefined : facts.get("endpointServices", null);
  const group = endpointGroup(ctx, layout.vpcId, layout.blocks);
  const interfaces = services.map(({ name, spellings, have }) => {
    const service = have?.props.service ?? spellings.find((it) => offered?.[it]) ?? spellings[0];
    const current = have?.props.subnetIds ?? [];
    const liveZones = current.flatMap((id) => facts.byId("subnet", id)?.props.zone ?? []);
    // A live endpoint keeps its zones, so that AWS offering the service in one more is not drift.
    const zones = subnets.some((it) => liveZones.includes(it.zone ?? "")) ? liveZones : offered?.[service];
    const reachable = subnets.filter((it) => !zones || !it.zone || zones.includes(it.zone));
    if (offered && !have && (!zones || !reachable.length)) {
      const index = spec.privateCluster.additionalEndpointServices.indexOf(name);
      ctx.report("endpoint-service-unavailable", {
        // A standard service is in every region, so its absence says more about the list than about the service.
        severity: zones || index >= 0 ? "error" : "warning",
        path: index < 0 ? PATH : [...PATH, "additionalEndpointServices", index],
        message: `AWS does not list the endpoint service ${service}${zones ? " in any zone of the private subnets" : ""}.`,
        fix: zones ? `Add a private subnet in one of ${zones.join(", ")}.` : "Check its name.",
      });
    }
    const subnetIds = onePerZone(reachable, current);
    const props = { vpcId: layout.vpcId, service, privateDns: true, subnetIds, securityGroupIds: [group.id] };
    return endpoint(ctx, name, { ...props, type: "Interface" });
  });
  return [...group.resources, ...interfaces, ...s3Gateway(ctx, layout, live)];
}
