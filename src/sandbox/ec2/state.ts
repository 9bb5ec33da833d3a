import type * as Sdk from "@aws-sdk/client-ec2";
import { MINUTE } from "../../core/clock.ts";
import { type Context, lookUp, refuse, type Slice } from "../service.ts";

/** A record as it is kept: `K` are always there, and the date `D` is made on the way out. */
type Kept<T, K extends keyof T, D extends keyof T = never> = Omit<T, K | D | "Tags"> & {
  [P in K]-?: NonNullable<T[P]>;
} & { Tags: Sdk.Tag[] };
type Dated = { createdAt: number };

export interface TemplateVersion extends Dated {
  readonly description?: string;
  readonly data: Sdk.RequestLaunchTemplateData;
}

export interface Records {
  vpcs: Kept<Sdk.Vpc, "VpcId" | "CidrBlock"> & { dnsSupport: boolean; dnsHostnames: boolean };
  /** The address blocks of VPCs, and the IPv6 blocks of subnets. */
  blocks: { id: string; owner: string; cidr: string; State: "associating" | "associated"; Tags: Sdk.Tag[] };
  subnets: Kept<Sdk.Subnet, "SubnetId" | "VpcId" | "CidrBlock" | "AvailabilityZone" | "AvailabilityZoneId">;
  internetGateways: Kept<Sdk.InternetGateway, "InternetGatewayId" | "Attachments">;
  egressOnlyGateways: Kept<Sdk.EgressOnlyInternetGateway, "EgressOnlyInternetGatewayId" | "Attachments">;
  addresses: Kept<Sdk.Address, "AllocationId" | "PublicIp">;
  natGateways: Kept<Sdk.NatGateway, "NatGatewayId" | "VpcId" | "SubnetId", "CreateTime" | "DeleteTime"> & Dated;
  routeTables: Kept<Sdk.RouteTable, "RouteTableId" | "VpcId" | "Routes" | "Associations">;
  transitAttachments: Kept<Sdk.TransitGatewayVpcAttachment, "TransitGatewayAttachmentId" | "VpcId">;
  vpnAttachments: { id: string; gatewayId: string; VpcId: string; State: Sdk.AttachmentStatus; Tags: Sdk.Tag[] };
  networkAcls: Kept<Sdk.NetworkAcl, "NetworkAclId" | "VpcId" | "Entries" | "Associations">;
  endpoints: Kept<
    Sdk.VpcEndpoint,
    "VpcEndpointId" | "VpcId" | "ServiceName" | "RouteTableIds",
    "CreationTimestamp" | "State"
  > &
    Dated & { State: "pending" | "available" | "deleting" };
  interfaces: Kept<
    Sdk.NetworkInterface,
    "NetworkInterfaceId" | "VpcId" | "SubnetId" | "Groups" | "PrivateIpAddress" | "PrivateIpAddresses"
  > & {
    /** What made the interface and will remove it, such as an instance or a balancer. */
    holder?: string;
  };
  securityGroups: Kept<Sdk.SecurityGroup, "GroupId" | "GroupName" | "VpcId">;
  rules: Kept<Sdk.SecurityGroupRule, "SecurityGroupRuleId" | "GroupId" | "IsEgress" | "IpProtocol">;
  prefixLists: Kept<Sdk.ManagedPrefixList, "PrefixListId" | "MaxEntries"> & { entries: Sdk.PrefixListEntry[] };
  launchTemplates: Kept<
    Sdk.LaunchTemplate,
    "LaunchTemplateId" | "LaunchTemplateName" | "DefaultVersionNumber",
    "CreateTime"
  > &
    Dated & { versions: TemplateVersion[] };
  keyPairs: Kept<Sdk.KeyPairInfo, "KeyPairId" | "KeyName", "CreateTime"> & Dated;
  placementGroups: Kept<Sdk.PlacementGroup, "GroupId" | "GroupName">;
  images: Kept<Sdk.Image, "ImageId">;
  snapshots: Kept<Sdk.Snapshot, "SnapshotId">;
  capacityReservations: Kept<Sdk.CapacityReservation, "CapacityReservationId" | "TotalInstanceCount">;
  cidrReservations: Kept<Sdk.SubnetCidrReservation, "SubnetId" | "Cidr">;
  transitGateways: Kept<Sdk.TransitGateway, "TransitGatewayId">;
  vpnGateways: Kept<Sdk.VpnGateway, "VpnGatewayId">;
  volumes: Kept<Sdk.Volume, "VolumeId", "CreateTime"> & Dated;
  instances: Kept<
    Sdk.Instance,
    "InstanceId" | "InstanceType" | "ImageId" | "PrivateDnsName" | "SubnetId" | "VpcId",
    "LaunchTime" | "State"
  > &
    Dated & { State: "pending" | "running" | "shutting-down" | "terminated"; zone: string };
}

