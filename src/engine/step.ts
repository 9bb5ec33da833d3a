import type { Kind, Props } from "../model/kinds.ts";
import type { TagChange } from "../model/ownership.ts";
import type { Attrs, Found, Wanted } from "../model/resource.ts";

/**
 * `updated` is about the update whose id the step yielded as `updateId`. `relieved`: other nodes can take its pods.
 * `drained`: the nodes that are to go hold no more pods. `noted`: it is known how the workloads do. `proven`: they do no
 * worse on the new nodes.
 */
export type Until = "ready" | "gone" | "updated" | "relieved" | "drained" | "noted" | "proven";

/** A mutating call that a poll asks for, because only a look at that moment can tell what it must be. */
export interface Action {
  readonly call: string;
  readonly input: unknown;
}

/** One mutating call, and the sentence that the plan shows for it. */
export interface Step {
  readonly summary: string;
  /** A step with no call only waits. */
  readonly call?: string;
  /** May hold `own()` references, to what earlier steps yielded. */
  readonly input?: unknown;
  /** What is added to the input where disruption budgets are to be ignored. */
  readonly ignoringBudgets?: object;
  /** The work can do without it, so a refusal is no failure. */
  readonly optional?: boolean;
  /** Attributes from the reply. The step that creates the resource yields `id`. */
  readonly yields?: (output: never) => Attrs;
  /** What to poll the driver for before the next step. */
  readonly until?: Until;
  /** What the first of those polls is given. Each hands it on to the next. */
  readonly memo?: object;
  /** The calls to AWS that those polls may ask for, so that the right to make them is checked with the plan. */
  readonly actions?: readonly Action[];
  /** It cordons or drains nodes, and so cannot be made without the Kubernetes API. */
  readonly drains?: boolean;
  /** It gives a group new nodes in place, and so takes its turn in a rollout. */
  readonly rolls?: boolean;
  /** It belongs to a turn that an earlier run began. */
  readonly resumes?: boolean;
  /** What puts the resource back in service, if its work fails at this step or after it. */
  readonly undo?: readonly Step[];
  /** Steps in one lane run one at a time, waits included. */
  readonly lane?: string;
  /** How long AWS usually takes. It makes the plan's estimate. */
  readonly seconds?: number;
  /** How many running nodes it recycles or takes away. */
  readonly nodes?: number;
}

export type Progress =
  | { readonly state: "done"; readonly attrs?: Attrs }
  | { readonly state: "wait"; readonly note: string; readonly memo?: object }
  /** Make this call, and poll again. */
  | { readonly state: "act"; readonly action: Action; readonly note: string; readonly memo: object }
  /** What exists is not what the steps were chosen for. */
  | { readonly state: "stale"; readonly cause: string }
  | { readonly state: "failed"; readonly cause: string; readonly fix?: string };

/** The resource that steps work on. `attrs` includes `id`. */
export interface StepTarget<K extends Kind = Kind> {
  readonly kind: K;
  readonly props: Props[K];
  readonly attrs: Attrs;
  readonly memo?: object;
  /** The reply to the action that the poll before asked for, if that succeeded. */
  readonly reply?: unknown;
  /** Nodes may end although a disruption budget objects or the Kubernetes API cannot be reached. */
  readonly ignoreBudgets?: boolean;
}

export interface RemovalContext {
  /** The whole cluster is going, so nothing needs to be drained. */
  readonly teardown: boolean;
  /** The attributes of what takes its place. They are empty until that exists. */
  readonly successor?: Attrs;
}

export type Changed<K extends Kind> = (...fields: (keyof Props[K])[]) => boolean;

/**
 * The pure half of a driver. Each function runs twice: for the plan, when `want` may still hold references, and just
 * before its steps, when it holds none. `want.tags` has the ownership tags in it. Killed between any two steps,
 * `update` must be able to finish what `create` began, and `remove` what `remove` began.
 */
export interface Planner<K extends Kind> {
  create(want: Wanted<K>): Step[];
  /** For a kind with fields that change in place, when one differs. Where the live value wins, `want` holds it. */
  update?(want: Wanted<K>, have: Found<K>, changed: Changed<K>): Step[];
  remove(have: Found<K>, context: RemovalContext): Step[];
  /** Unset first: the tag that lists our tags is among those set. */
  retag(have: Found<K>, change: TagChange): Step[];
  /** Resources with the same batch key are changed together, by the steps that `merge` makes of theirs. */
  readonly batch?: { key(props: Props[K]): string; merge(steps: readonly Step[]): Step[] };
}
