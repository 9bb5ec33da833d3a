import { KeelsonError } from "../core/error.ts";
import { refsIn, resolveRefs, showRefs } from "../model/ref.ts";
import type { Attrs } from "../model/resource.ts";
import type { Cloud } from "./cloud.ts";
import { CallError, type ErrorClass } from "./failure.ts";
import type { Action, Step, StepTarget, Until } from "./step.ts";

export interface Job {
  readonly subject: Pick<StepTarget, "kind" | "props">;
  readonly steps: readonly Step[];
  /** For a removal, what is already gone counts as done. */
  readonly goal: "build" | "remove" | "remove-many";
  readonly ignoreBudgets?: boolean;
}

/** How far a job has come. It is plain JSON, so it can be carried from one process to the next. */
export interface Cursor {
  /** The index of the step to make next. */
  readonly next: number;
  readonly attrs: Attrs;
  /** What the step before is still waiting for. */
  readonly until?: Until;
  readonly memo?: object;
  /** What the last poll asked for, and where the job goes on once that is sent. */
  readonly pending?: { readonly action: Action; readonly note: string; readonly resume: Polling };
  /** The action that was sent since the last poll. */
  readonly sent?: { readonly call: string; readonly reply: unknown };
}

type Polling = Cursor & { readonly until: Until };

type Advance =
  | { readonly state: "done"; readonly attrs: Attrs }
  /** Call again at once. */
  | { readonly state: "next"; readonly cursor: Cursor }
  /** AWS is at work. Call again in a while. */
  | { readonly state: "wait"; readonly cursor: Cursor; readonly until: Until; readonly note: string }
  /** Refused for now. Call again in a while, but not for ever. */
  | { readonly state: "retry"; readonly error: CallError }
  /** What exists is not what the steps were chosen for. Observe, and choose again. */
  | { readonly state: "stale"; readonly error: CallError }
  | { readonly state: "failed"; readonly error: KeelsonError };

type Port = Pick<Cloud, "send" | "poll">;

/** Makes one call or one poll, and never waits. */
export async function advance(cloud: Port, job: Job, cursor: Cursor): Promise<Advance> {
  try {
    if (cursor.pending) return await act(cloud, cursor.pending);
    if (cursor.until) return await poll(cloud, job, cursor, cursor.until);
    const step = job.steps[cursor.next];
    return step ? await send(cloud, job, step, cursor) : { state: "done", attrs: cursor.attrs };
  } catch (error) {
    if (error instanceof CallError) return afterError(error, job, cursor);
    throw error;
  }
}

async function poll(cloud: Port, job: Job, { next, attrs, memo, sent }: Cursor, until: Until): Promise<Advance> {
  const { subject, ignoreBudgets } = job;
  const progress = await cloud.poll({ ...subject, attrs, memo, reply: sent?.reply, ignoreBudgets }, until);
  if (progress.state === "done") return { state: "next", cursor: { next, attrs: { ...attrs, ...progress.attrs } } };
  if (progress.state === "stale") return { state: "stale", error: new CallError(until, "busy", progress.cause) };
  if (progress.state === "failed") {
    return { state: "failed", error: new KeelsonError("refused", progress.cause, { fix: progress.fix }) };
  }
  const { note } = progress;
  const resume = { next, attrs, until, memo: progress.memo ?? memo };
  // The same call twice running means that the first was refused or does not show yet, so there is a pause between.
  if (progress.state === "wait" || progress.action.call === sent?.call) {
    return { state: "wait", cursor: resume, until, note };
  }
  return { state: "next", cursor: { next: next - 1, attrs, pending: { action: progress.action, note, resume } } };
}

const FINAL: readonly ErrorClass[] = ["denied", "credentials", "unreachable", "refused"];

/** An action is never simply repeated: the next poll sees whether it is still called for. */
async function act(cloud: Port, { action, note, resume }: NonNullable<Cursor["pending"]>): Promise<Advance> {
  try {
    const reply = await cloud.send(action.call, action.input);
    return { state: "next", cursor: { ...resume, sent: { call: action.call, reply } } };
  } catch (error) {
    if (!(error instanceof CallError) || FINAL.includes(error.errorClass)) throw error;
    return { state: "wait", cursor: resume, until: resume.until, note: `${note}: ${error.message}` };
  }
}

async function send(cloud: Port, job: Job, step: Step, { next, attrs }: Cursor): Promise<Advance> {
  const { until, memo } = step;
  if (!step.call) return { state: "next", cursor: { next: next + 1, attrs, until, memo } };
  const input = resolveRefs(step.input, ({ type, attr }) => (type === "own" ? attrs[attr] : undefined));
  if (refsIn(input).length) {
    throw new KeelsonError(
      "internal",
      `A value is missing for ${step.call}: ${JSON.stringify(showRefs(refsIn(input)))}.`,
    );
  }
  const forced = job.ignoreBudgets && step.ignoringBudgets;
  const output = await cloud.send(step.call, forced ? { ...(input as object), ...forced } : input);
  const yielded = step.yields?.(output as never);
  return { state: "next", cursor: { next: next + 1, attrs: { ...attrs, ...yielded }, until, memo } };
}

function afterError(error: CallError, { goal, steps }: Job, cursor: Cursor): Advance {
  const skip = { state: "next", cursor: { next: cursor.next + (cursor.until ? 0 : 1), attrs: cursor.attrs } } as const;
  if (error.errorClass === "refused" && !cursor.until && steps[cursor.next]?.optional) return skip;
  switch (error.errorClass) {
    case "unchanged":
      return skip;
    case "missing":
      // One missing item fails a whole batch. While building, it is something new that has not spread yet.
      return goal === "remove" ? skip : { state: goal === "build" ? "retry" : "stale", error };
    case "uncertain":
      return { state: cursor.until ? "retry" : "stale", error };
    case "exists":
    case "busy":
      return { state: "stale", error };
    case "throttled":
    case "offline":
    case "lagging":
    case "in-use":
      return { state: "retry", error };
    default:
      return { state: "failed", error };
  }
}
