import { parseArn } from "../../core/arn.ts";
import { isRecord, mapStrings } from "../../core/data.ts";
import { type Policy, type Statement, statementsOf } from "../../core/policy.ts";
import { type Context, refuse } from "../service.ts";
import { roleArn, roleAt } from "./state.ts";

const malformed = (message: string): never => refuse("MalformedPolicyDocumentException", message);
const SYNTAX = "Syntax errors in policy.";
const ELEMENTS = /^(Sid|Effect|Condition|(Not)?(Action|Resource|Principal))$/;

export function parseJsonObject(text: string | undefined): Policy | undefined {
  try {
    const value: unknown = JSON.parse(text ?? "");
    return isRecord(value) ? (value as Policy) : undefined;
  } catch {
    return undefined;
  }
}

function parse(text: string | undefined, check: (statement: Statement) => void): Policy {
  const policy = parseJsonObject(text) ?? malformed("This policy contains invalid Json");
  const raw = [policy.Statement as unknown].flat();
  const wellFormed =
    Object.keys(policy).every((key) => ["Version", "Id", "Statement"].includes(key)) &&
    [undefined, "2012-10-17", "2008-10-17"].some((version) => version === policy.Version) &&
    raw.length > 0 &&
    raw.every((it) => isRecord(it) && Object.keys(it).every((key) => ELEMENTS.test(key)));
  if (!wellFormed) malformed(SYNTAX);
  const ids = raw.filter(isRecord).flatMap(({ Sid }) => (Sid ? [String(Sid)] : []));
  if (ids.some((id) => !/^[A-Za-z0-9]+$/.test(id))) malformed("Statement IDs (SID) must be alpha-numeric.");
  if (new Set(ids).size < ids.length) malformed("Statement IDs (SID) in a single policy must be unique.");
  for (const statement of statementsOf(policy)) {
    if (!["Allow", "Deny"].includes(statement.Effect)) malformed(SYNTAX);
    const actions = statement.Action ?? statement.NotAction ?? [];
    if (actions.length === 0) malformed("Policy statement must contain actions.");
    if (actions.some((it) => !/^\*$|^([a-z\d.-]+|\*):[^:]*$/i.test(it)))
      malformed("Actions/Condition can contain only one colon, and must be prefaced by a vendor.");
    check(statement);
  }
  return policy;
}

export const parsePermissions = (text: string | undefined, context: Context): Policy =>
  parse(text, (statement) => {
    if (statement.Principal || statement.NotPrincipal) malformed("Policy document should not specify a principal.");
    const resources = statement.Resource ?? statement.NotResource ?? [];
    if (resources.length === 0) malformed("Policy statement must contain resources.");
    for (const resource of resources.filter((it) => it !== "*")) {
      const [prefix, partition] = resource.split(":");
      if (prefix !== "arn") malformed(`Resource ${resource} must be in ARN format or "*".`);
      if (partition !== "*" && partition !== context.partition)
        malformed(`Partition "${partition}" is not valid for resource "${resource}".`);
    }
  });

function isPrincipal(type: string, name: string, context: Context): boolean {
  if (type === "Service") return /\.(amazonaws\.com(\.cn)?|aws\.internal)$/.test(name);
  if (type !== "AWS") return type === "Federated";
  const arn = parseArn(name);
  if (!arn) return /^(\*|\d{12})$/.test(name);
  if (arn.account !== context.account || !arn.resource.startsWith("role/")) return true;
  const role = roleAt(name, context);
  return role !== undefined && roleArn(role, context) === name;
}

export const parseTrust = (text: string | undefined, context: Context): Policy =>
  parse(text, (statement) => {
    if (statement.Resource || statement.NotResource) malformed("Has prohibited field Resource");
    for (const [type, names] of Object.entries(statement.Principal ?? malformed("Missing required field Principal"))) {
      const wrong = names.find((name) => !isPrincipal(type, name, context));
      if (wrong) malformed(`Invalid principal in policy: "${type.toUpperCase()}":"${wrong}"`);
    }
  });

/** IAM does not count white space. */
export const sizeOf = (policy: Policy): number => JSON.stringify(policy).replace(/\s/g, "").length;

export const encoded = (document: unknown): string => encodeURIComponent(JSON.stringify(document));

/** A trust policy as IAM gives it back: the same in meaning, and as different in spelling as IAM may make it. */
export function respelt(trust: Policy, context: Context): string {
  const reorder = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.length === 1 ? value[0] : value.toReversed();
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).reverse();
    return Object.fromEntries(entries.map(([key, item]) => [key, reorder(item)]));
  };
  const asRoot = (name: string) => (/^\d{12}$/.test(name) ? `arn:${context.partition}:iam::${name}:root` : name);
  const statements = [trust.Statement as unknown].flat().filter(isRecord);
  return encoded({
    ...trust,
    Statement: statements.map((it) => reorder({ ...it, Principal: mapStrings(it.Principal, asRoot) })),
  });
}
