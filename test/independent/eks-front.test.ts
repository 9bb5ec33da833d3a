import { setTimeout } from "node:timers/promises";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { SSM } from "@aws-sdk/client-ssm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { policyOf } from "../../src/core/policy.ts";
import { startEksFront } from "../support/eks-front.ts";
import { startMoto } from "./support/moto.ts";

let moto;
let front;
const kubernetes = { endpoint: "https://127.0.0.1:6443", certificateAuthority: "Y2E=" };
const client = <T>(Client: new (settings) => T) =>
  new Client({ endpoint: front.url, region: "us-west-2", maxAttempts: 1 });

beforeAll(async () => {
  moto = await startMoto();
  front = await startEksFront({ moto: moto.url, timeScale: 0.001, kubernetes });
});

afterAll(async () => {
  await front?.close();
  await moto?.stop();
});

async function until(isDone: () => Promise<boolean>) {
  while (!(await isDone())) await setTimeout(50);
}

test("real clients build a cluster whose network, roles and machines are moto's", async () => {
  const [ec2, eks, iam] = [client(EC2), client(EKS), client(IAM)] as const;
  const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
  const subnet = async (zone, CidrBlock) =>
    (await ec2.createSubnet({ VpcId, CidrBlock, AvailabilityZone: `us-west-2${zone}` })).Subnet.SubnetId;
  const subnetIds = [await subnet("a", "10.0.0.0/24"), await subnet("b", "10.0.1.0/24")];
  const trust = policyOf({
    Effect: "Allow",
    Action: "sts:AssumeRole",
    Principal: { Service: ["eks.amazonaws.com", "ec2.amazonaws.com"] },
  });
  const { Arn } = (await iam.createRole({ RoleName: "both", AssumeRolePolicyDocument: JSON.stringify(trust) })).Role;
  const inVpc = { Filters: [{ Name: "vpc-id", Values: [VpcId] }] };

  await eks.createCluster({ name: "demo", roleArn: Arn, resourcesVpcConfig: { subnetIds } });
  await until(async () => (await eks.describeCluster({ name: "demo" })).cluster.status !== "CREATING");
  const { cluster } = await eks.describeCluster({ name: "demo" });
  expect(cluster).toMatchObject({ status: "ACTIVE", endpoint: kubernetes.endpoint, createdAt: expect.any(Date) });
  await eks.tagResource({ resourceArn: cluster.arn, tags: { a: "1", b: "2", c: "3" } });
  await eks.untagResource({ resourceArn: cluster.arn, tagKeys: ["a", "b"] });
  expect((await eks.listTagsForResource({ resourceArn: cluster.arn })).tags).toEqual({ c: "3" });

  const group = { clusterName: "demo", nodegroupName: "main" };
  await eks.createNodegroup({ ...group, nodeRole: Arn, subnets: subnetIds });
  await until(async () => (await eks.describeNodegroup(group)).nodegroup.status !== "CREATING");
  expect((await eks.describeNodegroup(group)).nodegroup).toMatchObject({ status: "ACTIVE", health: { issues: [] } });
  expect((await ec2.describeInstances(inVpc)).Reservations.flatMap((it) => it.Instances)).toHaveLength(2);
  await expect(eks.deleteCluster({ name: "demo" })).rejects.toMatchObject({ name: "ResourceInUseException" });

  await eks.deleteNodegroup(group);
  await until(async () => (await eks.listNodegroups(group)).nodegroups.length === 0);
  await eks.deleteCluster({ name: "demo" });
  await until(async () => (await eks.listClusters({ maxResults: 5 })).clusters.length === 0);
  expect((await ec2.describeSecurityGroups(inVpc)).SecurityGroups.map((it) => it.GroupName)).toEqual(["default"]);
});

test("image parameters come from the sandbox", async () => {
  const Name = "/aws/service/eks/optimized-ami/1.37/amazon-linux-2023/x86_64/standard/recommended/image_id";
  expect((await client(SSM).getParameter({ Name })).Parameter.Value).toMatch(/^ami-/);
});

test("clients understand the front's throttling, and a lost reply has its effect", async () => {
  const [ec2, eks, iam] = [client(EC2), client(EKS), client(IAM)] as const;
  front.throttle = 1;
  const names = await Promise.all(
    [ec2.describeVpcs({}), eks.listClusters({}), iam.listRoles({})].map((it) => it.catch(({ name }) => name)),
  );
  expect(names).toEqual(["RequestLimitExceeded", "TooManyRequestsException", "Throttling"]);
  Object.assign(front, { throttle: 0, lostReplies: 1 });
  await expect(ec2.createVpc({ CidrBlock: "10.9.0.0/16" })).rejects.toMatchObject({ code: "ECONNRESET" });
  expect((await ec2.describeVpcs({})).Vpcs.map((it) => it.CidrBlock)).toContain("10.9.0.0/16");
});
