import { WORLD_V4, WORLD_V6 } from "../../core/cidr.ts";
import { groupBy, unique } from "../../core/data.ts";
import { isLocalZone, ROUTES_TAG, type Route, routeMark } from "../../model/kinds/network.ts";
import { ref } from "../../model/ref.ts";
import { keyOf, type Part, type Resource, resource } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { tagsNamed } from "./layout.ts";
import { type OwnSubnet, VPC_KEY } from "./own-subnets.ts";
import { natHosts, type TablePlace, tableFor } from "./placement.ts";

const vpcId = ref(VPC_KEY);
const INTERNET_KEY = keyOf("internetGateway", "main");
const EGRESS_KEY = keyOf("egressOnlyGateway", "main");
const NAT_PATH = ["vpc", "nat", "gateway"];

const idsOf = (subnets: readonly OwnSubnet[]) => subnets.map((it) => ref(it.want.key));

/** Few Local Zones can hold a NAT gateway, and none a transit gateway's attachment. They use the region's. */
const isRegional = ({ label }: OwnSubnet) => !isLocalZone(label);

function table(ctx: Context, name: string, subnets: readonly OwnSubnet[], routes: Route[], after: string[] = []) {
  const marks = routes.length ? { [ROUTES_TAG]: routes.map(routeMark).sort().join(" ") } : undefined;
  const tags = tagsNamed(ctx, name, marks);
  return resource("routeTable", name, { vpcId, routes, subnetIds: idsOf(subnets) }, { tags, after, path: ["vpc"] });
}

/** Our tables among `places`, each with its subnets. */
function bySharedTable(places: readonly (readonly [OwnSubnet, TablePlace])[]): [string, OwnSubnet[]][] {
  const named = places.flatMap(([subnet, place]) => ("name" in place ? [{ subnet, name: place.name }] : []));
  return [...groupBy(named, (it) => it.name)].map(([name, all]) => [name, all.map((it) => it.subnet)]);
}

function publicTables(ctx: Context, subnets: readonly OwnSubnet[], ipv6: boolean): Resource[] {
  const routes = [WORLD_V4, ...(ipv6 ? [WORLD_V6] : [])].map(
    (destination): Route => ({ destination, via: "internetGateway", target: ref(INTERNET_KEY) }),
  );
  const places = subnets.map(
    (it) => [it, tableFor(ctx, it, "public", { needsGateway: true, mayShare: true })] as const,
  );
  return bySharedTable(places).map(([name, members]) => table(ctx, name, members, routes));
}

function natIn(ctx: Context, { label, want }: OwnSubnet): Resource[] {
  const common = { tags: tagsNamed(ctx, `nat-${label}`), path: NAT_PATH };
  const address = resource("address", label, {}, common);
  const props = { subnetId: ref(want.key), addressId: ref(address.key) };
  // It fails, minutes later, if the VPC has no internet gateway yet.
  return [address, resource("natGateway", label, props, { ...common, after: [INTERNET_KEY] })];
}

/** The routes to hybrid nodes and their pods, and the attachment that a transit gateway needs first. */
function remoteSide(ctx: Context, subnets: readonly OwnSubnet[]): { routes: Route[]; resources: Resource[] } {
  const { vpcGatewayID: target, remoteNodeNetworks = [], remotePodNetworks = [] } = ctx.spec.remoteNetworkConfig ?? {};
  if (!target) return { routes: [], resources: [] };
  const via = target.startsWith("tgw-") ? "transitGateway" : "vpnGateway";
  const cidrs = unique([...remoteNodeNetworks, ...remotePodNetworks].flatMap((it) => it.cidrs));
  const attachment = resource(
    "transitAttachment",
    target,
    { vpcId, gatewayId: target, subnetIds: idsOf(subnets) },
    { tags: tagsNamed(ctx, "transit"), path: ["remoteNetworkConfig", "vpcGatewayID"] },
  );
  return {
    routes: cidrs.map((destination) => ({ destination, via, target })),
    resources: via === "transitGateway" ? [attachment] : [],
  };
}

/** The gateways and route tables of our own VPC. */
export function routing(
  ctx: Context,
  subnets: readonly OwnSubnet[],
  ipv6: boolean,
): Part & { privateTableIds: string[] } {
  const publicSubnets = subnets.filter((it) => it.public);
  const privateSubnets = subnets.filter((it) => !it.public);
  const open = !ctx.spec.privateCluster.enabled;
  const egressOnly = open && ctx.spec.kubernetesNetworkConfig.ipFamily === "IPv6";
  const hosts = natHosts(ctx, publicSubnets.filter(isRegional));
  const outward = publicTables(ctx, publicSubnets, ipv6);
  const remote = remoteSide(ctx, privateSubnets.filter(isRegional));
  const attachments = remote.resources.map((it) => it.key);

  // With a gateway in each zone, each subnet needs a table of its own.
  const needs = { needsGateway: hosts.length > 0, mayShare: hosts.length < 2 };
  const places = privateSubnets.map((it) => [it, tableFor(ctx, it, it.want.name, needs)] as const);
  const privateTables = bySharedTable(places).map(([name, members]) => {
    const host = hosts.find((it) => it.label === members[0]?.label) ?? hosts[0];
    const routes = [...remote.routes];
    if (host) routes.push({ destination: WORLD_V4, via: "natGateway", target: ref(keyOf("natGateway", host.label)) });
    if (egressOnly) routes.push({ destination: WORLD_V6, via: "egressOnlyGateway", target: ref(EGRESS_KEY) });
    // A NAT gateway carries nothing until its own subnet has a route out.
    const after = [...attachments, ...(host ? outward.map((it) => it.key) : [])];
    return table(ctx, name, members, routes, after);
  });

  const internet = { tags: tagsNamed(ctx, "internet"), path: ["vpc"] };
  const egress = { tags: tagsNamed(ctx, "egress"), path: ["kubernetesNetworkConfig", "ipFamily"] };
  return {
    resources: [
      ...(open ? [resource("internetGateway", "main", { vpcId }, internet), ...outward] : []),
      ...(egressOnly ? [resource("egressOnlyGateway", "main", { vpcId }, egress)] : []),
      ...hosts.flatMap((host) => natIn(ctx, host)),
      ...remote.resources,
      ...privateTables,
    ],
    privateTableIds: unique(places.map(([, it]) => ("id" in it ? it.id : ref(keyOf("routeTable", it.name))))),
    outputs: { NATAddresses: hosts.map((it) => ref(keyOf("address", it.label), "publicIp")) },
  };
}
