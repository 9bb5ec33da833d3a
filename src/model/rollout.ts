// What a group's rollout tag holds: marks of the workloads that were unavailable before its new nodes came.
import { digest, plural } from "../core/data.ts";
import type { Workload } from "./workloads.ts";

const MARK_LENGTH = 4;
/** What fits in a tag. Past that, a workload must recover although it was not the roll that broke it. */
const MOST_MARKS = 60;
const READ = "read:";
/** The Kubernetes API could not be read. */
export const UNREAD = "unread";

export const AFTER_FAILED_CANARY =
  "To go back, undo the edit or pin the earlier release, and apply. To go on all the same, apply with --ignore-budgets.";

interface Symptom {
  readonly mark: string;
  readonly text: string;
}

export const symptom = (about: string, text: string): Symptom => ({ mark: digest(about, MARK_LENGTH), text });

/** One that lacked a replica before is still worse off for losing all. */
function symptomsOf({ kind, namespace, name, wanted, available }: Workload): Symptom[] {
  const title = `${kind} ${namespace}/${name}`;
  const text = `${title} has ${available} of ${plural(wanted, "pod")} available`;
  const levels = available >= wanted ? [] : available ? ["short"] : ["short", "down"];
  return levels.map((level) => symptom(`${title} ${level}`, text));
}

export function baselineOf(workloads: readonly Workload[] | undefined): string {
  const symptoms = workloads?.flatMap(symptomsOf).slice(0, MOST_MARKS);
  return symptoms ? READ + symptoms.map((it) => it.mark).join("") : UNREAD;
}

export function worseThan(baseline: string, workloads: readonly Workload[]): Symptom[] {
  const excused: readonly string[] = baseline.slice(READ.length).match(new RegExp(`.{${MARK_LENGTH}}`, "g")) ?? [];
  return workloads.flatMap(symptomsOf).filter(({ mark }) => !excused.includes(mark));
}
