import { hasError } from "../core/diagnostic.ts";
import { KeelsonError } from "../core/error.ts";
import { fieldsOf } from "../model/compare.ts";
import { infoOf } from "../model/kinds.ts";
import { type Graph, isWhole, type Observed, type Resource } from "../model/resource.ts";
import { type Diff, diff } from "./diff.ts";
import type { DiffContext } from "./reconcile.ts";

const MOST_STAGES = 32;

/** An API that has not answered cannot be cut off, and must not keep an endpoint open. */
function needsKubernetes({ work, live }: Diff): boolean {
  const hasAnswered = live.all.some((it) => infoOf(it.kind).inKubernetes);
  return work.some(
    ({ change, steps }) => steps.some((it) => it.drains) || (hasAnswered && infoOf(change.kind).inKubernetes),
  );
}

/** The graph less what could cut off its own work in Kubernetes, or a later stage's, if there is any such thing. */
function keepingReach(graph: Graph, stage: Diff): Graph | undefined {
  if (!graph.partial && !needsKubernetes(stage)) return undefined;
  const liveOf = new Map(stage.work.flatMap((it) => (it.type === "build" ? [[it.want, it.have] as const] : [])));
  const resources = graph.resources.map((want) => {
    const have = liveOf.get(want);
    const props = have && infoOf(want.kind).keepingReach?.(fieldsOf(want), fieldsOf(have));
    return props ? ({ ...want, props } as Resource) : want;
  });
  return resources.some((it, index) => it !== graph.resources[index]) ? { ...graph, resources } : undefined;
}

/** Plans every hop of an upgrade, each against what the one before will leave. Most plans have one stage. */
export async function planStages(
  draw: (live: readonly Observed[]) => Promise<Graph>,
  observed: readonly Observed[],
  context: Omit<DiffContext, "stage">,
): Promise<Diff[]> {
  const stages: Diff[] = [];
  for (let live = observed; stages.length < MOST_STAGES; ) {
    const graph = await draw(live);
    // A diff would propose to delete the parts that a graph lacks.
    const drawn = isWhole(graph);
    const setting = { ...context, stage: stages.length };
    const whole = diff(drawn ? graph : { resources: [] }, drawn ? live : [], setting);
    const held = keepingReach(graph, whole);
    const stage = held ? diff(held, live, setting) : whole;
    const findings = [...graph.findings, ...stage.findings];
    stages.push({ ...stage, after: drawn ? stage.after : live, findings });
    const stuck = graph.limited && !stage.work.length;
    if (!(graph.partial || held) || stuck || hasError(findings)) return stages;
    live = stage.after;
  }
  throw new KeelsonError("internal", `The plan does not end within ${MOST_STAGES} stages.`);
}
