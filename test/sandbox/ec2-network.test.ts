import { describe, expect, test } from "vitest";
import { account, filter, outcome, region, tagged } from "./ec2-account.ts";

describe("requests that EC2 refuses", () => {
  test.each([
    ["an unknown filter", "DescribeVpcs", () => filter("colour", "red"), "InvalidParameterValue"],
    [
      "201 filter values",
      "DescribeVpcs",
      () => filter("vpc-id", ...Array.from({ length: 201 }, String)),
      "FilterLimitExceeded",
    ],
    [
      "a page size with ids",
      "DescribeVpcs",
      ({ VpcId }) => ({ VpcIds: [VpcId], MaxResults: 5 }),
      "InvalidParameterCombination",
    ],
    ["a page of 101 route tables", "DescribeRouteTables", () => ({ MaxResults: 101 }), "InvalidParameterValue"],
    ["an unknown subnet id", "DescribeSubnets", () => ({ SubnetIds: ["subnet-1"] }), "InvalidSubnetID.NotFound"],
    ["tags for another type", "CreateInternetGateway", () => tagged("vpc", "a", "b"), "InvalidParameterValue"],
    [
      "a reserved tag",
      "CreateInternetGateway",
      () => tagged("internet-gateway", "aws:a", "b"),
      "InvalidParameterValue",
    ],
    ["a /8 VPC", "CreateVpc", () => ({ CidrBlock: "10.0.0.0/8" }), "InvalidVpc.Range"],
    [
      "a subnet outside its VPC",
      "CreateSubnet",
      ({ VpcId }) => ({ VpcId, CidrBlock: "10.1.0.0/24" }),
      "InvalidSubnet.Range",
    ],
    [
      "overlapping subnets",
      "CreateSubnet",
      ({ VpcId }) => ({ VpcId, CidrBlock: "10.0.0.0/20" }),
      "InvalidSubnet.Conflict",
    ],
    [
      "two attributes at once",
      "ModifyVpcAttribute",
      ({ VpcId }) => ({ VpcId, EnableDnsSupport: { Value: true }, EnableDnsHostnames: { Value: true } }),
      "InvalidParameterCombination",
    ],
    ["deleting a VPC that has subnets", "DeleteVpc", ({ VpcId }) => ({ VpcId }), "DependencyViolation"],
  ])("%s", async (_name, operation, input, code) => {
    const it = await account();
    const before = it.sandbox.inventory();
    expect(await outcome(it.ec2(operation, input(it)))).toBe(code);
    expect(it.sandbox.inventory()).toEqual(before);
  });
});

test("filters take wildcards, and a dot is only a dot", async () => {
  const { ec2 } = await account();
  await ec2("CreateVpc", { CidrBlock: "10.1.0.0/16", ...tagged("vpc", "Name", "shop-prod") });
  const count = async (value) => (await ec2("DescribeVpcs", filter("tag:Name", value))).Vpcs.length;
  expect([await count("shop-*"), await count("sho?-prod"), await count("shop"), await count("shop.*")]).toEqual([
    1, 1, 0, 0,
  ]);
});

test("a VPC comes with a group, a main route table and a network ACL, which go when it does", async () => {
  const { ec2, sandbox } = await account();
  const before = sandbox.inventory();
  const { VpcId } = (await ec2("CreateVpc", { CidrBlock: "10.1.0.0/16" })).Vpc;
  const inside = filter("vpc-id", VpcId);
  expect((await ec2("DescribeSecurityGroups", inside)).SecurityGroups).toMatchObject([{ GroupName: "default" }]);
  expect((await ec2("DescribeRouteTables", inside)).RouteTables).toMatchObject([
    { Associations: [{ Main: true }], Routes: [{ GatewayId: "local" }] },
  ]);
  expect((await ec2("DescribeNetworkAcls", inside)).NetworkAcls).toMatchObject([{ IsDefault: true }]);
  await ec2("DeleteVpc", { VpcId });
  expect((await ec2("DescribeSecurityGroups", inside)).SecurityGroups).toEqual([]);
  expect(sandbox.inventory()).toEqual(before);
});

test("the quota of VPCs can be set", async () => {
  const { ec2 } = await account({ quotas: { vpcs: 1 } });
  expect(await outcome(ec2("CreateVpc", { CidrBlock: "10.1.0.0/16" }))).toBe("VpcLimitExceeded");
});

