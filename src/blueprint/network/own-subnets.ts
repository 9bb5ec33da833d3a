import { type Cidr, formatCidr, overlaps, parseCidr, subnetOf } from "../../core/cidr.ts";
import { unique } from "../../core/data.ts";
import { hasRef, ref } from "../../model/ref.ts";
import { keyOf, type Observed, resource, type Wanted } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { refuse, tagsNamed } from "./layout.ts";
import { zonesFor } from "./zones.ts";

export const VPC_KEY = keyOf("vpc", "main");
const MAX_ZONES = 8;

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

/** eksctl's split: 8 equal blocks for up to four zones, else 16. */
function ipv4Allotter(vpc: Cidr, zones: number, live: readonly Observed<"subnet">[]) {
  const bits = zones <= 4 ? 3 : 4;
  const block = (index: number) => subnetOf(vpc, vpc.prefix + bits, index);
  const taken = live.flatMap((it) => parseCidr(it.props.cidr) ?? []);
  const allot = allotter(2 ** bits, (index) => taken.some((it) => overlaps(it, block(index))));
  return (preferred: number) => {
    const index = allot(preferred);
    return index === undefined ? undefined : formatCidr(block(index));
  };
}

/** A public and a private subnet in each zone. One that exists keeps its addresses, however the file is ordered. */
export function ownSubnets(ctx: Context, vpc: Cidr, vpcId: string | undefined, ipv6: boolean): OwnSubnet[] {
  const { spec } = ctx;
  const live = ctx.facts.all("subnet").filter((it) => it.props.vpcId === vpcId);
  const ours = live.filter((it) => it.ownership === "ours");
  const zones = zonesFor(ctx, unique(ours.map((it) => it.props.zone)));
  if (zones.length > MAX_ZONES) {
    refuse(
      ctx,
      "no-room-for-subnet",
      ["availabilityZones"],
      `A VPC is split among at most ${MAX_ZONES} zones.`,
      "List fewer.",
    );
    return [];
  }
  const nextIpv4 = ipv4Allotter(vpc, zones.length, live);
  const nextIpv6 = allotter(256, (index) => live.some((it) => it.props.ipv6?.index === index));

  const subnetIn = (zone: string, position: number, isPublic: boolean): OwnSubnet[] => {
    const label = hasRef(zone) ? `zone-${position + 1}` : zone;
    const name = `${isPublic ? "public" : "private"}-${label}`;
    const have = ours.find((it) => it.key === keyOf("subnet", name))?.props;
    const slot = isPublic ? position : zones.length + position;
    const cidr = have?.cidr ?? nextIpv4(slot);
    if (!cidr) {
      const message = `The VPC's other subnets leave no free block of ${formatCidr(vpc)} for subnet ${name}.`;
      refuse(ctx, "no-room-for-subnet", ["vpc", "cidr"], message, "Delete a subnet, or change fewer zones at once.");
      return [];
    }
    const index = ipv6 && !have?.ipv6 ? nextIpv6(slot) : undefined;
    const props = {
      vpcId: ref(VPC_KEY),
      zone,
      cidr,
      ipv6: index === undefined ? have?.ipv6 : { parent: ref(VPC_KEY, "ipv6Cidr"), index },
      assignPublicIp: isPublic,
      assignIpv6: spec.kubernetesNetworkConfig.ipFamily === "IPv6",
      hostnameType: spec.vpc.hostnameType,
    };
    const tags = tagsNamed(ctx, name, { [`kubernetes.io/role/${isPublic ? "elb" : "internal-elb"}`]: "1" });
    const paths = { zone: ["availabilityZones"], cidr: ["vpc", "cidr"], hostnameType: ["vpc", "hostnameType"] };
    return [{ public: isPublic, label, want: resource("subnet", name, props, { tags, path: ["vpc"], paths }) }];
  };

  const sides = spec.privateCluster.enabled ? [false] : [true, false];
  return sides.flatMap((isPublic) => zones.flatMap((zone, position) => subnetIn(zone, position, isPublic)));
}
