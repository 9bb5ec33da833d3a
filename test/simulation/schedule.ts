// A seed decides everything: the edits, the faults, the kills, the rivals and what others do meanwhile.
import assert from "node:assert/strict";
import { MINUTE, SECOND } from "../../src/core/clock.ts";
import { instancesOf } from "../support/holdings.ts";
import { refusingLag } from "../support/strict-eks.ts";
import { diceOf } from "./dice.ts";
import { cutFile, EDITS, fileOf, HARMLESS_EDITS, NAME, REGION, START } from "./files.ts";
import { guardHoldings } from "./invariants.ts";
import { A_WHILE, explain, firstPlan, saved, stage } from "./stage.ts";

/** What may end a run in an account that misbehaves. Anything else is a fault in keelson. */
const EXCUSABLE = ["incomplete", "refused", "lease-held", "lease-lost", "unreachable", "not-approved", "blocked"];

async function play(seed, story) {
  const { random, chance, upTo, pick } = diceOf(seed);

  const sharing = chance(0.12);
  const world = await stage({ built: chance(0.75), sharing, seed });
  // To agree to close a port in a shared group is to agree to close it for the neighbour.
  const { "move a port": _, ...neighbourly } = EDITS;
  const { sandbox } = world;
  const lagMs = chance(0.5) ? upTo(20) * SECOND : 0;
  const eks = chance(0.25) ? refusingLag(sandbox) : {};
  if (eks.before) story.push("EKS lets no managed group lag");
  const weather = () => ({
    ...eks,
    throttle: chance(0.4) ? random() * 0.3 : 0,
    serverErrors: chance(0.4) ? random() * 0.1 : 0,
    lostReplies: chance(0.5) ? random() * 0.3 : 0,
    shortPages: chance(0.3) ? 0.3 : 0,
    failures: chance(0.25) ? 0.2 : 0,
    latencyMs: chance(0.3) ? 50 : 0,
    lagMs,
  });

  /** As the cluster autoscaler would. It only ever adds nodes, so any loss is keelson's. */
  async function autoscale() {
    const AutoScalingGroupName = pick(Object.keys(instancesOf(sandbox, NAME)[pick(["managed", "own"])]));
    const { DesiredCapacity: size, MaxSize } = sandbox.state.regions[REGION].autoscaling[AutoScalingGroupName];
    const DesiredCapacity = Math.min(MaxSize, size + upTo(4));
    if (DesiredCapacity <= size) return;
    story.push(`  ${AutoScalingGroupName} is autoscaled to ${DesiredCapacity}`);
    // Like keelson's calls, it may be refused.
    await sandbox
      .aws("autoscaling", "SetDesiredCapacity", { AutoScalingGroupName, DesiredCapacity }, REGION)
      .catch(() => {});
  }

  /** Its calls follow one another, so that an earlier size cannot overtake a later one. */
  let scaling = Promise.resolve();

  function autoscaler() {
    const turns = world.serving && chance(0.4) ? [upTo(6), upTo(25)] : [];
    let writes = 0;
    return () => {
      if (turns.includes(++writes)) scaling = scaling.then(autoscale);
    };
  }

  async function troubled(command, config, options = {}) {
    const kill = () =>
      pick([{}, { killAfterWrites: upTo(world.serving ? 12 : 70) }, { killAfterMs: upTo(15 * MINUTE) }]);
    const runners = chance(0.2) ? [kill(), kill()] : [kill()];
    sandbox.faults = weather();
    story.push(`${command} ${JSON.stringify({ runners, faults: sandbox.faults })}`);
    const onWrite = autoscaler();
    const outcomes = await Promise.all(
      runners.map(async (kill, index) => {
        await sandbox.clock.sleep(index * upTo(pick([SECOND, 2 * MINUTE])));
        return world.run(command, config, { ...options, ...kill, onWrite });
      }),
    );
    await scaling;
    for (const { error, killed } of outcomes) {
      story.push(`  ${error ? explain(error) : killed ? "killed" : "succeeded"}`);
      assert.ok(!error || EXCUSABLE.includes(error.code), `crash: ${error && explain(error)}`);
    }
  }

  /** What a fault has doomed still has to play out, and what lags has to catch up, before a run can be expected to pass. */
  async function calm() {
    const doomed = story.some((line) => line.includes('"failures":0.2'));
    sandbox.faults = eks;
    await sandbox.clock.sleep(doomed ? 45 * MINUTE : lagMs);
  }

  const edited = (settings, edits) => {
    const [name, edit] = pick(Object.entries(edits));
    story.push(name);
    return edit(settings);
  };

  const BY_HAND = {
    "close the endpoint": [
      "eks",
      "UpdateClusterConfig",
      { name: NAME, resourcesVpcConfig: { endpointPublicAccess: false } },
    ],
    "keep logs for longer": [
      "logs",
      "PutRetentionPolicy",
      { logGroupName: `/aws/eks/${NAME}/cluster`, retentionInDays: 731 },
    ],
    "enlarge a group": [
      "eks",
      "UpdateNodegroupConfig",
      { clusterName: NAME, nodegroupName: "managed", scalingConfig: { minSize: 2, maxSize: 8, desiredSize: 8 } },
    ],
  };

  async function timePasses() {
    if (chance(0.6)) await autoscale();
    if (chance(0.4)) {
      const [name, call] = pick(Object.entries(BY_HAND));
      story.push(`by hand: ${name}`);
      await sandbox.aws(...call, REGION);
    }
    await sandbox.clock.sleep(30 * MINUTE);
    await sandbox.settle();
  }

  /** Runs that carry no consent to any harm. The flag beside a saved plan is none, where that plan showed no harm. */
  const UNASKED = {
    "an edit": async () => [fileOf(edited(START, EDITS)), { allowDestructive: false }],
    async "a cut file"() {
      const { config, ending } = cutFile(START, random);
      story.push(`ending in ${JSON.stringify(ending)}`);
      return [config, { allowDestructive: false }];
    },
    "the first saved plan": async () => [fileOf(START), { savedPlan: await firstPlan() }],
    async "a stale saved plan"() {
      const config = fileOf(edited(START, HARMLESS_EDITS));
      return [config, { savedPlan: await saved(sandbox, config) }];
    },
  };

  async function withoutConsent() {
    const [name, prepare] = pick(Object.entries(UNASKED));
    story.push(`without consent: ${name}`);
    const [config, options] = await prepare();
    await timePasses();
    world.unharmed = guardHoldings(sandbox);
    await troubled("apply", config, options);
    // What AWS accepted may take effect only later.
    await sandbox.clock.sleep(60 * MINUTE);
    await sandbox.settle();
    world.check();
    world.unharmed = undefined;
    return config;
  }

  let settings = START;
  if (world.serving && chance(0.35)) {
    const { cluster } = await withoutConsent();
    // A cluster cannot go back from an upgrade.
    settings = { ...START, minor: Number(cluster.metadata.version.slice(2)) };
    await calm();
    return world.finish("apply", settings);
  }
  if (world.serving && chance(0.2)) await autoscale();
  const destroys = world.serving && chance(0.2);
  for (let runs = destroys ? upTo(2) - 1 : upTo(2); runs > 0; runs -= 1) {
    for (let edits = world.serving ? upTo(2) : upTo(2) - 1; edits > 0; edits -= 1) {
      settings = edited(settings, sharing ? neighbourly : EDITS);
    }
    const update = world.serving && chance(0.3);
    if (update) {
      story.push("newer images and add-ons come out, and --update asks for them");
      await sandbox.clock.sleep(A_WHILE);
    }
    await troubled("apply", fileOf(settings), { update });
  }
  if (destroys || chance(0.1)) {
    world.serving = false;
    await troubled("destroy", fileOf(settings));
    await calm();
    return world.finish("destroy", settings);
  }
  await calm();
  // Whoever reruns a patch may leave the flag out.
  return world.finish("apply", settings, { update: chance(0.2) });
}

export async function simulate(seed) {
  const story = [];
  try {
    await play(seed, story);
  } catch (error) {
    throw new Error(`Seed ${seed} (npm run simulate -- ${seed} ${seed}): ${explain(error)}\n${story.join("\n")}`, {
      cause: error,
    });
  }
}
