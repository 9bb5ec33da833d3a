import { expect, test } from "vitest";
import { clusterFile, errorsOf, world } from "../support/world.ts";

const file = (group) => clusterFile({ managedNodeGroups: [{ name: "a", desiredCapacity: 1, ...group }] });

test("a group whose Auto Scaling group has all 50 tags still rolls", async () => {
  const it = world();
  await it.apply(file({}));
  const [{ AutoScalingGroupName: ResourceId, Tags }] = (await it.aws("autoscaling:DescribeAutoScalingGroups"))
    .AutoScalingGroups;
  const tag = (_, index) => ({
    ResourceId,
    ResourceType: "auto-scaling-group",
    Key: `k${index}`,
    Value: "v",
    PropagateAtLaunch: false,
  });
  await it.aws("autoscaling:CreateOrUpdateTags", { Tags: Array.from({ length: 50 - Tags.length }, tag) });
  await it.apply(file({ volumeSize: 99 }));
  expect(it.sandbox.calls.map((call) => call.error)).toContain("LimitExceededFault");
  await it.expectSettled(file({ volumeSize: 99 }));
});

test("a comma in a role's name and a long instance prefix fit the tags that hold them", () =>
  world().lifecycle(file({ instancePrefix: "p".repeat(250), iam: { instanceRoleName: "nodes,prod" } })));

test("a placement group is not found by a wildcard", async () => {
  const it = world();
  await it.aws("ec2:CreatePlacementGroup", { GroupName: "close", Strategy: "partition" });
  const plan = await it.plan(file({ placement: { groupName: "clo*" } }));
  expect(errorsOf(plan)).toMatchObject([{ id: "reference-not-found" }]);
});
