import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createSandbox } from "../../src/sandbox/index.ts";
import {
  CASE_ACCOUNT,
  NODE_ROLE,
  seedCase,
  seedImage,
  seedInstanceProfile,
  seedLaunchTemplate,
  seedRole,
  seedSecurityGroup,
} from "../support/existing.ts";
import { account, filter, outcome, region } from "./ec2-account.ts";

describe("a launch template", () => {
  test("has a unique name and numbered versions, of which the first stays the default", async () => {
    const { ec2 } = await account();
    const request = { LaunchTemplateName: "nodes", LaunchTemplateData: { InstanceType: "m5.large" } };
    await ec2("CreateLaunchTemplate", request);
    expect(await outcome(ec2("CreateLaunchTemplate", request))).toBe(
      "InvalidLaunchTemplateName.AlreadyExistsException",
    );
    await ec2("CreateLaunchTemplateVersion", { ...request, LaunchTemplateData: { KeyName: "ops" } });
    const data = async (version) =>
      (await ec2("DescribeLaunchTemplateVersions", { LaunchTemplateName: "nodes", Versions: [version] }))
        .LaunchTemplateVersions[0].LaunchTemplateData;
    expect(await data("$Default")).toEqual({ InstanceType: "m5.large" });
    expect(await data("$Latest")).toEqual({ KeyName: "ops" });
    expect(await outcome(data("3"))).toBe("InvalidLaunchTemplateId.VersionNotFound");
  });

  test.each([
    ["16 KiB of user data", { UserData: Buffer.alloc(16384).toString("base64") }, "accepted"],
    ["one byte more", { UserData: Buffer.alloc(16385).toString("base64") }, "InvalidUserData.Malformed"],
    ["user data that is not Base64", { UserData: "#!/bin/sh" }, "InvalidUserData.Malformed"],
    ["no data", {}, "MissingParameter"],
  ])("with %s", async (_name, LaunchTemplateData, code) => {
    const { ec2 } = await account();
    expect(await outcome(ec2("CreateLaunchTemplate", { LaunchTemplateName: "nodes", LaunchTemplateData }))).toBe(code);
  });
});

test.each([
  ["m5.large", 2, 8, "x86_64", 29],
  ["t3.medium", 2, 4, "x86_64", 17],
  ["m7g.large", 2, 8, "arm64", 29],
  ["c5.12xlarge", 48, 96, "x86_64", 234],
  ["g4dn.xlarge", 4, 16, "x86_64", 29],
])("%s has its vCPUs, memory, architecture and room for pods", async (name, ...facts) => {
  const { ec2 } = await account();
  const [{ VCpuInfo, MemoryInfo, ProcessorInfo, NetworkInfo }] = (
    await ec2("DescribeInstanceTypes", { InstanceTypes: [name] })
  ).InstanceTypes;
  const pods = NetworkInfo.MaximumNetworkInterfaces * (NetworkInfo.Ipv4AddressesPerInterface - 1) + 2;
  expect([VCpuInfo.DefaultVCpus, MemoryInfo.SizeInMiB / 1024, ...ProcessorInfo.SupportedArchitectures, pods]).toEqual(
    facts,
  );
});

test("image parameters name images that exist, and AL2 ends with 1.32", async () => {
  const { ec2, ssm } = await account();
  const Name = "/aws/service/bottlerocket/aws-k8s-1.34/arm64/latest/image_id";
  const { Value } = (await ssm("GetParameter", { Name })).Parameter;
  expect((await ec2("DescribeImages", { ImageIds: [Value] })).Images).toMatchObject([{ Architecture: "arm64" }]);
  const al2 = (version) => `/aws/service/eks/optimized-ami/${version}/amazon-linux-2/recommended/image_id`;
  expect(await ssm("GetParameters", { Names: [al2("1.32"), al2("1.33")] })).toMatchObject({
    Parameters: [{ Name: al2("1.32") }],
    InvalidParameters: [al2("1.33")],
  });
});

