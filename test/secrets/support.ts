import { inspect } from "node:util";
import { expect } from "vitest";
import { parseConfig } from "../../src/api/index.ts";
import { clusterFile } from "../support/world.ts";

export const read = (more, env) => parseConfig(JSON.stringify(clusterFile(more), null, 2), { env });

/** The sandbox gives this add-on an open schema. */
export const withValues = (configurationValues) => ({ addons: [{ name: "metrics-server", configurationValues }] });

/** Looks at all that a caller could log: an error's stack, cause and findings too. */
export function expectHidden(result, ...pieces) {
  const text =
    typeof result === "string" ? result : inspect(result, { depth: null, maxArrayLength: null, maxStringLength: null });
  for (const piece of pieces) expect(text).not.toContain(piece);
}

export const fieldOf = ({ changes }, name) => changes.flatMap((it) => it.fields).find((it) => it.field === name);

export const group = (more) => ({ managedNodeGroups: [{ name: "a", ...more }] });
