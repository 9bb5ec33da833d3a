import { expect, test } from "vitest";
import { CLUSTER_ROLE, NODE_ROLE, seedRole } from "../support/existing.ts";
import { account, filter, outcome, region } from "./ec2-account.ts";

test("a cluster and its managed group occupy EC2 while they exist, and leave nothing", async () => {
  const { sandbox, ec2, scaling, wait, subnetIds, SubnetId } = await account();
  const eks = (operation, input) => sandbox.aws("eks", operation, input, region);
  const roleArn = await seedRole(sandbox, { name: "cluster", ...CLUSTER_ROLE });
  const nodeRole = await seedRole(sandbox, { name: "node", ...NODE_ROLE });
  const before = sandbox.inventory();
  const running = async () =>
    (await ec2("DescribeInstances", filter("instance-state-name", "running"))).Reservations.map(
      (it) => it.Instances[0],
    );

  await eks("CreateCluster", { name: "shop", version: "1.34", roleArn, resourcesVpcConfig: { subnetIds } });
  await wait(15);
  const [{ GroupId }] = (await ec2("DescribeSecurityGroups", filter("tag:aws:eks:cluster-name", "shop")))
    .SecurityGroups;
  expect(await outcome(ec2("DeleteSubnet", { SubnetId }))).toBe("DependencyViolation");

  const group = { clusterName: "shop", nodegroupName: "main" };
  await eks("CreateNodegroup", {
    ...group,
    nodeRole,
    subnets: subnetIds,
    scalingConfig: { minSize: 1, maxSize: 4, desiredSize: 2 },
  });
  await wait(5);
  const first = await running();
  expect(first).toMatchObject(Array(2).fill({ SecurityGroups: [{ GroupId }] }));

  const [{ AutoScalingGroupName }] = (await scaling("DescribeAutoScalingGroups")).AutoScalingGroups;
  await scaling("SetDesiredCapacity", { AutoScalingGroupName, DesiredCapacity: 3 });
  expect(await eks("DescribeNodegroup", group)).toMatchObject({ nodegroup: { scalingConfig: { desiredSize: 3 } } });

  await eks("UpdateNodegroupVersion", group);
  await wait(30);
  const rolled = (await running()).map((it) => it.InstanceId);
  expect(rolled).toHaveLength(3);
  expect(first.filter((it) => rolled.includes(it.InstanceId))).toEqual([]);

  await eks("DeleteNodegroup", group);
  await wait(15);
  await eks("DeleteCluster", { name: "shop" });
  await wait(15);
  await sandbox.settle();
  expect(sandbox.inventory()).toEqual(before);
});
