import { expect, test } from "vitest";
import { parse } from "yaml";
import { adopt, disown, importFile, listClusters, permissions, scale } from "../../src/api/index.ts";
import { isRead } from "../../src/core/backend.ts";
import { MINUTE } from "../../src/core/clock.ts";
import { buildLikeEksctl, EKSCTL_FILE } from "../adoption/eksctl.ts";
import { clusterFile, configOf, REGION, world } from "../support/world.ts";
import { aboutPermissions, actionsIn, denials, policyFor } from "./support.ts";

async function builtByEksctl() {
  const account = world();
  await buildLikeEksctl(account.aws, () => account.sandbox.clock.sleep(3 * MINUTE));
  return { ...account, config: configOf(EKSCTL_FILE) };
}

const OWN_ALL = { ownNetwork: true, ownRoles: true };

test("the plan policy covers import and list, and the adopt policy covers adopt and --undo", async () => {
  const { sandbox, options, config } = await builtByEksctl();
  sandbox.policy = await policyFor(config, "plan");
  await importFile({ name: config.cluster.metadata.name, region: REGION }, options());
  await listClusters({ region: REGION }, options());

  sandbox.policy = await policyFor(config, "adopt");
  const writes = actionsIn(sandbox.policy).filter((it) => !isRead(it));
  expect(writes.filter((it) => !/Tag|Untag|LaunchTemplate/.test(it))).toEqual([]);
  for (const run of [() => adopt(config, options(OWN_ALL)), () => disown(config, options())]) {
    const { plan, changes } = await run();
    expect(changes.map((it) => it.kind)).toEqual(expect.arrayContaining(["role", "autoScalingGroup", "vpc"]));
    expect(aboutPermissions(plan)).toEqual([]);
  }
  expect(denials(sandbox)).toEqual([]);
});

test("adopt is stopped before its first write, and with --adopted the policy covers all that follows", async () => {
  const { sandbox, options, config, apply, destroy, callsDuring } = await builtByEksctl();
  sandbox.policy = await policyFor(config, "apply");
  const calls = await callsDuring(() =>
    expect(adopt(config, options(OWN_ALL))).rejects.toMatchObject({
      findings: [{ id: "permissions-denied", message: expect.stringContaining("iam:TagRole") }],
    }),
  );
  expect(calls.filter((it) => it.write)).toEqual([]);

  sandbox.policy = (await permissions(config, { adopted: true })).policy;
  await adopt(config, options(OWN_ALL));
  const edited = parse(EKSCTL_FILE);
  for (const group of edited.nodeGroups) Object.assign(group, { maxSize: 9, volumeSize: 123 });
  edited.metadata.tags = { team: "web" };
  const { plan, changes } = await apply(edited, { allowDestructive: true });
  expect(changes.map((it) => it.kind)).toContain("autoScalingGroup");
  expect(aboutPermissions(plan)).toEqual([]);
  expect((await destroy(edited)).changes.map((it) => it.kind)).toContain("role");
  expect(denials(sandbox)).toEqual([]);
});

test("the apply policy covers scale and adopt --undo", async () => {
  const { apply, sandbox, options } = world();
  const config = configOf(
    clusterFile({ managedNodeGroups: [{ name: "a", maxSize: 5 }], nodeGroups: [{ name: "b", maxSize: 5 }] }),
  );
  await apply(config);
  sandbox.policy = await policyFor(config, "apply");
  for (const nodeGroup of ["a", "b"]) await scale(config, { nodeGroup, nodes: 4 }, options());
  expect((await disown(config, options())).changes).not.toEqual([]);
  expect(denials(sandbox)).toEqual([]);
});
