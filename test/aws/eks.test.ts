import { expect, test } from "vitest";
import { tagList } from "../../src/aws/tags.ts";
import { awsError } from "../../src/sandbox/service.ts";
import { fileAt, liveCluster } from "../cluster/support.ts";
import { REGION, world } from "../support/world.ts";

test("a cluster lives and dies in a region where EKS has no Fargate", async () => {
  await world().lifecycle(fileAt("1.34", { metadata: { region: "us-gov-west-1" } }));
});

test("a caller who may not list Fargate profiles is told so", async () => {
  const denied = awsError(
    "AccessDeniedException",
    "User: ci is not authorized to perform: eks:ListFargateProfiles",
    403,
  );
  const before = ({ operation }) => operation === "ListFargateProfiles" && Promise.reject(denied);
  await expect(world({ faults: { before } }).plan(fileAt("1.34"))).rejects.toThrow("eks:ListFargateProfiles");
});

test("an add-on that preserves changes can be installed, and is updated with that setting", async () => {
  const it = world();
  const file = (more?) => fileAt("1.34", { addons: [{ name: "coredns", resolveConflicts: "preserve", ...more }] });
  await it.apply(file());
  const calls = await it.callsDuring(() => it.apply(file({ configurationValues: "replicaCount: 3" })));
  expect(calls.find((call) => call.operation === "UpdateAddon").input.resolveConflicts).toBe("PRESERVE");
});

test("copying the cluster's tags to the group that EKS made does not make that group ours to delete", async () => {
  const it = world();
  await it.apply(fileAt("1.34"));
  const { tags, resourcesVpcConfig } = await liveCluster(it);
  await it.aws("ec2:CreateTags", { Resources: [resourcesVpcConfig.clusterSecurityGroupId], Tags: tagList(tags) });
  await it.expectSettled(fileAt("1.34"));
  await it.destroy({ name: "demo", region: REGION });
  expect(it.sandbox.inventory()).toEqual([]);
});
