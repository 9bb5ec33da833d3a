// A share of `npm run simulate -- imports`: what applies imports to a valid file whose plan is empty, whoever owns it.
import { expect, test } from "vitest";
import { tryFiles } from "./generated/index.ts";
import { FATES } from "./generated/properties.ts";

test("generated files come back from import, adopt --undo and adopt", async () => {
  const last = [];
  for (let seed = 1; seed <= 20; seed++) last.push((await tryFiles("imports", seed)).at(-1));
  expect(last.filter((it) => it === FATES.applied).length).toBeGreaterThan(5);
}, 600_000);