test("with lag, a fresh id is not found and a fresh tag matches nothing, for a while", async () => {
  const { ec2, sandbox, wait, VpcId } = await account();
  sandbox.faults = { lagMs: 5000 };
  const { SubnetId } = (await ec2("CreateSubnet", { VpcId, CidrBlock: "10.0.9.0/24" })).Subnet;
  await ec2("CreateTags", { Resources: [VpcId], Tags: [{ Key: "team", Value: "shop" }] });
  const look = async () => [
    await outcome(ec2("DescribeSubnets", { SubnetIds: [SubnetId] })),
    (await ec2("DescribeVpcs", filter("tag:team", "shop"))).Vpcs.length,
  ];
  expect(await look()).toEqual(["InvalidSubnetID.NotFound", 0]);
  await wait(1);
  expect(await look()).toEqual(["accepted", 1]);
});

test("a VPC's IPv6 block can be divided only once it is associated", async () => {
  const { ec2, wait, VpcId, SubnetId } = await account();
  await ec2("AssociateVpcCidrBlock", { VpcId, AmazonProvidedIpv6CidrBlock: true });
  const block = async () => (await ec2("DescribeVpcs")).Vpcs[0].Ipv6CidrBlockAssociationSet[0];
  expect(await block()).toMatchObject({ Ipv6CidrBlock: "", Ipv6CidrBlockState: { State: "associating" } });
  await wait(1);
  const Ipv6CidrBlock = (await block()).Ipv6CidrBlock.replace("/56", "/64");
  const assign = () =>
    outcome(ec2("ModifySubnetAttribute", { SubnetId, AssignIpv6AddressOnCreation: { Value: true } }));
  expect(await assign()).toBe("InvalidParameterValue");
  await ec2("AssociateSubnetCidrBlock", { SubnetId, Ipv6CidrBlock });
  expect(await assign()).toBe("accepted");
});

test("an interface uses up addresses and holds its subnet", async () => {
  const { ec2, SubnetId } = await account();
  const free = async () => (await ec2("DescribeSubnets", { SubnetIds: [SubnetId] })).Subnets[0].AvailableIpAddressCount;
  expect(await free()).toBe(251);
  const { NetworkInterface } = await ec2("CreateNetworkInterface", { SubnetId, SecondaryPrivateIpAddressCount: 250 });
  expect(await free()).toBe(0);
  expect(await outcome(ec2("CreateNetworkInterface", { SubnetId }))).toBe("InsufficientFreeAddressesInSubnet");
  expect(await outcome(ec2("DeleteSubnet", { SubnetId }))).toBe("DependencyViolation");
  await ec2("DeleteNetworkInterface", { NetworkInterfaceId: NetworkInterface.NetworkInterfaceId });
  expect(await outcome(ec2("DeleteSubnet", { SubnetId }))).toBe("accepted");
});

describe("a NAT gateway", () => {
  async function withGateway(faults = {}) {
    const it = await account();
    it.sandbox.faults = faults;
    const { AllocationId } = await it.ec2("AllocateAddress");
    const request = { SubnetId: it.SubnetId, AllocationId, ClientToken: "one" };
    const { NatGatewayId } = (await it.ec2("CreateNatGateway", request)).NatGateway;
    const states = async () => (await it.ec2("DescribeNatGateways")).NatGateways.map((gateway) => gateway.State);
    return { ...it, AllocationId, NatGatewayId, request, states };
  }

  test("holds its address until it is deleted, leaves a blackhole, and stays listed for an hour", async () => {
    const { ec2, wait, states, VpcId, AllocationId, NatGatewayId } = await withGateway();
    expect(await states()).toEqual(["pending"]);
    await wait(2);
    expect(await states()).toEqual(["available"]);
    const { RouteTableId } = (await ec2("CreateRouteTable", { VpcId })).RouteTable;
    await ec2("CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", NatGatewayId });
    await ec2("DeleteNatGateway", { NatGatewayId });
    expect(await outcome(ec2("ReleaseAddress", { AllocationId }))).toBe("InvalidIPAddress.InUse");
    await wait(2);
    expect(await states()).toEqual(["deleted"]);
    expect(
      (await ec2("DescribeRouteTables", { RouteTableIds: [RouteTableId] })).RouteTables[0].Routes[1],
    ).toMatchObject({ NatGatewayId, State: "blackhole" });
    await ec2("ReleaseAddress", { AllocationId });
    await wait(60);
    expect(await states()).toEqual([]);
  });

  test("is made once for one token, which cannot be used for another request", async () => {
    const { ec2, request, states, subnetIds, NatGatewayId } = await withGateway();
    expect((await ec2("CreateNatGateway", request)).NatGateway.NatGatewayId).toBe(NatGatewayId);
    expect(await outcome(ec2("CreateNatGateway", { ...request, SubnetId: subnetIds[1] }))).toBe(
      "IdempotentParameterMismatch",
    );
    expect(await states()).toHaveLength(1);
  });

  test("fails later on a fault", async () => {
    const { wait, states } = await withGateway({ failures: 1 });
    await wait(2);
    expect(await states()).toEqual(["failed"]);
  });

  test("keeps the internet gateway attached", async () => {
    const { ec2, VpcId } = await withGateway();
    const [{ InternetGatewayId }] = (await ec2("DescribeInternetGateways")).InternetGateways;
    await expect(ec2("DetachInternetGateway", { InternetGatewayId, VpcId })).rejects.toThrow("mapped public address");
  });
});

