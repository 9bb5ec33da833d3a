import type { JsonObject } from "../../core/data.ts";
import { type Policy, policyMeaning } from "../../core/policy.ts";
import type { KindInfo } from "../kind-info.ts";

export interface Queue {
  readonly name: string;
  readonly retentionSeconds: number;
  readonly policy?: Policy;
}

export interface EventRule {
  readonly name: string;
  readonly pattern: JsonObject;
  readonly targetArn?: string;
}

export const queue: KindInfo<Queue> = {
  noun: "queue",
  area: "add-ons",
  fields: { name: "ignore", retentionSeconds: "update", policy: "update" },
  satisfied: { policy: (want, have) => policyMeaning(want) === policyMeaning(have) },
  identity: (it) => it.name,
  attrs: ["arn", "name", "url"],
};

export const eventRule: KindInfo<EventRule> = {
  noun: "event rule",
  area: "add-ons",
  fields: { name: "ignore", pattern: "update", targetArn: "update" },
  identity: (it) => it.name,
  attrs: ["arn"],
};
