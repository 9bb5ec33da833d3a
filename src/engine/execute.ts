import { groupBy, unique } from "../core/data.ts";
import { asKeelsonError, type KeelsonError } from "../core/error.ts";
import type { Emit } from "../model/events.ts";
import type { Change } from "../model/plan.ts";
import { showRefs } from "../model/ref.ts";
import type { Cloud } from "./cloud.ts";
import type { Stage } from "./diff.ts";
import { type Reporter, type Run, undoingOnFailure } from "./drive.ts";
import { errorClassOf } from "./failure.ts";
import { build, remove } from "./perform.ts";
import { schedule, type Task } from "./schedule.ts";
import { concrete, successorOf, type Work } from "./work.ts";

export interface Controls {
  readonly emit: Emit;
  /** Once it aborts, no further step starts. Its reason is the error that the run ends with. */
  readonly stop: AbortController;
  /** Resolves while this run holds the lease, or has stopped. */
  leased(): Promise<void>;
}

export interface Outcome {
  readonly done: readonly Change[];
  readonly failed: readonly { readonly change: Change; readonly error: KeelsonError }[];
  readonly skipped: readonly Change[];
  /** Of those, the ones that had begun, each with its last step or what that was waiting for. */
  readonly stopped: readonly { readonly change: Change; readonly note: string }[];
}

function startRun(cloud: Cloud, { stop: { signal }, leased }: Controls): Run {
  const lanes = new Map<string, Promise<void>>();
  let waiters = 0;
  return {
    cloud,
    async mayWrite() {
      await leased();
      signal.throwIfAborted();
    },
    async pause(milliseconds) {
      waiters += 1;
      await cloud.clock.sleep(milliseconds(waiters), signal);
      waiters -= 1;
      signal.throwIfAborted();
    },
    enter: (lane) =>
      new Promise((entered) => {
        const before = lanes.get(lane) ?? Promise.resolve();
        lanes.set(
          lane,
          before.then(() => new Promise<void>(entered)),
        );
      }),
  };
}

/** Turns what happens to tasks into events about changes, of which one may span two tasks. */
function ledger(stage: Stage, cloud: Cloud, emit: Emit) {
  const open = new Map([...groupBy(stage.work, (it) => it.change)].map(([change, work]) => [change, work.length]));
  const began = new Map<Change, number>();
  const notes = new Map<Change, string>();
  const done: Change[] = [];
  const failed: Outcome["failed"][number][] = [];
  return {
    start(change: Change) {
      if (began.has(change)) return;
      began.set(change, cloud.clock.now());
      emit({ type: "start", change });
    },
    note: (change: Change, note: string) => void notes.set(change, note),
    finish(change: Change) {
      const left = (open.get(change) ?? 0) - 1;
      if (left > 0) open.set(change, left);
      if (left !== 0) return;
      open.delete(change);
      done.push(change);
      emit({ type: "done", change, milliseconds: cloud.clock.now() - (began.get(change) ?? 0) });
    },
    fail(change: Change, error: KeelsonError) {
      if (!open.delete(change)) return;
      failed.push({ change, error });
      if (errorClassOf(error) !== "premature")
        return emit({ type: "failed", change, cause: error.message, fix: error.fix });
      emit({ type: "wait", change, note: error.message });
      emit({ type: "skipped", change });
    },
    close(): Outcome {
      for (const change of open.keys()) emit({ type: "skipped", change });
      const stopped = [...notes].flatMap(([change, note]) => (open.has(change) ? { change, note } : []));
      return { done, failed, skipped: [...open.keys()], stopped };
    },
  };
}

/** Starts each task as soon as the ones that it needs are done. A failure holds back only what depends on it. */
export async function execute(
  stage: Stage,
  cloud: Cloud,
  controls: Controls,
  review: (work: readonly Work[]) => Promise<void>,
): Promise<Outcome> {
  const shared = startRun(cloud, controls);
  const book = ledger(stage, cloud, controls.emit);
  const attrs = new Map(stage.attrs);
  const doomed = new Set(stage.work.flatMap((it) => (it.type === "remove" ? [it.have.id] : [])));

  async function work(task: Task, report: Reporter): Promise<void> {
    const run = { ...shared, ignoreBudgets: stage.ignoreBudgets, review: () => review(task.work) };
    const builds = task.work.filter((it) => it.type === "build");
    const [first] = builds;
    if (!first) {
      const removals = task.work.flatMap((it) => (it.type === "remove" && it.steps.length ? [it] : []));
      const successorKey = removals[0] && successorOf(removals[0], stage.wanted);
      const successor = successorKey ? attrs.get(successorKey) : undefined;
      const olds = removals.map((it) => it.have);
      return undoingOnFailure(run, report, (it) => remove(it, olds, { teardown: stage.teardown, successor }, report));
    }
    const goals = builds.map(({ want, have }) => ({
      want: concrete(want, cloud.owner, ({ key, attr }) => attrs.get(key)?.[attr]),
      have,
    }));
    const built = await undoingOnFailure(run, report, (it) => build(it, goals, doomed, report));
    attrs.set(first.want.key, { ...first.want.known, ...built });
  }

  async function attempt(task: Task, sent: () => void): Promise<boolean> {
    const changes = task.work.map((it) => it.change);
    const [change] = changes;
    if (!change) return true;
    if (controls.stop.signal.aborted) return false;
    let lastNote: string | undefined;
    changes.forEach(book.start);
    try {
      await work(task, {
        sent,
        step(summary) {
          book.note(change, showRefs(summary));
          controls.emit({ type: "step", change, summary: showRefs(summary) });
        },
        wait(note) {
          book.note(change, note);
          if (note !== lastNote) controls.emit({ type: "wait", change, note });
          lastNote = note;
        },
      });
      changes.forEach(book.finish);
      return true;
    } catch (thrown) {
      if (thrown === controls.stop.signal.reason) return false;
      const error = asKeelsonError(thrown);
      if (error.code === "interrupted") return false;
      // Every other task would fail in the same way, or is part of a plan that no longer holds.
      if (error.code === "credentials" || error.code === "not-approved") controls.stop.abort(error);
      else for (const it of changes) book.fail(it, error);
      return false;
    }
  }

  const ends = new Map<Task, Promise<boolean>>();
  const starts = new Map<Task, Promise<boolean>>();
  for (const task of schedule(stage, cloud.planners)) {
    const before = [...unique(task.needs).map((it) => ends.get(it)), ...task.needsStarted.map((it) => starts.get(it))];
    const started = new Promise<boolean>((start) => {
      const end = Promise.all(before).then((ok) => ok.every(Boolean) && attempt(task, () => start(true)));
      end.then(start, () => start(false));
      ends.set(task, end);
    });
    starts.set(task, started);
  }
  await Promise.all(ends.values());
  return book.close();
}
