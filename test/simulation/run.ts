// Usage: npm run simulate -- FIRST_SEED LAST_SEED. The seeds are shared out among one process for each core.
import "../support/loopback.ts";
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";

const [first = 1, last = 500, stride] = process.argv.slice(2).map(Number);

async function work() {
  const { simulate } = await import("./schedule.ts");
  const broken = [];
  for (let seed = first; seed <= last; seed += stride) {
    await simulate(seed).catch((error) => {
      broken.push(seed);
      console.log(`${error.message}\n`);
    });
  }
  process.send(broken, () => process.exit());
}

async function share() {
  const workers = Math.min(availableParallelism(), last - first + 1);
  // Nearly all that a schedule allocates dies young.
  const execArgv = [...process.execArgv, "--max-semi-space-size=64"];
  const results = await Promise.all(
    Array.from({ length: workers }, async (_, index) => {
      const worker = fork(process.argv[1], [first + index, last, workers].map(String), { execArgv });
      const died = once(worker, "exit").then(() => Promise.reject(new Error("A worker ended with no result.")));
      return (await Promise.race([once(worker, "message"), died]))[0];
    }),
  );
  const broken = results.flat().length;
  console.log(`schedules: ${last - first + 1 - broken} passed, ${broken} failed`);
  process.exitCode = broken ? 1 : 0;
}

await (stride ? work() : share());
