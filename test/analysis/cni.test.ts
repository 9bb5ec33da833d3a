import { describe, expect, test } from "vitest";
import { clusterFile, errorsOf, REGION } from "../support/world.ts";
import { account, checkOffline, denying, inExistingVpc, nodes, withId } from "./support.ts";

const PREFIXES = { ENABLE_PREFIX_DELEGATION: "true" };
const CUSTOM = { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: "topology.kubernetes.io/zone" };
const running = (env, group = {}, values = {}) => ({
  addons: [{ name: "vpc-cni", configurationValues: JSON.stringify({ env, ...values }) }],
  managedNodeGroups: [nodes("web", group)],
});
const said = async (it, more) => withId(await it.plan(it.file(more)), "address-capacity");

/** Two /24 subnets. In the first, one address is taken in every /28 block but `spared`. */
async function fragmented(...spared) {
  const it = await inExistingVpc({ prefix: 24 });
  for (let block = 1; block < 15; block++)
    if (!spared.includes(block))
      await it.aws("ec2:CreateNetworkInterface", {
        SubnetId: it.subnetIds[0],
        PrivateIpAddress: `10.0.0.${block * 16 + 7}`,
      });
  return it;
}

describe("prefix delegation", () => {
  test("a subnet with 237 free addresses and no free block is refused, as EC2 refuses a prefix there", async () => {
    const it = await fragmented();
    await expect(
      it.aws("ec2:CreateNetworkInterface", { SubnetId: it.subnetIds[0], Ipv4PrefixCount: 1 }),
    ).rejects.toThrow("cidr blocks");
    expect(errorsOf(await it.plan(it.file(running(PREFIXES))))).toMatchObject([
      { id: "address-capacity", message: expect.stringContaining(`${it.subnetIds[0]} has 0`) },
    ]);
    expect(await said(it, running({}))).toEqual([]);
    expect(await said(it, running(PREFIXES, { instanceType: "t2.large" }))).toEqual([]);
    const denied = await it.plan(it.file(running(PREFIXES)), denying(it, /GetSubnetCidrReservations/));
    expect(denied.findings).toMatchObject([{ id: "not-checked", message: expect.stringContaining("/28") }]);
  });

  test.each([
    ["prefix", "warning"],
    ["explicit", "error"],
  ])("the last free block, in a reservation of type %s, gives a %s", async (ReservationType, severity) => {
    const it = await fragmented(3);
    await it.aws("ec2:CreateSubnetCidrReservation", {
      SubnetId: it.subnetIds[0],
      Cidr: "10.0.0.48/28",
      ReservationType,
    });
    expect((await said(it, running(PREFIXES)))[0]).toMatchObject({ severity });
  });

  test("turning it on under running nodes is judged too, and then asked about no more", async () => {
    const it = await fragmented();
    await it.apply(it.file(running({})));
    expect(errorsOf(await it.plan(it.file(running(PREFIXES))))).toMatchObject([
      { path: ["addons", 0, "configurationValues"] },
    ]);
    const file = it.file(running(PREFIXES, { availabilityZones: [`${REGION}b`] }));
    await it.apply(file, { allowDestructive: true });
    expect(JSON.stringify(await it.callsDuring(() => it.plan(file)))).not.toContain("CidrReservations");
  });

  test("a subnet that the CNI discovers by its tag makes room", async () => {
    const it = await fragmented();
    const TagSpecifications = [{ ResourceType: "subnet", Tags: [{ Key: "kubernetes.io/role/cni", Value: "1" }] }];
    await it.aws("ec2:CreateSubnet", {
      VpcId: it.vpcId,
      AvailabilityZone: `${REGION}a`,
      CidrBlock: "10.0.64.0/20",
      TagSpecifications,
    });
    expect(await said(it, running(PREFIXES))).toEqual([]);
  });
});

