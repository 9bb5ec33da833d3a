import { expect, test } from "vitest";
import { authorise } from "../../src/core/authorise.ts";
import { policyOf } from "../../src/core/policy.ts";

const request = {
  action: "s3:GetObject",
  resource: "arn:aws:s3:::logs/a",
  context: { Team: "red", keys: ["a", "b"], none: [] },
};
const allow = (more = {}) => ({ Effect: "Allow", Action: "S3:get*", Resource: "*", ...more });
const when = (Condition) => allow({ Condition });

test.each([
  ["wildcards match", [allow({ Resource: "arn:aws:s3:::l?gs/*" })], "allow"],
  ["resources heed case", [allow({ Resource: "arn:aws:s3:::Logs/*" })], "deny"],
  ["NotAction covers the rest", [{ Effect: "Allow", NotAction: "iam:*", Resource: "*" }], "allow"],
  ["a denial wins", [allow(), allow({ Effect: "Deny" })], "deny"],
  [
    "a denial that may apply leaves doubt",
    [allow(), { ...when({ Bool: { mfa: "false" } }), Effect: "Deny" }],
    "unknown",
  ],
  ["keys ignore case", [when({ StringEquals: { team: ["blue", "red"] } })], "allow"],
  ["a negated test holds for an absent key", [when({ StringNotEquals: { none: "x" } })], "allow"],
  ["IfExists holds for an absent key", [when({ StringLikeIfExists: { none: "x" } })], "allow"],
  ["ForAllValues needs every value", [when({ "ForAllValues:StringEquals": { keys: "a" } })], "deny"],
  ["ForAnyValue needs one", [when({ "ForAnyValue:StringEquals": { keys: "a" } })], "allow"],
  ["Null sees a key that is there", [when({ Null: { team: "true" } })], "deny"],
  ["an operator that is not known is not guessed", [when({ DateLessThan: { team: "2030" } })], "unknown"],
])("%s", (_name, statements, verdict) => {
  expect(authorise([policyOf(...statements)], request).verdict).toBe(verdict);
});

test("a trust policy admits its principal only, and the failing condition is named", () => {
  const Condition = { StringEquals: { "sts:ExternalId": "x" } };
  const trust = policyOf({
    Effect: "Allow",
    Action: "sts:AssumeRole",
    Principal: { AWS: "arn:aws:iam::111122223333:root" },
    Condition,
  });
  const assume = (account, more) =>
    authorise([trust], {
      action: "sts:AssumeRole",
      principal: { type: "AWS", id: `arn:aws:iam::${account}:role/a` },
      ...more,
    });
  expect(assume("111122223333", { context: { "sts:ExternalId": "x" } }).verdict).toBe("allow");
  expect(assume("444455556666", { context: { "sts:ExternalId": "x" } }).verdict).toBe("deny");
  expect(assume("111122223333", { complete: true })).toMatchObject({
    verdict: "deny",
    condition: "StringEquals sts:ExternalId",
  });
});