test("a gateway endpoint adds a route, and an interface endpoint holds its subnets until it has gone", async () => {
  const { ec2, wait, VpcId, SubnetId, subnetIds } = await account();
  const { RouteTableId } = (await ec2("CreateRouteTable", { VpcId })).RouteTable;
  const s3 = await ec2("CreateVpcEndpoint", {
    VpcId,
    ServiceName: `com.amazonaws.${region}.s3`,
    RouteTableIds: [RouteTableId],
  });
  expect(
    (await ec2("DescribeRouteTables", filter("route.gateway-id", s3.VpcEndpoint.VpcEndpointId))).RouteTables,
  ).toMatchObject([{ RouteTableId }]);

  const request = {
    VpcId,
    ServiceName: `com.amazonaws.${region}.sts`,
    VpcEndpointType: "Interface",
    SubnetIds: subnetIds,
  };
  const { VpcEndpointId } = (await ec2("CreateVpcEndpoint", request)).VpcEndpoint;
  await expect(ec2("CreateVpcEndpoint", request)).rejects.toThrow("conflicting DNS domain");
  const reply = await ec2("DeleteVpcEndpoints", { VpcEndpointIds: [VpcEndpointId, "vpce-1"] });
  expect(reply.Unsuccessful).toMatchObject([{ ResourceId: "vpce-1" }]);
  expect(await outcome(ec2("DeleteSubnet", { SubnetId }))).toBe("DependencyViolation");
  await wait(3);
  expect(await outcome(ec2("DeleteSubnet", { SubnetId }))).toBe("accepted");
});

test("a subnet can be moved to a network ACL that denies what it does not list", async () => {
  const { ec2, VpcId, SubnetId } = await account();
  const { NetworkAclId } = (await ec2("CreateNetworkAcl", { VpcId })).NetworkAcl;
  await ec2("CreateNetworkAclEntry", {
    NetworkAclId,
    RuleNumber: 10,
    Protocol: "6",
    RuleAction: "allow",
    Egress: false,
    CidrBlock: "10.0.0.0/16",
    PortRange: { From: 443, To: 443 },
  });
  const current = async () =>
    (await ec2("DescribeNetworkAcls", filter("association.subnet-id", SubnetId))).NetworkAcls[0];
  await ec2("ReplaceNetworkAclAssociation", {
    NetworkAclId,
    AssociationId: (await current()).Associations[0].NetworkAclAssociationId,
  });
  expect((await current()).Entries.map((it) => `${it.RuleNumber} ${it.RuleAction}`)).toEqual([
    "10 allow",
    "32767 deny",
    "32767 deny",
  ]);
});

test.each([
  ["us-east-1", "use1-az3"],
  ["us-west-1", "usw1-az2"],
  ["ca-central-1", "cac1-az3"],
  ["ap-southeast-2", "apse2-az1"],
])("%s has the zone %s", async (name, ZoneId) => {
  const { sandbox } = await account();
  expect(await sandbox.aws("ec2", "DescribeAvailabilityZones", { ZoneIds: [ZoneId] }, name)).toMatchObject({
    AvailabilityZones: [{ ZoneId, RegionName: name }],
  });
});
