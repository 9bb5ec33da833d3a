import { expect, test } from "vitest";
import { adopt, disown, importFile, listClusters, scale } from "../../src/api/index.ts";
import { MINUTE } from "../../src/core/clock.ts";
import { policyOf, statementsOf } from "../../src/core/policy.ts";
import { buildLikeEksctl, EKSCTL_FILE } from "../adoption/eksctl.ts";
import { clusterFile, configOf, REGION, world } from "../support/world.ts";
import { denials, policyFor } from "./support.ts";

test("the plan policy covers import and list, and adopt needs only what the manual adds to the apply policy", async () => {
  const { aws, sandbox, options } = world();
  await buildLikeEksctl(aws, () => sandbox.clock.sleep(3 * MINUTE));
  const config = configOf(EKSCTL_FILE);

  sandbox.policy = await policyFor(config, "plan");
  await importFile({ name: config.cluster.metadata.name, region: REGION }, options());
  await listClusters({ region: REGION }, options());

  const Action = ["autoscaling:CreateOrUpdateTags", "iam:TagRole", "iam:TagInstanceProfile"];
  const printed = statementsOf(await policyFor(config, "apply"));
  sandbox.policy = policyOf(...printed, { Effect: "Allow", Action, Resource: "*" });
  expect((await adopt(config, options({ ownNetwork: true, ownRoles: true }))).changes).not.toEqual([]);
  expect(denials(sandbox)).toEqual([]);
});

test("the apply policy covers scale and adopt --undo", async () => {
  const { apply, sandbox, options } = world();
  const config = configOf(
    clusterFile({ managedNodeGroups: [{ name: "a", maxSize: 5 }], nodeGroups: [{ name: "b", maxSize: 5 }] }),
  );
  await apply(config);
  sandbox.policy = await policyFor(config, "apply");
  for (const nodeGroup of ["a", "b"]) await scale(config, { nodeGroup, nodes: 4 }, options());
  expect((await disown(config, options())).changes).not.toEqual([]);
  expect(denials(sandbox)).toEqual([]);
});
