// The lookups behind the checks of references, quotas and prefixes, through the SDK against moto.
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { connect } from "../../src/aws/connect.ts";
import * as lookups from "../../src/aws/lookups/index.ts";
import { REGION as region } from "../support/world.ts";
import { startMoto } from "./support/moto.ts";

const zone = `${region}a`;
let [moto, aws, ec2, at, vpcId, SubnetId] = [];
beforeAll(async () => {
  moto = await startMoto();
  vi.stubEnv("AWS_ENDPOINT_URL", moto.url);
  at = { endpoint: moto.url, region };
  aws = connect({ region });
  ec2 = new EC2(at);
  vpcId = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc.VpcId;
  SubnetId = (await ec2.createSubnet({ VpcId: vpcId, CidrBlock: "10.0.0.0/24", AvailabilityZone: zone })).Subnet
    .SubnetId;
});
afterAll(() => {
  vi.unstubAllEnvs();
  return moto?.stop();
});

test("what exists is found, with what decides its fit, and what does not is null", async () => {
  const PolicyDocument = JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action: "s3:*", Resource: "*" }],
  });
  const { Policy } = await new IAM(at).createPolicy({ PolicyName: "app", PolicyDocument });
  const { VolumeId } = await ec2.createVolume({ AvailabilityZone: zone, Size: 30 });
  const { VpnGatewayId } = (await ec2.createVpnGateway({ Type: "ipsec.1" })).VpnGateway;
  await ec2.attachVpnGateway({ VpnGatewayId, VpcId: vpcId });
  const { TargetGroups } = await new ElasticLoadBalancingV2(at).createTargetGroup({
    Name: "web",
    VpcId: vpcId,
    TargetType: "ip",
    Protocol: "HTTP",
    Port: 80,
  });
  const Listeners = [{ Protocol: "tcp", LoadBalancerPort: 80, InstancePort: 80 }];
  await new ElasticLoadBalancing(at).createLoadBalancer({ LoadBalancerName: "web1", Subnets: [SubnetId], Listeners });
  const [image] = (await ec2.describeImages({ Owners: ["amazon"] })).Images;
  const things = [
    ["policy", Policy.Arn, {}],
    ["keyPair", (await ec2.createKeyPair({ KeyName: "ops1" })).KeyName, {}],
    [
      "securityGroup",
      (await ec2.createSecurityGroup({ GroupName: "a", Description: "a", VpcId: vpcId })).GroupId,
      { vpcId },
    ],
    ["transitGateway", (await ec2.createTransitGateway({})).TransitGateway.TransitGatewayId, { state: "available" }],
    ["vpnGateway", VpnGatewayId, { state: "available", vpcId }],
    ["targetGroup", TargetGroups[0].TargetGroupArn, { type: "ip", vpcId }],
    ["classicLoadBalancer", "web1", { vpcId }],
    ["snapshot", (await ec2.createSnapshot({ VolumeId })).SnapshotId, { state: "completed", size: 30 }],
    [
      "image",
      image.ImageId,
      { type: image.Architecture, disks: [{ root: true, size: image.BlockDeviceMappings[0].Ebs.VolumeSize }] },
    ],
  ];
  for (const [sort, id, expected] of things) {
    expect.soft(await lookups.referent(aws, { sort, id }), sort).toMatchObject(expected);
    const other = id.slice(0, -1) + (id.endsWith("0") ? "1" : "0");
    expect.soft(await lookups.referent(aws, { sort, id: other }), `no ${sort}`).toBeNull();
  }
});

test("an address or an explicit reservation takes its whole /28 block", async () => {
  const id = (await ec2.createSubnet({ VpcId: vpcId, CidrBlock: "10.0.1.0/24", AvailabilityZone: zone })).Subnet
    .SubnetId;
  await ec2.createNetworkInterface({ SubnetId: id, PrivateIpAddress: "10.0.1.20" });
  await ec2.createSubnetCidrReservation({ SubnetId: id, Cidr: "10.0.1.64/27", ReservationType: "explicit" });
  await ec2.createSubnetCidrReservation({ SubnetId: id, Cidr: "10.0.1.128/26", ReservationType: "prefix" });
  expect(await lookups.freePrefixes(aws, { id, cidr: "10.0.1.0/24" })).toBe(14 - 1 - 2);
});

test("what counts against quotas, what types support, and a VPC's links", async () => {
  const { AllocationId } = await ec2.allocateAddress({});
  await ec2.createNatGateway({ SubnetId, AllocationId });
  expect(await lookups.natZones(aws)).toEqual([zone]);
  expect(await lookups.iamSummary(aws)).toMatchObject({ RolesQuota: 1000, AttachedPoliciesPerRoleQuota: 10 });
  const types = await lookups.instanceTypes(aws, ["t2.large", "m5.xlarge"]);
  expect(Object.fromEntries(types.map((it) => [it.name, it.supports]))).toEqual({
    "t2.large": { nitro: false, spot: true, enclaves: false, ebsOptimized: false, clusterPlacement: false },
    "m5.xlarge": { nitro: true, spot: true, enclaves: true, ebsOptimized: true, clusterPlacement: true },
  });
  expect(await lookups.isLinked(aws, vpcId)).toBe(false);
  const PeerVpcId = (await ec2.createVpc({ CidrBlock: "10.1.0.0/16" })).Vpc.VpcId;
  const { VpcPeeringConnectionId } = (await ec2.createVpcPeeringConnection({ VpcId: vpcId, PeerVpcId }))
    .VpcPeeringConnection;
  await ec2.acceptVpcPeeringConnection({ VpcPeeringConnectionId });
  expect(await lookups.isLinked(aws, vpcId)).toBe(true);
});
