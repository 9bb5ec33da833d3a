import { same, unique } from "../../core/data.ts";
import { settled } from "../../model/facts.ts";
import type { NetworkSubnet } from "../context.ts";
import type { Group } from "./group.ts";
import { offeringsOf, preferring, runsTypes } from "./instance-types.ts";

/** The candidates that the live group is in, if it is in no other subnet. */
function liveSubnets({ ctx, serving }: Group, candidates: readonly NetworkSubnet[]) {
  const ids = settled(ctx.facts, serving?.have.props.subnetIds ?? []);
  const used = candidates.filter(({ id }) => ids.includes(settled(ctx.facts, id)));
  return used.length && used.length === ids.length ? used : undefined;
}

/** Of the subnets that a group may use, those that it does. Unless it names them, that is where its types are offered. */
export function placeGroup(group: Group, types: readonly string[], candidates: readonly NetworkSubnet[]): string[] {
  const { ctx, spec } = group;
  const named = (["subnets", "localZones", "availabilityZones"] as const).find((field) => spec[field]?.length);
  const ids = (subnets: readonly NetworkSubnet[]) =>
    // EFA traffic cannot leave its subnet.
    (spec.efaEnabled && !named ? subnets.slice(0, 1) : subnets).map((it) => it.id);

  const live = runsTypes(group, types) ? liveSubnets(group, candidates) : undefined;
  if (live && (!named || same(live, candidates))) return ids(live);

  const offerings = offeringsOf(ctx, types);
  if (!offerings) return ids(candidates);
  const offered = ({ zone }: NetworkSubnet) => types.filter((type) => !zone || offerings[type]?.includes(zone)).length;
  const usable = named ? candidates : preferring(candidates, (it) => offered(it) > 0);
  const lacking = usable.filter((it) => offered(it) === 0);
  const elsewhere = unique(types.flatMap((type) => offerings[type] ?? [])).sort();
  // A type that is offered nowhere is reported as unknown.
  if (lacking.length && elsewhere.length) {
    group.report(named ?? "availabilityZones", "instance-type-not-offered", {
      message: `would run in ${unique(lacking.map((it) => it.zone)).join(", ")}, where AWS does not offer ${types.join(" or ")}.`,
      fix: `Choose another type, or put the group in ${elsewhere.join(" or ")}.`,
    });
  }
  return ids(named ? usable : preferring(usable, (it) => offered(it) === types.length));
}
