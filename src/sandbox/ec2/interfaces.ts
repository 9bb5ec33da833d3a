import type * as Sdk from "@aws-sdk/client-ec2";
import { formatCidr, overlaps, subnetOf } from "../../core/cidr.ts";
import { unique } from "../../core/data.ts";
import { type Context, refuse } from "../service.ts";
import { cidrOf } from "./blocks.ts";
import { filtersOn, search } from "./search.ts";
import {
  add,
  all,
  changeLater,
  find,
  get,
  inVpc,
  invalid,
  notFound,
  type Records,
  remove,
  removeWhere,
} from "./state.ts";
import { tagsOnCreate } from "./tags.ts";

type Subnet = Records["subnets"];
type Interface = Records["interfaces"];

/** AWS keeps the first four addresses of a subnet, and the last. */
const RESERVED_AT_START = 4n;

const addressAt = (at: bigint) => formatCidr({ family: 4, first: at, last: at, prefix: 32 }).slice(0, -3);

const usedAddresses = (context: Context, subnet: Subnet) =>
  all(context, "interfaces")
    .filter((it) => it.SubnetId === subnet.SubnetId)
    .flatMap(({ PrivateIpAddresses, Ipv4Prefixes = [] }) => [
      ...PrivateIpAddresses.map((address) => address.PrivateIpAddress),
      ...Ipv4Prefixes.flatMap(({ Ipv4Prefix = "" }) =>
        Array.from({ length: 16 }, (_, at) => addressAt(cidrOf(Ipv4Prefix).first + BigInt(at))),
      ),
    ]);

/** The /28 blocks of a subnet that hold no address of AWS's, none in use and none that is kept for explicit use. */
export function freePrefixes(context: Context, subnet: Subnet, ...taken: string[]): string[] {
  const whole = cidrOf(subnet.CidrBlock);
  const kept = all(context, "cidrReservations").filter(
    (it) => it.SubnetId === subnet.SubnetId && it.ReservationType === "explicit",
  );
  const used = new Set([...usedAddresses(context, subnet), ...taken].map((it) => cidrOf(`${it}/32`).first & ~15n));
  return Array.from({ length: 2 ** (28 - whole.prefix) }, (_, index) => subnetOf(whole, 28, index))
    .slice(1, -1)
    .filter((block) => !used.has(block.first) && !kept.some((it) => overlaps(cidrOf(it.Cidr), block)))
    .map(formatCidr);
}

export function freeAddresses(context: Context, subnet: Subnet): number {
  const { first, last } = cidrOf(subnet.CidrBlock);
  return Number(last - first - RESERVED_AT_START) - usedAddresses(context, subnet).length;
}

export function checkRoom(context: Context, subnet: Subnet, count: number): void {
  if (freeAddresses(context, subnet) < count)
    refuse("InsufficientFreeAddressesInSubnet", `There are not enough free addresses in subnet '${subnet.SubnetId}'.`);
}

function pickAddresses(context: Context, subnet: Subnet, count: number): string[] {
  checkRoom(context, subnet, count);
  const used = new Set(usedAddresses(context, subnet));
  const picked: string[] = [];
  for (let at = cidrOf(subnet.CidrBlock).first + RESERVED_AT_START; picked.length < count; at++) {
    const address = addressAt(at);
    if (!used.has(address)) picked.push(address);
  }
  return picked;
}

/** From 198.18.0.0/15, which is set aside for tests and routed nowhere. */
export function publicAddress(context: Context): string {
  const [a = 0, b = 0, c = 0] = Buffer.from(context.hex(8), "hex").reverse();
  return `198.${18 + (c % 2)}.${b}.${a}`;
}

const privateDnsName = (region: string, address: string): string =>
  `ip-${address.replaceAll(".", "-")}.${region === "us-east-1" ? "ec2" : `${region}.compute`}.internal`;

/** The groups for an interface in `vpcId`. With none given, it gets the VPC's default group. */
export function groupsFor(context: Context, vpcId: string, ids: readonly string[] = []): Sdk.GroupIdentifier[] {
  const groups = ids.length
    ? unique(ids).map((id) => find(context, "securityGroups", id) ?? notFound("securityGroups", id))
    : inVpc(context, "securityGroups", vpcId).filter((group) => group.GroupName === "default");
  const stranger = groups.find((group) => group.VpcId !== vpcId);
  if (stranger)
    refuse("InvalidParameter", `Security group ${stranger.GroupId} and the subnet belong to different networks.`);
  if (groups.length > context.quotas.securityGroupsPerInterface)
    refuse(
      "SecurityGroupsPerInterfaceLimitExceeded",
      "The maximum number of security groups per interface has been reached.",
    );
  return groups.map(({ GroupId, GroupName }) => ({ GroupId, GroupName }));
}

