// What the table of kinds is written in.

import { type Dict, isRecord, type Json, type JsonObject, some, when } from "../../core/data.ts";
import type { Kind } from "../../model/kinds.ts";
import { PARTITION_REF } from "../../model/ref.ts";
import type { Resource, Wanted } from "../../model/resource.ts";

/** One CloudFormation resource. Its strings may still hold references. */
export interface TemplatePiece {
  /** Without its `AWS::`. */
  readonly type: string;
  readonly properties: JsonObject;
  /** Tells it from the first piece of its resource, which has none and is what references point at. */
  readonly role?: string;
}

export interface TemplateContext {
  readonly region: string;
  /** Those in the template. */
  readonly resources: readonly Resource[];
  /** The strings in the outputs. A name that stands there as text is one that the user chose. */
  readonly published: readonly string[];
  /** Whether the cluster's service range has to be stated, for others to refer to. */
  readonly statesServiceRange: boolean;
  /** Says that CloudFormation has no way to express something of this resource, and what to do about that. */
  leaveOut(what: string, fix: string): void;
}

export const piece = (type: string, properties: JsonObject, role?: string): TemplatePiece => ({
  type,
  properties,
  role,
});

/** The first piece gets the resource's tags as a list, unless it names `Tags` itself. */
export type Mapping<K extends Kind> = (want: Wanted<K>, around: TemplateContext) => readonly TemplatePiece[];

/** The object, unless none of its fields has a value. */
export const filled = (fields: JsonObject): JsonObject | undefined =>
  when(
    Object.values(fields).some((it) => it !== undefined),
    fields,
  );

export const pairs = (map: Dict) => some(Object.entries(map).map(([Key, Value]) => ({ Key, Value })));

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** CloudFormation spells the fields of EKS's API with a capital. */
export function withCapitals(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map(withCapitals) as Json;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value as JsonObject).map(([key, it]) => [capitalised(key), withCapitals(it)]),
  );
}

/** AWS's own policies are in every partition, whichever the file names. */
export const inAnyPartition = (arn: string): string =>
  arn.replace(/^arn:aws[\w-]*:(?=(iam|eks)::aws:)/, `arn:${PARTITION_REF}:`);

/** JSON as text. An escaped brace means the same, and keeps CloudFormation from seeing a dynamic reference. */
export const literalJson = (text: string): string => text.replace(/\{(?=\{resolve:)/gi, "\\u007b");

export const jsonText = (value: Json): string => literalJson(JSON.stringify(value));
