import { expect, test } from "vitest";
import { adopt, diagram, disown, exportConfig, importFile } from "../../src/api/index.ts";
import { localZonesFor } from "../../src/blueprint/network/zones.ts";
import { configOf, errorsOf, REGION, summary, world } from "../support/world.ts";
import { A, B, bare, C, controlPlaneOf, nats, onlyError, routeTo, subnets, tables, tagOf } from "./support.ts";

const LAX = "us-west-2-lax-1a";
const edge = { name: "edge", localZones: [LAX], instanceType: "t3.xlarge", privateNetworking: true };
const file = (more = {}) => bare({ availabilityZones: [A, B], localZones: [LAX], nodeGroups: [edge], ...more });
const cidrs = async (w) =>
  Object.fromEntries(Object.entries(await subnets(w)).map(([name, it]) => [name, it.CidrBlock]));

test("only the group that names a Local Zone runs in it, and the cluster is imported, adopted and destroyed whole", async () => {
  const w = world();
  const before = w.sandbox.inventory();
  const config = file({
    metadata: { tags: { "karpenter.sh/discovery": "demo" } },
    managedNodeGroups: [{ name: "web" }],
    fargateProfiles: [{ name: "jobs", selectors: [{ namespace: "jobs" }] }],
  });
  await w.apply(config);
  await w.expectSettled(config);

  // As eksctl numbers them.
  expect(await cidrs(w)).toEqual({
    [`public-${A}`]: "192.168.0.0/19",
    [`public-${B}`]: "192.168.32.0/19",
    [`public-${LAX}`]: "192.168.64.0/19",
    [`private-${A}`]: "192.168.96.0/19",
    [`private-${B}`]: "192.168.128.0/19",
    [`private-${LAX}`]: "192.168.160.0/19",
  });
  const { [`public-${LAX}`]: open, [`private-${LAX}`]: closed } = await subnets(w);
  const [gateways, routes] = [await nats(w), await tables(w)];
  expect(Object.keys(gateways)).toEqual([A]);
  expect(routeTo(routes[`private-${LAX}`], "0.0.0.0/0").NatGatewayId).toBe(gateways[A].NatGatewayId);
  expect(routes.public.Associations.map((it) => it.SubnetId)).toContain(open.SubnetId);
  expect([...open.Tags, ...closed.Tags].filter((it) => /elb|karpenter/.test(it.Key))).toEqual([]);

  const { nodegroup } = await w.aws("eks:DescribeNodegroup", { clusterName: "demo", nodegroupName: "web" });
  const { fargateProfile } = await w.aws("eks:DescribeFargateProfile", {
    clusterName: "demo",
    fargateProfileName: "jobs",
  });
  const regional = [...(await controlPlaneOf(w)).subnetIds, ...nodegroup.subnets, ...fargateProfile.subnets];
  expect(regional.filter((id) => [open.SubnetId, closed.SubnetId].includes(id))).toEqual([]);
  const { AutoScalingGroups } = await w.aws("autoscaling:DescribeAutoScalingGroups");
  const group = AutoScalingGroups.find((it) => tagOf(it, "keelson:key")?.endsWith("/edge"));
  expect(group.VPCZoneIdentifier).toBe(closed.SubnetId);
  expect(JSON.stringify(await diagram(configOf(config), w.options()))).toContain("lax-1a");

  const imported = async () => (await importFile({ name: "demo", region: REGION }, w.options())).text;
  expect(configOf(await imported()).cluster).toMatchObject({ localZones: [LAX], nodeGroups: [{ localZones: [LAX] }] });
  expect(summary(await w.plan(await imported()))).toEqual([]);
  await disown(configOf(config), w.options());
  const text = await imported();
  await adopt(configOf(text), w.options({ ownNetwork: true, ownRoles: true }));
  expect(summary(await w.plan(text))).toEqual([]);
  await w.destroy(text, { deleteLogs: true });
  expect(await subnets(w)).toEqual({});
  expect(w.sandbox.inventory()).toEqual(before);
});

