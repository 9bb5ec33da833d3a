import type * as Sdk from "@aws-sdk/client-ec2";
import { type Cidr, formatCidr, overlaps, relates } from "../../core/cidr.ts";
import { type Context, refuse } from "../service.ts";
import { addBlock, blocksOf, cidrOf, readCidr, showIpv4Block, showIpv6Block } from "./blocks.ts";
import { hasInternetGateway, isAttached } from "./gateways.ts";
import { addNetworkAcl, openAclToIpv6 } from "./network-acls.ts";
import { addRouteTable, isMain } from "./route-tables.ts";
import { filtersOn, search } from "./search.ts";
import { addSecurityGroup, allowFromItself, openEgressToIpv6, removeSecurityGroup } from "./security-groups.ts";
import { add, all, get, hasDependencies, inVpc, invalid, type Records, remove, removeWhere } from "./state.ts";
import { tagsOnCreate } from "./tags.ts";

type Vpc = Records["vpcs"];
const MAX_BLOCKS = 5;

function show({ dnsSupport: _support, dnsHostnames: _hostnames, ...vpc }: Vpc, context: Context): Sdk.Vpc {
  const ipv6 = blocksOf(context, vpc.VpcId, 6).map((block) => ({ ...showIpv6Block(block), Ipv6Pool: "Amazon" }));
  return {
    ...vpc,
    CidrBlockAssociationSet: blocksOf(context, vpc.VpcId, 4).map(showIpv4Block),
    Ipv6CidrBlockAssociationSet: ipv6.length ? ipv6 : undefined,
  };
}

function readVpcBlock(text: string | undefined): Cidr {
  const cidr = readCidr(text, 4, "cidrBlock");
  const isReserved = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"].some((it) =>
    relates(overlaps, it, text),
  );
  if (cidr.prefix < 16 || cidr.prefix > 28 || isReserved) refuse("InvalidVpc.Range", `The CIDR '${text}' is invalid.`);
  return cidr;
}

function addAmazonBlock(context: Context, vpcId: string) {
  const digits = context.hex(8);
  const cidr = cidrOf(`2600:1f${digits.slice(0, 2)}:${digits.slice(2, 6)}:${digits.slice(6)}00::/56`);
  openAclToIpv6(context, vpcId);
  openEgressToIpv6(context, vpcId);
  return addBlock(context, vpcId, cidr, "associating");
}

function create(input: Sdk.CreateVpcRequest, context: Context, IsDefault: boolean) {
  const cidr = readVpcBlock(input.CidrBlock);
  const Tags = tagsOnCreate("vpcs", input);
  if (all(context, "vpcs").length >= context.quotas.vpcs)
    refuse("VpcLimitExceeded", "The maximum number of VPCs has been reached.");
  const vpc = add(context, "vpcs", (VpcId) => ({
    VpcId,
    CidrBlock: formatCidr(cidr),
    State: "available",
    OwnerId: context.account,
    InstanceTenancy: input.InstanceTenancy ?? "default",
    IsDefault,
    Tags,
    dnsSupport: true,
    dnsHostnames: IsDefault,
  }));
  const { VpcId } = vpc;
  addBlock(context, VpcId, cidr, "associated");
  addRouteTable(context, VpcId, [], "main");
  addNetworkAcl(context, VpcId, [], "default");
  const group = addSecurityGroup(context, {
    VpcId,
    GroupName: "default",
    Description: "default VPC security group",
    Tags: [],
  });
  allowFromItself(context, group.GroupId);
  if (input.AmazonProvidedIpv6CidrBlock) addAmazonBlock(context, VpcId);
  return { Vpc: { ...show(vpc, context), State: "pending" } };
}

function isOccupied(context: Context, vpcId: string): boolean {
  return (
    inVpc(context, "subnets", vpcId).length > 0 ||
    inVpc(context, "endpoints", vpcId).length > 0 ||
    inVpc(context, "vpnAttachments", vpcId).length > 0 ||
    inVpc(context, "securityGroups", vpcId).some((group) => group.GroupName !== "default") ||
    inVpc(context, "routeTables", vpcId).some((table) => !isMain(table)) ||
    inVpc(context, "networkAcls", vpcId).some((acl) => !acl.IsDefault) ||
    hasInternetGateway(context, vpcId) ||
    all(context, "egressOnlyGateways").some((gateway) => isAttached(gateway, vpcId))
  );
}