/** An interface with a `holder` is in use. It is AWS's own unless the holder is an instance. */
export function addInterface(context: Context, subnet: Subnet, fields: Partial<Interface>, addresses = 1): Interface {
  const [first = "", ...others] = pickAddresses(context, subnet, addresses);
  const primary = fields.PrivateIpAddress ?? first;
  const instanceId = fields.holder?.startsWith("i-") ? fields.holder : undefined;
  return add(context, "interfaces", (NetworkInterfaceId) => ({
    NetworkInterfaceId,
    SubnetId: subnet.SubnetId,
    VpcId: subnet.VpcId,
    AvailabilityZone: subnet.AvailabilityZone,
    OwnerId: context.account,
    InterfaceType: "interface",
    Description: "",
    Groups: [],
    Tags: [],
    PrivateIpAddress: primary,
    PrivateDnsName: privateDnsName(context.region, primary),
    PrivateIpAddresses: [primary, ...others].map((PrivateIpAddress, index) => ({
      PrivateIpAddress,
      Primary: index === 0,
    })),
    Status: fields.holder ? "in-use" : "available",
    RequesterManaged: Boolean(fields.holder) && !instanceId,
    Attachment: fields.holder
      ? {
          AttachmentId: context.id("eni-attach"),
          InstanceId: instanceId,
          InstanceOwnerId: instanceId ? context.account : "amazon-aws",
          DeviceIndex: instanceId ? 0 : 1,
          DeleteOnTermination: Boolean(instanceId),
          Status: "attached",
        }
      : undefined,
    ...fields,
  }));
}

export const heldBy = (context: Context, holder: string): Interface[] =>
  all(context, "interfaces").filter((it) => it.holder === holder);

/** Removes the interfaces of `holder`, at once or after `ms`. */
export function releaseInterfaces(context: Context, holder: string, ms = 0): void {
  if (ms === 0) removeWhere(context, "interfaces", (it) => it.holder === holder);
  else
    for (const { NetworkInterfaceId: id } of heldBy(context, holder))
      changeLater(context, ms, { table: "interfaces", id });
}

const show = ({ holder: _holder, Tags, ...rest }: Interface): Sdk.NetworkInterface => ({ ...rest, TagSet: Tags });

export const interfaceOperations = {
  CreateNetworkInterface(input: Sdk.CreateNetworkInterfaceRequest, context: Context) {
    const subnet = get(context, "subnets", input.SubnetId);
    const { PrivateIpAddress, Ipv4PrefixCount: count = 0 } = input;
    if (PrivateIpAddress && usedAddresses(context, subnet).includes(PrivateIpAddress))
      refuse("InvalidIPAddress.InUse", "The specified address is already in use.");
    const prefixes = count
      ? freePrefixes(context, subnet, PrivateIpAddress ?? pickAddresses(context, subnet, 1).join())
      : [];
    if (prefixes.length < count)
      refuse(
        "InsufficientCidrBlocks",
        "The specified subnet does not have enough free cidr blocks to satisfy the request.",
      );
    const fields = {
      ...(PrivateIpAddress && { PrivateIpAddress }),
      ...(count && { Ipv4Prefixes: prefixes.slice(0, count).map((Ipv4Prefix) => ({ Ipv4Prefix })) }),
      Description: input.Description ?? "",
      InterfaceType: input.InterfaceType ?? ("interface" as const),
      Groups: groupsFor(context, subnet.VpcId, input.Groups),
      Tags: tagsOnCreate("interfaces", input),
    };
    return {
      NetworkInterface: show(addInterface(context, subnet, fields, 1 + (input.SecondaryPrivateIpAddressCount ?? 0))),
    };
  },

  DescribeNetworkInterfaces(input: Sdk.DescribeNetworkInterfacesRequest, context: Context) {
    const { items, NextToken } = search(context, "interfaces", input.NetworkInterfaceIds, input, {
      ...filtersOn("NetworkInterfaceId", "VpcId", "SubnetId", "AvailabilityZone", "PrivateIpAddress"),
      ...filtersOn("InterfaceType", "Description", "Status", "OwnerId", "RequesterId", "RequesterManaged"),
      "group-id": (it) => it.Groups.map((group) => group.GroupId),
      "group-name": (it) => it.Groups.map((group) => group.GroupName),
      "attachment.instance-id": (it) => it.Attachment?.InstanceId,
      "attachment.status": (it) => it.Attachment?.Status,
      "association.allocation-id": (it) => it.Association?.AllocationId,
      "association.public-ip": (it) => it.Association?.PublicIp,
    });
    return { NetworkInterfaces: items.map(show), NextToken };
  },

  DeleteNetworkInterface(input: Sdk.DeleteNetworkInterfaceRequest, context: Context) {
    const { NetworkInterfaceId: id, holder } = get(context, "interfaces", input.NetworkInterfaceId);
    if (holder) invalid(`Network interface '${id}' is currently in use.`);
    remove(context, "interfaces", id);
  },
};
