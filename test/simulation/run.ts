// Usage: npm run simulate -- [schedules|applies|imports] FIRST_SEED LAST_SEED [PROCESSES]
// The seeds are shared out among the processes, by default one for each core.
import "../support/loopback.ts";
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";

const files = (name) => async (seed) => (await import("./generated/index.ts")).tryFiles(name, seed);

/** Each plays a seed, and gives a word for each thing that it tried. `least` is the share that `goal` must have. */
const KINDS = {
  schedules: {
    play: async (seed) => (await import("./schedule.ts")).simulate(seed).then(() => ["passed"]),
    goal: "passed",
    least: 1,
  },
  applies: { play: files("applies"), goal: "applied", least: 0.35 },
  imports: { play: files("imports"), goal: "applied", least: 0.35 },
};

const words = process.argv.slice(2);
const kind = words[0] in KINDS ? words.shift() : "schedules";
const [first = 1, last = 500, processes = availableParallelism()] = words.map(Number);
const { play, goal, least } = KINDS[kind];

async function work() {
  const results = [];
  for (let seed = first; seed <= last; seed += processes) {
    const fates = await play(seed).catch((error) => {
      console.log(`${error.message}\n`);
      return ["failed"];
    });
    results.push(...fates);
  }
  process.send(results, () => process.exit());
}

async function share() {
  const workers = Math.min(processes, last - first + 1);
  // Nearly all that a seed allocates dies young.
  const execArgv = [...process.execArgv, "--max-semi-space-size=64"];
  const shares = await Promise.all(
    Array.from({ length: workers }, async (_, index) => {
      const worker = fork(process.argv[1], [kind, first + index, last, workers].map(String), { execArgv });
      const died = once(worker, "exit").then(() => Promise.reject(new Error("A worker ended with no result.")));
      return (await Promise.race([once(worker, "message"), died]))[0];
    }),
  );
  const results = shares.flat();
  const count = (fate) => results.filter((it) => it === fate).length;
  const fates = new Set([goal, ...results.toSorted(), "failed"]);
  console.log(`${kind}: ${[...fates].map((it) => `${count(it)} ${it}`).join(", ")}`);
  // A few seeds may all be refused by chance.
  const tooFew = results.length >= 100 && count(goal) < least * results.length;
  if (tooFew && !count("failed")) console.log(`Fewer than ${least * 100}% ${goal}, which proves too little.`);
  process.exitCode = count("failed") || tooFew ? 1 : 0;
}

await (process.send ? work() : share());
