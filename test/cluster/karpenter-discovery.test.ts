import { expect, test } from "vitest";
import { exportConfig } from "../../src/api/index.ts";
import { tagSpecs } from "../../src/aws/tags.ts";
import { withMarks } from "../../src/model/ownership.ts";
import { A, subnets, tables, tagOf } from "../network/support.ts";
import { seedGateway } from "../support/existing.ts";
import { clusterFile, configOf, world } from "../support/world.ts";

const TAG = "karpenter.sh/discovery";
const file = (more = {}) =>
  clusterFile({ metadata: { tags: { [TAG]: "demo" } }, managedNodeGroups: [{ name: "a" }], ...more });
const NO_NAT = { vpc: { nat: { gateway: "Disable" } } };

const taggedSides = async (w) =>
  Object.entries(await subnets(w))
    .filter(([, it]) => tagOf(it, TAG) === "demo")
    .map(([name]) => name.split("-")[0])
    .sort();
const thrice = (side) => [side, side, side];

test.each([
  ["alone", {}],
  ["beside karpenter", { iam: { withOIDC: true }, karpenter: { version: "1.8.0" } }],
])("the tag in metadata.tags, %s, goes on private subnets only", async (_, more) => {
  const w = world();
  await w.apply(file(more));
  expect(await taggedSides(w)).toEqual(thrice("private"));
});

test("it does so in a template too", async () => {
  const { files } = await exportConfig(configOf(file()), { format: "cloudformation" });
  const all = Object.values(JSON.parse(Object.values(files)[0]).Resources).filter(
    (it) => it.Type === "AWS::EC2::Subnet",
  );
  const tagged = all.filter((it) => tagOf(it.Properties, TAG));
  expect(all).toHaveLength(6);
  expect(tagged.map((it) => Boolean(it.Properties.MapPublicIpOnLaunch))).toEqual([false, false, false]);
});

test("the public ones have it only while the private ones have no way out", async () => {
  const w = world();
  const { outputs } = await w.apply(file(NO_NAT));
  expect(await taggedSides(w)).toEqual(thrice("public"));
  const VpnGatewayId = "vgw-0123456789abcdef0";
  await seedGateway(w.sandbox, { region: "us-west-2", id: VpnGatewayId });
  await w.aws("ec2:AttachVpnGateway", { VpnGatewayId, VpcId: outputs.VPC });
  await w.sandbox.clock.sleep(300_000);
  const { RouteTableId } = (await tables(w))[`private-${A}`];
  await w.aws("ec2:CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", GatewayId: VpnGatewayId });
  await w.apply(file(NO_NAT));
  expect(await taggedSides(w)).toEqual(thrice("private"));
});

test("public subnets that an earlier release tagged lose it, but not from under Karpenter's nodes", async () => {
  const w = world();
  await w.apply(file());
  for (const it of Object.values(await subnets(w)).filter((it) => it.MapPublicIpOnLaunch)) {
    const written = withMarks({ Name: tagOf(it, "Name"), "kubernetes.io/role/elb": "1", [TAG]: "demo" });
    await w.aws("ec2:CreateTags", { Resources: [it.SubnetId], Tags: tagSpecs("subnet", written)[0].Tags });
  }
  const [{ ImageId }] = (await w.aws("ec2:DescribeInstances")).Reservations[0].Instances;
  const { SubnetId } = (await subnets(w))[`public-${A}`];
  const TagSpecifications = tagSpecs("instance", {
    "karpenter.sh/nodepool": "default",
    "kubernetes.io/cluster/demo": "owned",
  });
  await w.aws("ec2:RunInstances", {
    ImageId,
    SubnetId,
    InstanceType: "m5.large",
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications,
  });

  const { plan } = await w.apply(file());
  expect(await taggedSides(w)).toEqual([...thrice("private"), "public"]);
  expect(plan.findings.filter((it) => it.id === "karpenter-subnet-kept")).toMatchObject([
    { fix: expect.stringContaining(SubnetId) },
  ]);
  await w.aws("ec2:DeleteTags", { Resources: [SubnetId], Tags: [{ Key: TAG }] });
  await w.apply(file());
  expect(await taggedSides(w)).toEqual(thrice("private"));
});
