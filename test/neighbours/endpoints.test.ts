import { expect, test } from "vitest";
import { apply, destroy } from "../../src/api/index.ts";
import { createSandbox } from "../../src/api/sandbox.ts";
import { clusterFile, configOf, REGION } from "../support/world.ts";

test("destroy takes a private cluster's endpoints out of a VPC that has a NAT gateway and nothing else", async () => {
  const backend = createSandbox({ assume: true });
  const subnets = {
    "us-west-2a": { id: "subnet-0123456789abcdef0" },
    "us-west-2b": { id: "subnet-0123456789abcdef1" },
  };
  const file = clusterFile({
    privateCluster: { enabled: true },
    vpc: { id: "vpc-0123456789abcdef0", subnets: { private: subnets } },
  });
  const available = async (call, field) =>
    (await backend.aws(...call.split(":"), {}, REGION))[field].filter(({ State }) => State === "available");
  await apply(configOf(file), { backend });
  expect(await available("ec2:DescribeNatGateways", "NatGateways")).toHaveLength(1);
  expect(await available("ec2:DescribeVpcEndpoints", "VpcEndpoints")).not.toEqual([]);
  await destroy(configOf(file), { backend });
  expect(await available("ec2:DescribeVpcEndpoints", "VpcEndpoints")).toEqual([]);
});
