import { sortBy, unique, without } from "../../core/data.ts";
import { ZONES_REFUSED_BY_EKS, type Zone } from "../../model/facts.ts";
import { isLocalZone } from "../../model/kinds/network.ts";
import { zoneRef } from "../../model/ref.ts";
import type { Context } from "../context.ts";
import { namedTypes } from "../nodes/instance-types.ts";
import { refuse } from "./layout.ts";

/** The first is eksctl's habit; the second has only two zones that EKS accepts. */
const TWO_ZONE_REGIONS = ["us-east-1", "us-west-1"];
const PATH = ["availabilityZones"];

export const isZoneOf = (region: string, text: string): boolean =>
  text.startsWith(region) && /^(-[a-z0-9-]+)?[a-z]$/.test(text.slice(region.length));

export const looksLikeZone = ({ spec }: Context, text: string): boolean => isZoneOf(spec.metadata.region, text);

const zonesOfCluster = ({ liveCluster, facts }: Context): string[] =>
  unique((liveCluster?.props.subnetIds ?? []).flatMap((id) => facts.byId("subnet", id)?.props.zone ?? [])).sort();

function zonesOfGroups(ctx: Context): string[] {
  const groups = [...ctx.spec.managedNodeGroups, ...ctx.spec.nodeGroups];
  const named = groups.flatMap((it) => [...it.availabilityZones, ...it.subnets]);
  return unique(named.filter((it) => looksLikeZone(ctx, it) && !isLocalZone(it))).sort();
}

/** The instance types of the groups that spread over every zone. */
function spreadTypes({ spec }: Context): string[] {
  const groups = [...spec.managedNodeGroups, ...spec.nodeGroups.filter((it) => !it.localZones?.length)];
  return unique(groups.filter((it) => !it.availabilityZones.length && !it.subnets.length).flatMap(namedTypes)).sort();
}

/** Adds zones to `settled` until there are enough: by id, among those that offer the file's instance types. */
function choose(ctx: Context, settled: readonly string[]): string[] {
  const { region } = ctx.spec.metadata;
  const count = TWO_ZONE_REGIONS.includes(region) ? 2 : 3;
  if (settled.length >= count) return settled.toSorted();
  const types = spreadTypes(ctx);
  const zones = ctx.facts.get("zones", null);
  const offerings = types.length ? ctx.facts.get("offerings", types) : {};
  if (!zones || !offerings)
    return [...settled, ...Array.from({ length: count - settled.length }, (_, i) => zoneRef(i))];

  // A type that no zone offers is the node group's error, and says nothing about zones.
  const lacks = ({ name }: Zone) => Object.values(offerings).filter((it) => it.length && !it.includes(name)).length;
  const usable = zones.filter((it) => !ZONES_REFUSED_BY_EKS.includes(it.id) && !settled.includes(it.name));
  const chosen = [...settled];
  for (const zone of sortBy(usable, (it) => it.id).sort((a, b) => lacks(a) - lacks(b))) {
    if (chosen.length < (lacks(zone) ? 2 : count)) chosen.push(zone.name);
  }
  return chosen.sort();
}

function checkNamed(ctx: Context, zones: readonly Zone[]): void {
  const usable = zones.filter((it) => !ZONES_REFUSED_BY_EKS.includes(it.id)).map((it) => it.name);
  for (const [index, name] of ctx.spec.availabilityZones.entries()) {
    if (usable.includes(name)) continue;
    const id = zones.find((it) => it.name === name)?.id;
    const message = id
      ? `EKS does not run clusters in ${name} (${id}).`
      : `${name} is not an available zone of ${ctx.spec.metadata.region} in this account.`;
    refuse(ctx, "zone-unavailable", [...PATH, index], message, `Choose among ${usable.sort().join(", ")}.`);
  }
}

/** The zones of our own VPC, in the order that decides their subnets' addresses. `built` have subnets already. */
export function zonesFor(ctx: Context, built: readonly string[]): readonly string[] {
  const named = unique(ctx.spec.availabilityZones);
  const fixed = built.length && ctx.liveCluster ? unique([...built, ...zonesOfCluster(ctx)]).sort() : undefined;
  if (!named.length) return fixed ?? choose(ctx, unique([...built, ...zonesOfGroups(ctx)]));
  if (!fixed) {
    const zones = without(named, built).length ? ctx.facts.get("zones", null) : undefined;
    if (zones) checkNamed(ctx, zones);
    return named;
  }
  // A zone that the control plane is not in may have lost its subnets, or be waiting for them.
  const needed = zonesOfCluster(ctx);
  const spansAll = !ctx.spec.vpc.controlPlaneSubnetIDs.length;
  if (!without(needed, named).length && !without(named, spansAll && needed.length ? needed : fixed).length)
    return named;
  refuse(
    ctx,
    "zones-changed",
    PATH,
    `availabilityZones lists ${named.join(", ")}, but the cluster is in ${fixed.join(", ")}, and EKS cannot change a cluster's zones.`,
    `Set availabilityZones to [${fixed.join(", ")}], or remove it.`,
  );
  return fixed;
}

/** The file's Local Zones. Those that are not `built` yet must be open to the account. */
export function localZonesFor(ctx: Context, built: readonly string[]): readonly string[] {
  const { localZones: named = [], metadata } = ctx.spec;
  const known = without(named, built).length ? ctx.facts.get("localZones", null) : undefined;
  for (const [index, name] of named.entries()) {
    const zone = known?.find((it) => it.name === name);
    if (!known || zone?.optedIn || built.includes(name)) continue;
    const others = known.map((it) => it.name).sort();
    const [message, fix] = zone
      ? [
          `This account has not opted in to the Local Zone ${name}.`,
          `Run: aws ec2 modify-availability-zone-group --region ${metadata.region} --group-name ${zone.group ?? name.slice(0, -1)} --opt-in-status opted-in`,
        ]
      : [
          `${name} is not a Local Zone of ${metadata.region} in this account.`,
          others.length ? `Choose among ${others.join(", ")}.` : "Remove it.",
        ];
    refuse(ctx, "zone-unavailable", ["localZones", index], message, fix);
  }
  return named;
}
