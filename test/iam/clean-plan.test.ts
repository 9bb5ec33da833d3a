// What IAM or Kubernetes would refuse only once the cluster is built.
import { expect, test } from "vitest";
import { NODE_ROLE, seedRole } from "../support/existing.ts";
import { clusterFile, errorsOf } from "../support/world.ts";
import { file, roleArn, world } from "./support.ts";

const errorIds = async (w, wanted) => errorsOf(await w.plan(wanted)).map((it) => it.id);

test.each([
  ["us-west-2", "aws-cn", ["invalid-value"]],
  ["us-gov-west-1", "aws", ["invalid-value"]],
  ["us-gov-west-1", "aws-us-gov", []],
  ["us-gov-west-1", "*", []],
])("in %s, a policy with an ARN of the partition %s", async (region, partition, ids) => {
  const attachPolicy = { Statement: [{ Effect: "Allow", Action: "s3:*", Resource: `arn:${partition}:s3:::b` }] };
  const iam = { withOIDC: true, serviceAccounts: [{ metadata: { name: "a" }, attachPolicy }] };
  expect(await errorIds(world(), file({ metadata: { region }, iam }))).toEqual(ids);
});

test("Auto Mode and a self-managed group cannot share a role", async () => {
  const w = world();
  for (const name of ["auto", "nodes"]) await seedRole(w.sandbox, { name, ...NODE_ROLE });
  const sharing = (name) =>
    clusterFile({
      autoModeConfig: { enabled: true, nodeRoleARN: roleArn("auto") },
      addons: [{ name: "vpc-cni" }],
      nodeGroups: [{ name: "a", iam: { instanceRoleARN: roleArn(name) } }],
    });
  expect(await errorIds(w, sharing("auto"))).toEqual(["field-conflict"]);
  expect(await errorIds(w, sharing("nodes"))).toEqual([]);
});
