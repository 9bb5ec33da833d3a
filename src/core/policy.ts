import { canonical, isRecord, type JsonObject, unique } from "./data.ts";

/** An IAM policy document, in any of the spellings that IAM accepts. */
export type Policy = JsonObject;

type Lists = Readonly<Record<string, readonly string[]>>;

/** One statement, with every scalar made a list. */
export interface Statement {
  readonly Effect: string;
  readonly Action?: readonly string[];
  readonly NotAction?: readonly string[];
  readonly Resource?: readonly string[];
  readonly NotResource?: readonly string[];
  readonly Principal?: Lists;
  readonly NotPrincipal?: Lists;
  readonly Condition?: Readonly<Record<string, Lists>>;
}

const list = (value: unknown) => (value === undefined ? undefined : unique([value].flat().map(String)));

const mapValues = <T>(value: unknown, change: (item: unknown) => T) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item)])) : undefined;

// IAM rewrites a bare account id as the account's root ARN.
const principals = (value: unknown) =>
  mapValues(value === "*" ? { AWS: "*" } : value, (item) =>
    (list(item) ?? []).map((name) => name.replace(/^arn:[^:]+:iam::(\d{12}):root$/, "$1")),
  );

export const statementsOf = (policy: Policy): Statement[] =>
  [policy.Statement as unknown]
    .flat()
    .filter(isRecord)
    .map((it) => ({
      Effect: String(it.Effect),
      Action: list(it.Action),
      NotAction: list(it.NotAction),
      Resource: list(it.Resource),
      NotResource: list(it.NotResource),
      Principal: principals(it.Principal),
      NotPrincipal: principals(it.NotPrincipal),
      Condition: mapValues(it.Condition, (tests) => mapValues(tests, (values) => list(values) ?? []) ?? {}),
    }));

const lower = (names?: readonly string[]) => names && unique(names.map((name) => name.toLowerCase()));

/** Text that is equal for policies that differ only in order, list spelling, statement ids or the case of actions. */
export const policyMeaning = (policy: Policy | undefined): string =>
  policy
    ? canonical([
        policy.Version ?? "2008-10-17",
        statementsOf(policy).map((it) => ({ ...it, Action: lower(it.Action), NotAction: lower(it.NotAction) })),
      ])
    : "";

export const policyOf = (...statements: readonly JsonObject[]): Policy => ({
  Version: "2012-10-17",
  Statement: statements,
});
