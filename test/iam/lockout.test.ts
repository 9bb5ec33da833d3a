import { describe, expect, test } from "vitest";
import { check } from "../../src/api/index.ts";
import { NODE_ROLE, seedRole } from "../support/existing.ts";
import { configOf, errorsOf, firewallFile } from "../support/world.ts";
import {
  addRow,
  authRows,
  entries,
  entry,
  file,
  findingsOf,
  grantByHand,
  roleArn,
  session,
  withNodes,
  withRoles,
  world,
  writesDuring,
} from "./support.ts";

const DESTRUCTIVE = { allowDestructive: true };
const noBootstrap = { bootstrapClusterCreatorAdminPermissions: false };
const errorIds = async (w, wanted) => errorsOf(await w.plan(wanted)).map((it) => it.id);

describe("the lock-out guard", () => {
  test.each([
    ["no entry", [], ["lockout-admin"]],
    ["only a viewer", [entry(roleArn("dev"), "View")], ["lockout-admin"]],
    ["an administrator of one namespace", [entry(roleArn("dev"), "ClusterAdmin", ["a"])], ["lockout-admin"]],
    ["an administrator", [entry(roleArn("dev"))], []],
    ["a group that RBAC may make administrators", [{ principalARN: roleArn("dev"), kubernetesGroups: ["ops"] }], []],
  ])("a new cluster whose creator is no administrator, with %s", async (_, list, ids) => {
    expect(await errorIds(await withRoles("dev"), entries(list, noBootstrap))).toEqual(ids);
  });

  test.each(["API", "API_AND_CONFIG_MAP"])(
    "in %s the last administrator can be swapped, but not removed or weakened",
    async (authenticationMode) => {
      const w = await withRoles("old", "new");
      w.sandbox.callerArn = session("old");
      const only = (...list) => entries(list, { ...noBootstrap, authenticationMode });
      await w.apply(only(entry(roleArn("old"))));
      expect(await errorIds(w, only())).toEqual(["lockout-admin"]);
      expect(await errorIds(w, only(entry(roleArn("old"), "View")))).toEqual(["lockout-admin"]);
      const writes = await writesDuring(w, () => w.apply(only(entry(roleArn("new"))), DESTRUCTIVE));
      expect(writes.filter((it) => it.includes("Access"))).toEqual([
        "CreateAccessEntry",
        "AssociateAccessPolicy",
        "DeleteAccessEntry",
      ]);
    },
  );

  test("the last entry may go when aws-auth has an administrator, or cannot be read", async () => {
    const w = await withRoles("old", "theirs");
    w.sandbox.callerArn = session("old");
    await w.apply(entries([entry(roleArn("old"))], noBootstrap));
    await addRow(w, { rolearn: roleArn("theirs"), groups: ["system:masters"] });
    expect(findingsOf(await w.plan(entries([], noBootstrap)), "lockout-admin")).toEqual([]);
    w.sandbox.callerArn = session("stranger");
    expect(findingsOf(await w.plan(entries([], noBootstrap)), "lockout-admin")).toMatchObject([
      { severity: "warning" },
    ]);
  });

  test.each([
    ["system:masters", ["lockout-admin"]],
    ["system:nodes", ["lockout-nodes"]],
    ["viewers", []],
  ])("the move to API while a row in %s has no entry", async (group, ids) => {
    const w = await withRoles("theirs");
    await w.apply(file());
    await addRow(w, { rolearn: roleArn("theirs"), groups: [group] });
    expect(await errorIds(w, entries([], { authenticationMode: "API" }))).toEqual(ids);
    const given =
      group === "system:nodes" ? { principalARN: roleArn("theirs"), type: "EC2_LINUX" } : entry(roleArn("theirs"));
    expect(await errorIds(w, entries([given], { authenticationMode: "API" }))).toEqual([]);
  });

  test("from CONFIG_MAP to API in one apply, nodes get their entry before aws-auth ends", async () => {
    const w = world();
    const inMode = (authenticationMode) =>
      withNodes({
        accessConfig: { authenticationMode },
        nodeGroups: [{ name: "a" }],
        managedNodeGroups: [{ name: "b" }],
      });
    await w.apply(inMode("CONFIG_MAP"));
    const calls = await w.callsDuring(() => w.apply(inMode("API"), DESTRUCTIVE));
    const order = calls.flatMap((it) =>
      it.operation === "CreateAccessEntry" && !it.error ? "entry" : (it.input?.accessConfig?.authenticationMode ?? []),
    );
    expect(order).toEqual(["API_AND_CONFIG_MAP", "entry", "API"]);
    await w.expectSettled(inMode("API"));
  });

  test("a node role cannot be given a person's entry", async () => {
    const w = world();
    const arn = await seedRole(w.sandbox, { name: "nodes", ...NODE_ROLE });
    const wanted = withNodes({
      accessConfig: { accessEntries: [entry(arn, "View")] },
      nodeGroups: [{ name: "a", iam: { instanceRoleARN: arn } }],
    });
    expect(await errorIds(w, wanted)).toEqual(["lockout-nodes"]);
  });

  test("a node entry cannot leave the file while somebody else's group uses it", async () => {
    const w = world();
    const nodeRole = await seedRole(w.sandbox, { name: "nodes", ...NODE_ROLE });
    await w.apply(entries([{ principalARN: nodeRole, type: "EC2_LINUX" }]));
    const { subnetIds: subnets } = (await w.aws("eks:DescribeCluster", { name: "demo" })).cluster.resourcesVpcConfig;
    const { Subnets } = await w.aws("ec2:DescribeSubnets", { SubnetIds: subnets });
    const open = Subnets.filter((it) => it.MapPublicIpOnLaunch).map((it) => it.SubnetId);
    await w.aws("eks:CreateNodegroup", { clusterName: "demo", nodegroupName: "theirs", nodeRole, subnets: open });
    expect(await errorIds(w, file())).toEqual(["lockout-nodes"]);
  });
});

