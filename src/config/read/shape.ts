// A shape is the one definition of a field: it reads the field, and describes it as JSON Schema.
import type { Json, JsonObject } from "../../core/data.ts";
import type { Field } from "./field.ts";
import { quote } from "./report.ts";
import { isEmpty, type YamlNode } from "./tree.ts";

export interface Shape<T> {
  /** Always gives a value, so that reading can go on. A wrong one is reported and replaced. */
  read(node: YamlNode | undefined, field: Field): T;
  readonly schema: JsonObject;
  readonly required?: boolean;
}

export function readField<T>(shape: Shape<T>, node: YamlNode | undefined, field: Field): T {
  field.given = node !== undefined && !isEmpty(node);
  return shape.read(node, field);
}

export function wrongType(node: YamlNode, field: Field, wanted: string, fix: string): undefined {
  const found = node.kind === "scalar" ? quote(node.text) : `a ${node.kind}`;
  return field.reject("wrong-type", `must be ${wanted}, not ${found}`, fix);
}

/** Checks or changes what `shape` reads. */
export const refine = <T, U>(shape: Shape<T>, change: (value: T, field: Field) => U): Shape<U> => ({
  ...shape,
  read: (node, field) => change(shape.read(node, field), field),
});

/** As `refine`, for a value that is set. */
export const refineSet = <T, U>(
  shape: Shape<T | undefined>,
  change: (value: T, field: Field) => U | undefined,
): Shape<U | undefined> => refine(shape, (value, field) => (value === undefined ? undefined : change(value, field)));

/** Runs `rule` on what `shape` reads. */
export const checked = <T>(shape: Shape<T>, rule: (value: T, field: Field) => void): Shape<T> =>
  refine(shape, (value, field) => {
    rule(value, field);
    return value;
  });

export const withSchema = <T>(shape: Shape<T>, more: JsonObject): Shape<T> => ({
  ...shape,
  schema: { ...shape.schema, ...more },
});

export const withDefault = <T extends Json>(shape: Shape<T | undefined>, fallback: NoInfer<T>): Shape<T> =>
  withSchema(
    refine(shape, (value) => value ?? fallback),
    { default: fallback },
  );

const missing = (shape: Shape<unknown>, field: Field) =>
  field.reject("missing-field", "is required", `Add ${field.path.at(-1)}. ${shape.schema.description ?? ""}`.trim());

/** `standIn` takes the place of a missing value while the rest of the file is checked. */
export const required = <T>(shape: Shape<T | undefined>, standIn: NoInfer<T>): Shape<T> => ({
  ...refine(shape, (value, field) => value ?? missing(shape, field) ?? standIn),
  required: true,
});

/** A list that needs an item. */
export const nonEmpty = <T>(shape: Shape<readonly T[]>): Shape<readonly T[]> => ({
  ...checked(shape, (items, field) => items.length || field.doubtful || missing(shape, field)),
  required: true,
});

/** A section that is unset, rather than full of defaults, when the file leaves it out or empty. */
export const optional = <T>(shape: Shape<T>): Shape<T | undefined> => ({
  schema: shape.schema,
  read: (node, field) => (node === undefined || holdsNothing(node) ? undefined : shape.read(node, field)),
});

export const holdsNothing = (node: YamlNode): boolean =>
  node.kind === "map" ? [...node.entries.values()].every(({ value }) => value.kind === "null") : isEmpty(node);
