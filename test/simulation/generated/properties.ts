// What must hold for any file. Each property gives the fate of every file of a trial that it reached, or throws.
import assert from "node:assert/strict";
import { adopt, apply, disown, importFile, parseConfig, plan } from "../../../src/api/index.ts";
import { MINUTE } from "../../../src/core/clock.ts";
import { differencesIn } from "../../adoption/support.ts";
import { errorsOf } from "../../support/world.ts";
import { explain } from "../stage.ts";
import { sandboxFor, validated } from "./trial.ts";

export const FATES = { invalid: "refused by validate", blocked: "refused by plan", applied: "applied" };

/** How a plan may refuse a file. Any other error is a crash, or AWS's refusal passed on with no place and no fix. */
const REFUSALS = ["invalid-input", "blocked", "wrong-account"];

function unlessRefused(error) {
  if (!REFUSALS.includes(error.code)) throw error;
}

const during = (step, action) => action().catch((error) => assert.fail(`${step}: ${explain(error)}`));

async function assertEmptyPlan(config, backend) {
  const differences = differencesIn(await plan(config, { backend }));
  assert.ok(!differences, `the plan is not empty: ${differences}`);
}

async function fateOf(config, backend) {
  if (!config) return FATES.invalid;
  backend.calls = [];
  try {
    await apply(config, { backend, allowDestructive: true });
  } catch (error) {
    if (backend.calls.some((it) => it.write) || !REFUSALS.includes(error.code)) throw error;
    const planned = await plan(config, { backend }).catch(unlessRefused);
    if (planned && !errorsOf(planned).length) throw error;
    return FATES.blocked;
  }
  // What AWS has accepted may still fail.
  await backend.clock.sleep(30 * MINUTE);
  return FATES.applied;
}

/** Applies the files in turn, and runs `check` after each that applies. */
async function afterEachApply(trial, check, onFailure) {
  const backend = sandboxFor(trial);
  const fates = [];
  for (const file of trial.files) {
    const config = validated(file);
    fates.push(await during("apply", () => fateOf(config, backend)).catch(onFailure));
    if (fates.at(-1) === FATES.applied) await check(config, backend, fates.length === trial.files.length);
  }
  return fates;
}

async function assertImports(metadata, backend) {
  const { text } = await importFile(metadata, { backend });
  const config = parseConfig(text);
  await assertEmptyPlan(config, backend);
  return config;
}

async function assertRoundTrip(config, backend, seed) {
  const { name, region } = config.cluster.metadata;
  const imports = (step) => during(step, () => assertImports({ name, region }, backend));
  await imports("import");
  await during("adopt --undo", () => disown(config, { backend }));
  const imported = await imports("import after adopt --undo");
  const [which, adopted] = seed % 2 ? ["the imported file", imported] : ["the first file", config];
  await during(`adopt with ${which}`, async () => {
    await adopt(adopted, { backend, ownNetwork: true, ownRoles: true });
    await assertEmptyPlan(adopted, backend);
  });
  await imports(`import after adopt with ${which}`);
}

export const PROPERTIES = {
  /** No error in the plan means that apply succeeds, and that the next plan is empty. */
  applies: (trial) =>
    afterEachApply(trial, (config, backend) => during("after apply", () => assertEmptyPlan(config, backend))),

  /** What applies can be imported as a valid file with an empty plan, also after `adopt --undo` and after `adopt`. */
  imports: (trial) =>
    afterEachApply(
      trial,
      (config, backend, isLast) => isLast && assertRoundTrip(config, backend, trial.seed),
      () => "failed to apply",
    ),
};
