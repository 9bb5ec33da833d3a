// Accounts, and a home folder, with all that the specimens name.
import { fileURLToPath } from "node:url";
import { AROUND_GROUPS, TARGET_GROUP } from "../cases/specimens.ts";
import {
  CASE_ACCOUNT,
  CLUSTER_ROLE,
  NODE_ROLE,
  seedGateway,
  seedImage,
  seedInstanceProfile,
  seedKeyPair,
  seedKmsKey,
  seedLaunchTemplate,
  seedPlacementGroup,
  seedReservation,
  seedRole,
  seedSecurityGroup,
  seedSnapshot,
  seedVpc,
} from "../support/existing.ts";
import { clusterFile, REGION as region, world } from "../support/world.ts";

/** It holds public keys. */
export const HOME = fileURLToPath(new URL("../fixtures/home", import.meta.url));

const ingress = [{ IpProtocol: "-1", IpRanges: [{ CidrIp: "10.0.0.0/16" }, { CidrIp: "192.168.0.0/16" }] }];
const open = (id) => ({ region, id, name: `my-${id}`, ingress });

/** An account with all that the specimens name. */
async function furnished() {
  const { sandbox, aws } = world({ account: CASE_ACCOUNT });
  const subnets = [
    { id: "subnet-a", zone: `${region}a`, cidr: "10.0.1.0/24", public: true },
    { id: "subnet-1", zone: `${region}b`, cidr: "10.0.11.0/24", public: true },
    { id: "subnet-b", zone: `${region}a`, cidr: "10.0.2.0/24" },
    { id: "subnet-2", zone: `${region}b`, cidr: "10.0.12.0/24" },
    { id: "subnet-c", zone: `${region}a`, cidr: "10.0.5.0/24", public: true },
    { id: "subnet-5", zone: `${region}b`, cidr: "10.0.15.0/24", public: true },
    { id: "subnet-3", zone: `${region}a`, cidr: "10.0.3.0/24" },
    { id: "subnet-4", zone: `${region}b`, cidr: "10.0.4.0/24" },
  ];
  await seedVpc(sandbox, { region, id: "vpc-1", subnets });
  for (const id of ["sg-1", "sg-2"]) await seedSecurityGroup(sandbox, { ...open(id), vpcId: "vpc-1" });
  for (const name of ["people", "people1", "mine", "mine1", "target"]) await seedRole(sandbox, { name });
  for (const name of ["nodes", "auto", "hybrid"]) await seedRole(sandbox, { name, ...NODE_ROLE });
  await seedRole(sandbox, { name: "eks", ...CLUSTER_ROLE });
  await seedRole(sandbox, {
    name: "pods",
    trust: "eks-fargate-pods.amazonaws.com",
    policies: ["AmazonEKSFargatePodExecutionRolePolicy"],
  });
  for (const name of ["pod", "pod1"])
    await sandbox.seed.role(`arn:aws:iam::${CASE_ACCOUNT}:role/${name}`, { services: ["pods.eks.amazonaws.com"] });
  for (const name of ["capability", "capability1"])
    await sandbox.seed.role(`arn:aws:iam::${CASE_ACCOUNT}:role/${name}`, {
      services: ["capabilities.eks.amazonaws.com"],
    });
  await seedInstanceProfile(sandbox, { name: "nodes", role: "nodes" });
  await sandbox.seed.policy(`arn:aws:iam::${CASE_ACCOUNT}:policy/extra`);
  await seedKmsKey(sandbox, { region, id: "1", alias: "alias/disks" });
  for (const id of ["ami-1", "ami-2"]) await seedImage(sandbox, { region, id });
  for (const id of ["lt-1", "lt-2"]) {
    await seedLaunchTemplate(sandbox, { region, id });
    const version = { LaunchTemplateId: id, LaunchTemplateData: { InstanceType: "m5.large" } };
    for (const _ of [2, 3]) await aws("ec2:CreateLaunchTemplateVersion", version);
  }
  await seedKeyPair(sandbox, { region, name: "mine" });
  await seedPlacementGroup(sandbox, { region, name: "close" });
  await seedSnapshot(sandbox, { region, id: "snap-1" });
  await seedReservation(sandbox, { region, id: "cr-1", type: "m5.large", zone: `${region}a`, block: true });
  for (const id of ["tgw-1", "vgw-1"]) await seedGateway(sandbox, { region, id });
  return sandbox.state;
}

/** The same with the cluster that groups are tried in. */
async function withCluster(state) {
  const it = world({ state, seed: 2 });
  await it.apply(clusterFile(AROUND_GROUPS));
  const { vpcId, subnetIds } = (await it.aws("eks:DescribeCluster", { name: "demo" })).cluster.resourcesVpcConfig;
  for (const id of ["sg-3", "sg-4"]) await seedSecurityGroup(it.sandbox, { ...open(id), vpcId });
  await it.aws("elb:CreateLoadBalancer", { LoadBalancerName: "web", Subnets: subnetIds.slice(0, 1) });
  const { TargetGroups } = await it.aws("elbv2:CreateTargetGroup", { Name: "web", VpcId: vpcId });
  return JSON.parse(JSON.stringify(it.sandbox.state).replaceAll(TargetGroups[0].TargetGroupArn, TARGET_GROUP));
}

export const empty = await furnished();
export const running = await withCluster(empty);
