import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/aws/connect.ts";
import { factSource } from "../../src/aws/facts.ts";
import { awsError } from "../../src/sandbox/service.ts";
import { fileAt } from "../cluster/support.ts";
import { REGION, world } from "../support/world.ts";

/** Faults under which the first call of `operation` that `when` picks is refused. */
function refusingOnce(operation, error, when = (_call) => true) {
  let struck = false;
  return {
    struck: () => struck,
    before(call) {
      if (struck || call.operation !== operation || !when(call)) return;
      struck = true;
      throw error;
    },
  };
}

test("a listing that breaks off after its first page is an error, not a shorter list", async () => {
  const it = world();
  await it.apply(fileAt("1.34"));
  const gone = awsError("ResourceNotFoundException", "No cluster found for name: demo.", 404);
  it.sandbox.faults = refusingOnce("ListAddons", gone, ({ input }) => input.nextToken);
  const aws = connect({ region: REGION, backend: it.sandbox });
  const list = (clusterName) => aws.list("eks:ListAddons", { clusterName, maxResults: 1 }, (page) => page.addons);
  await expect(list("demo")).rejects.toThrow("eks:ListAddons failed");
  expect(await list("other")).toEqual([]);
});

test("a 404 from something other than AWS does not make the account look empty", async () => {
  const server = createServer((_request, response) => response.writeHead(404).end());
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  vi.stubEnv("AWS_ENDPOINT_URL", `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  const aws = connect({ region: REGION });
  await expect(aws.list("ec2:DescribeVpcs", {}, (page) => page.Vpcs)).rejects.toThrow("ec2:DescribeVpcs failed");
  await expect(aws.list("iam:ListRoles", {}, (page) => page.Roles)).rejects.toThrow("iam:ListRoles failed");
  await expect(aws.find("eks:DescribeCluster", { name: "demo" })).rejects.toThrow("eks:DescribeCluster failed");
});

test.each([
  ["CreateNodegroup", "InvalidParameterException", "The role with name demo-workers cannot be found."],
  ["CreateRoute", "InvalidParameterValue", "route table rtb-1 and network gateway igw-1 belong to different networks"],
])("%s is tried again when it does not yet see what was just made", async (operation, code, message) => {
  const faults = refusingOnce(operation, awsError(code, message));
  const it = world({ faults });
  await it.apply(fileAt("1.34"));
  expect(faults.struck()).toBe(true);
});

test("an image that was deregistered, and a quota that the region lacks, are answers and not errors", async () => {
  const error = awsError("InvalidAMIID.Unavailable", "The image id '[ami-0123abcd]' is no longer available");
  const { sandbox } = world({ faults: refusingOnce("DescribeImages", error) });
  const facts = factSource(connect({ region: REGION, backend: sandbox }));
  expect(await facts.ask("image", "ami-0123abcd")).toBeNull();
  expect(await facts.ask("quota", { service: "vpc", code: "L-00000000" })).toBeNull();
});
