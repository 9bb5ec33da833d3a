import { resizeStep } from "../aws/drivers/nodes/resize.ts";
import type { Config } from "../config/spec.ts";
import { KeelsonError } from "../core/error.ts";
import type { Cloud } from "../engine/cloud.ts";
import { underLease } from "../engine/converge.ts";
import { drive } from "../engine/drive.ts";
import { type Controls, startRun } from "../engine/execute.ts";
import { retryInterval, retryLimit } from "../engine/patience.ts";
import { keyOf, type Observed, ofKind } from "../model/resource.ts";
import type { Options } from "./options.ts";
import { openSession, writerOf } from "./session.ts";
import { scopeOf } from "./subject.ts";

export interface ScaleTarget {
  /** Its name in the file. */
  readonly nodeGroup: string;
  readonly nodes: number;
}

export interface ScaleResult {
  readonly nodeGroup: string;
  readonly from: number;
  readonly to: number;
}

type GroupKind = "nodegroup" | "autoScalingGroup";

function kindOf({ cluster, file }: Config, { nodeGroup, nodes }: ScaleTarget): GroupKind {
  if (!Number.isSafeInteger(nodes) || nodes < 0) {
    throw new KeelsonError("invalid-input", `The number of nodes must be a whole number from 0 up, not ${nodes}.`);
  }
  const managed = cluster?.managedNodeGroups.map((it) => it.name) ?? [];
  const names = [...managed, ...(cluster?.nodeGroups.map((it) => it.name) ?? [])];
  if (names.includes(nodeGroup)) return managed.includes(nodeGroup) ? "nodegroup" : "autoScalingGroup";
  throw new KeelsonError("invalid-input", `${file} has no node group named ${nodeGroup}.`, {
    fix: names.length ? `Its groups are ${names.join(", ")}.` : undefined,
  });
}

/** The live group, if it may be given this size. */
async function scalable(
  cloud: Cloud,
  kind: GroupKind,
  { nodeGroup, nodes }: ScaleTarget,
): Promise<Observed<GroupKind>> {
  const [have, twin] = ofKind(await cloud.observe(kind), kind).filter(
    ({ key, status }) => key === keyOf(kind, nodeGroup) && (status === "ready" || status === "pending"),
  );
  const fix = "Run keelson apply first.";
  if (!have) throw new KeelsonError("not-found", `Node group ${nodeGroup} is not running.`, { fix });
  if (have.ownership !== "ours" || (twin && twin.ownership !== "ours")) {
    throw new KeelsonError("not-ours", `Node group ${nodeGroup} is not keelson's, so it is never changed.`);
  }
  if (twin) throw new KeelsonError("blocked", `Node group ${nodeGroup} is halfway through a replacement.`, { fix });
  const { minSize, maxSize } = have.props;
  if (nodes >= minSize && nodes <= maxSize) return have;
  throw new KeelsonError(
    "invalid-input",
    `Node group ${nodeGroup} runs ${minSize} to ${maxSize} nodes, not ${nodes}.`,
    {
      fix: `Change ${nodes < minSize ? "minSize" : "maxSize"} in the file, and apply it first.`,
    },
  );
}

const SILENT = { step() {}, wait() {}, sent() {} };

async function resize(cloud: Cloud, controls: Controls, kind: GroupKind, target: ScaleTarget): Promise<void> {
  const run = startRun(cloud, controls);
  const began = cloud.clock.now();
  for (;;) {
    const have = await scalable(cloud, kind, target);
    if (have.props.desiredSize === target.nodes) return;
    const job = { subject: have, steps: [resizeStep(have, target.nodes)], goal: "build" } as const;
    const { stale } = await drive(run, job, have.attrs, SILENT);
    if (!stale) return;
    const waited = cloud.clock.now() - began;
    if (waited > retryLimit(stale.nature)) throw stale;
    await run.pause(() => retryInterval(waited));
  }
}

/** Sets the size of a node group, within its live bounds. `apply` never does, since autoscalers own it. */
export async function scale(config: Config, target: ScaleTarget, options: Options = {}): Promise<ScaleResult> {
  const kind = kindOf(config, target);
  const writer = await writerOf(openSession(scopeOf(config), options));
  const from = (await scalable(writer.cloud, kind, target)).props.desiredSize;
  if (from !== target.nodes) await underLease(writer, (controls) => resize(writer.cloud, controls, kind, target));
  return { nodeGroup: target.nodeGroup, from, to: target.nodes };
}