test("a Local Zone comes to a running cluster, and goes, without moving a subnet", async () => {
  const w = world();
  const plain = bare({ availabilityZones: [A, B, C], vpc: { autoAllocateIPv6: true } });
  await w.apply(plain);
  const before = await cidrs(w);
  const wider = { ...plain, localZones: [LAX] };
  expect(summary(await w.plan(wider))).toEqual([
    `create routeTable private-${LAX}`,
    `create subnet private-${LAX}`,
    `create subnet public-${LAX}`,
    "update routeTable public",
  ]);
  await w.apply(wider);
  expect(await cidrs(w)).toEqual({
    ...before,
    [`public-${LAX}`]: "192.168.192.0/21",
    [`private-${LAX}`]: "192.168.200.0/21",
  });
  const ids = [(await subnets(w))[`private-${LAX}`].SubnetId];
  const fargateProfiles = [{ name: "jobs", selectors: [{ namespace: "jobs" }], subnets: ids }];
  expect((await onlyError(w, { ...wider, fargateProfiles })).message).toMatch(/Fargate cannot run in .*lax-1a/);
  const vpc = { controlPlaneSubnetIDs: [...(await controlPlaneOf(w)).subnetIds, ...ids] };
  expect(errorsOf(await w.plan({ ...wider, vpc })).map((it) => it.message)).toContainEqual(
    expect.stringMatching(/control plane cannot run in/),
  );
  await w.expectSettled({ ...wider, availabilityZones: undefined });
  await w.apply(plain, { allowDestructive: true });
  expect(await cidrs(w)).toEqual(before);
});

test.each(["cloudformation", "terraform"])("the %s export has the zone, and gp2 unless told", async (format) => {
  const text = async (group) =>
    JSON.stringify(
      await exportConfig(configOf(file({ availabilityZones: undefined, nodeGroups: [group] })), { format }),
    );
  expect(await text(edge)).toMatch(/-lax-1a/);
  expect(await text(edge)).toMatch(/gp2/);
  expect(await text({ ...edge, amiFamily: "Bottlerocket", volumeEncrypted: true })).not.toMatch(/gp3/);
  expect(await text({ ...edge, volumeIOPS: 4000 })).not.toMatch(/gp2/);
});

test("a group that runs on gp3 in a Local Zone keeps it", async () => {
  const w = world();
  await w.apply(file({ nodeGroups: [{ ...edge, volumeType: "gp3" }] }));
  expect(summary(await w.plan(file()))).toEqual([]);
});

test("plan refuses a zone that is not there, and a type that the zone does not offer", async () => {
  const w = world();
  expect(await onlyError(w, file({ localZones: [LAX, "us-west-2-xyz-1a"] }))).toMatchObject({
    id: "zone-unavailable",
    path: ["localZones", 1],
  });
  expect(await onlyError(w, file({ nodeGroups: [{ ...edge, instanceType: "m6i.large" }] }))).toMatchObject({
    id: "instance-type-not-offered",
    path: ["nodeGroups", 0, "localZones"],
  });
  expect(errorsOf(await w.plan(file({ vpc: { nat: { gateway: "HighlyAvailable" } } })))).toEqual([]);
});

test("a zone that the account has not opted in to is refused with the command that does it", () => {
  const fixes = [];
  const facts = { get: () => [{ name: LAX, group: "us-west-2-lax-1", optedIn: false }] };
  localZonesFor({ spec: configOf(file()).cluster, facts, report: (_, { fix }) => fixes.push(fix) }, []);
  expect(fixes).toEqual([expect.stringContaining("--group-name us-west-2-lax-1 --opt-in-status opted-in")]);
});

test.each([
  [{ localZones: [LAX, C] }, /not a Local Zone of us-west-2/],
  [{ localZones: [LAX, "us-east-1-bos-1a"] }, /not a Local Zone of us-west-2/],
  [{ localZones: undefined }, /has no subnet/],
  [{ availabilityZones: [A, B, LAX] }, /a Local Zone/],
  [{ nodeGroups: [{ ...edge, availabilityZones: [A] }] }, /with localZones/],
  [{ privateCluster: { enabled: true } }, /fully private/],
  [{ kubernetesNetworkConfig: { ipFamily: "IPv6" }, nodeGroups: [] }, /localZones.*IPv6/],
  [{ availabilityZones: undefined, vpc: { subnets: { private: { a: { id: "subnet-1" } } } } }, /existing VPC/],
  [{ managedNodeGroups: [{ name: "web", localZones: [LAX] }] }, /localZones/],
])("%j is refused", (more, says) => {
  const findings = [{ message: expect.stringMatching(says) }].map((it) => expect.objectContaining(it));
  expect(() => configOf(file(more))).toThrow(expect.objectContaining({ findings: expect.arrayContaining(findings) }));
});
