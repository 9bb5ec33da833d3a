import { WORLD_V4, WORLD_V6 } from "../../core/cidr.ts";
import { sortBy, unique } from "../../core/data.ts";
import { ROUTES_TAG, type Route, routeMark } from "../../model/kinds/network.ts";
import { ref } from "../../model/ref.ts";
import { keyOf, type Part, type Resource, resource } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { tagsNamed } from "./layout.ts";
import { type OwnSubnet, VPC_KEY } from "./own-subnets.ts";

const vpcId = ref(VPC_KEY);
const INTERNET_KEY = keyOf("internetGateway", "main");
const EGRESS_KEY = keyOf("egressOnlyGateway", "main");
const NAT_PATH = ["vpc", "nat", "gateway"];

const idsOf = (subnets: readonly OwnSubnet[]) => subnets.map((it) => ref(it.want.key));

function table(ctx: Context, name: string, subnets: readonly OwnSubnet[], routes: Route[], after: string[] = []) {
  const marks = routes.length ? { [ROUTES_TAG]: routes.map(routeMark).sort().join(" ") } : undefined;
  const tags = tagsNamed(ctx, name, marks);
  return resource("routeTable", name, { vpcId, routes, subnetIds: idsOf(subnets) }, { tags, after, path: ["vpc"] });
}

function publicSide(ctx: Context, subnets: readonly OwnSubnet[], ipv6: boolean): Resource[] {
  const routes = [WORLD_V4, ...(ipv6 ? [WORLD_V6] : [])].map(
    (destination): Route => ({ destination, via: "internetGateway", target: ref(INTERNET_KEY) }),
  );
  return [
    resource("internetGateway", "main", { vpcId }, { tags: tagsNamed(ctx, "internet"), path: ["vpc"] }),
    table(ctx, "public", subnets, routes),
  ];
}

/** Gateways are keyed by zone, so a move between Single and HighlyAvailable keeps the first and its address. */
function natHosts(ctx: Context, publicSubnets: readonly OwnSubnet[]): OwnSubnet[] {
  const mode = ctx.spec.vpc.nat.gateway;
  if (mode === "Disable") return [];
  return sortBy(publicSubnets, (it) => it.label).slice(0, mode === "Single" ? 1 : undefined);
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
  const hosts = natHosts(ctx, publicSubnets);
  const remote = remoteSide(ctx, privateSubnets);
  const attachments = remote.resources.map((it) => it.key);

  const privateTables = privateSubnets.map((subnet) => {
    const host = hosts.find((it) => it.label === subnet.label) ?? hosts[0];
    const routes = [...remote.routes];
    if (host) routes.push({ destination: WORLD_V4, via: "natGateway", target: ref(keyOf("natGateway", host.label)) });
    if (egressOnly) routes.push({ destination: WORLD_V6, via: "egressOnlyGateway", target: ref(EGRESS_KEY) });
    // A NAT gateway carries nothing until its own subnet has a route out.
    const after = [...attachments, ...(host ? [keyOf("routeTable", "public")] : [])];
    return table(ctx, subnet.want.name, [subnet], routes, after);
  });

  const egress = { tags: tagsNamed(ctx, "egress"), path: ["kubernetesNetworkConfig", "ipFamily"] };
  return {
    resources: [
      ...(open ? publicSide(ctx, publicSubnets, ipv6) : []),
      ...(egressOnly ? [resource("egressOnlyGateway", "main", { vpcId }, egress)] : []),
      ...hosts.flatMap((host) => natIn(ctx, host)),
      ...remote.resources,
      ...privateTables,
    ],
    privateTableIds: privateTables.map((it) => ref(it.key)),
    outputs: { NATAddresses: hosts.map((it) => ref(keyOf("address", it.label), "publicIp")) },
  };
}
