import { plural } from "../../core/data.ts";
import { holdsNodes } from "../../model/kinds.ts";
import { ref } from "../../model/ref.ts";
import { isRemovable, type Part } from "../../model/resource.ts";
import type { Context, Network, Security } from "../context.ts";
import { type Group, groupOf } from "./group.ts";
import { isWindows } from "./image.ts";
import { managedGroup } from "./managed.ts";
import { selfManagedGroup } from "./self-managed.ts";

const groupsOf = (ctx: Context) => ({
  managed: ctx.spec.managedNodeGroups.map((spec, index) => groupOf(ctx, spec, ["managedNodeGroups", index])),
  selfManaged: ctx.spec.nodeGroups.map((spec, index) => groupOf(ctx, spec, ["nodeGroups", index])),
});

/** A renamed group is a new one, which starts at the file's size however far the old one had grown. */
function reportShrinking(ctx: Context, groups: readonly Group[]): void {
  const live = [...ctx.facts.all("nodegroup"), ...ctx.facts.all("autoScalingGroup")].filter(isRemovable);
  const [inFile, running] = [new Set(groups.map((it) => it.spec.name)), new Set(live.map((it) => it.name))];
  const leaving = live.filter((it) => !inFile.has(it.name));
  const coming = groups.filter((it) => !running.has(it.spec.name));
  const before = leaving.reduce((sum, it) => sum + it.props.desiredSize, 0);
  const after = coming.reduce((sum, { spec }) => sum + (spec.desiredCapacity ?? spec.minSize), 0);
  if (after >= before) return;
  coming[0]?.report("desiredCapacity", {
    id: "fewer-nodes",
    severity: "warning",
    message: `is new. This plan starts ${plural(after, "node")} and removes the ${before} of ${leaving.map((it) => it.name).join(", ")}.`,
    fix: "If it takes over their pods, raise desiredCapacity to what they need now.",
  });
}

/** Every node group of the file, with its launch template and its identity. */
export function nodeGroups(ctx: Context, network: Network, security: Security, beforeNodes: readonly string[]): Part {
  const around = { network, security, beforeNodes };
  const { managed, selfManaged } = groupsOf(ctx);
  reportShrinking(ctx, [...managed, ...selfManaged]);
  const parts = [
    ...managed.map((group) => managedGroup(group, around)),
    ...selfManaged.map((group) => selfManagedGroup(group, around)),
  ];
  const resources = parts.flatMap((part) => part.resources);
  // A group's name in AWS changes when it is replaced.
  const names = resources.filter(({ kind }) => holdsNodes(kind)).map(({ name, key }) => [name, ref(key, "name")]);
  const identities = [...managed, ...selfManaged].map(({ spec }, at) => [spec.name, parts[at]?.outputs]);
  const outputs = { nodeGroups: Object.fromEntries(names), nodeIdentities: Object.fromEntries(identities) };
  return { resources, outputs: parts.length ? outputs : {} };
}

/** By the file or, where that is silent, by what is live. */
export const runsWindows = (ctx: Context): boolean => Object.values(groupsOf(ctx)).flat().some(isWindows);
