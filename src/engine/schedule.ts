import { groupBy } from "../core/data.ts";
import { fieldsOf } from "../model/compare.ts";
import { infoOf, isNodeGroup, type Kind } from "../model/kinds.ts";
import { type Planners, plannerOf } from "./cloud.ts";
import { needsOf, type Stage } from "./diff.ts";
import { inOrder } from "./order.ts";
import { wavesOf } from "./waves.ts";
import type { Build, Removal, Work } from "./work.ts";

/** Work that is done together. With none, it only joins the tasks that it needs. */
export interface Task {
  readonly name: string;
  readonly work: readonly Work[];
  readonly needs: Task[];
  /** Tasks of which only the first call must have been made. */
  readonly needsStarted: Task[];
}

const task = (name: string, work: readonly Work[] = [], needs: Task[] = []): Task => ({
  name,
  work,
  needs,
  needsStarted: [],
});

const resourceOf = (work: Work) => (work.type === "build" ? work.want : work.have);
const kindOf = (work: Work): Kind => resourceOf(work).kind;

/** The tasks of a stage, each after those that it needs. */
export function schedule(stage: Stage, planners: Planners): Task[] {
  const batches = groupBy(stage.work, (work) => {
    const { kind, props } = resourceOf(work);
    const batch = plannerOf(planners, kind).batch;
    return batch ? `${work.type === "build" ? "build" : work.when} ${kind} ${batch.key(props)}` : work;
  });
  const tasks = [...batches.values()].map((work) =>
    task(work.map((it) => `${it.type} ${it.change.key}`)[0] ?? "", work),
  );
  const taskOf = new Map(tasks.flatMap((it) => it.work.map((work) => [work, it] as const)));
  const tasksOf = (work: readonly Work[]) => work.flatMap((it) => taskOf.get(it) ?? []);

  const builds = stage.work.filter((it) => it.type === "build");
  const removals = stage.work.filter((it) => it.type === "remove");
  const wanted = orderBuilds(stage, builds, removals, tasksOf);
  const waves = orderNodeGroups(stage, builds, tasksOf);
  orderLastRemovals(stage, builds, removals, tasksOf);
  return inOrder(
    [...wanted, ...waves, ...tasks],
    (it) => [...it.needs, ...it.needsStarted],
    (it) => it.name,
  );
}

type TasksOf = (work: readonly Work[]) => Task[];

/** Every wanted resource has a task, even an unchanged one, so that what it needs holds back what needs it. */
function orderBuilds(stage: Stage, builds: readonly Build[], removals: readonly Removal[], tasksOf: TasksOf): Task[] {
  const buildOf = groupBy(builds, (it) => it.want.key);
  const oldOf = groupBy(removals, (it) => it.successor);
  const byKey = new Map(stage.wanted.map(({ key }) => [key, tasksOf(buildOf.get(key) ?? [])[0] ?? task(key)]));
  const isCreated = (key: string) => buildOf.get(key)?.some((it) => !it.have || it.have.status === "pending");

  for (const want of stage.wanted) {
    const own = byKey.get(want.key) as Task;
    const others = (keys: readonly string[]) => keys.flatMap((key) => byKey.get(key) ?? []).filter((it) => it !== own);
    const early = want.afterStart ?? [];
    const needs = others([...needsOf(want), ...early.filter((key) => !isCreated(key))]);
    own.needs.push(...needs);
    own.needsStarted.push(...others(early.filter(isCreated)));

    const olds = oldOf.get(want.key) ?? [];
    for (const old of tasksOf(olds.filter((it) => it.when === "swap"))) old.needs.push(own);
    for (const old of tasksOf(olds.filter((it) => it.when === "first"))) {
      old.needs.push(...needs);
      own.needs.push(old);
    }
  }
  return [...byKey.values()];
}

