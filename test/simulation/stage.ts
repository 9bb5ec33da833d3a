// An account to run keelson in, with the checks that follow each of its writes.
import assert from "node:assert/strict";
import { plan, savePlan } from "../../src/api/index.ts";
import { MINUTE } from "../../src/core/clock.ts";
import { createSandbox } from "../../src/sandbox/index.ts";
import { instancesOf, total } from "../support/holdings.ts";
import { addNeighbour } from "../support/neighbour.ts";
import { workloads } from "../support/workloads.ts";
import { configOf } from "../support/world.ts";
import { fileOf, NAME, REGION, START } from "./files.ts";
import { assertAtRest, assertServing, census, countLaunches, guardForeign, guardSizes } from "./invariants.ts";
import { start } from "./process.ts";

const sandboxFrom = (state, seed = 1) => createSandbox({ state, seed, insideVpc: true, quotas: { addresses: 20 } });

export function explain(error) {
  return [
    error.message,
    ...(error.findings ?? []).map((it) => it.message),
    error.code === "internal" && error.cause?.stack,
  ]
    .filter(Boolean)
    .join("\n");
}

async function succeed(sandbox, command, config, options = {}) {
  const { error, writes } = await start(sandbox, command, config, options);
  if (error) assert.fail(`convergence: ${command} failed on a healthy account: ${explain(error)}`);
  return writes;
}

const once = (make) => {
  const made = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!made.has(key)) made.set(key, make(...args));
    return made.get(key);
  };
};

/** An account that holds somebody else's cluster, with a name that starts like ours. */
const neighbourhood = once(async () => {
  const sandbox = sandboxFrom(undefined);
  await succeed(sandbox, "apply", fileOf(START, `${NAME}-2`));
  return sandbox;
});

/** What an undisturbed apply of these settings leaves. */
const undisturbed = once(async (settings) => {
  const sandbox = sandboxFrom((await neighbourhood()).state, 2);
  await succeed(sandbox, "apply", fileOf(settings));
  return sandbox;
});

/** The cluster as it starts, with pods on it that a budget protects. */
const inUse = once(async () => {
  const sandbox = sandboxFrom((await undisturbed(START)).state, 3);
  const pods = workloads(sandbox, { cluster: NAME });
  await pods.deployment("shop", { replicas: 4, budget: { minAvailable: 3 } });
  await pods.deployment("agent", { replicas: 2, budget: { maxUnavailable: 1 }, toleratesAll: true });
  await sandbox.clock.sleep(MINUTE);
  await pods.pods();
  return { sandbox };
});

/** The same, beside a cluster that uses its roles, its network and its shared security group. */
const shared = once(async () => {
  const sandbox = sandboxFrom((await inUse()).sandbox.state, 4);
  const shares = ["clusterRole", "securityGroup", "network"];
  return { sandbox, neighbour: await addNeighbour(sandbox, { host: NAME, region: REGION, shares }) };
});

/** Long enough for a newer image of each series and version of each add-on to come out. */
export const A_WHILE = 40 * 24 * 60 * MINUTE;

/** The cluster in use, a while after it was built, and then brought to these settings. */
const aged = once(async (settings) => {
  const sandbox = sandboxFrom((await inUse()).sandbox.state, 5);
  await succeed(sandbox, "apply", fileOf({ ...settings, minor: START.minor }));
  await sandbox.clock.sleep(A_WHILE);
  await succeed(sandbox, "apply", fileOf(settings));
  return { sandbox };
});

export const saved = async (sandbox, config, choices = {}) =>
  savePlan(await plan(config, { backend: sandbox, ...choices }), config);

/** The plan that was saved before the cluster was built. */
export const firstPlan = once(async () => saved(sandboxFrom((await neighbourhood()).state), fileOf(START)));

/** `built` is whether the cluster exists, or the settings of one that has aged. */
export async function stage({ built, sharing = false, seed }) {
  const around = await neighbourhood();
  const running = () => (sharing ? shared() : built === true ? inUse() : aged(built));
  const from = built ? await running() : { sandbox: around };
  const sandbox = sandboxFrom(from.sandbox.state, 100 + seed);
  let { neighbour } = from;
  // Somebody has also let a guest into our cluster, by hand.
  const guest = { clusterName: NAME, principalArn: "arn:aws:iam::444455556666:role/guest" };
  if (built) await sandbox.aws("eks", "CreateAccessEntry", guest, REGION);
  const foreign = guardForeign(around, guest.principalArn);
  const pods = workloads(sandbox, { cluster: NAME });
  const sizes = guardSizes(sandbox);
  const launches = countLaunches(sandbox);

  function check() {
    assert.deepEqual(neighbour?.losses(sandbox) ?? [], [], "neighbour: it has lost what it uses");
    launches();
    if (!it.serving) return;
    assertServing(sandbox);
    sizes.check();
    assert.deepEqual(pods.againstBudget(), [], "budget: a pod was ended against it");
    it.unharmed?.();
  }

  function onWrite(call) {
    foreign(call);
    check();
  }

  const it = {
    sandbox,
    pods,
    check,
    launches,
    serving: Boolean(built),
    /** Set while nobody has agreed to any harm. */
    unharmed: undefined,
    run(command, config, options = {}) {
      if (!it.unharmed) sizes.agreeTo(config.cluster.managedNodeGroups[0].maxSize);
      const watch = (call) => [onWrite, options.onWrite].map((each) => each?.(call));
      return start(sandbox, command, config, { ...options, onWrite: watch });
    },

    async grow(size) {
      for (const group of ["managed", `keelson.${NAME}.own`]) await pods.autoscale(size, group);
      await sandbox.clock.sleep(10 * MINUTE);
    },

    /** One more run, with nothing in its way, must leave exactly what an undisturbed one would. */
    async finish(command, settings, options = {}) {
      const config = fileOf(settings);
      check();
      const leaving = neighbour;
      neighbour = undefined;
      if (leaving) await succeed(sandbox, "destroy", configOf(leaving.file), { onWrite });
      sizes.agreeTo(settings.maxSize);
      await succeed(sandbox, command, config, { ...options, onWrite });
      if (command === "destroy")
        return assert.deepEqual(sandbox.inventory(), around.inventory(), "leak: destroy left a difference");
      const { target, update } = options.savedPlan ?? options;
      const { changes } = await plan(config, { backend: sandbox, target, update });
      assert.deepEqual(
        changes.map((change) => `${change.action} ${change.key}`),
        [],
        "convergence: the plan is not empty",
      );
      check();
      // The sandbox drops the nodes of instances that have ended only when somebody looks.
      await pods.nodes();
      assertAtRest(sandbox);
      sizes.agreeTo(2);
      for (const [nodeGroup, instances] of Object.entries(instancesOf(sandbox, NAME))) {
        if (total(instances) === 2) continue;
        await succeed(sandbox, "scale", config, { target: { nodeGroup, nodes: 2 }, onWrite });
        await sandbox.clock.sleep(10 * MINUTE);
        await sandbox.settle();
      }
      if (built) await sandbox.aws("eks", "DeleteAccessEntry", guest, REGION);
      const { nat, extraGroup, serviceAccount } = settings;
      const clean = await undisturbed({ ...START, nat, extraGroup, serviceAccount });
      assert.deepEqual(census(sandbox), census(clean), "leak: something is duplicated, left over or missing");
      it.serving = true;
      check();
    },
  };
  return it;
}
