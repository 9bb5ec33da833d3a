import { nextEndOfSupport } from "../analysis/checks/version.ts";
import { releases } from "../blueprint/newest.ts";
import { unique } from "../core/data.ts";
import type { Facts } from "../model/facts.ts";
import type { Outdated } from "../model/plan.ts";
import { isAlive, nameInKey } from "../model/resource.ts";

/** What the plan leaves out of date, among what is ours. `untouched` tells by key what it does not move. */
export function outdatedIn(facts: Facts, now: number, untouched: (key: string) => boolean): Outdated | undefined {
  const cluster = facts.all("cluster").find(isAlive);
  if (!cluster?.props.version || !untouched(cluster.key)) return undefined;
  const behind = releases(facts).flatMap(({ have, isBehind }) =>
    isBehind && have.ownership === "ours" && untouched(have.key) ? have : [],
  );
  const names = (addons: boolean) =>
    unique(behind.filter((it) => (it.kind === "addon") === addons).map(nameInKey)).sort();
  const support = nextEndOfSupport(facts, cluster.props.version, now);
  return behind.length || support
    ? { images: names(false), addons: names(true), ...(support && { support }) }
    : undefined;
}
