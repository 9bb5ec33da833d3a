import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { check } from "../../src/api/index.ts";
import { EXPOSURE, IDENTITY, WORKING } from "../../src/core/findings/checks.ts";
import { CASE_ACCOUNT, seedCase, seedRole } from "../support/existing.ts";
import { caseText, configOf, errorsOf, world } from "../support/world.ts";

const configs = readdirSync(new URL("../fixtures/cases/configs", import.meta.url)).filter((it) => !it.endsWith(".tsv"));
const CASES = ["reference.yaml", "large.yaml", ...configs.map((it) => `configs/${it}`)];

test.each(CASES)("%s gets no error offline, and none from the checks in a plan", async (name) => {
  const config = configOf(caseText(name));
  expect(errorsOf(await check(config))).toEqual([]);

  const account = world({ account: CASE_ACCOUNT });
  await seedCase(account.sandbox, name);
  for (const [role] of caseText(name).matchAll(/(?<=:role\/)team\d+/g)) await seedRole(account.sandbox, { name: role });
  const { findings } = await account.plan(config);
  // One file names a key in the home folder of whoever runs it.
  expect(errorsOf({ findings }).filter((it) => it.id !== "ssh-key-missing")).toEqual([]);
  expect(findings.filter((it) => it.id in { ...WORKING, ...IDENTITY, ...EXPOSURE }).length).toBeLessThanOrEqual(2);
});
