import { expect, test } from "vitest";
import { clusterFile, world } from "../support/world.ts";

test("where only aws-auth admits nodes their roles have no path, and they keep it when the mode moves on", async () => {
  const file = (authenticationMode) =>
    clusterFile({ accessConfig: { authenticationMode }, managedNodeGroups: [{ name: "a" }] });
  const it = world();
  await it.apply(file("CONFIG_MAP"));
  const { nodegroup } = await it.aws("eks:DescribeNodegroup", { clusterName: "demo", nodegroupName: "a" });
  expect(nodegroup.nodeRole).toMatch(/:role\/demo-node-a-\w+$/);

  const { changes } = await it.apply(file("API_AND_CONFIG_MAP"));
  expect(changes.map((change) => change.kind)).toEqual(["cluster"]);
  await it.destroy({ name: "demo", region: "us-west-2" });
  expect(it.sandbox.inventory()).toEqual([]);
});
