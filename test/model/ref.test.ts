import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { blueprint } from "../../src/blueprint/index.ts";
import { readConfig } from "../../src/config/index.ts";
import { factsOf } from "../../src/model/facts.ts";
import { infoOf } from "../../src/model/kinds.ts";
import {
  ACCOUNT_REF,
  existingSubnetRef,
  latestAddonRef,
  own,
  parameterRef,
  profileRoleRef,
  ref,
  refsIn,
  selectionRef,
  showRefs,
  variableRef,
  zoneRef,
} from "../../src/model/ref.ts";
import { keyOf, nameInKey } from "../../src/model/resource.ts";

// The spelling is stored: saved plans hold it, and adoption tags hash the key.
test.each([
  ["<role/sa/a/b.arn>", ref("role/sa/a/b", "arn"), { type: "resource", kind: "role", attr: "arn" }],
  ["<.id>", own(), { type: "own", attr: "id" }],
  ["<aws.account>", ACCOUNT_REF, { type: "aws", attr: "account" }],
  ["<zone.2>", zoneRef(2), { type: "zone", index: 2 }],
  ["<ssm./aws/a/b>", parameterRef("/aws/a/b"), { type: "parameter", name: "/aws/a/b" }],
  ["<instanceSelector.apps>", selectionRef("apps"), { type: "selection", name: "apps" }],
  ["<latest-addon.coredns>", latestAddonRef("coredns"), { type: "latestAddon", name: "coredns" }],
  ["<variable.vpc>", variableRef("vpc"), { type: "variable", name: "vpc" }],
  ["<profile-role-name.a/b>", profileRoleRef("name", "a/b"), { type: "profileRole", part: "name", profileArn: "a/b" }],
  [
    "<existing-subnet ,vpc-1,,10.0.0.0/24.vpcCidr>",
    existingSubnetRef({ vpcId: "vpc-1", cidr: "10.0.0.0/24" }, "vpcCidr"),
    { type: "subnet", subnet: { id: undefined, vpcId: "vpc-1", zone: undefined, cidr: "10.0.0.0/24" } },
  ],
])("%s is read back as what it was made from", (shown, text, meaning) => {
  expect(showRefs(text)).toBe(shown);
  expect(refsIn({ inside: `a ${text} b` })).toMatchObject([meaning]);
});

test("a key gives its name back", () =>
  expect(nameInKey({ kind: "role", key: keyOf("role", "sa/a/b") })).toBe("sa/a/b"));

test("the blueprint refers only to attributes that a kind declares", async () => {
  const folder = fileURLToPath(new URL("../releases/files/", import.meta.url));
  const names = readdirSync(folder).filter((name) => name.endsWith(".yaml"));
  const configs = await Promise.all(names.map((name) => readConfig(folder + name)));
  const refs = configs.flatMap((config) => {
    const { resources, outputs } = blueprint(config, factsOf());
    return refsIn([resources, outputs]).filter((it) => it.type === "resource");
  });
  expect(new Set(refs.map((it) => it.kind)).size).toBeGreaterThan(10);
  expect(refs.filter(({ kind, attr }) => attr !== "id" && !infoOf(kind).attrs?.includes(attr))).toEqual([]);
});
