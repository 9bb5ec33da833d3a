import { type Cidr, formatCidr, overlaps, parseCidr, subnetOf } from "../../core/cidr.ts";
import { unique } from "../../core/data.ts";
import { isLocalZone } from "../../model/kinds/network.ts";
import { hasRef, ref } from "../../model/ref.ts";
import { keyOf, type Observed, resource, type Wanted } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { refuse, tagsNamed } from "./layout.ts";
import { localZonesFor, zonesFor } from "./zones.ts";

export const VPC_KEY = keyOf("vpc", "main");
const MAX_ZONES = 8;
const LONGEST_PREFIX = 28;

export interface OwnSubnet {
  readonly public: boolean;
  /** The zone as it appears in keys and names. */
  readonly label: string;
  readonly want: Wanted<"subnet">;
}

/** Hands out numbered blocks: the preferred one if it is free, else the first that is. */
function allotter(count: number, isTaken: (index: number) => boolean): (preferred: number) => number | undefined {
  const free = new Set(Array.from({ length: count }, (_, index) => index).filter((index) => !isTaken(index)));
  return (preferred) => {
    const [index] = free.has(preferred) ? [preferred] : free;
    if (index !== undefined) free.delete(index);
    return index;
  };
}

/** Hands out one of the VPC's `2 ** bits` equal blocks. */
function ipv4Allotter(vpc: Cidr, live: readonly Observed<"subnet">[]) {
  const taken = live.flatMap((it) => parseCidr(it.props.cidr) ?? []);
  return (bits: number, preferred: number) => {
    const block = (index: number) => subnetOf(vpc, vpc.prefix + bits, index);
    const index = allotter(2 ** bits, (index) => taken.some((it) => overlaps(it, block(index))))(preferred);
    if (index === undefined) return undefined;
    taken.push(block(index));
    return formatCidr(block(index));
  };
}

/** A public and a private subnet in each zone. One that exists keeps its addresses, however the file is ordered. */
export function ownSubnets(ctx: Context, vpc: Cidr, vpcId: string | undefined, ipv6: boolean): OwnSubnet[] {
  const { spec } = ctx;
  const live = ctx.facts.all("subnet").filter((it) => it.props.vpcId === vpcId);
  const ours = live.filter((it) => it.ownership === "ours");
  const built = unique(ours.map((it) => it.props.zone));
  const regional = zonesFor(
    ctx,
    built.filter((it) => !isLocalZone(it)),
  );
  const local = localZonesFor(ctx, built);
  const zones = [...regional, ...local];
  if (zones.length > MAX_ZONES) {
    refuse(
      ctx,
      "no-room-for-subnet",
      [local.length ? "localZones" : "availabilityZones"],
      `A VPC is split among at most ${MAX_ZONES} zones.`,
      "List fewer.",
    );
    return [];
  }
  // eksctl's split: 8 equal blocks for up to four zones, else 16.
  const bits = zones.length <= 4 ? 3 : 4;
  // A running cluster has little room left, so a Local Zone that is added takes less, and leaves some for the next.
  const localBits = ctx.liveCluster ? Math.min(5, LONGEST_PREFIX - vpc.prefix) : bits;
  const nextIpv4 = ipv4Allotter(vpc, live);
  const nextIpv6 = allotter(256, (index) => live.some((it) => it.props.ipv6?.index === index));

  const subnetIn = (zone: string, isPublic: boolean): OwnSubnet[] => {
    const [position, isLocal] = [zones.indexOf(zone), local.includes(zone)];
    const label = hasRef(zone) ? `zone-${position + 1}` : zone;
    const name = `${isPublic ? "public" : "private"}-${label}`;
    const have = ours.find((it) => it.key === keyOf("subnet", name))?.props;
    const slot = isPublic ? position : zones.length + position;
    const cidr = have?.cidr ?? nextIpv4(isLocal ? localBits : bits, slot);
    if (!cidr) {
      const message = `The VPC's other subnets leave no free block of ${formatCidr(vpc)} for subnet ${name}.`;
      const path = isLocal ? ["localZones", local.indexOf(zone)] : ["vpc", "cidr"];
      refuse(ctx, "no-room-for-subnet", path, message, "Delete a subnet, or change fewer zones at once.");
      return [];
    }
    // The VPC's IPv6 block belongs to the region's network border group, which a Local Zone is not in.
    const index = ipv6 && !isLocal && !have?.ipv6 ? nextIpv6(slot) : undefined;
    const props = {
      vpcId: ref(VPC_KEY),
      zone,
      cidr,
      ipv6: index === undefined ? have?.ipv6 : { parent: ref(VPC_KEY, "ipv6Cidr"), index },
      assignPublicIp: isPublic,
      assignIpv6: spec.kubernetesNetworkConfig.ipFamily === "IPv6",
      hostnameType: spec.vpc.hostnameType,
    };
    // A load balancer cannot span both kinds of zone, so its controller must not discover a Local Zone's subnet.
    const tags = tagsNamed(
      ctx,
      name,
      isLocal ? {} : { [`kubernetes.io/role/${isPublic ? "elb" : "internal-elb"}`]: "1" },
    );
    const paths = {
      zone: [isLocal ? "localZones" : "availabilityZones"],
      cidr: ["vpc", "cidr"],
      hostnameType: ["vpc", "hostnameType"],
    };
    return [{ public: isPublic, label, want: resource("subnet", name, props, { tags, path: ["vpc"], paths }) }];
  };

  const sides = spec.privateCluster.enabled ? [false] : [true, false];
  return [regional, local].flatMap((some) => sides.flatMap((isPublic) => some.flatMap((it) => subnetIn(it, isPublic))));
}
