import { SECOND } from "../core/clock.ts";
import { KeelsonError, must } from "../core/error.ts";
import type { Plan } from "../model/plan.ts";
import type { Approval, Result } from "../planning/approval.ts";
import { fleet } from "../planning/fleet.ts";
import type { Options } from "../planning/options.ts";
import { inAccount } from "./account.ts";
import { confirm, sharedQuestion } from "./approval.ts";
import type { Inputs } from "./inputs.ts";
import type { Invocation } from "./invocation.ts";
import { exitCodeOf, renderError, renderFindings } from "./render/findings.ts";
import { fleetJson, fleetRows, renderFleet } from "./render/fleet.ts";
import { renderPlan, tally } from "./render/plan.ts";
import { type ProgressView, startProgress } from "./render/progress.ts";
import { duration } from "./terminal.ts";

/** The first Ctrl-C gives the calls under way a few seconds to return, and frees the lease. The second ends the process. */
async function stoppable<T>(
  progress: ProgressView,
  { say }: Invocation,
  action: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  const onSignal = () => {
    if (stop.signal.aborted) process.exit(130);
    progress.print(say.paint("Stopping: no new step will start. Press Ctrl-C again to quit at once.", "yellow"));
    stop.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  try {
    return await action(stop.signal);
  } finally {
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
    progress.close();
  }
}

/** Gives the options for one run. In a fleet, `prefix` starts each of its lines. */
type Equip = (base: Options, prefix?: string) => Options & Approval;

/** Runs `action` with its progress shown, and lets Ctrl-C stop it. */
export function watched<T>(invocation: Invocation, action: (options: Options, equip: Equip) => Promise<T>) {
  const { say } = invocation;
  let print: (line: string) => void = say.print;
  const watch = async (options: Options) => {
    const now = options.backend?.clock.now ?? Date.now;
    const began = now();
    const progress = startProgress(say, now);
    print = progress.print;
    const equip: Equip = (base, prefix) => ({
      ...base,
      skipPermissionCheck: invocation.flags.skipPermissionCheck,
      onPlan: (plan) =>
        progress.print([...renderPlan(plan, say.paint), ...(plan.changes.length || prefix ? [""] : [])].join("\n")),
      onEvent(event) {
        base.onEvent?.(event);
        progress.show(event, prefix);
      },
    });
    const value = await stoppable(progress, invocation, (signal) => action({ ...options, signal }, equip));
    return { value, took: duration((now() - began) / SECOND) };
  };
  return inAccount(invocation, watch, (line) => print(line));
}

const resultJson = ({ plan, changes, ...rest }: Result) => ({ ...plan, changes, ...rest });
const outcomeOf = ({ changes }: Result) => (changes.length ? tally(changes, "past") : "No changes.");

interface Operation<T> {
  /** Put to the user, unless that is to be skipped. */
  readonly question: string | undefined;
  run(target: T, options: Options & Approval): Promise<Result>;
}

/** Shows the plan, asks, and shows the work being done. */
export async function changeOne<T>(
  invocation: Invocation,
  target: T,
  { question, run }: Operation<T>,
): Promise<number> {
  const { say, flags } = invocation;
  let shown: Plan | undefined;
  const { value, took } = await watched(invocation, async (base, equip) => {
    const options = equip(base);
    const onPlan = (plan: Plan) => {
      shown = plan;
      options.onPlan?.(plan);
    };
    return run(target, { ...options, onPlan, approve: question ? () => confirm(invocation, question) : undefined });
  }).catch((error) => {
    // The plan has just shown these findings.
    const repeats =
      error instanceof KeelsonError && !flags.json && error.findings.some((it) => shown?.findings.includes(it));
    throw repeats ? new KeelsonError(error.code, "Nothing was changed.") : error;
  });
  if (value.warnings) say.print("", ...renderFindings(value.warnings, say.paint));
  if (value.changes.length) say.print("", say.paint(`Done in ${took}: ${outcomeOf(value)}.`, "bold"));
  if (flags.json) invocation.printJson(resultJson(value));
  return 0;
}

/** As `changeOne`, for each file at once, with one question and one summary. */
export async function changeAll(
  invocation: Invocation,
  inputs: Inputs,
  change: Operation<Inputs["configs"][number]>,
): Promise<number> {
  const { configs, unreadable, isFleet } = inputs;
  const [only] = configs;
  if (only && !isFleet) return changeOne(invocation, only, change);

  const { say, err, flags } = invocation;
  const { question, run } = change;
  for (const { error } of unreadable) err.print(renderError(error, err.paint), "");
  const shared = sharedQuestion(configs.length, () => confirm(invocation, must(question, "a question")));
  const { value: results } = await watched(invocation, (base, equip) =>
    fleet(
      configs,
      (config, options) => {
        const approve = question ? () => shared.ask(config) : undefined;
        const { name } = (config.cluster ?? config.firewall)?.metadata ?? {};
        return run(config, { ...equip(options, `${name}: `), approve }).finally(() => shared.dropOut(config));
      },
      base,
    ),
  );
  for (const { config, error } of results)
    if (error) err.print("", err.paint(config.file, "bold"), renderError(error, err.paint, flags.debug));

  for (const { config, value } of results)
    if (value?.warnings) say.print("", say.paint(config.file, "bold"), ...renderFindings(value.warnings, say.paint));

  const rows = fleetRows(results, unreadable, (value) => ({ verdict: outcomeOf(value), failed: false }));
  say.print("", renderFleet(rows, say.paint));
  if (flags.json) invocation.printJson(fleetJson(results, unreadable, resultJson));
  return Math.max(0, ...[...results, ...unreadable].map(({ error }) => (error ? exitCodeOf(error) : 0)));
}
