import { parse } from "yaml";
import { isRecord, type JsonObject } from "../core/data.ts";

/** An add-on's `configurationValues`, which are JSON or YAML. */
export function parseAddonValues(text: string | undefined): JsonObject | undefined {
  const values: unknown = parse(text ?? "", { merge: true, uniqueKeys: false, logLevel: "silent" });
  return isRecord(values) && Object.keys(values).length ? (values as JsonObject) : undefined;
}

const numbersIn = (version: string) => (version.match(/\d+/g) ?? []).map(Number);

/** Orders versions such as `v1.19.2-eksbuild.10`, by as many numbers as both have. */
export function compareAddonVersions(a: string, b: string): number {
  const others = numbersIn(b);
  const differences = numbersIn(a).map((number, index) => number - (others[index] ?? number));
  return differences.find(Boolean) ?? 0;
}
