// Creates, upgrades and destroys one small cluster in a real account. docs/acceptance.md says what that costs.
import { Command } from "commander";
import type { Options } from "../src/api/index.ts";
import { createSandbox } from "../src/api/sandbox.ts";
import { renderError } from "../src/cli/render/findings.ts";
import { duration, screenOf } from "../src/cli/terminal.ts";
import { asKeelsonError, KeelsonError } from "../src/core/error.ts";
import { label } from "../src/engine/converge.ts";
import { type Outcome, prepare, runTrial } from "./acceptance/trial.ts";

const { region, profile, account, sandbox } = new Command("npm run acceptance --")
  .option("--region <region>", "where to build the cluster", "us-west-2")
  .option("--profile <name>", "a profile from your AWS config")
  .option("--account <id>", "the account that you agree to pay from; without it, nothing is created")
  .option("--sandbox", "rehearse on the built-in model of AWS")
  .parse()
  .opts();

const { print, paint } = screenOf(process.stdout);
const stop = new AbortController();
const options: Options = {
  profile,
  backend: sandbox ? createSandbox() : undefined,
  signal: stop.signal,
  onEvent: (event) => event.type === "done" && print(paint(`  ${label(event.change)}`, "dim")),
};

function report({ step, seconds, error }: Outcome) {
  const verdict = error ? paint("FAILED", "red") : paint("passed", "green");
  print(`${verdict} ${step} (${duration(seconds)})`, error ? renderError(error, paint) : []);
}

async function main(): Promise<boolean> {
  const trial = await prepare(region, options);
  print(
    sandbox
      ? "This is a rehearsal on the sandbox. No account is touched."
      : `This builds a cluster, a NAT gateway and two t3.medium nodes in account ${trial.account}, ${region}.\n` +
          "It takes about an hour and costs about 1 US dollar.",
  );
  if (!sandbox && account !== trial.account) {
    const why = account ? `The credentials are not those of account ${account}.` : "The account was not confirmed.";
    throw new KeelsonError("not-approved", `${why} Nothing was created.`, {
      fix: `If ${trial.account} is the account that you mean, add --account ${trial.account}.`,
    });
  }
  const byHand = `keelson destroy --name ${trial.name} --region ${region}${profile ? ` --profile ${profile}` : ""}`;
  if (!sandbox) print(`If this process is killed, run: ${byHand}`);
  // npm and tsx each pass a Ctrl-C on, so a second signal cannot mean "stop at once".
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (!stop.signal.aborted) print("Stopping, and destroying what was built. Leave this running.");
      stop.abort();
    });
  }
  const outcomes = await runTrial(trial, options, report);
  if (outcomes.at(-1).error) print(paint(`Resources may be left, and they cost money. Run: ${byHand}`, "red"));
  return outcomes.every((it) => !it.error);
}

try {
  process.exitCode = (await main()) ? 0 : 1;
} catch (error) {
  print(renderError(asKeelsonError(error), paint));
  process.exitCode = 1;
}
