import { expect, test } from "vitest";
import { seedGateway } from "../support/existing.ts";
import { summary, world } from "../support/world.ts";
import { A, B, bare, C, nats, routeTo, subnets, tables, withNat } from "./support.ts";

const WORLD = "0.0.0.0/0";
const ALLOW = { allowDestructive: true };
const MODES = ["Single", "HighlyAvailable", "Disable"];
const waysOut = async (w) => {
  const all = await tables(w);
  return [A, B, C].map((zone) => routeTo(all[`private-${zone}`], WORLD));
};

/** Applies, but is stopped as soon as the first call that matches has taken effect. */
async function interruptedAfter(w, file, pattern) {
  let stopped = false;
  w.sandbox.faults = {
    before(call) {
      if (stopped && call.write && !call.operation.includes("LaunchTemplate")) throw new Error("killed");
    },
    after(call) {
      stopped ||= pattern(call);
    },
  };
  await expect(w.apply(file, ALLOW)).rejects.toThrow();
  w.sandbox.faults = {};
}

test.each(MODES.flatMap((from) => MODES.filter((to) => to !== from).map((to) => [from, to])))(
  "NAT moves from %s to %s in place",
  async (from, to) => {
    const w = world();
    await w.apply(withNat(from));
    const before = await nats(w);
    const calls = await w.callsDuring(() => w.apply(withNat(to), ALLOW));
    await w.expectSettled(withNat(to));
    const after = await nats(w);
    const hosts = { Single: [A, A, A], HighlyAvailable: [A, B, C], Disable: [] }[to];
    expect(Object.keys(after).sort()).toEqual([...new Set(hosts)]);
    expect((await waysOut(w)).flatMap((it) => it?.NatGatewayId ?? [])).toEqual(
      hosts.map((it) => after[it].NatGatewayId),
    );
    if (before[A] && after[A]) {
      expect(after[A].NatGatewayId).toBe(before[A].NatGatewayId);
      // No subnet is ever without a way out.
      const operations = calls.map((it) => it.operation);
      expect(operations).not.toContain("DeleteRoute");
      expect(operations.slice(0, operations.lastIndexOf("ReplaceRoute"))).not.toContain("DeleteNatGateway");
    }
    await w.destroy(withNat(to));
    expect(w.sandbox.inventory()).toEqual([]);
  },
);

test("routes that others added are not drift, and survive a change to the table", async () => {
  const w = world();
  await w.apply(withNat("Single"));
  const { RouteTableId } = (await tables(w))[`private-${B}`];
  const peering = { RouteTableId, VpcPeeringConnectionId: "pcx-0123456789abcdef0" };
  await w.aws("ec2:CreateRoute", { ...peering, DestinationCidrBlock: "10.50.0.0/16" });
  await w.expectSettled(withNat("Single"));
  // Somebody moves egress to a network of their own, and then turns NAT off.
  await w.aws("ec2:ReplaceRoute", { ...peering, DestinationCidrBlock: WORLD });
  await w.apply(withNat("Disable"), ALLOW);
  await w.expectSettled(withNat("Disable"));
  const table = (await tables(w))[`private-${B}`];
  for (const destination of [WORLD, "10.50.0.0/16"])
    expect(routeTo(table, destination).VpcPeeringConnectionId).toBeDefined();
});

test("a deleted route, and a subnet moved to another table, are put back", async () => {
  const w = world();
  const file = withNat("Single");
  await w.apply(file);
  const { public: open, [`private-${A}`]: closed } = await tables(w);
  await w.aws("ec2:DeleteRoute", { RouteTableId: open.RouteTableId, DestinationCidrBlock: WORLD });
  const AssociationId = closed.Associations[0].RouteTableAssociationId;
  await w.aws("ec2:ReplaceRouteTableAssociation", { AssociationId, RouteTableId: open.RouteTableId });
  expect(summary((await w.apply(file)).plan)).toEqual([`update routeTable private-${A}`, "update routeTable public"]);
  const repaired = await tables(w);
  expect(routeTo(repaired.public, WORLD).State).toBe("active");
  expect(repaired[`private-${A}`].Associations[0].SubnetId).toBe((await subnets(w))[`private-${A}`].SubnetId);
});