describe("an administrator who cannot sign in", () => {
  const ANN = "arn:aws:iam::111122223333:user/ann";
  const only = (...arns) =>
    entries(
      arns.map((it) => entry(it)),
      noBootstrap,
    );
  const deleteRole = (w) => w.aws("iam:DeleteRole", { RoleName: "other" });
  const deleteUser = (w) => w.aws("iam:DeleteUser", { UserName: "ann" });

  async function ruledByMe() {
    const w = await withRoles("me", "other");
    await w.aws("iam:CreateUser", { UserName: "ann" });
    w.sandbox.callerArn = session("me");
    await w.apply(only(roleArn("me")));
    return w;
  }

  test.each([
    ["a deleted role", roleArn("other"), [deleteRole]],
    ["a role that was made again", roleArn("other"), [deleteRole, (w) => seedRole(w.sandbox, { name: "other" })]],
    ["a deleted user", ANN, [deleteUser]],
    ["a user who was made again", ANN, [deleteUser, (w) => w.aws("iam:CreateUser", { UserName: "ann" })]],
  ])("the entry of %s does not let the last working one go", async (_, arn, edits) => {
    const w = await ruledByMe();
    await w.sandbox.clock.sleep(60_000);
    await grantByHand(w, arn);
    expect(await errorIds(w, only())).toEqual([]);
    await w.sandbox.clock.sleep(60_000);
    for (const edit of edits) await edit(w);
    expect(errorsOf(await w.plan(only()))).toMatchObject([
      { id: "lockout-admin", message: expect.stringContaining(arn) },
    ]);
  });

  test("nor does one that the file names, though that one may itself go", async () => {
    const w = await ruledByMe();
    await w.apply(only(roleArn("me"), roleArn("other")));
    await deleteRole(w);
    expect(await errorIds(w, only(roleArn("other")))).toEqual(["lockout-admin"]);
    expect(await errorIds(w, only(roleArn("typo")))).toEqual(["lockout-admin", "reference-not-found"]);
    expect(await errorIds(w, only(roleArn("me")))).toEqual([]);
  });

  test.each([
    ["a deleted role", roleArn("gone"), ["lockout-admin"]],
    ["a role with its path, which matches nobody", roleArn("team/other"), ["lockout-admin"]],
    ["a role of another account, which cannot be seen", "arn:aws:iam::444455556666:role/far", []],
  ])("a row in aws-auth for %s", async (_, rolearn, ids) => {
    const w = await ruledByMe();
    await addRow(w, { rolearn, groups: ["system:masters"] });
    expect(await errorIds(w, only())).toEqual(ids);
  });

  test("a new cluster cannot rest on a role that does not exist", async () => {
    expect(await errorIds(world(), only(roleArn("typo")))).toEqual(["lockout-admin", "reference-not-found"]);
  });

  test("check --live says that nobody is left, and a plan that changes nothing does not ask", async () => {
    const w = await withRoles("other");
    const wanted = entries([entry(roleArn("other")), entry(ANN)], { ...noBootstrap, authenticationMode: "API" });
    const found = async () => findingsOf(await check(configOf(wanted), w.options({ live: true })), "lockout-admin");
    await w.aws("iam:CreateUser", { UserName: "ann" });
    await w.apply(wanted);
    await deleteUser(w);
    expect(await found()).toEqual([]);
    await deleteRole(w);
    expect(await found()).toMatchObject([{ severity: "warning" }]);
    const listings = (await w.callsDuring(() => w.plan(wanted))).filter((it) =>
      /^List(Roles|Users)$/.test(it.operation),
    );
    expect(listings.map((it) => it.operation)).toEqual(["ListRoles"]);
  });
});

