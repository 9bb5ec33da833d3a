import { expect, test } from "vitest";
import { MINUTE } from "../../src/core/clock.ts";
import { seedVpc } from "../support/existing.ts";
import { REGION, summary, world } from "../support/world.ts";
import { A, B, bare, endpoints, subnets, tables } from "./support.ts";

const sealed = (more = {}, settings = {}) => bare({ privateCluster: { enabled: true, ...settings }, ...more });
const NODES = { managedNodeGroups: [{ name: "work", privateNetworking: true }] };
const BASE = ["ec2", "ecr.api", "ecr.dkr", "s3", "sts"];
const planned = async (file) =>
  (await world().plan(file)).changes.flatMap((it) => (it.kind === "vpcEndpoint" ? it.name : [])).sort();

test("a fully private cluster has endpoints, and no public subnet or gateway", async () => {
  const w = world();
  const file = sealed({ availabilityZones: [A, B], ...NODES });
  const calls = await w.callsDuring(() => w.apply(file));
  await w.expectSettled(file);
  expect(calls.filter((it) => it.write && /Gateway|Address/.test(it.operation))).toEqual([]);
  expect(Object.keys(await subnets(w)).sort()).toEqual([`private-${A}`, `private-${B}`]);
  const made = await endpoints(w);
  expect(Object.keys(made).sort()).toEqual(BASE);
  expect(made.s3.RouteTableIds.toSorted()).toEqual(
    Object.values(await tables(w))
      .map((it) => it.RouteTableId)
      .sort(),
  );
  expect(made.sts).toMatchObject({ PrivateDnsEnabled: true, SubnetIds: [expect.any(String), expect.any(String)] });
  await w.destroy(file);
  expect(w.sandbox.inventory()).toEqual([]);
});

test.each([
  { adds: "eks-auth", file: sealed({ addons: [{ name: "eks-pod-identity-agent" }] }) },
  { adds: "logs", file: sealed({ cloudWatch: { clusterLogging: { enableTypes: ["api"] } } }) },
  { adds: "cloudformation", file: sealed({}, { additionalEndpointServices: ["cloudformation"] }) },
  {
    adds: "autoscaling",
    file: sealed({
      managedNodeGroups: [{ ...NODES.managedNodeGroups[0], iam: { withAddonPolicies: { autoScaler: true } } }],
    }),
  },
])("a file that needs $adds gets that endpoint", async ({ adds, file }) => {
  expect(await planned(file)).toEqual([...BASE, adds].sort());
});

test("skipEndpointCreation makes none", async () => {
  const w = world();
  const { subnetIds } = await seedVpc(w.sandbox, { region: REGION, subnets: PRIVATE_PAIR });
  const { plan } = await w.apply(sealed(supplying(subnetIds), { skipEndpointCreation: true }));
  expect(summary(plan).filter((it) => /endpoint/i.test(it))).toEqual([]);
});

test("an endpoint that leaves the file is deleted", () =>
  world().lifecycle(sealed({}, { additionalEndpointServices: ["autoscaling"] }), sealed()));

test("in China, the services that take a prefix get it", async () => {
  const w = world();
  await w.apply(sealed({ metadata: { region: "cn-north-1" } }));
  expect(await endpoints(w, "cn-north-1")).toMatchObject({
    "ecr.api": { ServiceName: "cn.com.amazonaws.cn-north-1.ecr.api" },
    s3: { ServiceName: "com.amazonaws.cn-north-1.s3" },
  });
});

const PRIVATE_PAIR = [
  { zone: A, cidr: "10.0.0.0/20" },
  { zone: B, cidr: "10.0.16.0/20" },
];
const supplying = ([one, two]) => ({ vpc: { subnets: { private: { one: { id: one }, two: { id: two } } } } });

test("a supplied VPC's endpoints are used, and only the missing ones are made", async () => {
  const w = world();
  const { id: VpcId, subnetIds } = await seedVpc(w.sandbox, { region: REGION, subnets: PRIVATE_PAIR, nat: false });
  const { RouteTables } = await w.aws("ec2:DescribeRouteTables");
  const main = RouteTables.find((it) => it.Associations.some((one) => one.Main));
  const own = RouteTables.find((it) => it !== main);
  // The second subnet falls back to the main table, which their S3 endpoint does not serve.
  const { RouteTableAssociationId } = own.Associations.find((it) => it.SubnetId === subnetIds[1]);
  await w.aws("ec2:DisassociateRouteTable", { AssociationId: RouteTableAssociationId });
  const add = (name, more) =>
    w.aws("ec2:CreateVpcEndpoint", { VpcId, ServiceName: `com.amazonaws.${REGION}.${name}`, ...more });
  await add("s3", { VpcEndpointType: "Gateway", RouteTableIds: [own.RouteTableId] });
  await add("sts", { VpcEndpointType: "Interface", PrivateDnsEnabled: true, SubnetIds: subnetIds });
  await w.sandbox.clock.sleep(5 * MINUTE);

  const before = w.sandbox.inventory();
  const file = sealed(supplying(subnetIds));
  await w.apply(file);
  await w.expectSettled(file);
  const made = await endpoints(w);
  expect(Object.keys(made).sort()).toEqual(["ec2", "ecr.api", "ecr.dkr", "s3"]);
  expect(made.s3.RouteTableIds).toEqual([main.RouteTableId]);
  await w.destroy({ name: "demo", region: REGION });
  expect(w.sandbox.inventory()).toEqual(before);
});

test("an endpoint service that AWS does not have is refused by the plan", async () => {
  const { findings } = await world().plan(sealed({}, { additionalEndpointServices: ["logs", "autoscalling"] }));
  expect(findings.filter((it) => it.severity === "error")).toMatchObject([
    { id: "endpoint-service-unavailable", path: ["privateCluster", "additionalEndpointServices", 1] },
  ]);
});
