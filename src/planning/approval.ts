import { type Finding, hasError } from "../core/diagnostic.ts";
import { KeelsonError } from "../core/error.ts";
import { blocked, showChanges } from "../engine/converge.ts";
import { interrupted } from "../engine/failure.ts";
import type { Owner } from "../model/ownership.ts";
import type { Change, Plan } from "../model/plan.ts";
import type { Options } from "./options.ts";

export interface Approval {
  /** Sees the plan before anything is written, even an empty or a blocked one. */
  readonly onPlan?: (plan: Plan) => void;
  /** Asked when there are changes. Agreeing covers the plan's harms. Without it, the answer is yes. */
  readonly approve?: (plan: Plan) => boolean | Promise<boolean>;
}

export interface Result {
  /** As it was before the first write. */
  readonly plan: Plan;
  /** What was done. */
  readonly changes: readonly Change[];
  /** What the plan held, and the run had to leave out. */
  readonly warnings?: readonly Finding[];
}

/** Throws unless the plan may go ahead. */
export async function seekApproval(plan: Plan, { onPlan, approve, signal }: Approval & Options): Promise<void> {
  if (signal?.aborted) throw interrupted();
  onPlan?.(plan);
  if (hasError(plan.findings)) throw blocked(plan.findings);
  if (plan.changes.length && approve && !(await approve(plan))) {
    throw new KeelsonError("not-approved", "Cancelled. Nothing was changed.");
  }
}

export function refuseHarms(changes: readonly Change[]): void {
  const harmful = changes.filter((it) => it.destructive);
  if (!harmful.length) return;
  throw new KeelsonError("not-approved", `This plan would ${showChanges(harmful)} Nothing was changed.`, {
    fix: "If you mean that, add --allow-destructive.",
  });
}

export const notOurs = ({ type, name }: Owner): KeelsonError =>
  new KeelsonError(
    "not-ours",
    `keelson does not own ${type === "firewall" ? "every security group of " : ""}the ${type} ${name}, so nothing was changed.`,
    {
      fix: "`keelson plan` shows how it differs from the file. `keelson adopt` takes it over by writing tags, also where keelson's tags were removed.",
    },
  );
