import type { TaintSpec } from "../../config/spec.ts";
import { type Dict, isRecord, type JsonObject } from "../../core/data.ts";

/** What user data says about a node. */
export interface Essence {
  readonly labels: Dict;
  readonly taints: readonly TaintSpec[];
  readonly maxPods?: number;
  readonly clusterDNS?: string;
  /** The scripts, but for the one that makes the node join. */
  readonly scripts: readonly string[];
  /** The script that makes the node join, or a NodeConfig, where it says more than the other fields do. */
  readonly override?: string;
  /** The script that makes the node join, even if it says no more. */
  readonly joining?: string;
  /** The kubelet's configuration, but for `maxPods`. */
  readonly kubelet: JsonObject;
  /** Of another tool's NodeConfig parts: their `spec`, merged, without the cluster. */
  readonly nodeConfig?: JsonObject;
  /** Bottlerocket's, but for those that the other fields and the cluster decide. */
  readonly settings: JsonObject;
  /** The parts that no field of a file can hold. */
  readonly unread: readonly string[];
}

export const NOTHING: Essence = { labels: {}, taints: [], scripts: [], kubelet: {}, settings: {}, unread: [] };

export const table = (value: unknown): JsonObject => (isRecord(value) ? (value as JsonObject) : {});

const listAfter = (text: string, flag: RegExp): string[] =>
  [...text.matchAll(new RegExp(`(?:${flag.source})=['"]?([\\w./=:,-]+)`, "g"))].flatMap(([, list = ""]) =>
    list.split(",").filter(Boolean),
  );

export function toTaint(text: string): TaintSpec {
  const [, key = "", value = "", effect] = /^([^=:]*)=?([^:]*):(.*)$/.exec(text) ?? [];
  return { key, value, effect: effect as TaintSpec["effect"] };
}

/** What the kubelet's flags say, or the variables that become them. */
export const registration = (text: string): Pick<Essence, "labels" | "taints" | "maxPods"> => ({
  labels: Object.fromEntries(
    listAfter(text, /node-labels|NODE_LABELS/)
      .map((it) => it.split("="))
      .map(([key, value = ""]) => [key, value]),
  ),
  taints: listAfter(text, /register-with-taints|NODE_TAINTS/).map(toTaint),
  maxPods: Number(listAfter(text, /max-pods|MAX_PODS/)[0]) || undefined,
});
