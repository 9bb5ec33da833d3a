import type { Dict } from "../../../core/data.ts";
import type { Attrs, Found } from "../../../model/resource.ts";
import { found, type Survey } from "../../driver.ts";
import { present } from "../network/filters.ts";

type LeftoverKind = "loadBalancer" | "targetGroup" | "networkInterface" | "instance";

interface Sighting {
  readonly id: string;
  readonly name: string;
  readonly tags: Dict;
  readonly holds: readonly (string | undefined)[];
  readonly attrs?: Attrs;
}

/** It is ours to remove whatever its tags say, so they play no part in its key or its ownership. */
export function stray<K extends LeftoverKind>(survey: Survey, kind: K, { holds, tags, ...it }: Sighting): Found<K> {
  return { ...found(survey, kind, { ...it, props: { holds: present(holds) }, ownership: "stray" }), tags };
}

/** A leftover is never wanted, so it is only ever removed. */
export const LEFTOVER = {
  leftBehind: true,
  markedBy: undefined,
  blockers: undefined,
  create: () => [],
  retag: () => [],
} as const;
