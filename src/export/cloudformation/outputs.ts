import type { Json, JsonObject } from "../../core/data.ts";
import { namer } from "./names.ts";

type OutputValue = string | readonly string[];

const isValue = (value: Json): value is OutputValue =>
  typeof value === "string" ||
  (Array.isArray(value) && value.length > 0 && value.every((it) => typeof it === "string"));

/** Roles, instance profiles, and what else eksctl's cluster stack exports. */
const EXPORTED =
  /(Role|Profile)ARN$|^(ARN|Endpoint|VPC|Subnets(Public|Private)|(SharedNode)?SecurityGroup|ClusterSecurityGroupId)$/;

/** Other stacks import an output as `STACK::NAME`, as they do eksctl's. */
export const exportOf = (name: string): JsonObject | undefined =>
  EXPORTED.test(name) ? { Name: { "Fn::Join": ["::", [{ Ref: "AWS::StackName" }, name]] } } : undefined;

/**
 * A stack's outputs are flat, and all text. This gives each string or list in `outputs` its name in the stack, and
 * puts what `change` makes of it in its place. Writing a template and reading a stack both go through it.
 */
export function mapOutputs(outputs: JsonObject, change: (name: string, value: OutputValue) => Json): JsonObject {
  const nameFor = namer();
  function visit(value: Json | undefined, path: string): Json | undefined {
    if (value === undefined || value === null) return value;
    if (isValue(value)) return change(nameFor(path), value);
    if (typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((it, index) => visit(it, `${path} ${index}`)) as Json;
    return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, visit(it, `${path} ${key}`)]));
  }
  return visit(outputs, "") as JsonObject;
}