/** The pods that a shrink or a roll evicts may be meant for nodes that the same edit adds. */
function orderNodeGroups({ work }: Stage, builds: readonly Build[], tasksOf: TasksOf): Task[] {
  const waves = wavesOf(work);
  const rolling = new Set(waves.flat());
  const groups = builds.filter((it) => isNodeGroup(it.want));
  const growing = groups.filter((it) => !it.steps.some((step) => step.drains || step.nodes));
  const shrinking = groups.filter((it) => !rolling.has(it) && it.steps.some((step) => step.drains));
  for (const it of tasksOf(shrinking)) it.needs.push(...tasksOf(growing));

  return waves.map((wave, index) => {
    const before = task(`wave ${index}`, [], tasksOf(waves[index - 1] ?? growing.filter((it) => !rolling.has(it))));
    for (const it of tasksOf(wave)) it.needs.push(before);
    return before;
  });
}

/** Nothing goes until what takes its place is there, nor before what uses it. */
function orderLastRemovals(
  stage: Stage,
  builds: readonly Build[],
  removals: readonly Removal[],
  tasksOf: TasksOf,
): void {
  const joins = (name: string, all: readonly Work[]) =>
    new Map([...groupBy(all, kindOf)].map(([kind, work]) => [kind, task(`${name} each ${kind}`, [], tasksOf(work))]));
  const built = joins("building", builds);
  const gone = joins("deleting", removals);
  const where = (joined: Map<Kind, Task>, test: (kind: Kind) => unknown) =>
    [...joined].flatMap(([kind, it]) => (test(kind) ? it : []));
  // Auto Mode's nodes end only with the cluster, and need their way out until then.
  const endsNodes = removals.some(({ have }) => infoOf(have.kind).controlPlane?.runsNodes(fieldsOf(have)));
  const removalOf = new Map(removals.map((it) => [it.have, it]));

  for (const work of removals.filter((it) => it.when === "last")) {
    const { have } = work;
    const { outlives = [], unguarded, insideCluster, opensTraffic, grantsAccess } = infoOf(have.kind);
    const goesWithCluster = stage.teardown && !work.steps.length && insideCluster;
    const isHole = opensTraffic && have.ownership === "stray";
    // Work in AWS finishes even when Kubernetes is out of reach.
    const awaits = (kind: Kind) => (isHole ? kind === have.kind : grantsAccess || !infoOf(kind).inKubernetes);
    const outlasts = (kind: Kind) => {
      const { controlPlane, holdsNodes, software } = infoOf(kind);
      if (goesWithCluster) return controlPlane;
      return (
        (software && !stage.teardown && !isHole && !infoOf(have.kind).software) ||
        outlives.includes(kind) ||
        (holdsNodes && outlives.includes("nodes")) ||
        (controlPlane && unguarded && endsNodes)
      );
    };
    const [own] = tasksOf([work]) as [Task];
    const users = tasksOf(stage.live.usersOf(have).flatMap((user) => removalOf.get(user) ?? []));
    own.needs.push(...where(built, awaits), ...where(gone, outlasts), ...users.filter((it) => it !== own));
  }
}

/** The length of the longest chain of tasks, by how long AWS usually takes. */
export function estimateSeconds(tasks: readonly Task[]): number {
  const starts = new Map<Task, number>();
  const ends = new Map<Task, number>();
  const lanes = new Map<string, number>();
  const latest = (of: Iterable<number | undefined>) => [...of].reduce<number>((most, it) => Math.max(most, it ?? 0), 0);
  for (const it of tasks) {
    let time = latest([
      ...it.needs.map((other) => ends.get(other)),
      ...it.needsStarted.map((other) => starts.get(other)),
    ]);
    starts.set(it, time);
    for (const { lane, seconds = 0.5 } of it.work[0]?.steps ?? []) {
      time = Math.max(time, (lane && lanes.get(lane)) || 0) + seconds;
      if (lane) lanes.set(lane, time);
    }
    ends.set(it, time);
  }
  return Math.ceil(latest(ends.values()));
}
