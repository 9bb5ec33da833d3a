import type { Part } from "../../model/resource.ts";
import type { Context, Network, Security } from "../context.ts";
import { groupOf } from "./group.ts";
import { isWindows } from "./image.ts";
import { managedGroup } from "./managed.ts";
import { selfManagedGroup } from "./self-managed.ts";

const groupsOf = (ctx: Context) => ({
  managed: ctx.spec.managedNodeGroups.map((spec, index) => groupOf(ctx, spec, ["managedNodeGroups", index])),
  selfManaged: ctx.spec.nodeGroups.map((spec, index) => groupOf(ctx, spec, ["nodeGroups", index])),
});

/** Every node group of the file, with its launch template and its identity. */
export function nodeGroups(ctx: Context, network: Network, security: Security, beforeNodes: readonly string[]): Part {
  const around = { network, security, beforeNodes };
  const { managed, selfManaged } = groupsOf(ctx);
  const parts = [
    ...managed.map((group) => managedGroup(group, around)),
    ...selfManaged.map((group) => selfManagedGroup(group, around)),
  ];
  return {
    resources: parts.flatMap((part) => part.resources),
    outputs: parts.length ? { NodeGroups: Object.assign({}, ...parts.map((part) => part.outputs)) } : {},
  };
}

/** By the file or, where that is silent, by what is live. */
export const runsWindows = (ctx: Context): boolean => Object.values(groupsOf(ctx)).flat().some(isWindows);