export type Table = keyof Records;
/** A sandbox that an earlier release saved lacks the newer ones. */
type Tables = { [K in Table]?: Record<string, Records[K]> };

interface Kind {
  readonly prefix: string;
  /** As in a tag specification. */
  readonly type: string;
  readonly notFound: string;
}

const kind = (prefix: string, type: string, notFound: string): Kind => ({ prefix, type, notFound });

export const KINDS: Readonly<Record<Table, Kind>> = {
  vpcs: kind("vpc", "vpc", "InvalidVpcID.NotFound"),
  blocks: kind("vpc-cidr-assoc", "cidr-block", "InvalidVpcCidrBlockAssociationID.NotFound"),
  subnets: kind("subnet", "subnet", "InvalidSubnetID.NotFound"),
  internetGateways: kind("igw", "internet-gateway", "InvalidInternetGatewayID.NotFound"),
  egressOnlyGateways: kind("eigw", "egress-only-internet-gateway", "InvalidGatewayID.NotFound"),
  addresses: kind("eipalloc", "elastic-ip", "InvalidAllocationID.NotFound"),
  natGateways: kind("nat", "natgateway", "NatGatewayNotFound"),
  routeTables: kind("rtb", "route-table", "InvalidRouteTableID.NotFound"),
  transitAttachments: kind("tgw-attach", "transit-gateway-attachment", "InvalidTransitGatewayAttachmentID.NotFound"),
  vpnAttachments: kind("vgw-attach", "vpn-gateway-attachment", "InvalidVpnGatewayAttachment.NotFound"),
  networkAcls: kind("acl", "network-acl", "InvalidNetworkAclID.NotFound"),
  endpoints: kind("vpce", "vpc-endpoint", "InvalidVpcEndpointId.NotFound"),
  interfaces: kind("eni", "network-interface", "InvalidNetworkInterfaceID.NotFound"),
  securityGroups: kind("sg", "security-group", "InvalidGroup.NotFound"),
  rules: kind("sgr", "security-group-rule", "InvalidSecurityGroupRuleId.NotFound"),
  prefixLists: kind("pl", "prefix-list", "InvalidPrefixListID.NotFound"),
  launchTemplates: kind("lt", "launch-template", "InvalidLaunchTemplateId.NotFound"),
  keyPairs: kind("key", "key-pair", "InvalidKeyPair.NotFound"),
  placementGroups: kind("pg", "placement-group", "InvalidPlacementGroup.Unknown"),
  images: kind("ami", "image", "InvalidAMIID.NotFound"),
  snapshots: kind("snap", "snapshot", "InvalidSnapshot.NotFound"),
  capacityReservations: kind("cr", "capacity-reservation", "InvalidCapacityReservationId.NotFound"),
  cidrReservations: kind("scr", "subnet-cidr-reservation", "InvalidSubnetCidrReservationID.NotFound"),
  transitGateways: kind("tgw", "transit-gateway", "InvalidTransitGatewayID.NotFound"),
  vpnGateways: kind("vgw", "vpn-gateway", "InvalidVpnGatewayID.NotFound"),
  volumes: kind("vol", "volume", "InvalidVolume.NotFound"),
  instances: kind("i", "instance", "InvalidInstanceID.NotFound"),
};

export const TABLES = Object.keys(KINDS) as Table[];

/** A change that comes by itself. It is dropped unless the record is still in state `from`. Without `set`, the record goes. */
interface Change {
  readonly table: Table;
  readonly id: string;
  readonly from?: string;
  readonly set?: object;
}

interface Ec2State {
  readonly tables: Tables;
  /** Ids that `ChooseNextId` reserved. */
  readonly chosen: string[];
}

type AnyRecord = Records[Table];

/** Parts of other things, what every VPC comes with, and what is listed although it is gone. */
function isIncidental(table: Table, record: AnyRecord): boolean {
  if (table === "blocks" || table === "rules") return true;
  if ("Routes" in record) return record.Associations.some((it) => it.Main);
  if ("Entries" in record) return record.IsDefault === true;
  if (table === "securityGroups") return nameOf(record) === "default";
  return "State" in record && ["deleted", "failed", "terminated"].includes(String(record.State));
}

