import { expect, test } from "vitest";
import { tagList } from "../../src/aws/tags.ts";
import { awsError } from "../../src/sandbox/service.ts";
import { fileAt, liveCluster, rewriting, workers, writesDuring } from "../cluster/support.ts";
import { NODE_ROLE, seedRole } from "../support/existing.ts";
import { clusterFile, REGION, summary, world } from "../support/world.ts";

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

test("a group is not replaced for having its role's ARN without the path, as eksctl gives it", async () => {
  const it = world();
  const instanceRoleARN = await seedRole(it.sandbox, { ...NODE_ROLE, name: "nodes", path: "/team/" });
  const file = fileAt("1.34", { managedNodeGroups: [{ ...workers, iam: { instanceRoleARN } }] });
  await it.apply(file);
  const pathless = rewriting(it, "DescribeNodegroup", ({ nodegroup }) => ({
    nodegroup: { ...nodegroup, nodeRole: instanceRoleARN.replace("/team/", "/") },
  }));
  expect(summary(await it.plan(file, pathless))).toEqual([]);
});

test("a role that the file names without its path is not taken out of its profile on every apply", async () => {
  const it = world();
  const arn = await seedRole(it.sandbox, { ...NODE_ROLE, name: "nodes", path: "/team/" });
  await it.lifecycle(
    clusterFile({
      accessConfig: { authenticationMode: "CONFIG_MAP" },
      nodeGroups: [{ name: "own", iam: { instanceRoleARN: arn.replace("/team/", "/") } }],
    }),
  );
});

test("new node groups, add-ons and access entries that reads do not show yet are each made once", async () => {
  const it = world();
  const principalARN = await seedRole(it.sandbox, { name: "viewer" });
  await it.apply(fileAt("1.34"));
  const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
  const file = fileAt("1.34", {
    managedNodeGroups: [workers, { name: "more" }],
    addons: [{ name: "eks-pod-identity-agent" }],
    accessConfig: {
      accessEntries: [{ principalARN, accessPolicies: [{ policyARN, accessScope: { type: "cluster" } }] }],
    },
  });
  it.sandbox.faults = { lagMs: 20_000, match: /^eks:/ };
  const calls = (await it.callsDuring(() => it.apply(file))).filter(({ service }) => service === "eks");
  const operations = (error) => calls.filter((call) => call.error === error).map((call) => call.operation);
  expect(operations("ResourceNotFoundException")).toEqual(
    expect.arrayContaining(["DescribeNodegroup", "DescribeAddon", "AssociateAccessPolicy"]),
  );
  const creations = calls.map((call) => call.operation).filter((name) => name.startsWith("Create"));
  expect(creations.sort()).toEqual(["CreateAccessEntry", "CreateAddon", "CreateNodegroup"]);
  await it.expectSettled(file);
});

test("a group that AWS reads back otherwise than it was made is replaced once at most, and the field is named", async () => {
  const it = world();
  await it.apply(fileAt("1.34"));
  const misread = rewriting(it, "DescribeNodegroup", ({ nodegroup }) => ({
    nodegroup: { ...nodegroup, capacityType: "SPOT" },
  }));
  const creations = await writesDuring(it, /CreateNodegroup/, () =>
    expect(it.apply(fileAt("1.34"), { ...misread, allowDestructive: true })).rejects.toThrow(
      /replaced.*workers \(capacityType\)/,
    ),
  );
  expect(creations).toHaveLength(1);
});
