import { holdsNodes } from "../../model/kinds.ts";
import { ref } from "../../model/ref.ts";
import type { Part } from "../../model/resource.ts";
import type { Context, Network, Security } from "../context.ts";
import { groupOf } from "./group.ts";
import { managedGroup } from "./managed.ts";
import { selfManagedGroup } from "./self-managed.ts";

/** Every node group of the file, with its launch template and its identity. */
export function nodeGroups(ctx: Context, network: Network, security: Security, beforeNodes: readonly string[]): Part {
  const around = { network, security, beforeNodes };
  const { managedNodeGroups: managed, nodeGroups: selfManaged } = ctx.spec;
  const parts = [
    ...managed.map((spec, index) => managedGroup(groupOf(ctx, spec, ["managedNodeGroups", index]), around)),
    ...selfManaged.map((spec, index) => selfManagedGroup(groupOf(ctx, spec, ["nodeGroups", index]), around)),
  ];
  const resources = parts.flatMap((part) => part.resources);
  // A group's name in AWS changes when it is replaced.
  const names = resources.filter(({ kind }) => holdsNodes(kind)).map(({ name, key }) => [name, ref(key, "name")]);
  const nodeIdentities = Object.fromEntries(
    [...managed, ...selfManaged].map(({ name }, at) => [name, parts[at]?.outputs]),
  );
  return { resources, outputs: names.length ? { nodeGroups: Object.fromEntries(names), nodeIdentities } : {} };
}
