import { parseArn } from "./arn.ts";
import { contains, parseCidr } from "./cidr.ts";
import { type Policy, type Statement, statementsOf } from "./policy.ts";

export interface AccessRequest {
  readonly action: string;
  /** Left out, it is not known, and only `*` is sure to cover it. */
  readonly resource?: string;
  /** For trust and resource policies. */
  readonly principal?: { readonly type: "AWS" | "Service" | "Federated"; readonly id: string };
  /** Condition keys, in any letter case. An empty list says that the request lacks the key. */
  readonly context?: Readonly<Record<string, string | readonly string[]>>;
  /** Whether a key that `context` leaves out is absent from the request, rather than unknown. */
  readonly complete?: boolean;
}

export interface Decision {
  readonly verdict: "allow" | "deny" | "unknown";
  /** Whether a Deny statement matched, rather than no Allow. */
  readonly explicit: boolean;
  /** The condition that failed or could not be judged, such as `StringEquals sts:ExternalId`. */
  readonly condition?: string;
}

/** `undefined` is unknown. */
type Truth = boolean | undefined;
type Values = (key: string) => readonly string[] | undefined;

const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);
const any = (truths: readonly Truth[]): Truth =>
  truths.includes(true) || (truths.includes(undefined) ? undefined : false);
const all = (truths: readonly Truth[]): Truth => not(any(truths.map(not)));

/** IAM's `*` and `?`. Not a regular expression, on which a pattern with many stars would take exponential time. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let [inPattern, inText, star, resume] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (pattern[inPattern] === "*") {
      star = inPattern++;
      resume = inText;
    } else if (pattern[inPattern] === "?" || pattern[inPattern] === text[inText]) {
      inPattern++;
      inText++;
    } else if (star >= 0) {
      inPattern = star + 1;
      inText = ++resume;
    } else return false;
  }
  while (pattern[inPattern] === "*") inPattern++;
  return inPattern === pattern.length;
}

/** Tests `text` with its policy variables filled in. A variable that the request lacks matches nothing. */
function withVariables(text: string, values: Values, test: (filled: string) => Truth): Truth {
  const found: Truth[] = [];
  const filled = text.replace(/\$\{([^}]+)\}/g, (_, key: string) => {
    // Escapes such as ${*} and default values are rare enough to leave unjudged.
    const value = /^[*?$]$|,/.test(key) ? undefined : values(key);
    found.push(value && value.length === 1);
    return value?.[0] ?? "";
  });
  return all(found) && test(filled);
}

function inBlock(block: string, address: string): Truth {
  const [outer, inner] = [block, address].map(
    (it) => parseCidr(it) ?? parseCidr(`${it}/${it.includes(":") ? 128 : 32}`),
  );
  return outer && inner && contains(outer, inner);
}

type Comparison = (listed: string, actual: string) => Truth;
const sameLetters: Comparison = (listed, actual) => listed.toLowerCase() === actual.toLowerCase();

const COMPARISONS = new Map<string, Comparison>([
  ["StringEquals", (listed, actual) => listed === actual],
  ["StringEqualsIgnoreCase", sameLetters],
  ["StringLike", matchesWildcard],
  ["ArnEquals", matchesWildcard],
  ["ArnLike", matchesWildcard],
  ["Bool", sameLetters],
  ["IpAddress", inBlock],
  ["NumericEquals", (listed, actual) => Number(actual) === Number(listed)],
  ["NumericLessThan", (listed, actual) => Number(actual) < Number(listed)],
  ["NumericLessThanEquals", (listed, actual) => Number(actual) <= Number(listed)],
  ["NumericGreaterThan", (listed, actual) => Number(actual) > Number(listed)],
  ["NumericGreaterThanEquals", (listed, actual) => Number(actual) >= Number(listed)],
]);

function holds(operator: string, key: string, listed: readonly string[], values: Values): Truth {
  const actual = values(key);
  if (!actual) return undefined;
  if (operator === "Null") return listed.some((it) => it.toLowerCase() === String(actual.length === 0));
  const [, quantifier, name = "", ifExists] = /^(?:(ForAllValues|ForAnyValue):)?(.*?)(IfExists)?$/.exec(operator) ?? [];
  const compare = COMPARISONS.get(name.replace("Not", ""));
  if (!compare) return undefined;
  if (ifExists && actual.length === 0) return true;
  const negated = name.includes("Not");
  const results = actual.map((value) => {
    const found = any(listed.map((text) => withVariables(text, values, (filled) => compare(filled, value))));
    return negated ? not(found) : found;
  });
  return (quantifier ? quantifier === "ForAllValues" : negated) ? all(results) : any(results);
}

function namesPrincipal(listed: NonNullable<Statement["Principal"]>, { principal }: AccessRequest): Truth {
  if (listed.AWS?.includes("*")) return true;
  if (!principal) return undefined;
  const account = principal.type === "AWS" ? parseArn(principal.id)?.account : undefined;
  return (listed[principal.type] ?? []).some((name) => name === principal.id || name === account);
}

/** A statement that has neither form of an element, as a trust policy has no Resource, is not limited by it. */
const element = <T>(plain: T | undefined, inverse: T | undefined, test: (listed: T) => Truth): Truth =>
  plain ? test(plain) : inverse ? not(test(inverse)) : true;

function covers(statement: Statement, request: AccessRequest, values: Values): Truth {
  const { resource } = request;
  const action = request.action.toLowerCase();
  const isAction = (listed: readonly string[]) => listed.some((it) => matchesWildcard(it.toLowerCase(), action));
  const isResource = (pattern: string) =>
    pattern === "*" ||
    (resource === undefined ? undefined : withVariables(pattern, values, (it) => matchesWildcard(it, resource)));
  return (
    element(statement.Action, statement.NotAction, isAction) &&
    all([
      element(statement.Resource, statement.NotResource, (listed) => any(listed.map(isResource))),
      element(statement.Principal, statement.NotPrincipal, (listed) => namesPrincipal(listed, request)),
    ])
  );
}

/** Judges `request` against policies that add up, such as all those of one role. */
export function authorise(policies: readonly Policy[], request: AccessRequest): Decision {
  const keys = new Map(Object.entries(request.context ?? {}).map(([key, it]) => [key.toLowerCase(), [it].flat()]));
  const values: Values = (key) => keys.get(key.toLowerCase()) ?? (request.complete ? [] : undefined);

  const judged = policies.flatMap(statementsOf).flatMap((statement) => {
    const covered = covers(statement, request, values);
    if (covered === false) return [];
    const tests = Object.entries(statement.Condition ?? {}).flatMap(([operator, byKey]) =>
      Object.entries(byKey).map(([key, listed]) => ({
        name: `${operator} ${key}`,
        truth: holds(operator, key, listed, values),
      })),
    );
    const truth = all([covered, ...tests.map((it) => it.truth)]);
    return [{ effect: statement.Effect, truth, condition: tests.find((it) => it.truth === truth)?.name }];
  });
  const find = (effect: string, truth: Truth) => judged.find((it) => it.effect === effect && it.truth === truth);

  const denial = find("Deny", true);
  if (denial) return { verdict: "deny", explicit: true, condition: denial.condition };
  const grant = find("Allow", true) ?? find("Allow", undefined);
  if (!grant) return { verdict: "deny", explicit: false, condition: find("Allow", false)?.condition };
  const doubt = grant.truth ? find("Deny", undefined) : grant;
  return doubt
    ? { verdict: "unknown", explicit: false, condition: doubt.condition }
    : { verdict: "allow", explicit: false };
}
