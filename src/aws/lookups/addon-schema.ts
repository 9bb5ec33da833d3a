import type { ErrorObject } from "ajv";
import { groupBy, isRecord, type JsonObject, unique } from "../../core/data.ts";
import { chooseFrom, closest } from "../../core/suggest.ts";
import { errorClassOf } from "../../engine/failure.ts";
import type { ValueFault } from "../../model/addon-settings.ts";
import type { Answer, Query } from "../../model/facts.ts";
import type { Aws } from "../aws.ts";

const TYPES: Readonly<Record<string, string>> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  object: "a map",
  array: "a list",
};

const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
const named = (type: string) => TYPES[type] ?? type;

function typeFault(value: unknown, wanted: readonly string[]) {
  const isScalar = typeof value !== "object";
  const unquoted = typeof value === "string" && wanted.some((it) => ["integer", "number", "boolean"].includes(it));
  return {
    cause: `must be ${wanted.map(named).join(" or ")}, but is ${named(typeOf(value))}`,
    fix:
      isScalar && wanted.includes("string") ? "Put it in quotes." : unquoted ? "Write it with no quotes." : undefined,
  };
}

function unknownKeyFix(key: string, schema: unknown): string | undefined {
  const keys = Object.keys(isRecord(schema) && isRecord(schema.properties) ? schema.properties : {});
  // `closest` drops the underscores of what was typed, and environment variables are full of them.
  const byLetters = new Map(keys.map((it) => [it.replaceAll("_", ""), it]));
  const guess = byLetters.get(closest(key, byLetters.keys()) ?? "");
  return guess ? `Did you mean ${guess}?` : keys.length ? chooseFrom("", keys) : undefined;
}

/** Ajv's own messages quote the schema and never the value, which may be a secret. */
function faultOf({ keyword, params, instancePath, message, data, parentSchema }: ErrorObject): ValueFault {
  const keys = instancePath.split("/").slice(1);
  const path = keys.map((it) => it.replaceAll("~1", "/").replaceAll("~0", "~"));
  const extra: string | undefined = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) {
    return { path: [...path, extra], cause: "is not a known key", fix: unknownKeyFix(extra, parentSchema) };
  }
  if (keyword === "required") return { path, cause: `must have ${params.missingProperty}` };
  if (keyword === "type") return { path, ...typeFault(data, [params.type].flat()) };
  if (keyword !== "enum") return { path, cause: message ?? `breaks the rule ${keyword}` };
  return { path, cause: "is not a known value", fix: chooseFrom("", params.allowedValues.map(String)) };
}

/** Where a value may take several forms, there is an error for each, and one for them all. */
function faultsOf(errors: readonly ErrorObject[]): ValueFault[] {
  const telling = errors.filter((it) => it.keyword !== "if");
  return [...groupBy(telling, (it) => it.instancePath).values()].flatMap((here) => {
    const others = here.filter((it) => !/^(any|one)Of$/.test(it.keyword));
    if (others.length === here.length || !others.length) return here.map(faultOf);
    const rules = unique(others.map((it) => it.message)).join(", or ");
    return [{ path: faultOf(here.at(-1) ?? here[0]).path, cause: rules }];
  });
}

/** `undefined` for a schema that cannot be compiled. */
export async function checkerOf(text: string): Promise<((values: JsonObject) => ValueFault[]) | undefined> {
  const { Ajv2019 } = await import("ajv/dist/2019.js");
  try {
    const schema = JSON.parse(text);
    // EKS's schemas name drafts 4 to 2019-09, in many spellings, and have formats and keywords of their own.
    const validate = new Ajv2019({
      meta: false,
      validateSchema: false,
      validateFormats: false,
      strict: false,
      logger: false,
      ignoreKeywordsWithRef: /draft-0/.test(schema.$schema),
      ownProperties: true,
      allErrors: true,
      verbose: true,
    }).compile(schema);
    return (values) => (validate(values) ? [] : faultsOf(validate.errors ?? []));
  } catch {
    return undefined;
  }
}

export async function addonSchema(aws: Aws, { addon, version }: Query<"addonSchema">): Promise<Answer<"addonSchema">> {
  const reply = await aws
    .find("eks:DescribeAddonConfiguration", { addonName: addon, addonVersion: version })
    .catch((error) => {
      if (errorClassOf(error) !== "denied" && errorClassOf(error) !== "refused") throw error;
    });
  if (!reply) return null;
  return {
    serviceAccounts: (reply.podIdentityConfiguration ?? []).flatMap((it) => it.serviceAccount ?? []),
    faultsIn: await checkerOf(reply.configurationSchema ?? ""),
  };
}
