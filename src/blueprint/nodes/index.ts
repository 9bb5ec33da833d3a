import { isNodeGroup } from "../../model/kinds.ts";
import { ref } from "../../model/ref.ts";
import type { Context, Network, Security } from "../context.ts";
import type { NodesPart } from "./devices.ts";
import { groupOf } from "./group.ts";
import { isWindows } from "./image.ts";
import { managedGroup } from "./managed.ts";
import { selfManagedGroup } from "./self-managed.ts";

/** A group that waits is drawn as the last stage will draw it, and that stage reports what is wrong with it. */
const contextOf = (ctx: Context, { name }: { readonly name: string }): Context =>
  ctx.waitingGroups.has(name) ? { ...ctx, version: ctx.finalVersion, midUpgrade: false, report() {} } : ctx;

const groupsOf = (ctx: Context) => ({
  managed: ctx.spec.managedNodeGroups.map((it, index) => groupOf(contextOf(ctx, it), it, ["managedNodeGroups", index])),
  selfManaged: ctx.spec.nodeGroups.map((it, index) => groupOf(contextOf(ctx, it), it, ["nodeGroups", index])),
});

/** Every node group of the file, with its launch template and its identity. */
export function nodeGroups(
  ctx: Context,
  network: Network,
  security: Security,
  beforeNodes: readonly string[],
): NodesPart {
  const around = { network, security, beforeNodes };
  const { managed, selfManaged } = groupsOf(ctx);
  const parts = [
    ...managed.map((group) => managedGroup(group, around)),
    ...selfManaged.map((group) => selfManagedGroup(group, around)),
  ];
  const resources = parts.flatMap((part) => part.resources);
  // A group's name in AWS changes when it is replaced.
  const names = resources.filter(isNodeGroup).map(({ name, key }) => [name, ref(key, "name")]);
  const identities = [...managed, ...selfManaged].map(({ spec }, at) => [spec.name, parts[at]?.outputs]);
  const outputs = { nodeGroups: Object.fromEntries(names), nodeIdentities: Object.fromEntries(identities) };
  return { resources, outputs: parts.length ? outputs : {}, devices: parts.flatMap((it) => it.devices) };
}

/** By the file or, where that is silent, by what is live. */
export const runsWindows = (ctx: Context): boolean => Object.values(groupsOf(ctx)).flat().some(isWindows);