function nameOf(record: AnyRecord): string {
  if ("GroupName" in record) return record.GroupName;
  if ("LaunchTemplateName" in record) return record.LaunchTemplateName;
  if ("KeyPairId" in record) return record.KeyName;
  return (
    record.Tags.find((tag) => tag.Key === "Name")?.Value ?? ("Description" in record ? record.Description : "") ?? ""
  );
}

export const ec2Slice: Slice<Ec2State, Change> = {
  name: "ec2",
  initial: () => ({ tables: Object.fromEntries(TABLES.map((table) => [table, {}])) as Tables, chosen: [] }),
  inventory: ({ tables }) =>
    TABLES.flatMap((table) =>
      Object.entries<AnyRecord>(tables[table] ?? {})
        .filter(([, record]) => !isIncidental(table, record))
        .map(([id, record]) => ({ type: `ec2:${KINDS[table].type}`, id, name: nameOf(record) })),
    ),
  happen({ table, id, from, set }, context) {
    const record = find(context, table, id);
    if (!record || (from && !("State" in record && record.State === from))) return;
    if (set) Object.assign(record, set);
    else remove(context, table, id);
  },
};

export const tableOf = <K extends Table>(context: Context, table: K): Record<string, Records[K]> =>
  context.state(ec2Slice).tables[table] ?? {};

export const all = <K extends Table>(context: Context, table: K): Records[K][] =>
  Object.values(tableOf(context, table));

export const inVpc = <K extends Table>(context: Context, table: K, vpcId: string): Records[K][] =>
  all(context, table).filter((it) => "VpcId" in it && it.VpcId === vpcId);

/** The truth, as AWS itself knows it. */
export const find = <K extends Table>(context: Context, table: K, id: string | undefined): Records[K] | undefined =>
  lookUp(tableOf(context, table), id);

export function required<T>(value: T | undefined, parameter: string): T {
  if (value === undefined || value === "")
    refuse("MissingParameter", `The request must contain the parameter ${parameter}`);
  return value;
}

export const invalid = (message: string): never => refuse("InvalidParameterValue", message);

export const notFound = (table: Table, id: string, code = KINDS[table].notFound): never =>
  refuse(code, `The ${KINDS[table].type} ID '${id}' does not exist`);

/** The record that a caller names, which may be too fresh to be seen. */
export function get<K extends Table>(context: Context, table: K, id: string | undefined, code?: string): Records[K] {
  const named = required(id, `${KINDS[table].type} id`);
  const record = find(context, table, named);
  return record && context.visible(named) ? record : notFound(table, named, code);
}

export function add<K extends Table>(context: Context, table: K, make: (id: string) => Records[K]): Records[K] {
  const { chosen, tables } = context.state(ec2Slice);
  const { prefix } = KINDS[table];
  const index = chosen.findIndex((id) => prefixOf(id) === prefix);
  const id = (index < 0 ? undefined : chosen.splice(index, 1)[0]) ?? context.id(prefix);
  const record = make(id);
  if (!tables[table]) Object.assign(tables, { [table]: {} });
  tableOf(context, table)[id] = record;
  context.fresh(id);
  return record;
}

export function remove(context: Context, table: Table, id: string): void {
  delete tableOf(context, table)[id];
}

export function removeWhere<K extends Table>(context: Context, table: K, test: (record: Records[K]) => boolean): void {
  for (const [id, record] of Object.entries(tableOf(context, table))) if (test(record)) remove(context, table, id);
}

export function changeLater<K extends Table>(
  context: Context,
  ms: number,
  change: Change & { table: K; set?: Partial<Records[K]> },
): void {
  context.later(ec2Slice, ms, change);
}

/** How long EC2 goes on listing what has ended. */
export const STILL_LISTED = 60 * MINUTE;

/** Gives a record its last state after `ms`, and removes it once it is no longer listed. */
export function endLater<K extends Table>(
  context: Context,
  ms: number,
  table: K,
  id: string,
  set: Partial<Records[K]>,
): void {
  changeLater(context, ms, { table, id, set });
  changeLater(context, ms + STILL_LISTED, { table, id });
}

export const prefixOf = (id: string): string => id.slice(0, id.lastIndexOf("-"));

export const hasDependencies = (noun: string, id: string): never =>
  refuse("DependencyViolation", `The ${noun} '${id}' has dependencies and cannot be deleted.`);

export const withCreateTime = <T extends Dated>({ createdAt, ...rest }: T) => ({
  ...rest,
  CreateTime: new Date(createdAt),
});
