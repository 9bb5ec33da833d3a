// EKS says only that a managed group is being created or updated. Its Auto Scaling group tells how far that has come.
import { SECOND } from "../../../core/clock.ts";
import { abridged, plural, without } from "../../../core/data.ts";
import { CallError } from "../../../engine/failure.ts";
import type { Progress } from "../../../engine/step.ts";
import type { Aws } from "../../aws.ts";
import { launchFailures, liveInstances } from "./scaling.ts";

/** It is only for people to read, so it is asked far less often than EKS is. */
const EVERY = 30 * SECOND;

export interface Headway {
  /** How many nodes are being replaced. */
  readonly rolls?: number;
  /** The instances at the first look, which may include new ones. */
  readonly old?: readonly string[];
  readonly lookedAt?: number;
  readonly note?: string;
}

async function look(aws: Aws, name: string, { rolls, old }: Headway): Promise<Headway> {
  const input = { AutoScalingGroupNames: [name] };
  const [group] =
    (await aws.call("autoscaling:DescribeAutoScalingGroups", input, { attempts: 1 })).AutoScalingGroups ?? [];
  const wanted = group?.DesiredCapacity ?? 0;
  const ids = liveInstances(group).map((it) => it.id);
  const [failure] = ids.length < wanted ? await launchFailures(aws, name) : [];
  const why = failure ? `; a launch failed: ${failure.cause}` : "";
  if (rolls) {
    const before = old ?? ids;
    const gone = Math.min(rolls, without(before, ids).length);
    return { old: before, note: `${gone} of ${plural(rolls, "node")} replaced${why}` };
  }
  if (ids.length < wanted) return { note: `${ids.length} of ${plural(wanted, "instance")} launched${why}` };
  return { note: wanted ? `waiting for ${plural(wanted, "node")} to join and be Ready: ${abridged(ids)}` : undefined };
}

export async function withHeadway(
  aws: Aws,
  progress: Progress,
  name: string | undefined,
  memo: Headway = {},
): Promise<Progress> {
  if (progress.state !== "wait" || !name) return progress;
  const now = aws.clock.now();
  const isDue = now - (memo.lookedAt ?? 0) >= EVERY;
  const seen =
    isDue && (await look(aws, name, memo).catch((error) => (error instanceof CallError ? {} : Promise.reject(error))));
  const next = seen ? { ...memo, ...seen, lookedAt: now } : memo;
  return { state: "wait", note: next.note ?? progress.note, memo: next };
}
