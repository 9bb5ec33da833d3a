// What IAM or Kubernetes would refuse only once the cluster is built.
import { describe, expect, test } from "vitest";
import { NODE_ROLE, seedRole } from "../support/existing.ts";
import { clusterFile, errorsOf } from "../support/world.ts";
import { entry, file, findingsOf, roleArn, session, withRoles, world } from "./support.ts";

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

describe("Kubernetes objects, where the creator is no administrator", () => {
  const ROW = { iamIdentityMappings: [{ account: "444455556666" }] };
  const admitting = (others, more = {}) =>
    file({
      accessConfig: {
        bootstrapClusterCreatorAdminPermissions: false,
        accessEntries: [entry(roleArn("ops")), ...others],
      },
      ...more,
    });

  async function asDeployer() {
    const w = await withRoles("ops", "deployer");
    w.sandbox.callerArn = session("deployer");
    return w;
  }

  test.each([
    ["no entry", [], ["lockout-caller"]],
    ["a viewer's entry", [entry(roleArn("deployer"), "View")], ["lockout-caller"]],
    ["an administrator's entry", [entry(roleArn("deployer"))], []],
  ])("in a new cluster, for a caller with %s", async (_, own, ids) => {
    expect(await errorIds(await asDeployer(), admitting(own, ROW))).toEqual(ids);
  });

  test("in a live cluster, they are refused until the file admits the caller", async () => {
    const w = await asDeployer();
    await w.apply(admitting([]));
    expect(await errorIds(w, admitting([], ROW))).toEqual(["lockout-caller"]);
    await w.apply(admitting([entry(roleArn("deployer"))], ROW));
  });

  test("a role that only plans is warned, since another will apply", async () => {
    const w = await asDeployer();
    const Action = ["*:Describe*", "*:List*", "*:Get*", "iam:Simulate*"];
    const policy = { Statement: [{ Effect: "Allow", Action, Resource: "*" }] };
    w.sandbox.policy = policy;
    expect(findingsOf(await w.plan(admitting([], ROW)), "lockout-caller")).toMatchObject([{ severity: "warning" }]);
  });
});