export const vpcOperations = {
  CreateVpc: (input: Sdk.CreateVpcRequest, context: Context) => create(input, context, false),

  /** An account starts with no default VPC, and this one has no subnets. */
  CreateDefaultVpc(_input: Sdk.CreateDefaultVpcRequest, context: Context) {
    if (all(context, "vpcs").some((vpc) => vpc.IsDefault))
      refuse("DefaultVpcAlreadyExists", "A Default VPC already exists for this account in this region.");
    return create({ CidrBlock: "172.31.0.0/16" }, context, true);
  },

  DescribeVpcs(input: Sdk.DescribeVpcsRequest, context: Context) {
    const { items, NextToken } = search(context, "vpcs", input.VpcIds, input, {
      ...filtersOn("VpcId", "CidrBlock", "IsDefault", "OwnerId", "State"),
      cidr: (it) => it.CidrBlock,
      "cidr-block-association.cidr-block": (it) => blocksOf(context, it.VpcId, 4).map((block) => block.cidr),
    });
    return { Vpcs: items.map((vpc) => show(vpc, context)), NextToken };
  },

  DescribeVpcAttribute({ VpcId, Attribute }: Sdk.DescribeVpcAttributeRequest, context: Context) {
    const vpc = get(context, "vpcs", VpcId);
    if (Attribute === "enableDnsSupport") return { VpcId, EnableDnsSupport: { Value: vpc.dnsSupport } };
    if (Attribute === "enableDnsHostnames") return { VpcId, EnableDnsHostnames: { Value: vpc.dnsHostnames } };
    return invalid(`Value (${Attribute}) for parameter attribute is invalid. Unknown attribute.`);
  },

  ModifyVpcAttribute({ VpcId, ...attributes }: Sdk.ModifyVpcAttributeRequest, context: Context) {
    const vpc = get(context, "vpcs", VpcId);
    if (Object.values(attributes).filter((value) => value !== undefined).length !== 1)
      refuse("InvalidParameterCombination", "Exactly one attribute must be specified.");
    vpc.dnsSupport = attributes.EnableDnsSupport?.Value ?? vpc.dnsSupport;
    vpc.dnsHostnames = attributes.EnableDnsHostnames?.Value ?? vpc.dnsHostnames;
  },

  AssociateVpcCidrBlock(input: Sdk.AssociateVpcCidrBlockRequest, context: Context) {
    const { VpcId } = get(context, "vpcs", input.VpcId);
    const ipv6 = input.AmazonProvidedIpv6CidrBlock;
    if (ipv6 && input.CidrBlock) refuse("InvalidParameterCombination", "Specify either an IPv4 or an IPv6 block.");
    const present = blocksOf(context, VpcId, ipv6 ? 6 : 4);
    if (present.length >= MAX_BLOCKS)
      refuse("CidrLimitExceeded", `This network '${VpcId}' has met its maximum number of allowed CIDRs: ${MAX_BLOCKS}`);
    if (ipv6) return { VpcId, Ipv6CidrBlockAssociation: showIpv6Block(addAmazonBlock(context, VpcId)) };
    const cidr = readVpcBlock(input.CidrBlock);
    if (present.some((block) => overlaps(cidrOf(block.cidr), cidr)))
      refuse("CidrConflict", `The CIDR '${input.CidrBlock}' conflicts with another CIDR of the VPC`);
    return { VpcId, CidrBlockAssociation: showIpv4Block(addBlock(context, VpcId, cidr, "associating")) };
  },

  DeleteVpc(input: Sdk.DeleteVpcRequest, context: Context) {
    const { VpcId } = get(context, "vpcs", input.VpcId);
    if (isOccupied(context, VpcId)) hasDependencies("vpc", VpcId);
    for (const group of inVpc(context, "securityGroups", VpcId)) removeSecurityGroup(context, group.GroupId);
    removeWhere(context, "routeTables", (table) => table.VpcId === VpcId);
    removeWhere(context, "networkAcls", (acl) => acl.VpcId === VpcId);
    removeWhere(context, "blocks", (block) => block.owner === VpcId);
    remove(context, "vpcs", VpcId);
  },
};
