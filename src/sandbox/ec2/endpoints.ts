import type * as Sdk from "@aws-sdk/client-ec2";
import { MINUTE } from "../../core/clock.ts";
import { digest, unique, without } from "../../core/data.ts";
import { type Context, refuse } from "../service.ts";
import { addInterface, checkRoom, groupsFor, heldBy, releaseInterfaces } from "./interfaces.ts";
import { filtered, filtersOn, paged, search } from "./search.ts";
import { add, all, changeLater, find, get, invalid, type Records, remove, required } from "./state.ts";
import { tagsOnCreate } from "./tags.ts";
import { regionalZones } from "./zones.ts";

type Endpoint = Records["endpoints"];
const TO_CREATE = 1.5 * MINUTE;
const TO_DELETE = 2 * MINUTE;

const GATEWAY_SERVICES = ["s3", "dynamodb"];
const INTERFACE_SERVICES =
  `aps-workspaces autoscaling cloudformation dynamodb ebs ec2 ec2messages ecr.api ecr.dkr eks eks-auth eks-capabilities
  elasticfilesystem elasticloadbalancing events guardduty-data kms logs monitoring oidc-eks s3 secretsmanager sns sqs ssm
  ssmmessages sts xray`.split(/\s+/);
/** In China, these interface services are named with `cn.` first. */
const PREFIXED_IN_CHINA = [
  "autoscaling",
  "cloudformation",
  "ec2",
  "ecr.api",
  "ecr.dkr",
  "elasticloadbalancing",
  "s3",
  "sts",
];

function services(context: Context) {
  const { region, partition } = context;
  const detail = (short: string, type: "Gateway" | "Interface") => {
    const prefix = partition === "aws-cn" && type === "Interface" && PREFIXED_IN_CHINA.includes(short) ? "cn." : "";
    const zones = regionalZones(context).filter((zone) => type === "Gateway" || zone.ZoneId !== "use1-az3");
    return {
      ServiceName: `${prefix}com.amazonaws.${region}.${short}`,
      ServiceId: `vpce-svc-0${digest(`${region} ${short} ${type}`, 16)}`,
      ServiceType: [{ ServiceType: type }],
      AvailabilityZones: zones.map((zone) => zone.ZoneName),
      Owner: "amazon",
      AcceptanceRequired: false,
    };
  };
  return [
    ...GATEWAY_SERVICES.map((it) => detail(it, "Gateway")),
    ...INTERFACE_SERVICES.map((it) => detail(it, "Interface")),
  ];
}

const noSuchService = (name: string): never =>
  refuse("InvalidServiceName", `The Vpc Endpoint Service '${name}' does not exist`);

function show({ createdAt, State, ...endpoint }: Endpoint, context: Context): Sdk.VpcEndpoint {
  return {
    ...endpoint,
    // EC2 sends these states in lower case, although the SDK lists them with capitals.
    State: State as Sdk.State,
    CreationTimestamp: new Date(createdAt),
    NetworkInterfaceIds: heldBy(context, endpoint.VpcEndpointId).map((it) => it.NetworkInterfaceId),
  };
}

function checkGateway(context: Context, want: Endpoint, others: readonly Endpoint[]): void {
  if (want.SubnetIds?.length || want.Groups?.length || want.PrivateDnsEnabled)
    refuse(
      "InvalidParameter",
      "Subnets, security groups and private DNS are supported only for Interface type VPC Endpoints.",
    );
  for (const id of want.RouteTableIds) {
    if (get(context, "routeTables", id, "InvalidRouteTableId.NotFound").VpcId !== want.VpcId)
      refuse("InvalidParameter", `route table ${id} and the endpoint belong to different networks`);
    if (others.some((other) => other.RouteTableIds.includes(id)))
      refuse("RouteAlreadyExists", `route table ${id} already has a route with the prefix list of ${want.ServiceName}`);
  }
}

