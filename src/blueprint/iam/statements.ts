import type { JsonObject } from "../../core/data.ts";

/** `actions("ec2", "DescribeTags DescribeVpcs")` */
export const actions = (service: string, ...names: readonly string[]): string[] =>
  names.flatMap((line) => line.split(" ")).map((name) => `${service}:${name}`);

export const allow = (
  Action: readonly string[],
  Resource: string | readonly string[] = "*",
  Condition?: JsonObject,
): JsonObject => ({ Effect: "Allow", Action, Resource, ...(Condition && { Condition }) });

export const awsPolicyArn = (partition: string, name: string): string => `arn:${partition}:iam::aws:policy/${name}`;
