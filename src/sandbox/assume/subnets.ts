// Gives the subnets that a file names a zone, a block and a way out.

import { type Cidr, contains, formatCidr, overlaps, parseCidr, subnetOf } from "../../core/cidr.ts";
import { sortBy } from "../../core/data.ts";
import type { GivenSubnet } from "../../core/given.ts";
import { blocksOf, cidrOf } from "../ec2/blocks.ts";
import { isAttached } from "../ec2/gateways.ts";
import { all, find, inVpc, invalid } from "../ec2/state.ts";
import { clusterZones } from "../ec2/zones.ts";
import type { Maker } from "./maker.ts";

export const slash16 = (cidr: string): string => formatCidr(cidrOf(cidr.replace(/\/\d+$/, "/16")));

/** The first block of about that size that is free. */
function freeBlock(within: readonly Cidr[], taken: readonly Cidr[], bits: number): Cidr {
  for (const parent of within) {
    for (let prefix = Math.min(28, parent.prefix + bits); prefix <= 28; prefix++) {
      for (let index = 0; index < 2 ** (prefix - parent.prefix); index++) {
        const block = subnetOf(parent, prefix, index);
        if (!taken.some((it) => overlaps(it, block))) return block;
      }
    }
  }
  return invalid("The VPC has no room for another subnet.");
}

/** `zones`: those that the file's node groups ask for. */
export async function assumeSubnets(
  maker: Maker,
  VpcId: string,
  wanted: readonly GivenSubnet[],
  zones: readonly string[],
) {
  const { call, ensure, context } = maker;
  const subnets = () => inVpc(context, "subnets", VpcId);
  const blocks = (owner: string, family: 4 | 6) => blocksOf(context, owner, family).map((it) => cidrOf(it.cidr));
  const stated = wanted.flatMap((it) => parseCidr(it.cidr) ?? []);
  const [ipv6] = blocks(VpcId, 6);
  const tables = new Map<boolean, string>();

  const usable = [...zones, ...clusterZones(context)];
  const emptiestZone = (isPublic: boolean) =>
    sortBy(usable, (zone) =>
      subnets()
        .filter((it) => it.AvailabilityZone === zone && it.MapPublicIpOnLaunch === isPublic)
        .length.toString()
        .padStart(4),
    )[0];

  async function blockFor(cidr: string | undefined): Promise<string> {
    const present = blocks(VpcId, 4);
    const taken = [...stated, ...subnets().map((it) => cidrOf(it.CidrBlock))];
    if (!cidr) return formatCidr(freeBlock(present, taken, Math.max(4, Math.ceil(Math.log2(wanted.length + 1)))));
    if (!present.some((it) => contains(it, cidrOf(cidr)))) {
      const isFree = !present.some((it) => overlaps(it, cidrOf(slash16(cidr))));
      await call("ec2:AssociateVpcCidrBlock", { VpcId, CidrBlock: isFree ? slash16(cidr) : cidr });
    }
    return cidr;
  }

  async function internetGateway(): Promise<string> {
    const present = all(context, "internetGateways").find((it) => isAttached(it, VpcId));
    if (present) return present.InternetGatewayId;
    const { InternetGatewayId } = (await call("ec2:CreateInternetGateway", {})).InternetGateway;
    await call("ec2:AttachInternetGateway", { InternetGatewayId, VpcId });
    return InternetGatewayId;
  }

  async function egressOnlyGateway(): Promise<string> {
    const gateway =
      all(context, "egressOnlyGateways").find((it) => isAttached(it, VpcId)) ??
      (await call("ec2:CreateEgressOnlyInternetGateway", { VpcId })).EgressOnlyInternetGateway;
    return gateway.EgressOnlyInternetGatewayId;
  }

  async function natGateway(): Promise<string> {
    const present = inVpc(context, "natGateways", VpcId).find((it) => it.State === "available");
    if (present) return present.NatGatewayId;
    // One more subnet in a zone would confuse an entry that gives only that zone.
    const zone = usable.find((it) => !wanted.some((one) => one.zone === it && !one.id && !one.cidr));
    const SubnetId = subnets().find((it) => it.MapPublicIpOnLaunch)?.SubnetId ?? (await make({ zone, public: true }));
    const { AllocationId } = await call("ec2:AllocateAddress", { Domain: "vpc" });
    return (await call("ec2:CreateNatGateway", { SubnetId, AllocationId })).NatGateway.NatGatewayId;
  }

  async function routeTable(isPublic: boolean): Promise<string> {
    const target = isPublic ? { GatewayId: await internetGateway() } : { NatGatewayId: await natGateway() };
    const { RouteTableId } = (await call("ec2:CreateRouteTable", { VpcId })).RouteTable;
    await call("ec2:CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", ...target });
    if (ipv6) {
      const target6 = isPublic ? target : { EgressOnlyInternetGatewayId: await egressOnlyGateway() };
      await call("ec2:CreateRoute", { RouteTableId, DestinationIpv6CidrBlock: "::/0", ...target6 });
    }
    tables.set(isPublic, RouteTableId);
    return RouteTableId;
  }

  async function make({ id, zone, cidr, public: isPublic }: GivenSubnet): Promise<string> {
    const Tags = [{ Key: `kubernetes.io/role/${isPublic ? "elb" : "internal-elb"}`, Value: "1" }];
    const input = {
      VpcId,
      AvailabilityZone: zone ?? emptiestZone(isPublic),
      CidrBlock: await blockFor(cidr),
      Ipv6CidrBlock: ipv6 && formatCidr(subnetOf(ipv6, 64, subnets().length)),
      TagSpecifications: [{ ResourceType: "subnet", Tags }],
    };
    const { SubnetId } = (await call("ec2:CreateSubnet", input, id)).Subnet;
    if (isPublic) await call("ec2:ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: true } });
    if (ipv6) await call("ec2:ModifySubnetAttribute", { SubnetId, AssignIpv6AddressOnCreation: { Value: true } });
    await call("ec2:AssociateRouteTable", {
      SubnetId,
      RouteTableId: tables.get(isPublic) ?? (await routeTable(isPublic)),
    });
    return SubnetId;
  }

  // Public ones come first, to hold the NAT gateway. Among each, what the file leaves open fits around what it states.
  const rank = (it: GivenSubnet) => String([!it.public, !it.zone, !it.id && !it.cidr]);
  const once = wanted.filter((it, index) => !it.id || wanted.findIndex(({ id }) => id === it.id) === index);
  for (const subnet of sortBy(once, rank)) {
    const { id, zone, cidr } = subnet;
    const exists = id
      ? find(context, "subnets", id)
      : subnets().some(
          (it) => it.AvailabilityZone === (zone ?? it.AvailabilityZone) && it.CidrBlock === (cidr ?? it.CidrBlock),
        );
    await ensure("subnet", id ?? cidr ?? `in ${zone}`, exists, () => make(subnet));
  }
}
