import { expect, test } from "vitest";
import { adopt, apply, destroy, disown, scale } from "../../src/api/index.ts";
import { policyOf } from "../../src/core/policy.ts";
import { seedRole } from "../support/existing.ts";
import { clusterFile, configOf, REGION, world } from "../support/world.ts";
import { aboutPermissions } from "./support.ts";

const FILE = clusterFile({ iam: { withOIDC: true }, managedNodeGroups: [{ name: "a" }] });

const allow = (Action, more = {}) => ({ Effect: "Allow", Action, Resource: "*", ...more });
const deny = (Action, more = {}) => ({ ...allow(Action, more), Effect: "Deny" });
const allBut = (...actions) => policyOf({ Effect: "Allow", NotAction: actions, Resource: "*" });
const isSimulation = (call) => call.operation === "SimulatePrincipalPolicy";
const listed = ({ message }) => message.match(/\b(?!arn)\w+:[A-Z]\w+/g);

test("F20: every denied action is listed before the first write, and apply goes on once they are allowed", async () => {
  const missing = ["eks:DescribeNodegroup", "iam:CreateRole", "iam:PassRole", "iam:TagOpenIDConnectProvider"];
  const account = world({ policy: allBut(...missing) });
  const error = await account.apply(FILE).catch((it) => it);
  expect(error.code).toBe("blocked");
  expect(error.findings).toMatchObject([
    { id: "permissions-denied", fix: expect.stringContaining("keelson permissions") },
  ]);
  expect(listed(error.findings[0])).toEqual(missing);
  expect(aboutPermissions(await account.plan(FILE))).toMatchObject([{ severity: "error" }]);
  expect(account.sandbox.calls.filter((it) => it.write)).toEqual([]);

  account.sandbox.policy = undefined;
  await account.apply(FILE);
  await account.expectSettled(FILE);
});

test("F20: a denied image parameter does not hide the denied writes", async () => {
  const account = world({ policy: allBut("ssm:GetParameter", "iam:CreateRole") });
  const error = await account.apply(clusterFile({ nodeGroups: [{ name: "a" }] })).catch((it) => it);
  expect(error.code).toBe("access-denied");
  expect(listed(error.findings[0])).toEqual(["iam:CreateRole", "ssm:GetParameter"]);
});

test("only what this plan does is asked about, and destroy is checked too", async () => {
  const account = world();
  await account.apply(FILE);
  account.sandbox.policy = allBut("iam:CreateRole", "iam:DeleteRole", "ec2:DeleteVpc");
  const bigger = { ...FILE, managedNodeGroups: [{ name: "a", maxSize: 9 }] };
  expect(aboutPermissions((await account.apply(bigger)).plan)).toEqual([]);

  const before = account.sandbox.inventory();
  const error = await account.destroy(bigger).catch((it) => it);
  expect(listed(error.findings[0])).toEqual(["ec2:DeleteVpc", "iam:DeleteRole"]);
  expect(account.sandbox.inventory()).toEqual(before);
});

test("an administrator costs one simulation for a whole apply, and a plan with no changes costs none", async () => {
  const account = world();
  expect((await account.callsDuring(() => account.apply(FILE))).filter(isSimulation)).toHaveLength(1);
  expect((await account.callsDuring(() => account.plan(FILE))).filter(isSimulation)).toEqual([]);
});

const IAM = "arn:aws:iam::123456789012";
const rest = (...services) => ({ Effect: "Allow", NotAction: services, Resource: "*" });
const EC2_TYPES =
  "vpc subnet internet-gateway elastic-ip natgateway route-table security-group security-group-rule launch-template instance";

test.each([
  [
    "a region",
    [
      allow("*"),
      { ...rest("iam:*"), Effect: "Deny", Condition: { StringNotEquals: { "aws:RequestedRegion": "us-west-2" } } },
    ],
    [],
  ],
  [
    "paths and types of resource",
    [
      rest("iam:*", "ec2:*"),
      allow(["iam:Get*", "iam:List*", "iam:Simulate*", "iam:CreateServiceLinkedRole", "ec2:Describe*"]),
      allow("iam:*", {
        Resource: [`${IAM}:role/keelson/*`, `${IAM}:oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/*`],
      }),
      allow("ec2:*", { Resource: EC2_TYPES.split(" ").map((type) => `arn:aws:ec2:us-west-2:123456789012:${type}/*`) }),
    ],
    [],
  ],
  [
    "a tag",
    [
      rest("iam:CreateRole"),
      allow("iam:CreateRole", { Condition: { Null: { "aws:RequestTag/keelson:owner": "false" } } }),
    ],
    ["permissions-unknown"],
  ],
  [
    "all but service-linked roles, which may exist",
    [allow("*"), deny("iam:CreateServiceLinkedRole")],
    ["permissions-unknown"],
  ],
  ["all but the simulator", [rest("iam:SimulatePrincipalPolicy")], ["permissions-unknown"]],
])("a policy that works, limited to %s, is not refused", async (_, statements, ids) => {
  const { plan } = await world({ policy: policyOf(...statements) }).apply(FILE);
  expect(aboutPermissions(plan)).toMatchObject(ids.map((id) => ({ id, severity: "info" })));
});

