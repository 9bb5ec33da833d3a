import type * as Sdk from "@aws-sdk/client-ec2";
import { formatCidr } from "../../core/cidr.ts";
import { type Context, refuse } from "../service.ts";
import { addBlock, blocksOf, checkSubnetBlock, readCidr, showIpv6Block } from "./blocks.ts";
import { freeAddresses } from "./interfaces.ts";
import { associateAcl, defaultAclOf } from "./network-acls.ts";
import { filtersOn, search } from "./search.ts";
import { add, all, get, hasDependencies, invalid, type Records, remove, removeWhere } from "./state.ts";
import { tagsOnCreate } from "./tags.ts";
import { zonesOf } from "./zones.ts";

const showSubnet = (subnet: Records["subnets"], context: Context) => ({
  ...subnet,
  AvailableIpAddressCount: freeAddresses(context, subnet),
  Ipv6CidrBlockAssociationSet: blocksOf(context, subnet.SubnetId, 6).map(showIpv6Block),
});

function chooseZone({ AvailabilityZone: name, AvailabilityZoneId: id }: Sdk.CreateSubnetRequest, context: Context) {
  if (name && id) refuse("InvalidParameterCombination", "Specify either an availability zone or its id, not both.");
  const zones = zonesOf(context);
  if (!name && !id) return zones.at(-1) ?? invalid("The region has no zones.");
  return (
    zones.find((zone) => zone.ZoneName === name || zone.ZoneId === id) ??
    invalid(
      `Value (${name ?? id}) for parameter availabilityZone is invalid. Subnets can currently only be created in the following availability zones: ${zones.map((zone) => zone.ZoneName).join(", ")}.`,
    )
  );
}

export const subnetOperations = {
  CreateSubnet(input: Sdk.CreateSubnetRequest, context: Context) {
    const { VpcId } = get(context, "vpcs", input.VpcId);
    const zone = chooseZone(input, context);
    const Tags = tagsOnCreate("subnets", input);
    const cidr = readCidr(input.CidrBlock, 4, "cidrBlock");
    const ipv6 = input.Ipv6CidrBlock === undefined ? undefined : readCidr(input.Ipv6CidrBlock, 6, "ipv6CidrBlock");
    checkSubnetBlock(context, VpcId, cidr);
    if (ipv6) checkSubnetBlock(context, VpcId, ipv6);
    const subnet = add(context, "subnets", (SubnetId) => ({
      SubnetId,
      SubnetArn: context.arn("ec2", `subnet/${SubnetId}`),
      VpcId,
      CidrBlock: formatCidr(cidr),
      AvailabilityZone: zone.ZoneName,
      AvailabilityZoneId: zone.ZoneId,
      State: "available",
      OwnerId: context.account,
      DefaultForAz: false,
      MapPublicIpOnLaunch: false,
      AssignIpv6AddressOnCreation: false,
      EnableDns64: false,
      Ipv6Native: false,
      PrivateDnsNameOptionsOnLaunch: {
        HostnameType: "ip-name",
        EnableResourceNameDnsARecord: false,
        EnableResourceNameDnsAAAARecord: false,
      },
      Tags,
    }));
    if (ipv6) addBlock(context, subnet.SubnetId, ipv6, "associating");
    associateAcl(context, defaultAclOf(context, VpcId), subnet.SubnetId);
    return { Subnet: showSubnet(subnet, context) };
  },

  DescribeSubnets(input: Sdk.DescribeSubnetsRequest, context: Context) {
    const { items, NextToken } = search(context, "subnets", input.SubnetIds, input, {
      ...filtersOn("SubnetId", "VpcId", "CidrBlock", "AvailabilityZone", "AvailabilityZoneId"),
      ...filtersOn("DefaultForAz", "MapPublicIpOnLaunch", "OwnerId", "State"),
      cidr: (it) => it.CidrBlock,
    });
    return { Subnets: items.map((subnet) => showSubnet(subnet, context)), NextToken };
  },

  ModifySubnetAttribute({ SubnetId, ...attributes }: Sdk.ModifySubnetAttributeRequest, context: Context) {
    const subnet = get(context, "subnets", SubnetId);
    const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
    if (given.length !== 1)
      refuse("InvalidParameterCombination", "Only one subnet attribute can be modified at a time");
    const { MapPublicIpOnLaunch, AssignIpv6AddressOnCreation, EnableDns64, PrivateDnsHostnameTypeOnLaunch } =
      attributes;
    const { EnableResourceNameDnsARecordOnLaunch: a, EnableResourceNameDnsAAAARecordOnLaunch: aaaa } = attributes;
    const hasIpv6 = blocksOf(context, subnet.SubnetId, 6).length > 0;
    if ((AssignIpv6AddressOnCreation ?? EnableDns64 ?? aaaa)?.Value && !hasIpv6)
      invalid(
        `Cannot set ${given[0]?.[0]} to true unless the subnet (${SubnetId}) has an IPv6 CIDR block associated with it.`,
      );
    const names = subnet.PrivateDnsNameOptionsOnLaunch ?? {};
    if (MapPublicIpOnLaunch) subnet.MapPublicIpOnLaunch = MapPublicIpOnLaunch.Value;
    else if (AssignIpv6AddressOnCreation) subnet.AssignIpv6AddressOnCreation = AssignIpv6AddressOnCreation.Value;
    else if (EnableDns64) subnet.EnableDns64 = EnableDns64.Value;
    else if (PrivateDnsHostnameTypeOnLaunch) names.HostnameType = PrivateDnsHostnameTypeOnLaunch;
    else if (a) names.EnableResourceNameDnsARecord = a.Value;
    else if (aaaa) names.EnableResourceNameDnsAAAARecord = aaaa.Value;
    else invalid(`The sandbox does not model the subnet attribute ${given[0]?.[0]}.`);
  },

  AssociateSubnetCidrBlock(input: Sdk.AssociateSubnetCidrBlockRequest, context: Context) {
    const { SubnetId, VpcId } = get(context, "subnets", input.SubnetId);
    const cidr = readCidr(input.Ipv6CidrBlock, 6, "ipv6CidrBlock");
    if (blocksOf(context, SubnetId, 6).length)
      refuse("CidrLimitExceeded", `Subnet ${SubnetId} has reached the limit of associated IPV6 CIDRs.`);
    checkSubnetBlock(context, VpcId, cidr);
    return { SubnetId, Ipv6CidrBlockAssociation: showIpv6Block(addBlock(context, SubnetId, cidr, "associating")) };
  },

  DeleteSubnet(input: Sdk.DeleteSubnetRequest, context: Context) {
    const { SubnetId } = get(context, "subnets", input.SubnetId);
    if (all(context, "interfaces").some((it) => it.SubnetId === SubnetId)) hasDependencies("subnet", SubnetId);
    for (const table of all(context, "routeTables"))
      table.Associations = table.Associations.filter((it) => it.SubnetId !== SubnetId);
    for (const acl of all(context, "networkAcls"))
      acl.Associations = acl.Associations.filter((it) => it.SubnetId !== SubnetId);
    removeWhere(context, "blocks", (block) => block.owner === SubnetId);
    remove(context, "subnets", SubnetId);
  },
};
