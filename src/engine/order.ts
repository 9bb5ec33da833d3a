import { KeelsonError } from "../core/error.ts";

/** The items, each after those that it needs, and otherwise in the order given. */
export function inOrder<T>(items: Iterable<T>, needs: (item: T) => Iterable<T>, nameOf: (item: T) => string): T[] {
  const sorted = new Set<T>();
  const open = new Set<T>();
  const visit = (item: T) => {
    if (sorted.has(item)) return;
    if (open.has(item)) {
      throw new KeelsonError("internal", `These wait for each other: ${[...open, item].map(nameOf).join(", ")}.`);
    }
    open.add(item);
    for (const other of needs(item)) visit(other);
    open.delete(item);
    sorted.add(item);
  };
  for (const item of items) visit(item);
  return [...sorted];
}
