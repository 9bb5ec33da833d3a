// Tries a property on a seed, and shrinks the files of one that fails.
import { stringify } from "yaml";
import { HOME } from "../furnished.ts";
import { explain } from "../stage.ts";
import { documentsOf, placesIn, put } from "./places.ts";
import { PROPERTIES } from "./properties.ts";
import { trialOf } from "./trial.ts";

process.env.HOME = HOME;

const MOST_TRIES = 40;

/** Alike for two failures with one cause. */
const causeOf = (error) =>
  explain(error)
    .split("\n")
    .slice(0, 2)
    .join(" ")
    .replace(/\S*[\d"]\S*/g, "")
    .slice(0, 200);

/** The trial without its first file, or without one place in each file that has it. The largest cuts come first. */
function cutsOf({ files }) {
  const paths = new Map(files.flatMap((it) => placesIn(it)).map(({ path }) => [path.join("\n"), path]));
  const cut = (name, path) => (file) =>
    placesIn(file).some((it) => it.path.join("\n") === name) ? put(file, path) : file;
  return [
    ["the first file", files.slice(-1)],
    ...[...paths]
      .filter(([name]) => !/^metadata(\n(name|region|version))?$|\nname$/.test(name))
      .sort(([, a], [, b]) => a.length - b.length)
      .map(([name, path]) => [name, files.map(cut(name, path))]),
  ].slice(files.length > 1 ? 0 : 1);
}

async function shrunk(property, trial, error) {
  const needed = new Set();
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const [name, files] = cutsOf(trial).find(([it]) => !needed.has(it)) ?? [];
    if (!files) break;
    const failure = await property({ ...trial, files }).then(
      () => undefined,
      (it) => it,
    );
    if (failure && causeOf(failure) === causeOf(error)) [trial, error] = [{ ...trial, files }, failure];
    else needed.add(name);
  }
  return { trial, error };
}

const textOf = (file) =>
  documentsOf(file)
    .map((it) => stringify(it, { aliasDuplicateObjects: false }))
    .join("---\n");

const firstSeeds = new Map();

/** Gives the fate of each file. Only the first failure with each cause is shrunk and shown whole. */
export async function tryFiles(name, seed) {
  const whole = trialOf(seed);
  return PROPERTIES[name](whole).catch(async (cause) => {
    const heading = `Seed ${seed} (npm run simulate -- ${name} ${seed} ${seed})`;
    const first = firstSeeds.get(causeOf(cause));
    if (first !== undefined) throw new Error(`${heading}: as seed ${first}`, { cause });
    firstSeeds.set(causeOf(cause), seed);
    const { trial, error } = await shrunk(PROPERTIES[name], whole, cause);
    const files = trial.files.map(textOf).join("# and then\n");
    throw new Error(`${heading}: ${explain(error)}\n# in the account for ${trial.account}\n${files}`, { cause });
  });
}
