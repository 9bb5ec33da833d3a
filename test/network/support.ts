import { expect } from "vitest";
import { clusterFile, errorsOf } from "../support/world.ts";

export const [A, B, C, D] = ["us-west-2a", "us-west-2b", "us-west-2c", "us-west-2d"];

/** A cluster with as little as possible beside its network. */
export const bare = (more = {}) =>
  clusterFile({ addonsConfig: { disableDefaultAddons: true }, addons: [{ name: "vpc-cni" }], ...more });

export const withNat = (gateway) => bare({ availabilityZones: [A, B, C], vpc: { nat: { gateway } } });

export const tagOf = (it, key) => it.Tags?.find((tag) => tag.Key === key)?.Value;

/** What keelson made, by the part of its key after the kind. */
async function ours(w, call, field, region?) {
  const items = (await w.aws(call, {}, region))[field].filter(
    (it) => tagOf(it, "keelson:key") && it.State !== "deleted",
  );
  return Object.fromEntries(items.map((it) => [tagOf(it, "keelson:key").split("/")[1], it]));
}

export const subnets = (w, region?) => ours(w, "ec2:DescribeSubnets", "Subnets", region);
export const tables = (w) => ours(w, "ec2:DescribeRouteTables", "RouteTables");
export const nats = (w) => ours(w, "ec2:DescribeNatGateways", "NatGateways");
export const endpoints = (w, region?) => ours(w, "ec2:DescribeVpcEndpoints", "VpcEndpoints", region);

export const routeTo = (table, destination) =>
  table.Routes.find((it) => (it.DestinationCidrBlock ?? it.DestinationIpv6CidrBlock) === destination);

export const controlPlaneOf = async (w) =>
  (await w.aws("eks:DescribeCluster", { name: "demo" })).cluster.resourcesVpcConfig;

export async function onlyError(w, file) {
  const errors = errorsOf(await w.plan(file));
  expect(errors).toHaveLength(1);
  return errors[0];
}