function checkInterface(context: Context, want: Endpoint, others: Endpoint[], served: string[]): void {
  if (want.RouteTableIds.length)
    refuse("InvalidParameter", "Route tables are supported only for Gateway type VPC Endpoints.");
  const subnets = (want.SubnetIds ?? []).map((id) => get(context, "subnets", id, "InvalidSubnetId.NotFound"));
  for (const subnet of subnets) {
    if (subnet.VpcId !== want.VpcId)
      refuse("InvalidParameter", `Subnet ${subnet.SubnetId} belongs to a different network.`);
    if (!served.includes(subnet.AvailabilityZone))
      refuse(
        "InvalidParameter",
        `The VPC endpoint service ${want.ServiceName} does not support the availability zone of the subnet: ${subnet.SubnetId}.`,
      );
    if (!heldBy(context, want.VpcEndpointId).some((it) => it.SubnetId === subnet.SubnetId))
      checkRoom(context, subnet, 1);
  }
  if (unique(subnets.map((subnet) => subnet.AvailabilityZone)).length < subnets.length)
    refuse(
      "DuplicateSubnetsInSameZone",
      "Found another VPC endpoint subnet in the availability zone. VPC endpoint subnets should be in different availability zones.",
    );
  if (!want.PrivateDnsEnabled) return;
  const vpc = get(context, "vpcs", want.VpcId);
  if (!vpc.dnsSupport || !vpc.dnsHostnames)
    refuse(
      "InvalidParameter",
      `Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for ${want.VpcId}`,
    );
  if (others.some((other) => other.PrivateDnsEnabled))
    refuse(
      "InvalidParameter",
      `private-dns-enabled cannot be set because there is already a conflicting DNS domain for ${want.ServiceName} in the VPC ${want.VpcId}`,
    );
}

function check(context: Context, want: Endpoint): void {
  const named = services(context).filter((it) => it.ServiceName === want.ServiceName);
  if (!named.length) noSuchService(want.ServiceName);
  const service = named.find((it) => it.ServiceType[0]?.ServiceType === want.VpcEndpointType);
  if (!service)
    refuse("InvalidParameter", `Endpoint type (${want.VpcEndpointType}) does not match available service types.`);
  const others = all(context, "endpoints").filter(
    (it) => it.VpcId === want.VpcId && it.ServiceName === want.ServiceName && it.VpcEndpointId !== want.VpcEndpointId,
  );
  if (want.VpcEndpointType === "Gateway") checkGateway(context, want, others);
  else checkInterface(context, want, others, service.AvailabilityZones);
}

/** Leaves one interface in each of the endpoint's subnets, with its groups. */
function placeInterfaces(context: Context, { VpcEndpointId: holder, SubnetIds = [], Groups = [] }: Endpoint): void {
  const present = heldBy(context, holder);
  const served = present.map((it) => it.SubnetId);
  for (const it of present) {
    if (SubnetIds.includes(it.SubnetId)) it.Groups = Groups;
    else remove(context, "interfaces", it.NetworkInterfaceId);
  }
  for (const id of without(SubnetIds, served))
    addInterface(context, get(context, "subnets", id), {
      holder,
      Groups,
      InterfaceType: "vpc_endpoint",
      Description: `VPC Endpoint Interface ${holder}`,
    });
}

function groupsOf(context: Context, type: string | undefined, vpcId: string, ids: readonly string[]) {
  for (const id of ids) get(context, "securityGroups", id, "InvalidSecurityGroupId.NotFound");
  return type === "Gateway" && !ids.length ? [] : groupsFor(context, vpcId, ids);
}

function create(input: Sdk.CreateVpcEndpointRequest, context: Context): Endpoint {
  const { VpcId } = get(context, "vpcs", input.VpcId, "InvalidVpcId.NotFound");
  const VpcEndpointType = input.VpcEndpointType ?? "Gateway";
  const want: Endpoint = {
    VpcEndpointId: "",
    VpcEndpointType,
    VpcId,
    ServiceName: required(input.ServiceName, "serviceName"),
    State: VpcEndpointType === "Gateway" ? "available" : "pending",
    RouteTableIds: input.RouteTableIds ?? [],
    SubnetIds: input.SubnetIds ?? [],
    Groups: groupsOf(context, VpcEndpointType, VpcId, input.SecurityGroupIds ?? []),
    PrivateDnsEnabled: input.PrivateDnsEnabled ?? VpcEndpointType === "Interface",
    PolicyDocument: input.PolicyDocument,
    IpAddressType: input.IpAddressType ?? "ipv4",
    OwnerId: context.account,
    RequesterManaged: false,
    Tags: tagsOnCreate("endpoints", input),
    createdAt: context.now,
  };
  check(context, want);
  const endpoint = add(context, "endpoints", (VpcEndpointId) => ({ ...want, VpcEndpointId }));
  placeInterfaces(context, endpoint);
  changeLater(context, TO_CREATE, {
    table: "endpoints",
    id: endpoint.VpcEndpointId,
    from: "pending",
    set: { State: "available" },
  });
  return endpoint;
}

