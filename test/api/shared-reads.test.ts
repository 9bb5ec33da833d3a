import { expect, test } from "vitest";
import { fleetFiles } from "../../bench/files.ts";
import { apply, fleet, plan } from "../../src/api/index.ts";
import { connect } from "../../src/aws/connect.ts";
import { createSandbox } from "../../src/sandbox/index.ts";
import { configOf, REGION } from "../support/world.ts";

test("a fleet's plan lists the account's roles once, and says what each plan alone would", async () => {
  const backend = createSandbox({ faults: { latencyMs: 40 } });
  const configs = Object.values(fleetFiles(6)).map(configOf);
  await apply(configs[0], { backend });
  const alone = await Promise.all(configs.map((config) => plan(config, { backend })));

  backend.calls = [];
  expect((await fleet(configs, plan, { backend })).map((it) => it.value)).toEqual(alone);
  expect(backend.calls.filter((it) => it.operation === "ListRoles")).toHaveLength(1);
});

test("a read that follows a write never takes the answer of one that began before it", async () => {
  const backend = createSandbox();
  const aws = connect({ region: REGION, backend });
  const listed = async () => (await aws.call("ec2:DescribeAddresses", {})).Addresses.length;
  let answered: () => void;
  const underWay = new Promise<void>((resolve) => {
    answered = resolve;
  });
  backend.faults = {
    after() {
      backend.faults = {};
      answered();
      return backend.clock.sleep(60_000);
    },
  };
  const slow = listed();
  await underWay;
  await aws.call("ec2:AllocateAddress", { Domain: "vpc" });
  expect(await Promise.all([slow, listed()])).toEqual([0, 1]);
});
