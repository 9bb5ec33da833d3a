import { readdirSync } from "node:fs";
import { permissions } from "../../src/api/permissions.ts";
import { statementsOf } from "../../src/core/policy.ts";
import { CASE_ACCOUNT, seedCase, seedRole } from "../support/existing.ts";
import { caseText, clusterFile, configOf, world } from "../support/world.ts";

export const CASES = [
  "reference.yaml",
  "large.yaml",
  ...readdirSync(new URL("../fixtures/cases/configs", import.meta.url))
    .filter((name) => /\.(yaml|json)$/.test(name))
    .map((name) => `configs/${name}`),
];

export const KARPENTER = clusterFile({
  iam: { withOIDC: true },
  karpenter: { version: "1.6.0", withSpotInterruptionQueue: true },
  managedNodeGroups: [{ name: "system" }],
});

export async function caseWorld(name) {
  const account = world({ account: CASE_ACCOUNT, insideVpc: true });
  await seedCase(account.sandbox, name);
  const file = caseText(name);
  for (const team of new Set(file.match(/(?<=:role\/)team\d+/g))) await seedRole(account.sandbox, { name: team });
  return { account, file };
}

export const policyFor = async (file, command?) => (await permissions(configOf(file), { for: command })).policy;

export const actionsIn = (policy) => statementsOf(policy).flatMap((it) => it.Action ?? []);

/** Some reads are optional, and a run would get by without them. */
export const denials = (sandbox) => sandbox.calls.filter((it) => /AccessDenied|Unauthorized/.test(it.error ?? ""));

export const aboutPermissions = ({ findings }) => findings.filter((it) => it.id.startsWith("permissions-"));