test("a role that may only read is warned by plan, and stopped by apply", async () => {
  const account = world({ policy: policyOf(allow(["*:Describe*", "*:List*", "*:Get*", "iam:Simulate*"])) });
  expect(aboutPermissions(await account.plan(FILE))[0]).toMatchObject({
    id: "permissions-denied",
    severity: "warning",
  });
  await expect(account.apply(FILE)).rejects.toMatchObject({ code: "blocked" });
});

test("a session is simulated as its role, path and all", async () => {
  const account = world({ callerArn: "arn:aws:sts::123456789012:assumed-role/deploy/ci" });
  const arn = await seedRole(account.sandbox, { name: "deploy", path: "/teams/platform/" });
  await account.plan(FILE);
  expect(account.sandbox.calls.filter(isSimulation).map((it) => it.input.PolicySourceArn)).toEqual([arn]);
});

test.each([`${IAM}:root`, "arn:aws:sts::123456789012:federated-user/ann"])(
  "for %s it is unknown",
  async (callerArn) => {
    const account = world({ callerArn });
    expect(aboutPermissions(await account.plan(FILE))).toMatchObject([{ id: "permissions-unknown" }]);
    expect(account.sandbox.calls.filter(isSimulation)).toEqual([]);
  },
);

test("a simulator that answers 500 is asked once", async () => {
  const before = (call) => {
    if (isSimulation(call)) throw Object.assign(new Error("no"), { $metadata: { httpStatusCode: 500 } });
  };
  const account = world({ faults: { before } });
  expect(aboutPermissions(await account.plan(FILE))).toMatchObject([{ id: "permissions-unknown" }]);
  expect(account.sandbox.calls.filter(isSimulation)).toHaveLength(1);
});

test("a pod identity's target role need not be passed", async () => {
  const account = world({ policy: policyOf(allow("*"), deny("iam:PassRole", { Resource: "*:role/target" })) });
  const targetRoleARN = await seedRole(account.sandbox, { name: "target" });
  const podIdentityAssociations = [{ namespace: "shop", serviceAccountName: "reader", targetRoleARN }];
  const file = clusterFile({ iam: { podIdentityAssociations }, addons: [{ name: "eks-pod-identity-agent" }] });
  expect(aboutPermissions((await account.apply(file)).plan)).toEqual([]);
});

test("a wrong denial names the way past it, in each command that writes", async () => {
  const { sandbox } = world();
  const EvaluationResults = (input) =>
    input.ActionNames.map((EvalActionName) => ({ EvalActionName, EvalDecision: "implicitDeny" }));
  const backend = {
    clock: sandbox.clock,
    random: sandbox.random,
    kubernetes: (...args) => sandbox.kubernetes(...args),
    aws: async (service, operation, input, region) =>
      isSimulation({ operation })
        ? { EvaluationResults: EvaluationResults(input) }
        : sandbox.aws(service, operation, input, region),
  };
  const config = configOf(clusterFile({ managedNodeGroups: [{ name: "a", maxSize: 5 }] }));
  const grow = (file, options) => scale(file, { nodeGroup: "a", nodes: 4 }, options);
  const adoptAll = (file, options) => adopt(file, { ...options, ownNetwork: true, ownRoles: true });
  for (const command of [apply, grow, disown, adoptAll, destroy]) {
    const { findings } = await command(config, { backend }).catch((it) => it);
    expect(findings).toContainEqual(
      expect.objectContaining({ id: "permissions-denied", fix: expect.stringContaining("--skip-permission-check") }),
    );
    await command(config, { backend, skipPermissionCheck: true });
  }
  expect(await sandbox.aws("eks", "ListClusters", {}, REGION)).toMatchObject({ clusters: [] });
});
