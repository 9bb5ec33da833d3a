// The order in which node groups get new nodes: one small group first, and then twice as many each time.
import { compareText, groupBy } from "../core/data.ts";
import { isNodeGroup } from "../model/kinds.ts";
import type { Work } from "./work.ts";

/** All the work by which one group's nodes are rolled, or replaced by another group's. */
interface Turn {
  readonly key: string;
  readonly work: readonly Work[];
  readonly nodes: number;
  readonly swaps: boolean;
  /** An earlier run began it, and has not seen it succeed. */
  readonly begun: boolean;
}

function turnsOf(all: readonly Work[]): Turn[] {
  const ofGroups = all.filter((it) =>
    it.type === "build" ? isNodeGroup(it.want) : it.when === "swap" && isNodeGroup(it.have),
  );
  return [...groupBy(ofGroups, (it) => it.change.key)].flatMap(([key, work]) => {
    const steps = work.flatMap((it) => it.steps);
    const swaps = work.some((it) => it.type === "remove");
    if (!swaps && !steps.some((it) => it.rolls || it.resumes)) return [];
    const begun = steps.some((it) => it.resumes) || (swaps && !work.some((it) => it.type === "build" && !it.have));
    return { key, work, swaps, begun, nodes: Math.max(0, ...steps.map((it) => it.nodes ?? 0)) };
  });
}

/** Each wave starts once the one before has succeeded. It holds one replacement at most, since each doubles a group. */
export function wavesOf(all: readonly Work[]): Work[][] {
  const rank = ({ begun, nodes }: Turn) => (begun ? 0 : nodes ? 1 : 2);
  const turns = turnsOf(all).sort((a, b) => rank(a) - rank(b) || a.nodes - b.nodes || compareText(a.key, b.key));
  const waves: Turn[][] = [];
  const fits = (turn: Turn, wave: readonly Turn[], index: number) => {
    if (turn.swaps && wave.some((it) => it.swaps)) return false;
    // Those that are under way cannot wait for each other, and all others wait for them.
    if (wave.some((it) => it.begun)) return turn.begun;
    // A group with no nodes proves nothing and risks nothing, until an autoscaler gives it some.
    return turn.nodes ? wave.length < 2 ** index : index > 0 || !wave.some((it) => it.nodes);
  };
  for (const turn of turns) {
    const wave = waves.find((it, index) => fits(turn, it, index));
    if (wave) wave.push(turn);
    else waves.push([turn]);
  }
  return waves.map((wave) => wave.flatMap((it) => it.work));
}