const edited = (have: readonly string[] = [], added: readonly string[] = [], removed: readonly string[] = []) =>
  unique([...without(have, removed), ...added]);

export const endpointOperations = {
  DescribeVpcEndpointServices(input: Sdk.DescribeVpcEndpointServicesRequest, context: Context) {
    const offered = services(context);
    const names = input.ServiceNames ?? [];
    for (const name of names) if (!offered.some((it) => it.ServiceName === name)) noSuchService(name);
    const named = offered.filter((it) => !names.length || names.includes(it.ServiceName));
    const matching = filtered(named, input.Filters, {
      ...filtersOn("ServiceName", "Owner"),
      "service-type": (it) => it.ServiceType[0]?.ServiceType,
    });
    const { items, NextToken } = paged(context, matching, input, { ids: names });
    return { ServiceDetails: items, ServiceNames: unique(items.map((it) => it.ServiceName)), NextToken };
  },

  async CreateVpcEndpoint(input: Sdk.CreateVpcEndpointRequest, context: Context) {
    const first = await context.once(input.ClientToken, "IdempotentParameterMismatch", () => create(input, context));
    const endpoint = find(context, "endpoints", first.VpcEndpointId) ?? first;
    return { VpcEndpoint: show(endpoint, context), ClientToken: input.ClientToken };
  },

  DescribeVpcEndpoints(input: Sdk.DescribeVpcEndpointsRequest, context: Context) {
    const { items, NextToken } = search(context, "endpoints", input.VpcEndpointIds, input, {
      ...filtersOn("VpcEndpointId", "VpcEndpointType", "VpcId", "ServiceName"),
      "vpc-endpoint-state": (it) => it.State,
    });
    return { VpcEndpoints: items.map((endpoint) => show(endpoint, context)), NextToken };
  },

  ModifyVpcEndpoint(input: Sdk.ModifyVpcEndpointRequest, context: Context) {
    const have = get(context, "endpoints", input.VpcEndpointId);
    if (have.State !== "available")
      refuse("InvalidState", `VpcEndpoint modify operation is not allowed in state ${have.State}`);
    const groupIds = edited(
      have.Groups?.flatMap((it) => it.GroupId ?? []),
      input.AddSecurityGroupIds,
      input.RemoveSecurityGroupIds,
    );
    if (have.VpcEndpointType === "Interface" && !groupIds.length)
      invalid("An interface endpoint must keep at least one security group.");
    const want: Endpoint = {
      ...have,
      RouteTableIds: edited(have.RouteTableIds, input.AddRouteTableIds, input.RemoveRouteTableIds),
      SubnetIds: edited(have.SubnetIds, input.AddSubnetIds, input.RemoveSubnetIds),
      Groups: groupsOf(context, have.VpcEndpointType, have.VpcId, groupIds),
      PrivateDnsEnabled: input.PrivateDnsEnabled ?? have.PrivateDnsEnabled,
      PolicyDocument: input.ResetPolicy ? undefined : (input.PolicyDocument ?? have.PolicyDocument),
    };
    check(context, want);
    placeInterfaces(context, Object.assign(have, want));
    return { Return: true };
  },

  /** A missing endpoint does not fail the call: it is listed in the reply. */
  DeleteVpcEndpoints({ VpcEndpointIds = [] }: Sdk.DeleteVpcEndpointsRequest, context: Context) {
    required(VpcEndpointIds[0], "VpcEndpointId");
    const Unsuccessful: Sdk.UnsuccessfulItem[] = [];
    for (const id of VpcEndpointIds) {
      const endpoint = find(context, "endpoints", id);
      if (!endpoint)
        Unsuccessful.push({
          ResourceId: id,
          Error: { Code: "InvalidVpcEndpoint.NotFound", Message: `The Vpc Endpoint Id '${id}' does not exist` },
        });
      else if (endpoint.VpcEndpointType === "Gateway") remove(context, "endpoints", id);
      else {
        endpoint.State = "deleting";
        releaseInterfaces(context, id, TO_DELETE);
        changeLater(context, TO_DELETE, { table: "endpoints", id });
      }
    }
    return { Unsuccessful };
  },
};
