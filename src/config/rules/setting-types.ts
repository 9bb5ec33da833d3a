// The types of the free-form settings that a node reads as it boots.
import { isRecord } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";

export interface Fault {
  readonly path: Path;
  readonly wanted: string;
  readonly fix: string;
}

/** A fault never holds the value, which may be a secret. */
export type Type = (value: unknown, path: Path) => Fault[];

const isUnset = (value: unknown) => value === null || value === undefined;

export const type =
  (wanted: string, fix: string, fits: (value: unknown) => boolean, inside: Type = () => []): Type =>
  (value, path) => {
    if (isUnset(value)) return [];
    return fits(value) ? inside(value, path) : [{ path, wanted, fix }];
  };

export const matching = (pattern: RegExp) => (value: unknown) => typeof value === "string" && pattern.test(value);

export const text = type("text", "Write one value, in quotes.", (it) => typeof it === "string" || it instanceof Date);
export const whole = type("a whole number", "Write digits, with no quotes.", Number.isInteger);
export const flag = type("true or false", "Write true or false, with no quotes.", (it) => typeof it === "boolean");
export const duration = type(
  "a duration with a unit",
  'Write one such as "30s" or "2m".',
  matching(/^[-+]?(0|((\d+(\.\d*)?|\.\d+)([nuµμm]?s|m|h))+)$/),
);

const SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 1e-3, ns: 1e-9 };

export const secondsIn = (value: unknown): number =>
  [...String(value).matchAll(/([\d.]+)(\D+)/g)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 1e-6),
    0,
  );

export const quantity = type(
  "a quantity in quotes",
  'Write one such as "1", "250m" or "512Mi".',
  matching(/^[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/),
);

export const listOf = (item: Type) =>
  type("a list", 'Start each item with "- ", or use [a, b].', Array.isArray, (items, path) =>
    (items as unknown[]).flatMap((it, index) => item(it, [...path, index])),
  );

const mapBy = (typeOf: (key: string) => Type | undefined) =>
  type("a map", "Write `key: value` lines below it.", isRecord, (map, path) =>
    Object.entries(map as object).flatMap(([key, it]) => typeOf(key)?.(it, [...path, key]) ?? []),
  );
export const mapOf = (item: Type) => mapBy(() => item);
export const fields = (types: Readonly<Record<string, Type>>) =>
  mapBy((key) => (Object.hasOwn(types, key) ? types[key] : undefined));
export const all = (kind: Type, names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, kind]));

/** Each is asked only if those before it find no fault. */
export const inTurn =
  (...types: readonly Type[]): Type =>
  (value, path) =>
    types.reduce<Fault[]>((faults, it) => (faults.length ? faults : it(value, path)), []);

export const oneOf = (names: string): Type => {
  const choices = names.split(" ");
  return type(
    `one of ${choices.join(", ")}`,
    "Check the spelling and the letter case.",
    (it) => it === "" || choices.includes(it as string),
  );
};

export const between = (least: number, most = 2 ** 31 - 1): Type =>
  inTurn(
    whole,
    type(
      `from ${least} to ${most}`,
      "Choose a number in that range.",
      (it) => Number(it) >= least && Number(it) <= most,
    ),
  );
