import type { ClusterSpec, InstanceSelectorSpec } from "../../config/spec.ts";
import { memoised, same, sortBy, unique, without } from "../../core/data.ts";
import type { InstanceType } from "../../model/facts.ts";
import { hasRef, selectionRef } from "../../model/ref.ts";
import type { Context, NetworkSubnet } from "../context.ts";
import type { Group, GroupSpec } from "./group.ts";
import { type Hardware, hardwareByName, hardwareOf, hasAccelerator } from "./hardware.ts";

/** EKS takes no more in one group. */
const MOST_TYPES = 20;

export function namedTypes(spec: GroupSpec): readonly string[] {
  const list = spec.instanceTypes ?? spec.instancesDistribution?.instanceTypes ?? [];
  return list.length ? list : spec.instanceType ? [spec.instanceType] : [];
}

const typesInFile = memoised((spec: ClusterSpec) =>
  unique([...spec.managedNodeGroups, ...spec.nodeGroups].flatMap(namedTypes)),
);

/** The types to ask about: all those of the file where that will do, so that one call serves every group. */
function question({ spec }: Context, types: readonly string[]): string[] {
  const inFile = typesInFile(spec);
  return (without(types, inFile).length ? types : inFile).toSorted();
}

const askable = (types: readonly string[]) => types.length > 0 && !types.some(hasRef);

export const describeTypes = (ctx: Context, types: readonly string[]): InstanceType[] | undefined =>
  askable(types)
    ? ctx.facts.get("instanceTypes", question(ctx, types))?.filter((it) => types.includes(it.name))
    : undefined;

export const offeringsOf = (ctx: Context, types: readonly string[]) =>
  askable(types) ? ctx.facts.get("offerings", question(ctx, types)) : undefined;

export const runsTypes = (group: Group, types: readonly string[]): boolean =>
  same(group.serving?.instanceTypes, types) && group.serving !== undefined;

function suits(selector: InstanceSelectorSpec, type: InstanceType): boolean {
  const fits = (wanted: number | undefined, actual: number) => wanted === undefined || wanted === actual;
  return (
    type.architecture === (selector.cpuArchitecture ?? "x86_64") &&
    fits(selector.vCPUs, type.vCpus) &&
    fits(selector.memory, type.memoryMiB) &&
    fits(selector.gpus, type.gpus) &&
    fits(selector.neuron_devices, type.neuronDevices) &&
    new RegExp(selector.allow ?? "").test(type.name) &&
    !(selector.deny && new RegExp(selector.deny).test(type.name))
  );
}

/** Whether the type can do what the rest of the group's settings ask of it. */
function canServe({ ctx, spec }: Group, { supports = {}, efaInterfaces }: InstanceType): boolean {
  const needs = [
    [ctx.spec.kubernetesNetworkConfig.ipFamily === "IPv6", supports.nitro],
    [spec.spot, supports.spot],
    [spec.enclaveEnabled, supports.enclaves],
    [spec.ebsOptimized, supports.ebsOptimized],
    [spec.efaEnabled, efaInterfaces > 0],
  ];
  return needs.every(([isNeeded, can]) => !isNeeded || can !== false);
}

/** Those that pass the test, or all if none does. */
export function preferring<T>(items: readonly T[], test: (item: T) => boolean): readonly T[] {
  const preferred = items.filter(test);
  return preferred.length ? preferred : items;
}

function select(group: Group, selector: InstanceSelectorSpec, subnets: readonly NetworkSubnet[]) {
  const { ctx } = group;
  // AWS adds types all the time, so the live ones stay for as long as they meet the criteria.
  for (const { instanceTypes } of group.running) {
    const described = describeTypes(ctx, instanceTypes) ?? [];
    if (instanceTypes.length && described.every((it) => suits(selector, it))) return instanceTypes;
  }
  const { cpuArchitecture: architecture = "x86_64", vCPUs: vCpus, memory: memoryMiB } = selector;
  const matches = ctx.facts.get("instanceSelection", { architecture, vCpus, memoryMiB });
  if (!matches) return undefined;

  let types: readonly InstanceType[] = matches.filter((it) => suits(selector, it) && !it.name.startsWith("mac"));
  types = preferring(types, (it) => canServe(group, it));
  types = preferring(types, (it) => !hasAccelerator(it));
  types = preferring(types, (it) => hardwareOf(it).variant === "nvidia");
  types = preferring(types, (it) => it.currentGeneration);
  const names = sortBy(types, (it) => it.name).map((it) => it.name);
  if (!names.length) {
    group.report("instanceSelector", "no-instance-type", {
      message: `has an instanceSelector that no instance type in ${ctx.owner.region} meets.`,
      fix: "Loosen the criteria. vCPUs, memory and gpus must match exactly.",
    });
  }
  const offerings = offeringsOf(ctx, names);
  const everywhere = (name: string) => subnets.every(({ zone = "" }) => offerings?.[name]?.includes(zone));
  return offerings && preferring(names, everywhere).slice(0, MOST_TYPES);
}

/** Empty when the user's own launch template names the type. */
export function instanceTypesOf(group: Group, subnets: readonly NetworkSubnet[]): readonly string[] {
  const { instanceSelector, name } = group.spec;
  const named = namedTypes(group.spec);
  if (named.length || !instanceSelector) return named;
  return select(group, instanceSelector, subnets) ?? [selectionRef(name)];
}

/** What one image for all of `types` must suit. */
export function hardwareFor(group: Group, types: readonly string[]): Hardware {
  const { ctx, spec } = group;
  if (!askable(types)) {
    const { cpuArchitecture = "x86_64", gpus, neuron_devices } = spec.instanceSelector ?? {};
    return { architecture: cpuArchitecture, variant: gpus ? "nvidia" : neuron_devices ? "neuron" : "standard" };
  }
  const described = describeTypes(ctx, types);
  const unknown = described ? types.filter((type) => !described.some((it) => it.name === type)) : [];
  if (unknown.length) {
    group.report("instanceType", "unknown-instance-type", {
      message: `asks for ${unknown.join(", ")}, which ${ctx.owner.region} does not have.`,
      fix: "Check the spelling, or choose another type.",
    });
  }
  const all = described?.length ? described.map(hardwareOf) : types.map(hardwareByName);
  const [architecture = "x86_64", other] = unique(all.map((it) => it.architecture));
  if (other) {
    group.report("instanceTypes", "mixed-architectures", {
      message: "mixes Arm and x86 instance types, and one image cannot run on both.",
      fix: "Make one group for each architecture.",
    });
  }
  return { architecture, variant: all.find((it) => it.variant !== "standard")?.variant ?? "standard" };
}
