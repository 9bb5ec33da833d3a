// What a seed stands for: an account, and one or two files to apply to it in turn.
import { readdirSync } from "node:fs";
import { parse } from "yaml";
import { configFromObject } from "../../../src/api/index.ts";
import { SECOND } from "../../../src/core/clock.ts";
import { virtualClock } from "../../../src/sandbox/clock.ts";
import { createSandbox } from "../../../src/sandbox/index.ts";
import { AROUND_GROUPS, CLUSTER_PARTS, GROUP_KINDS, GROUP_PARTS } from "../../cases/specimens.ts";
import { CASE_ACCOUNT, seedCase } from "../../support/existing.ts";
import { caseText, clusterFile, REGION } from "../../support/world.ts";
import { diceOf } from "../dice.ts";
import { empty, running } from "../furnished.ts";
import { mutated } from "./mutations.ts";
import { documentsOf, merged, put, SCHEMA } from "./places.ts";

const CASES = readdirSync(new URL("../../fixtures/cases/configs", import.meta.url))
  .filter((name) => /\.(yaml|json)$/.test(name))
  .map((name) => ({ name, file: parse(caseText(`configs/${name}`), { merge: true, uniqueKeys: false }) }));

const states = new Map([
  ["the specimens", empty],
  ["the specimens and their cluster", running],
]);
for (const { name } of CASES) {
  const sandbox = createSandbox({ account: CASE_ACCOUNT });
  await seedCase(sandbox, name);
  states.set(name, sandbox.state);
}

const TICK = 20 * SECOND;

/** Two calls in three would be polls. On this clock a pause between polls lasts until the next tick. */
function coarseClock(start) {
  const { now, sleep } = virtualClock(start);
  const untilTick = (ms) => Math.ceil((now() + ms) / TICK) * TICK - now();
  return { now, sleep: (ms, signal) => sleep(ms < SECOND / 4 ? ms : untilTick(ms), signal) };
}

export function sandboxFor({ account, seed }) {
  const state = states.get(account);
  // The low seeds furnished the accounts, and would give the same client tokens again.
  return createSandbox({ state, seed: 100 + seed, clock: coarseClock(state.time), insideVpc: true });
}

const NAMES = ["web", "api", "a", "Jobs", "ng-10", "ng-2", "zone"];
const ZONES = [..."abcd"].map((letter) => `${REGION}${letter}`);

/** The file as read, unless `keelson validate` refuses it. */
export function validated(file) {
  try {
    return configFromObject(documentsOf(file));
  } catch (error) {
    if (error.code !== "invalid-input") throw error;
  }
}

/** Most slips make a file invalid, which says little about apply. So each change has a few tries to keep it valid. */
function changed(file, count, changes, dice) {
  if (!count) return file;
  for (let tries = dice.chance(0.15) ? 1 : 6; ; tries--) {
    const next = dice.pick(changes)(file, dice);
    if (tries === 1 || validated(next)) return changed(next, count - 1, changes, dice);
  }
}

function withGroupPart(file, { pick }) {
  const [list, index] =
    pick(["managedNodeGroups", "nodeGroups"].flatMap((it) => Object.keys(file[it] ?? []).map((at) => [it, at]))) ?? [];
  if (!list) return file;
  const { properties } = SCHEMA.properties[list].items;
  const part = pick(GROUP_PARTS.filter((it) => Object.keys(it).every((key) => key in properties)));
  return put(file, [list, Number(index)], merged(file[list][index], part));
}

function withGroup(file, dice) {
  const { list, group } = dice.pick(dice.chance(0.6) ? GROUP_KINDS : GROUP_KINDS.slice(0, 2));
  const added = merged(file, { [list]: [{ name: dice.pick(NAMES), desiredCapacity: dice.pick([1, 1, 2]), ...group }] });
  return changed(added, dice.upTo(4), [withGroupPart], dice);
}

/** The cluster keeps its name and its region. */
function withClusterPart(file, { pick }) {
  const { metadata: { name: _, region: __, ...metadata } = {}, ...part } = pick(CLUSTER_PARTS);
  return merged(file, { ...part, metadata });
}

const FIREWALLS = [
  { allow: [{ from: "10.9.0.0/16", to: "node", ports: 8125, protocol: "udp", why: "metrics" }] },
  { allow: [{ from: ["node", "10.8.0.0/16"], to: "controlplane", ports: [443, "8000-8080"] }] },
  { allow: [{ from: "10.9.0.0/16", to: "node", icmp: { type: 3, code: 4 } }] },
  { allow: [{ from: "node", to: "0.0.0.0/0", protocol: "all" }], egress: "listed" },
  { sources: { ssh: "10.9.0.0/16", api: ["10.8.0.0/16"], nodePorts: "10.7.0.0/16" } },
];

const withFirewall = (file, { pick }) => merged(file, { firewall: pick(FIREWALLS) });

const ADDITIONS = [withClusterPart, withClusterPart, withGroup, withGroupPart, withGroupPart, withFirewall];

const STARTS = [
  function newCluster(dice) {
    const bare = changed(clusterFile(), dice.upTo(5), [withClusterPart], dice);
    const availabilityZones = dice.shuffled(ZONES).slice(0, dice.chance(0.8) ? 2 : 3);
    const zoned = bare.vpc?.subnets ? bare : { ...bare, availabilityZones };
    return { account: "the specimens", file: changed(zoned, dice.upTo(3) - 1, [withGroup], dice), slips: 0.75 };
  },
  function newGroups(dice) {
    const grouped = changed(clusterFile(AROUND_GROUPS), dice.upTo(2), [withGroup], dice);
    const file = changed(grouped, dice.upTo(3) - 1, [withClusterPart, withClusterPart, withFirewall], dice);
    return { account: "the specimens and their cluster", file, slips: 0.75 };
  },
  function caseFile(dice) {
    const { name, file } = dice.pick(CASES);
    return { account: name, file: changed(file, dice.chance(0.3) ? 1 : 0, ADDITIONS, dice), slips: 1 };
  },
];

export function trialOf(seed) {
  const dice = diceOf(seed);
  const { account, file, slips } = dice.pick(STARTS)(dice);
  const files = [changed(file, dice.chance(slips) ? dice.upTo(4) : 0, [mutated], dice)];
  if (dice.chance(0.3)) {
    const edited = changed(files[0], dice.upTo(3), dice.pick([ADDITIONS, [mutated]]), dice);
    // Half of the edits take away, or go back.
    files.splice(dice.chance(0.5) ? 1 : 0, 0, edited);
  }
  return { seed, account, files };
}
