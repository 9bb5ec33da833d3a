// What a seed stands for: an account, and one or two files to apply to it in turn.
import { readdirSync } from "node:fs";
import { parse } from "yaml";
import { createSandbox } from "../../../src/sandbox/index.ts";
import { AROUND_GROUPS, CLUSTER_PARTS, GROUP_KINDS, GROUP_PARTS } from "../../cases/specimens.ts";
import { CASE_ACCOUNT, seedCase } from "../../support/existing.ts";
import { caseText, clusterFile, REGION } from "../../support/world.ts";
import { diceOf } from "../dice.ts";
import { empty, running } from "../furnished.ts";
import { mutated } from "./mutations.ts";
import { merged, put, SCHEMA } from "./places.ts";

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

export const sandboxFor = ({ account, seed }) => createSandbox({ state: states.get(account), seed, insideVpc: true });

const NAMES = ["web", "api", "a", "Jobs", "ng-10", "ng-2", "zone"];
const ZONES = [..."abcd"].map((letter) => `${REGION}${letter}`);

const times = (count, change, file) => (count ? times(count - 1, change, change(file)) : file);

function withGroupPart(file, { pick }) {
  const [list, index] =
    pick(["managedNodeGroups", "nodeGroups"].flatMap((it) => Object.keys(file[it] ?? []).map((at) => [it, at]))) ?? [];
  if (!list) return file;
  const { properties } = SCHEMA.properties[list].items;
  const part = pick(GROUP_PARTS.filter((it) => Object.keys(it).every((key) => key in properties)));
  return put(file, [list, Number(index)], merged(file[list][index], part));
}

function withGroup(file, dice) {
  const { list, group } = dice.pick(dice.chance(0.5) ? GROUP_KINDS : GROUP_KINDS.slice(0, 2));
  const added = merged(file, { [list]: [{ name: dice.pick(NAMES), desiredCapacity: 1, ...group }] });
  return times(dice.upTo(2), (it) => withGroupPart(it, dice), added);
}

/** The cluster keeps its name and its region. */
function withClusterPart(file, { pick }) {
  const { metadata: { name: _, region: __, ...metadata } = {}, ...part } = pick(CLUSTER_PARTS);
  return merged(file, { ...part, metadata });
}

const STARTS = [
  function newCluster(dice) {
    let file = times(dice.upTo(3), (it) => withClusterPart(it, dice), clusterFile());
    if (!file.vpc?.subnets)
      file = { ...file, availabilityZones: dice.shuffled(ZONES).slice(0, dice.chance(0.8) ? 2 : 3) };
    return { account: "the specimens", file: times(dice.upTo(3) - 1, (it) => withGroup(it, dice), file), slips: 0.4 };
  },
  function newGroups(dice) {
    const file = times(dice.upTo(2), (it) => withGroup(it, dice), clusterFile(AROUND_GROUPS));
    const account = "the specimens and their cluster";
    return { account, file: dice.chance(0.3) ? withClusterPart(file, dice) : file, slips: 0.4 };
  },
  function caseFile(dice) {
    const { name, file } = dice.pick(CASES);
    return { account: name, file: dice.chance(0.3) ? dice.pick(ADDITIONS)(file, dice) : file, slips: 1 };
  },
];

const ADDITIONS = [withClusterPart, withGroup, withGroupPart];

export function trialOf(seed) {
  const dice = diceOf(seed);
  const { account, file, slips } = dice.pick(STARTS)(dice);
  const files = [times(dice.chance(slips) ? dice.upTo(2) : 0, (it) => mutated(it, dice), file)];
  if (dice.chance(0.25)) {
    const edited = times(dice.upTo(2), (it) => dice.pick([...ADDITIONS, mutated, mutated])(it, dice), files[0]);
    // Half of the edits take away, or go back.
    files.splice(dice.chance(0.5) ? 1 : 0, 0, edited);
  }
  return { seed, account, files };
}