test("a NAT gateway deleted by hand comes back with its address, and its routes lead somewhere again", async () => {
  const w = world();
  const file = withNat("Single");
  await w.apply(file);
  const { NATAddresses } = await w.outputs(file);
  await w.aws("ec2:DeleteNatGateway", { NatGatewayId: (await nats(w))[A].NatGatewayId });
  expect((await waysOut(w)).map((it) => it.State)).toEqual(Array(3).fill("blackhole"));
  await w.apply(file);
  expect((await waysOut(w)).map((it) => it.State)).toEqual(Array(3).fill("active"));
  expect(await w.outputs(file)).toMatchObject({ NATAddresses });
});

test.each(["Single", "Disable", "destroy"])("a failed NAT gateway is reported, and %s then finishes", async (next) => {
  const w = world();
  w.sandbox.faults = { failures: 1, match: /CreateNatGateway/, limit: 1 };
  await expect(w.apply(withNat("Single"))).rejects.toThrow(/InternalError/);
  if (next !== "destroy") {
    await w.apply(withNat(next), ALLOW);
    await w.expectSettled(withNat(next));
  }
  await w.destroy(bare());
  expect(w.sandbox.inventory()).toEqual([]);
});

test("a run killed while turning NAT off leaves no dead route behind", async () => {
  const w = world();
  await w.apply(withNat("Single"));
  await interruptedAfter(w, withNat("Disable"), (call) => /^(Delete|Create)Tags$/.test(call.operation));
  await w.apply(withNat("Disable"), ALLOW);
  expect(await waysOut(w)).toEqual([undefined, undefined, undefined]);
});

const hybrid = (vpcGatewayID, ...cidrs) =>
  bare({ availabilityZones: [A, B, C], remoteNetworkConfig: { vpcGatewayID, remoteNodeNetworks: [{ cidrs }] } });
const [TGW, VGW] = ["tgw-0123456789abcdef0", "vgw-0123456789abcdef0"];

test.each([
  [TGW, VGW],
  [VGW, TGW],
])("remote networks are routed through %s, then through %s, then not at all", async (first, second) => {
  const w = world();
  for (const id of [TGW, VGW]) await seedGateway(w.sandbox, { region: "us-west-2", id: id });
  const targets = async () => {
    const table = (await tables(w))[`private-${C}`];
    return ["10.80.0.0/16", "10.81.0.0/16"]
      .map((cidr) => routeTo(table, cidr))
      .map((it) => it?.TransitGatewayId ?? it?.GatewayId);
  };
  const steps = [
    [hybrid(first, "10.80.0.0/16", "10.81.0.0/16"), [first, first]],
    [hybrid(second, "10.80.0.0/16"), [second, undefined]],
    [hybrid(undefined, "10.80.0.0/16"), [undefined, undefined]],
  ];
  for (const [file, expected] of steps) {
    await w.apply(file, ALLOW);
    await w.expectSettled(file);
    expect(await targets()).toEqual(expected);
  }
  expect(w.sandbox.inventory().filter((it) => it.type.endsWith("-attachment"))).toEqual([]);
});

test.each([TGW, VGW])("destroy by name detaches %s", async (gateway) => {
  const w = world();
  await seedGateway(w.sandbox, { region: "us-west-2", id: gateway });
  await w.apply(hybrid(gateway, "10.80.0.0/16"));
  await w.destroy({ name: "demo", region: "us-west-2" });
  expect(w.sandbox.inventory()).toMatchObject([{ id: gateway }]);
});

test("an attachment that somebody else made is used, and stays when the gateway leaves the file", async () => {
  const w = world();
  await seedGateway(w.sandbox, { region: "us-west-2", id: TGW });
  await w.apply(hybrid(undefined, "10.80.0.0/16"));
  const { VpcId, SubnetId } = (await subnets(w))[`private-${A}`];
  await w.aws("ec2:CreateTransitGatewayVpcAttachment", { TransitGatewayId: TGW, VpcId, SubnetIds: [SubnetId] });
  await w.sandbox.clock.sleep(120_000);
  await w.apply(hybrid(TGW, "10.80.0.0/16"));
  expect(routeTo((await tables(w))[`private-${A}`], "10.80.0.0/16").TransitGatewayId).toBe(TGW);
  await w.apply(hybrid(undefined, "10.80.0.0/16"), ALLOW);
  const { TransitGatewayVpcAttachments } = await w.aws("ec2:DescribeTransitGatewayVpcAttachments");
  expect(TransitGatewayVpcAttachments).toMatchObject([{ State: "available" }]);
});
