// A field that names something in AWS needs a place in src/planning/given/, or its specimen fails here.
import { expect, test } from "vitest";
import { createAssumer } from "../../src/sandbox/assume/index.ts";
import { AROUND_GROUPS, CLUSTER_PARTS, GROUP_KINDS, GROUP_PARTS } from "../cases/specimens.ts";
import { outcomeOf } from "../cases/trials.ts";
import { clusterFile, errorsOf, world } from "../support/world.ts";

const assuming = (options?) => world({ ...options, assumer: createAssumer(() => {}) });
const isValid = (file) => !errorsOf(outcomeOf(file)).length;

const running = assuming({ account: "111122223333" });
await running.apply(clusterFile(AROUND_GROUPS));

/** Each part in the first managed and the first self-managed kind of group that takes it. */
const groups = GROUP_PARTS.flatMap((part) =>
  ["managedNodeGroups", "nodeGroups"].flatMap(
    (list) =>
      GROUP_KINDS.filter((it) => it.list === list)
        .map(({ group }) => ({ [list]: [{ name: "web", ...group, ...part }] }))
        .find((it) => isValid(clusterFile({ ...AROUND_GROUPS, ...it }))) ?? [],
  ),
);
// EKS takes another period for the autoscaler only on a provisioned tier.
const clusters = CLUSTER_PARTS.map((it) =>
  it.kubeControllerManagerConfig ? { ...it, controlPlaneScalingConfig: { tier: "tier-xl" } } : it,
).filter((it) => isValid(clusterFile(it)));
const kinds = GROUP_KINDS.map(({ list, group }) => ({ [list]: [{ name: "web", ...group }] }));

test.each(clusters)("applies on a sandbox that assumes: %j", async (part) => {
  const it = assuming();
  await it.apply(clusterFile(part));
  expect((await it.plan(clusterFile(part))).changes).toEqual([]);
});

test.each([...groups, ...kinds])("applies to a cluster in a sandbox that assumes: %j", async (part) => {
  const it = assuming({ state: running.sandbox.state, seed: 2 });
  const file = clusterFile({ ...AROUND_GROUPS, ...part });
  await it.apply(file);
  expect((await it.plan(file)).changes).toEqual([]);
});
