import { same } from "../../core/data.ts";
import { type Policy, policyMeaning } from "../../core/policy.ts";
import type { KindInfo } from "../kind-info.ts";

export interface Role {
  readonly name: string;
  readonly path: string;
  readonly description?: string;
  readonly trust: Policy;
  readonly boundary?: string;
  readonly managedPolicies: readonly string[];
  /** By name. */
  readonly inlinePolicies: Readonly<Record<string, Policy>>;
}

export interface InstanceProfile {
  readonly name: string;
  readonly path: string;
  readonly roleArn?: string;
}

export interface OidcProvider {
  /** The issuer, with its scheme. */
  readonly url: string;
  readonly clientIds: readonly string[];
}

const meanings = (policies: Role["inlinePolicies"]) =>
  Object.entries(policies).map(([name, policy]) => `${name} ${policyMeaning(policy)}`);

export const role: KindInfo<Role> = {
  noun: "IAM role",
  area: "iam",
  fields: {
    name: "ignore",
    path: "ignore",
    description: "ignore",
    trust: "update",
    boundary: "update",
    managedPolicies: "update",
    inlinePolicies: "update",
  },
  satisfied: {
    trust: (want, have) => policyMeaning(want) === policyMeaning(have),
    inlinePolicies: (want, have) => same(meanings(want), meanings(have)),
  },
  identity: (it) => it.name.toLowerCase(),
  attrs: ["arn", "name"],
};

export const instanceProfile: KindInfo<InstanceProfile> = {
  noun: "instance profile",
  area: "iam",
  fields: { name: "ignore", path: "ignore", roleArn: "update" },
  identity: (it) => it.name.toLowerCase(),
  attrs: ["arn", "name"],
  outlives: ["autoScalingGroup"],
};

export const oidcProvider: KindInfo<OidcProvider> = {
  noun: "OIDC provider",
  area: "iam",
  fields: { url: "ignore", clientIds: "update" },
  satisfied: { clientIds: (want, have) => want.every((id) => have.includes(id)) },
  identity: (it) => it.url,
  attrs: ["arn"],
  shareable: true,
  outlives: ["nodegroup", "autoScalingGroup"],
};