// Four m5.xlarge nodes in each /26, which has 59 free addresses and two whole blocks. Each has 4 interfaces of 15.
test.each([
  ["by default, all that its interfaces hold", {}, undefined, "240 wanted"],
  ["with few pods, one interface and a warm one", {}, 12, "120 wanted"],
  ["with a warm target, its pods and that many more", { WARM_IP_TARGET: "2" }, 12, undefined],
  ["no fewer than the minimum target", { WARM_IP_TARGET: "2", MINIMUM_IP_TARGET: "28" }, 12, "120 wanted"],
  ["with custom networking, only its own address", CUSTOM, undefined, undefined],
])("a node takes, %s", async (_, env, maxPodsPerNode, figure) => {
  const it = await inExistingVpc({ prefix: 26 });
  const found = await said(it, running(env, { instanceType: "m5.xlarge", minSize: 2, maxSize: 8, maxPodsPerNode }));
  expect(found).toMatchObject(figure ? [{ severity: "warning", message: expect.stringContaining(figure) }] : []);
});

test("more nodes than addresses are refused", async () => {
  const it = await inExistingVpc({ prefix: 28 });
  expect(errorsOf(await it.plan(it.file(running({}, { desiredCapacity: 23 }))))).toMatchObject([
    { id: "address-capacity" },
  ]);
});

test("custom networking is judged in the subnets of the add-on's ENIConfigs", async () => {
  const it = await inExistingVpc();
  const subnet = async (zone, CidrBlock) =>
    (await it.aws("ec2:CreateSubnet", { VpcId: it.vpcId, AvailabilityZone: REGION + zone, CidrBlock })).Subnet.SubnetId;
  const [a, b] = [await subnet("a", "10.0.64.0/28"), await subnet("b", "10.0.80.0/20")];
  const using = (first) =>
    running(
      CUSTOM,
      {},
      {
        eniConfig: {
          create: true,
          region: REGION,
          subnets: { [`${REGION}a`]: { id: first }, [`${REGION}b`]: { id: b } },
        },
      },
    );
  expect(await said(it, using(a))).toMatchObject([{ message: expect.stringContaining(`${a} (20 wanted, 11 free)`) }]);
  for (const wrong of [b, "subnet-9"])
    expect(errorsOf(await it.plan(it.file(using(wrong))))).toMatchObject([{ id: "cni-settings" }]);
});

// The limits are those of AWS's own table of pods by type, and of its formula for custom networking.
test.each([
  [{}, 29],
  [CUSTOM, 20],
  [PREFIXES, 434],
])("with %o an m5.large holds %i pods", async (env, most) => {
  const found = async (group) => withId(await account().plan(clusterFile(running(env, group))), "max-pods-too-high");
  expect(await found({ maxPodsPerNode: most })).toEqual([]);
  for (const amiFamily of ["AmazonLinux2023", "Bottlerocket", "Ubuntu2404"])
    expect(await found({ maxPodsPerNode: most + 1, amiFamily })).toMatchObject([
      { message: expect.stringContaining(`for ${most} on`) },
    ]);
});

test("settings with which aws-node exits are refused offline", async () => {
  const errors = async (env, more = {}) => errorsOf(await checkOffline(clusterFile({ ...running(env), ...more })));
  expect(await errors({ ...PREFIXES, WARM_PREFIX_TARGET: "0" })).toMatchObject([{ id: "cni-settings" }]);
  expect(await errors({ ...PREFIXES, WARM_PREFIX_TARGET: "0", WARM_IP_TARGET: "5" })).toEqual([]);
  const ipv6 = { kubernetesNetworkConfig: { ipFamily: "IPv6" }, iam: { withOIDC: true } };
  expect(await errors({ ENABLE_PREFIX_DELEGATION: "false" }, ipv6)).toMatchObject([{ id: "cni-settings" }]);
});

test("each type of an IPv6 cluster needs Nitro, and a selector picks only those", async () => {
  const errors = async (types) => {
    const ipv6 = { kubernetesNetworkConfig: { ipFamily: "IPv6" }, iam: { withOIDC: true } };
    return errorsOf(await account().plan(clusterFile({ ...ipv6, managedNodeGroups: [{ name: "a", ...types }] })));
  };
  expect(await errors({ instanceTypes: ["t3.large", "t2.large"] })).toMatchObject([
    { message: expect.stringMatching(/t2.large cannot .*Nitro/) },
  ]);
  expect(await errors({ instanceSelector: { vCPUs: 4 } })).toEqual([]);
});
