// These catch the ARN of the wrong kind of thing. Whether the thing exists is for `plan` to say.
import { conform } from "../read/scalars.ts";
import { refineSet } from "../read/shape.ts";
import { arn } from "./common.ts";

const arnOf =
  (what: string, pattern: RegExp, example: string) =>
  (description = "") =>
    refineSet(arn(description), (value, field) =>
      conform(value, { pattern, what: `the ARN of ${what}`, fix: `Give one such as arn:aws:${example}.` }, field),
    );

/** A path has up to 512 characters. */
const iam = (account: string, type: string, longestName: number) =>
  new RegExp(`^arn:[^:]+:iam::${account}:${type}/(.{0,510}/)?[\\w+=,.@-]{1,${longestName}}$`);

export const roleArn = arnOf("an IAM role", iam("\\d+", "role", 64), "iam::111122223333:role/name");

export const policyArn = arnOf("an IAM policy", iam("[^:]*", "policy", 128), "iam::111122223333:policy/name");

export const profileArn = arnOf(
  "an instance profile",
  iam("\\d+", "instance-profile", 128),
  "iam::111122223333:instance-profile/name",
);

export const keyArn = arnOf(
  "a KMS key",
  /^arn:[^:]+:kms:[^:]+:\d+:(key|alias)\/./,
  "kms:us-west-2:111122223333:key/ID",
);

export const targetGroupArn = arnOf(
  "a target group",
  /^arn:[^:]+:elasticloadbalancing:[^:]+:\d+:targetgroup\/.{1,64}$/,
  "elasticloadbalancing:us-west-2:111122223333:targetgroup/name/ID",
);

export const resourceGroupArn = arnOf(
  "a resource group",
  /^arn:[^:]+:resource-groups:[^:]+:\d+:group\/./,
  "resource-groups:us-west-2:111122223333:group/name",
);
