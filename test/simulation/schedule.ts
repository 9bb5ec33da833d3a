// A seed decides everything: the edits, the faults, the kills and the rivals.
import assert from "node:assert/strict";
import { plan } from "../../src/api/index.ts";
import { MINUTE, SECOND } from "../../src/core/clock.ts";
import { seededRandom } from "../../src/sandbox/clock.ts";
import { createSandbox } from "../../src/sandbox/index.ts";
import { EDITS, fileOf, NAME, REGION, START } from "./files.ts";
import { assertServing, census, guardForeign } from "./invariants.ts";
import { start } from "./process.ts";

const sandboxFrom = (state, seed = 1) => createSandbox({ state, seed, quotas: { addresses: 20 } });

function explain(error) {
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

export async function stage({ built, seed }) {
  const around = await neighbourhood();
  const sandbox = sandboxFrom((built ? await undisturbed(START) : around).state, seed);
  // Somebody has also let a guest into our cluster, by hand.
  const guest = { clusterName: NAME, principalArn: "arn:aws:iam::444455556666:role/guest" };
  if (built) await sandbox.aws("eks", "CreateAccessEntry", guest, REGION);
  const foreign = guardForeign(around, guest.principalArn);
  const it = {
    sandbox,
    serving: built,
    onWrite(call) {
      foreign(call);
      if (it.serving) assertServing(sandbox);
    },
    run: (command, settings, options = {}) =>
      start(sandbox, command, fileOf(settings), { onWrite: it.onWrite, ...options }),

    /** One more run, with nothing in its way, must leave exactly what an undisturbed one would. */
    async finish(command, settings) {
      await succeed(sandbox, command, fileOf(settings), { onWrite: it.onWrite });
      if (command === "destroy")
        return assert.deepEqual(sandbox.inventory(), around.inventory(), "leak: destroy left a difference");
      const { changes } = await plan(fileOf(settings), { backend: sandbox });
      assert.deepEqual(
        changes.map((change) => `${change.action} ${change.key}`),
        [],
        "convergence: the plan is not empty",
      );
      if (built) await sandbox.aws("eks", "DeleteAccessEntry", guest, REGION);
      const { nat, extraGroup, serviceAccount } = settings;
      const clean = await undisturbed({ ...START, nat, extraGroup, serviceAccount });
      assert.deepEqual(census(sandbox), census(clean), "leak: something is duplicated, left over or missing");
      it.serving = true;
      assertServing(sandbox);
    },
  };
  return it;
}

/** What may end a run in an account that misbehaves. Anything else is a fault in keelson. */
const EXCUSABLE = ["incomplete", "refused", "lease-held", "lease-lost", "unreachable", "not-approved", "blocked"];

async function play(seed, story) {
  const random = seededRandom(seed * 7919);
  const chance = (share) => random() < share;
  const upTo = (most) => 1 + Math.floor(random() * most);
  const pick = (items) => items[upTo(items.length) - 1];

  const world = await stage({ built: chance(0.7), seed });
  const { sandbox } = world;
  const lagMs = chance(0.5) ? upTo(20) * SECOND : 0;
  const weather = () => ({
    throttle: chance(0.4) ? random() * 0.3 : 0,
    serverErrors: chance(0.4) ? random() * 0.1 : 0,
    lostReplies: chance(0.5) ? random() * 0.3 : 0,
    shortPages: chance(0.3) ? 0.3 : 0,
    failures: chance(0.25) ? 0.2 : 0,
    latencyMs: chance(0.3) ? 50 : 0,
    lagMs,
  });

  async function troubled(command, settings) {
    const kill = () =>
      pick([{}, { killAfterWrites: upTo(world.serving ? 12 : 70) }, { killAfterMs: upTo(15 * MINUTE) }]);
    const runners = chance(0.2) ? [kill(), kill()] : [kill()];
    sandbox.faults = weather();
    story.push(`${command} ${JSON.stringify({ runners, faults: sandbox.faults })}`);
    const outcomes = await Promise.all(
      runners.map(async (options, index) => {
        await sandbox.clock.sleep(index * upTo(pick([SECOND, 2 * MINUTE])));
        return world.run(command, settings, options);
      }),
    );
    for (const { error, killed } of outcomes) {
      story.push(`  ${error ? explain(error) : killed ? "killed" : "succeeded"}`);
      assert.ok(!error || EXCUSABLE.includes(error.code), `crash: ${error && explain(error)}`);
    }
  }

  /** What a fault has doomed still has to play out, and what lags has to catch up, before a run can be expected to pass. */
  async function calm() {
    const doomed = story.some((line) => line.includes('"failures":0.2'));
    sandbox.faults = {};
    await sandbox.clock.sleep(doomed ? 45 * MINUTE : lagMs);
  }

  let settings = START;
  const destroys = world.serving && chance(0.2);
  for (let runs = destroys ? upTo(2) - 1 : upTo(2); runs > 0; runs -= 1) {
    for (let edits = world.serving ? upTo(2) : upTo(2) - 1; edits > 0; edits -= 1) {
      const [name, edit] = pick(Object.entries(EDITS));
      story.push(name);
      settings = edit(settings);
    }
    await troubled("apply", settings);
  }
  if (destroys || chance(0.1)) {
    world.serving = false;
    await troubled("destroy", settings);
    await calm();
    return world.finish("destroy", settings);
  }
  await calm();
  return world.finish("apply", settings);
}

export async function simulate(seed) {
  const story = [];
  try {
    await play(seed, story);
  } catch (error) {
    throw new Error(`Seed ${seed} (npm run simulate -- ${seed} ${seed}): ${error.message}\n${story.join("\n")}`, {
      cause: error,
    });
  }
}
