import { KeelsonError } from "../core/error.ts";
import { refsIn, resolveRefs, showRefs } from "../model/ref.ts";
import type { Attrs } from "../model/resource.ts";
import type { Cloud } from "./cloud.ts";
import { CallError } from "./failure.ts";
import type { Step, Subject, Until } from "./step.ts";

export interface Job {
  readonly subject: Omit<Subject, "attrs">;
  readonly steps: readonly Step[];
  /** For a removal, what is already gone counts as done. */
  readonly goal: "build" | "remove" | "remove-many";
}

/** How far a job has come. It is plain JSON, so it can be carried from one process to the next. */
export interface Cursor {
  /** The index of the step to make next. */
  readonly next: number;
  readonly attrs: Attrs;
  /** What the step before is still waiting for. */
  readonly until?: Until;
}

export type Advance =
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
    if (cursor.until) return await poll(cloud, job, cursor, cursor.until);
    const step = job.steps[cursor.next];
    return step ? await send(cloud, step, cursor) : { state: "done", attrs: cursor.attrs };
  } catch (error) {
    if (error instanceof CallError) return afterError(error, job, cursor);
    throw error;
  }
}

async function poll(cloud: Port, job: Job, cursor: Cursor, until: Until): Promise<Advance> {
  const progress = await cloud.poll({ ...job.subject, attrs: cursor.attrs }, until);
  if (progress.state === "failed") return { state: "failed", error: new KeelsonError("refused", progress.cause) };
  if (progress.state === "done") {
    return { state: "next", cursor: { next: cursor.next, attrs: { ...cursor.attrs, ...progress.attrs } } };
  }
  // An eviction that a disruption budget refused has to be asked for again.
  const again = until === "drained" ? { next: cursor.next - 1, attrs: cursor.attrs } : cursor;
  return { state: "wait", cursor: again, until, note: progress.note };
}

async function send(cloud: Port, step: Step, { next, attrs }: Cursor): Promise<Advance> {
  if (!step.call) return { state: "next", cursor: { next: next + 1, attrs, until: step.until } };
  const input = resolveRefs(step.input, ({ key, attr }) => (key === "" ? attrs[attr] : undefined));
  if (refsIn(input).length) {
    throw new KeelsonError(
      "internal",
      `A value is missing for ${step.call}: ${JSON.stringify(showRefs(refsIn(input)))}.`,
    );
  }
  const output = await cloud.send(step.call, input);
  const yielded = step.yields?.(output as never);
  return { state: "next", cursor: { next: next + 1, attrs: { ...attrs, ...yielded }, until: step.until } };
}

function afterError(error: CallError, { goal }: Job, cursor: Cursor): Advance {
  const skip = { state: "next", cursor: { next: cursor.next + (cursor.until ? 0 : 1), attrs: cursor.attrs } } as const;
  switch (error.nature) {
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
    case "lagging":
    case "in-use":
      return { state: "retry", error };
    default:
      return { state: "failed", error };
  }
}
