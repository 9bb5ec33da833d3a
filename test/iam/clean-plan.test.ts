// What IAM or Kubernetes would refuse only once the cluster is built.
import { expect, test } from "vitest";
import { errorsOf } from "../support/world.ts";
import { file, world } from "./support.ts";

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
