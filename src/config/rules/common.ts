import type { Field } from "../read/field.ts";
import { quote } from "../read/report.ts";

/** The keys of `values` that are in use: not unset, false, empty, or a map of such values. */
export const inUse = (values: object): string[] =>
  Object.entries(values).flatMap(([key, value]) => (isUsed(value) ? [key] : []));

export const isUsed = (value: unknown): boolean =>
  typeof value === "object" && value !== null ? Object.values(value).some(isUsed) : Boolean(value) || value === 0;

const fieldAt = (field: Field, name: string) => field.at(...name.split("."));

/** Reports each of `values` that is in use. The keys are paths below `field`. */
export function forbid(field: Field, values: object, reason: string, fix: string, ...causes: readonly Field[]): void {
  for (const name of inUse(values)) fieldAt(field, name).conflict(`cannot be set ${reason}`, fix, ...causes);
}

/** As `forbid`, for what eksctl accepts and then ignores. */
export function ignored(field: Field, values: object, reason: string): void {
  for (const name of inUse(values)) fieldAt(field, name).warn("no-effect", `has no effect ${reason}`, "Remove it.");
}

/** Of two fields for one setting, the one that loses is named. */
export function overruled(place: Field, isSet: boolean, by: object): void {
  const [winner] = inUse(by);
  if (isSet && winner) place.warn("no-effect", `has no effect with ${winner}`, "Keep one of the two.");
}

export function atMostOne(field: Field, values: object): void {
  const [first, ...others] = inUse(values);
  for (const name of others) fieldAt(field, name).conflict(`cannot be set with ${first}`, "Keep one of the two.");
}

/** Reports each name that an earlier field already has. */
export function distinct(names: readonly (readonly [string | undefined, Field])[]): void {
  const first = new Map<string, Field>();
  for (const [name, field] of names) {
    if (!name) continue;
    const earlier = first.get(name);
    if (earlier) field.conflict(`repeats ${quote(name)} from ${earlier.name}`, "Change or remove one of the two.");
    else first.set(name, field);
  }
}

/** The items of a list, each with its field. */
export const placed = <T>(items: readonly T[], field: Field): [T, Field][] =>
  items.map((item, index) => [item, field.child(index)]);