describe("mappings in the file", () => {
  const mapped = (groups, accessConfig = {}) =>
    file({ accessConfig, iamIdentityMappings: groups ? [{ arn: roleArn("me"), username: "me", groups }] : [] });

  test("the last administrator's row cannot go either", async () => {
    const w = await withRoles("me", "first");
    w.sandbox.callerArn = session("first");
    await w.apply(mapped(["system:masters"]));
    await w.aws("eks:DeleteAccessEntry", { clusterName: "demo", principalArn: roleArn("first") });
    w.sandbox.callerArn = session("me");
    expect(await errorIds(w, mapped(undefined))).toEqual(["lockout-admin"]);
  });

  test.each([
    ["system:masters", "lockout-admin"],
    ["viewers", "aws-auth-row-ends"],
  ])("the move to API ends one in %s only once it has an entry or has left the file", async (group, id) => {
    const w = await withRoles("me");
    await w.apply(mapped([group]));
    const api = { authenticationMode: "API" };
    expect(await errorIds(w, mapped([group], api))).toEqual([id]);
    expect(await errorIds(w, mapped(undefined, api))).toEqual([]);
    const moved = mapped([group], { ...api, accessEntries: [entry(roleArn("me"))] });
    await w.apply(moved);
    await w.expectSettled(moved);
    await w.apply(mapped(undefined, moved.accessConfig), DESTRUCTIVE);
    expect(await authRows(w)).toEqual([]);
  });
});

test.each(["lockout-admin", "no-administrator"])(
  "suppressing %s hides the warning, and never the error",
  async (id) => {
    const documents = [entries([], noBootstrap), firewallFile({ suppress: [{ id, why: "RBAC has one" }] })];
    const { findings, suppressed } = await check(configOf(documents));
    expect(suppressed).toMatchObject([{ id: "lockout-admin", why: "RBAC has one" }]);
    expect(findings.map((it) => it.id)).not.toContain("suppression-refused");
    expect(await errorIds(world(), documents)).toEqual(["lockout-admin"]);
  },
);

test.each([
  ["accessConfig.accessEntries", { accessConfig: { accessEntries: [entry(roleArn("dev"))] } }],
  ["autoModeConfig.enabled", { autoModeConfig: { enabled: true } }],
  [
    "remoteNetworkConfig",
    {
      remoteNetworkConfig: { vpcGatewayID: "tgw-0123456789abcdef0", remoteNodeNetworks: [{ cidrs: ["10.80.0.0/16"] }] },
    },
  ],
])("%s is refused in the mode CONFIG_MAP, whether that is written or live", async (field, more) => {
  const refusal = [{ path: field.split("."), severity: "error" }];
  const inMode = (it) => file({ ...it, accessConfig: { ...it.accessConfig, authenticationMode: "CONFIG_MAP" } });
  expect(() => configOf(inMode(more))).toThrow(
    expect.objectContaining({ findings: [expect.objectContaining(refusal[0])] }),
  );
  const w = world();
  await w.apply(inMode({}));
  expect(findingsOf(await w.plan(file(more)), "needs-access-entries")).toMatchObject(refusal);
});
