import { expect, test } from "vitest";
import { MINUTE } from "../../src/core/clock.ts";
import { instancesOf } from "../support/holdings.ts";
import { refusingLag } from "../support/strict-eks.ts";
import { EDITS, fileOf, NAME, START } from "./files.ts";
import { explain, saved, stage } from "./stage.ts";

/** Kills a run after its first write, then another after its second, and so on. `rerun` follows each. */
async function afterEachWrite({ built, prepare, command = "apply", settings, choices }, rerun) {
  let kills = 0;
  let savedPlan: unknown;
  for (let killed = true; killed; ) {
    const world = await stage({ built, seed: 3 });
    await prepare?.(world);
    world.serving &&= command === "apply";
    // The rerun has the same saved plan, and no consent that the first run did not need.
    if (command === "apply") savedPlan ??= await saved(world.sandbox, fileOf(settings), choices);
    const options = savedPlan ? { savedPlan, allowDestructive: Boolean(built), rollback: choices?.rollback } : {};
    ({ killed } = await world.run(command, fileOf(settings), {
      ...options,
      killAfterWrites: kills + 1,
      skipIdle: true,
    }));
    await rerun(world, options).catch((error) => {
      error.message = `Killed after write ${kills + 1}: ${error.message}`;
      throw error;
    });
    if (killed) kills += 1;
  }
  return kills;
}

test.each([
  { name: "create", built: false, settings: START },
  {
    name: "replacing two node groups",
    built: true,
    settings: EDITS["replace self-managed nodes"](EDITS["replace managed nodes"](START)),
  },
  { name: "shrinking", built: true, prepare: (it) => it.grow(5), settings: EDITS["lower the bounds"](START) },
  { name: "destroy", built: true, command: "destroy", settings: START },
])("killed after any one write of $name, the rerun converges", async (it) => {
  const finish = (world, options) => world.finish(it.command ?? "apply", it.settings, options);
  expect(await afterEachWrite(it, finish)).toBeGreaterThan(8);
});

/** Three groups of two nodes, which make two waves. */
const THREE = { ...START, extraGroup: true };

test.each([
  {
    name: "a patch",
    built: THREE,
    settings: THREE,
    choices: { update: true },
    launches: { own: 2, extra: 2, managed: 2 },
  },
  { name: "an upgrade by three minors", settings: { ...START, minor: 36 }, launches: { own: 2, managed: 2 } },
  {
    name: "an upgrade with --target, where EKS lets no managed group lag",
    prepare: ({ sandbox }) => Object.assign(sandbox.faults, refusingLag(sandbox)),
    settings: { ...START, minor: 36 },
    choices: { target: ["managed"] },
    launches: { managed: 6 },
  },
  {
    name: "a rollback",
    built: { ...START, minor: 34 },
    settings: START,
    choices: { rollback: true },
    launches: { own: 2, managed: 2 },
  },
])("killed after any one write of $name, no node is replaced again and no pod is lost", async (it) => {
  const kills = await afterEachWrite({ built: true, ...it }, async (world, options) => {
    await world.finish("apply", it.settings, options);
    expect(world.launches()).toEqual(it.launches);
    expect(world.pods.casualties()).toEqual([]);
  });
  expect(kills).toBeGreaterThan(8);
});

test.each([
  // The old group serves beside the new one.
  { canary: "own", left: [2, 2], choices: { update: ["images"] } },
  {
    canary: "extra",
    left: [2],
    on: { "eks.amazonaws.com/nodegroup": "extra" },
    choices: { update: ["images"], target: ["extra", "managed"] },
  },
])("killed after any one write of a patch that breaks a workload on $canary, no rerun goes further", async (it) => {
  async function prepare({ pods, sandbox }) {
    await pods.deployment("frail", { replicas: 6, nodeSelector: it.on, failsOnNodesAfter: sandbox.clock.now() });
    await sandbox.clock.sleep(MINUTE);
  }
  const kills = await afterEachWrite({ ...it, built: THREE, settings: THREE, prepare }, async (world, options) => {
    for (const again of [options, it.choices]) {
      const { error } = await world.run("apply", fileOf(THREE), again);
      expect(error ? explain(error) : "It succeeded.").toContain("Deployment default/frail");
    }
    expect(Object.keys(world.launches())).toEqual([it.canary]);
    expect(Object.values(instancesOf(world.sandbox, NAME)[it.canary])).toEqual(it.left);
    expect(world.pods.casualties()).toEqual([]);
    expect((await world.pods.nodes()).filter((node) => node.cordoned)).toEqual([]);
  });
  expect(kills).toBeGreaterThan(2);
});
