import { expect, test } from "vitest";
import { withServiceAccounts } from "../../bench/files.ts";
import { iamLimit } from "../../bench/suites/library.ts";
import { apply, plan } from "../../src/api/index.ts";
import { createSandbox } from "../../src/sandbox/index.ts";
import { configOf } from "../support/world.ts";

test("at IAM's rate limit, a plan slows down rather than have most of its calls refused", async () => {
  const backend = createSandbox();
  const config = configOf(withServiceAccounts(60));
  await apply(config, { backend });

  backend.faults = { ...iamLimit(10), latencyMs: 40 };
  backend.calls = [];
  expect((await plan(config, { backend })).changes).toEqual([]);
  const iam = backend.calls.filter((it) => it.service === "iam");
  expect(iam.filter((it) => it.error === "Throttling").length).toBeLessThan(iam.length / 2);
});
