import { unique } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import { isLocalZone, tableOf } from "../../model/kinds/network.ts";
import type { Context, Network, NetworkSubnet } from "../context.ts";
import { idInGraph, refuse } from "./layout.ts";

type Subnets = Pick<Network, "vpcId" | "subnets" | "localSubnets">;

interface Placement {
  readonly subnets: readonly string[];
  readonly availabilityZones: readonly string[];
  readonly localZones?: readonly string[];
  readonly privateNetworking: boolean;
}

/** Any subnet of the cluster's VPC, listed under `vpc.subnets` or not. Offline, it is taken to be as `assumePublic`. */
export function subnetById(
  ctx: Context,
  network: Subnets,
  id: string,
  path: Path,
  assumePublic = false,
): NetworkSubnet | undefined {
  const { facts } = ctx;
  const have = facts.byId("subnet", id);
  const listed = [...network.subnets, ...(network.localSubnets ?? [])].find(
    (it) => it.id === id || (have && it.id === idInGraph(have)),
  );
  if (listed) return listed;
  if (!facts.online) return { id, public: assumePublic };
  const vpc = facts.byId("vpc", have?.props.vpcId);
  if (!have || !vpc || idInGraph(vpc) !== network.vpcId) {
    const message = have
      ? `${id} is in ${have.props.vpcId}, which is not the cluster's VPC.`
      : `There is no subnet ${id} in ${ctx.spec.metadata.region} in this account.`;
    return refuse(ctx, "subnet-not-found", path, message, "Name a subnet of the cluster's VPC.");
  }
  const routes = tableOf(facts.all("routeTable"), id, vpc.id)?.props.routes ?? [];
  const { zone, cidr } = have.props;
  return { id, public: routes.some((it) => it.via === "internetGateway"), zone, cidr };
}

function named(ctx: Context, network: Subnets, name: string, isPublic: boolean, path: Path) {
  // A zone is a key under both `public` and `private`.
  const aliased = network.subnets.filter((it) => it.alias === name);
  if (!aliased.length && !/^subnet-[0-9a-f]+$/.test(name)) {
    const keys = unique(network.subnets.flatMap((it) => it.alias ?? [])).join(", ");
    return refuse(
      ctx,
      "subnet-not-found",
      path,
      `No subnet is called ${name}.`,
      `Use a subnet's id, or one of ${keys}.`,
    );
  }
  const subnet =
    aliased.find((it) => it.public === isPublic) ?? aliased[0] ?? subnetById(ctx, network, name, path, isPublic);
  if (!subnet?.public || isPublic) return subnet;
  const message = `${name} is a public subnet, but only private ones can be used here.`;
  return refuse(ctx, "subnet-not-private", path, message, "Name a private subnet, or turn privateNetworking off.");
}

/** The subnets of a node group or Fargate profile at `path`. Empty only when an error has been reported. */
export function subnetsFor(ctx: Context, network: Subnets, placement: Placement, path: Path): NetworkSubnet[] {
  const isPublic = !placement.privateNetworking;
  if (placement.subnets.length) {
    const subnets = placement.subnets.flatMap(
      (name, index) => named(ctx, network, name, isPublic, [...path, "subnets", index]) ?? [],
    );
    return [...new Map(subnets.map((it) => [it.id, it])).values()];
  }
  const { localZones = [] } = placement;
  if (localZones.length) {
    return (network.localSubnets ?? []).filter((it) => it.public === isPublic && localZones.includes(it.zone ?? ""));
  }
  if (!network.subnets.length) return [];
  const side = isPublic ? "public" : "private";
  const candidates = network.subnets.filter((it) => it.public === isPublic);
  if (!candidates.length) {
    const fix = `${isPublic ? "Set privateNetworking: true, or list" : "List"} some under vpc.subnets.${side}.`;
    refuse(ctx, "no-subnets", path, `This needs ${side} subnets, and the cluster has none.`, fix);
    return [];
  }
  if (!placement.availabilityZones.length) return candidates;
  const inZones = placement.availabilityZones.flatMap((zone, index) => {
    const inZone = candidates.filter((it) => it.zone === zone);
    // Offline, a subnet whose zone the file does not give may be the one.
    const possible = inZone.length ? inZone : candidates.filter((it) => !it.zone);
    if (!possible.length) {
      const fix = `Choose among ${unique(candidates.map((it) => it.zone)).join(", ")}${isLocalZone(zone) ? ", or use localZones under nodeGroups" : ""}.`;
      refuse(
        ctx,
        "no-subnets",
        [...path, "availabilityZones", index],
        `The cluster has no ${side} subnet in ${zone}.`,
        fix,
      );
    }
    return possible;
  });
  return candidates.filter((it) => inZones.includes(it));
}

/** For `what` cannot run in a Local Zone. A subnet there is left out, or refused if the file names it at `namedAt`. */
export function inRegion(ctx: Context, what: string, subnets: readonly NetworkSubnet[], namedAt?: Path) {
  const regional = subnets.filter((it) => !isLocalZone(it.zone));
  const local = subnets.find((it) => isLocalZone(it.zone));
  if (!local || (!namedAt && regional.length)) return regional;
  const message = `${what} cannot run in ${local.zone}, which is a Local Zone.`;
  refuse(ctx, "zone-unavailable", namedAt ?? ["vpc", "subnets"], message, "Give it subnets in Availability Zones.");
  return subnets;
}