describe("an Auto Scaling group", () => {
  const AutoScalingGroupName = "nodes";

  async function prepared(data = {}) {
    const it = await account();
    const { sandbox, scaling, subnetIds } = it;
    await seedRole(sandbox, { name: "node", ...NODE_ROLE });
    const Arn = await seedInstanceProfile(sandbox, { name: "node", role: "node" });
    const GroupId = await seedSecurityGroup(sandbox, { region, vpcId: it.VpcId });
    const ImageId = await seedImage(sandbox, { region });
    const LaunchTemplateId = await seedLaunchTemplate(sandbox, {
      region,
      data: { ImageId, InstanceType: "m5.large", IamInstanceProfile: { Arn }, SecurityGroupIds: [GroupId], ...data },
    });
    const request = {
      AutoScalingGroupName,
      MinSize: 0,
      MaxSize: 4,
      DesiredCapacity: 2,
      VPCZoneIdentifier: subnetIds.join(),
      LaunchTemplate: { LaunchTemplateId, Version: "1" },
    };
    const group = async () => (await scaling("DescribeAutoScalingGroups")).AutoScalingGroups[0];
    const states = async () => (await group()).Instances.map((instance) => instance.LifecycleState);
    const create = (more = {}) => scaling("CreateAutoScalingGroup", { ...request, ...more });
    const instances = async () =>
      (await it.ec2("DescribeInstances", filter("instance-state-name", "pending", "running"))).Reservations.flatMap(
        (one) => one.Instances,
      );
    return { ...it, Arn, GroupId, LaunchTemplateId, create, group, states, instances };
  }

  test("spreads instances over its zones, with their profile, groups and propagated tags", async () => {
    const { create, states, instances, wait, Arn, GroupId, subnetIds } = await prepared();
    await create({
      Tags: [
        { Key: "team", Value: "shop", PropagateAtLaunch: true },
        { Key: "hint", Value: "x", PropagateAtLaunch: false },
      ],
    });
    expect(await states()).toEqual(["Pending", "Pending"]);
    await wait(1);
    expect(await states()).toEqual(["InService", "InService"]);
    const running = await instances();
    expect(running).toMatchObject(
      subnetIds.map((SubnetId) => ({ SubnetId, IamInstanceProfile: { Arn }, SecurityGroups: [{ GroupId }] })),
    );
    expect(running[0].Tags.filter((tag) => !tag.Key.startsWith("aws:"))).toEqual([{ Key: "team", Value: "shop" }]);
  });

  test("follows its capacity, and replaces an instance that someone terminates", async () => {
    const { create, scaling, ec2, states, instances, wait } = await prepared();
    await create();
    await scaling("UpdateAutoScalingGroup", { AutoScalingGroupName, MaxSize: 1 });
    expect(await outcome(scaling("SetDesiredCapacity", { AutoScalingGroupName, DesiredCapacity: 2 }))).toBe(
      "ValidationError",
    );
    const [{ InstanceId }] = await instances();
    await ec2("TerminateInstances", { InstanceIds: [InstanceId] });
    await wait(2);
    expect(await states()).toEqual(["InService"]);
    expect((await instances())[0].InstanceId).not.toBe(InstanceId);
  });

  test("launches nothing while that process is suspended", async () => {
    const { create, scaling, states } = await prepared();
    await create({ DesiredCapacity: 0 });
    await scaling("SuspendProcesses", { AutoScalingGroupName, ScalingProcesses: ["Launch"] });
    await scaling("SetDesiredCapacity", { AutoScalingGroupName, DesiredCapacity: 1 });
    expect(await states()).toEqual([]);
    await scaling("ResumeProcesses", { AutoScalingGroupName });
    expect(await states()).toEqual(["Pending"]);
  });

  test("fills its on-demand base before it uses spot", async () => {
    const { create, instances, LaunchTemplateId } = await prepared();
    const MixedInstancesPolicy = {
      LaunchTemplate: { LaunchTemplateSpecification: { LaunchTemplateId }, Overrides: [{ InstanceType: "c5.large" }] },
      InstancesDistribution: { OnDemandBaseCapacity: 1, OnDemandPercentageAboveBaseCapacity: 0 },
    };
    await create({ LaunchTemplate: undefined, MixedInstancesPolicy });
    expect((await instances()).map((it) => [it.InstanceType, it.InstanceLifecycle])).toEqual([
      ["c5.large", undefined],
      ["c5.large", "spot"],
    ]);
  });

  test.each([
    [{ IamInstanceProfile: { Name: "missing" } }, "Invalid IAM Instance Profile"],
    [{ InstanceType: "m7g.large" }, "does not match the architecture"],
    [{ KeyName: "missing" }, "key pair 'missing' does not exist"],
  ])("refuses a template with %j", async (data, message) => {
    const { create } = await prepared(data);
    await expect(create()).rejects.toMatchObject({
      name: "ValidationError",
      message: expect.stringContaining(message),
    });
  });

  test("reports a failed launch on a fault, and tries again later", async () => {
    const { create, sandbox, scaling, states, wait } = await prepared();
    sandbox.faults = { failures: 1, limit: 1 };
    await create();
    await wait(10);
    expect(await states()).toEqual([]);
    expect((await scaling("DescribeScalingActivities", { AutoScalingGroupName })).Activities).toMatchObject([
      { StatusCode: "Failed" },
    ]);
    await wait(30);
    expect(await states()).toEqual(["InService", "InService"]);
  });

  test("is deleted with its instances only by force, and holds their group meanwhile", async () => {
    const { create, sandbox, scaling, ec2, group, wait, GroupId } = await prepared();
    const before = sandbox.inventory();
    await create();
    await wait(1);
    expect(await outcome(scaling("DeleteAutoScalingGroup", { AutoScalingGroupName }))).toBe("ResourceInUseFault");
    await scaling("DeleteAutoScalingGroup", { AutoScalingGroupName, ForceDelete: true });
    expect((await group()).Status).toBe("Delete in progress");
    expect(await outcome(create())).toBe("AlreadyExistsFault");
    expect(await outcome(ec2("DeleteSecurityGroup", { GroupId }))).toBe("DependencyViolation");
    await wait(2);
    expect(await group()).toBeUndefined();
    expect(sandbox.inventory()).toEqual(before);
  });
});

