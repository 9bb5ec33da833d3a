import { isWorld } from "../../core/cidr.ts";
import { compareText, groupBy, unique } from "../../core/data.ts";
import type { Owner } from "../../model/ownership.ts";
import { hasRef, resolveRefs } from "../../model/ref.ts";
import type { World } from "../reach/index.ts";
import { routeTableOf } from "../reach/routes.ts";
import { castOf } from "./actors.ts";
import { flowsOf } from "./flows.ts";
import type { Actor, Band, Picture, Place } from "./picture.ts";

/** In the order in which they are drawn. */
const TIERS = {
  public: { kind: "public", title: "Public subnets · internet gateway" },
  nat: { kind: "private", title: "Private subnets · out through NAT" },
  routed: { kind: "private", title: "Private subnets · out through another gateway" },
  isolated: { kind: "private", title: "Private subnets · no route to the internet" },
  unread: { kind: "unknown", title: "Existing subnets · --live reads them" },
} as const;

function tierOf(world: World, subnetId: string): keyof typeof TIERS {
  const table = routeTableOf(world, subnetId);
  if (!table) return "unread";
  const ways = table.props.routes.filter((it) => isWorld(it.destination) && !it.blackhole).map((it) => it.via);
  if (ways.includes("internetGateway")) return "public";
  return ways.includes("natGateway") ? "nat" : ways.length ? "routed" : "isolated";
}

const NO_ZONE = "zone not known";

function placeOf(world: World, id: string, zones: ReadonlyMap<string, string>): Place {
  const subnet = world.byId("subnet", id);
  const zone = subnet?.props.zone ?? zones.get(id) ?? NO_ZONE;
  return {
    id,
    // Offline, a zone that the file leaves open has only a number.
    zone: resolveRefs(zone, (it) => (it.type === "zone" ? `zone ${it.index + 1}` : undefined)),
    label: subnet?.props.cidr || (hasRef(id) ? "existing subnet" : id),
    hasNat: world.all("natGateway").some((it) => it.props.subnetId === id),
  };
}

function tiersOf(world: World, actors: readonly Actor[], zones: ReadonlyMap<string, string>): Band[] {
  const placed = actors.filter((it) => it.kind === "compute" || it.kind === "endpoint");
  const ids = unique([
    ...world.all("subnet").flatMap((it) => (it.ownership === "ours" ? it.id : [])),
    ...world.all("natGateway").map((it) => it.props.subnetId),
    ...actors.flatMap((it) => it.subnetIds),
  ]);
  const subnets = groupBy(ids, (id) => tierOf(world, id));
  const names = Object.keys(TIERS) as (keyof typeof TIERS)[];
  // One that spans several tiers is drawn in the most open of them.
  const homes = groupBy(placed, (it) => names.find((name) => it.subnetIds.some((id) => tierOf(world, id) === name)));
  const unplaced = homes.get(undefined);
  return [
    ...names.flatMap((name) => {
      const places = subnets.get(name)?.map((id) => placeOf(world, id, zones));
      return places ? { ...TIERS[name], subnets: places, actors: homes.get(name) ?? [] } : [];
    }),
    ...(unplaced
      ? [{ kind: "unknown", title: "Machines, by security group", subnets: [], actors: unplaced } as const]
      : []),
  ];
}

function vpcLabel(world: World): string {
  const [vpc] = world.all("vpc");
  const id = vpc?.id ?? world.all("securityGroup")[0]?.props.vpcId;
  const gateways = world.all("vpcEndpoint").filter((it) => it.props.type === "Gateway");
  return [
    ["VPC", id && !hasRef(id) && id, vpc?.props.cidr].filter(Boolean).join(" "),
    vpc?.props.ipv6 && "IPv6",
    ...gateways.map((it) => `${it.props.service.split(".").at(-1)} gateway endpoint`),
  ]
    .filter(Boolean)
    .join(" · ");
}

interface Caption {
  readonly owner: Owner;
  /** Which state of things this is. */
  readonly basis: string;
  /** The zones that the file gives for subnets that have not been read, by id. */
  readonly zones: ReadonlyMap<string, string>;
}

export function pictureOf(world: World, { owner, basis, zones }: Caption): Picture {
  const cast = castOf(world);
  const flows = flowsOf(world, cast);
  const talking = new Set(flows.flatMap((it) => [it.from, it.to]));
  const actors = cast.map((it) => it.actor).filter((it) => it.kind !== "outside" || talking.has(it));
  const tiers = tiersOf(world, actors, zones);
  return {
    title: owner.name,
    subtitle: `${owner.type === "cluster" ? "EKS cluster" : "Firewall"} in ${owner.region}, ${basis}`,
    outside: actors.filter((it) => it.kind !== "compute" && it.kind !== "endpoint"),
    vpc: vpcLabel(world),
    zones: unique(tiers.flatMap((it) => it.subnets.map((subnet) => subnet.zone))).sort(compareText),
    tiers,
    flows,
  };
}