test("F12: a deleted balancer is unlisted at once, but holds its group for a while", async () => {
  const { sandbox, ec2, elb, wait, VpcId, subnetIds } = await account();
  const GroupId = await seedSecurityGroup(sandbox, { region, vpcId: VpcId });
  await elb("CreateLoadBalancer", { LoadBalancerName: "web", Subnets: subnetIds, SecurityGroups: [GroupId] });
  await elb("DeleteLoadBalancer", { LoadBalancerName: "web" });
  expect((await elb("DescribeLoadBalancers")).LoadBalancerDescriptions).toEqual([]);
  expect(await outcome(ec2("DeleteSecurityGroup", { GroupId }))).toBe("DependencyViolation");
  await wait(2);
  expect(await outcome(ec2("DeleteSecurityGroup", { GroupId }))).toBe("accepted");
});

test("a target group is in use until its balancer has gone", async () => {
  const { elbv2, wait, VpcId, subnetIds } = await account();
  const [{ LoadBalancerArn }] = (await elbv2("CreateLoadBalancer", { Name: "web", Subnets: subnetIds })).LoadBalancers;
  const [{ TargetGroupArn }] = (await elbv2("CreateTargetGroup", { Name: "web", VpcId })).TargetGroups;
  await elbv2("CreateListener", { LoadBalancerArn, DefaultActions: [{ Type: "forward", TargetGroupArn }] });
  await elbv2("DeleteLoadBalancer", { LoadBalancerArn });
  expect(await outcome(elbv2("DeleteTargetGroup", { TargetGroupArn }))).toBe("ResourceInUseException");
  await wait(1);
  expect(await outcome(elbv2("DeleteTargetGroup", { TargetGroupArn }))).toBe("accepted");
});

const read = (name) => readFileSync(new URL(`../fixtures/cases/configs/${name}`, import.meta.url), "utf8");
const needy = read("manifest.tsv")
  .split("\n")
  .map((line) => line.split("\t"))
  .filter((row) => row[2] === "yes");

test.each(needy.map(([name]) => name))("what %s names can be seeded", async (name) => {
  const sandbox = createSandbox({ account: CASE_ACCOUNT });
  await seedCase(sandbox, name);
  const present = sandbox.inventory().flatMap((item) => [item.id, item.name]);
  const named = read(name).match(/\b(vpc|subnet|sg|ami)-0\w{16}|\bexample-[a-z-]+|(?<=key\/)[\d-]+/g);
  expect(present).toEqual(expect.arrayContaining(named));
});
