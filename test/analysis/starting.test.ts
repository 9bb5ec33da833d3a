// What keeps nodes or add-ons from starting, though each field is valid by itself.
import { expect, test } from "vitest";
import { configFromObject, parseConfig, plan } from "../../src/api/index.ts";
import { seedReservation } from "../support/existing.ts";
import { clusterFile, errorsOf, REGION } from "../support/world.ts";
import { account, checkOffline, denying, nodes, withId } from "./support.ts";

const fileOf = (group, more = {}) => clusterFile({ managedNodeGroups: [nodes("web", group)], ...more });

test("an empty group whose reservation has ended does not hold up an upgrade, but cannot grow", async () => {
  const it = account();
  const zone = `${REGION}a`;
  await seedReservation(it.sandbox, { region: REGION, id: "cr-1", type: "m5.large", zone });
  const capacityReservation = { capacityReservationTarget: { capacityReservationID: "cr-1" } };
  const at = (version, minSize) =>
    fileOf({ minSize, maxSize: 2, availabilityZones: [zone], capacityReservation }, { metadata: { version } });
  await it.apply(at("1.34", 0));
  await it.aws("ec2:CancelCapacityReservation", { CapacityReservationId: "cr-1" });
  const upgrade = await it.plan(at("1.35", 0));
  expect(errorsOf(upgrade)).toEqual([]);
  expect(withId(upgrade, "reference-unusable")).toHaveLength(1);
  expect(errorsOf(await it.plan(at("1.34", 1)))).toMatchObject([{ id: "reference-unusable" }]);
});

test.each([
  [{ releaseVersion: "1.34.0-20261215" }, []],
  [{ releaseVersion: "1.34.0-20261215", instanceType: "g5.xlarge" }, []],
  [{ releaseVersion: "1.62.0-5a1c9e3d", amiFamily: "Bottlerocket" }, []],
  [{ releaseVersion: "1.34.7-20261215" }, [{ severity: "error", fix: expect.stringContaining("1.34.0-20261215") }]],
  [{ releaseVersion: "1.34.0-20991231" }, [{ severity: "error", path: ["managedNodeGroups", 0, "releaseVersion"] }]],
  [{ releaseVersion: "1.34.0-20261201" }, [{ severity: "warning" }]],
  [{ releaseVersion: "9.9.9-deadbeef", amiFamily: "Bottlerocket" }, [{ severity: "warning" }]],
])("the release of %o is looked up, also when a newer one is out", async (group, found) => {
  const it = account();
  await it.sandbox.clock.sleep(31 * 24 * 3_600_000);
  expect(withId(await it.plan(fileOf(group)), "release-not-found")).toMatchObject(found);
});

test("a release that cannot be looked up is named, and does not block", async () => {
  const it = account();
  const { findings } = await it.plan(fileOf({ releaseVersion: "1.34.0-20261201" }), denying(it, /^ssm:/));
  expect(findings).toMatchObject([{ id: "not-checked", message: expect.stringContaining("1.34.0-20261201") }]);
});

test("ADOT is refused in a new cluster without cert-manager, and is made after it", async () => {
  const it = account();
  const using = (...names) => fileOf({}, { addons: names.map((name) => ({ name })) });
  expect(errorsOf(await it.plan(using("adot")))).toMatchObject([{ id: "addon-unsupported", path: ["addons", 0] }]);
  expect(errorsOf(await checkOffline(using("adot")))).toEqual([]);
  await it.apply(using());
  expect((await it.plan(using("adot"))).findings).toMatchObject([{ id: "not-checked" }]);
  const charts = [{ name: "certs", chart: "oci://example.com/cert-manager", version: "1.17.0" }];
  const software = { apiVersion: "keelson/v1", kind: "ClusterSoftware", metadata: { name: "demo" }, charts };
  expect(errorsOf(await it.plan([using("adot"), software]))).toMatchObject([{ id: "addon-unsupported" }]);
  const calls = await it.callsDuring(() => it.apply(using("adot", "cert-manager")));
  const names = calls
    .filter(({ operation }) => /^(Create|Describe)Addon$/.test(operation))
    .map(({ operation, input }) => `${operation} ${input.addonName}`);
  const before = names.slice(0, names.indexOf("CreateAddon adot"));
  expect(before).toEqual(expect.arrayContaining(["CreateAddon cert-manager", "DescribeAddon cert-manager"]));
});

// AWS's table gives a t3.micro 4 pods and a t3.small 11. aws-node and kube-proxy take two on each node.
test.each([
  [{ instanceType: "t3.micro", desiredCapacity: 1 }, [{ message: expect.stringMatching(/room for 2 pods .* need 4/) }]],
  [{ instanceType: "t3.micro", desiredCapacity: 2 }, []],
  [{ instanceType: "t3.small", desiredCapacity: 1 }, []],
  [{ maxPodsPerNode: 3, desiredCapacity: 2 }, [{ message: expect.stringContaining("room for 2 pods") }]],
])("the add-ons' pods are counted against the nodes of %o", async (group, found) => {
  expect(withId(await account().plan(fileOf(group)), "addon-unscheduled")).toMatchObject(found);
});

test("A1 is refused with Amazon Linux 2023 alone", async () => {
  const errors = async (more) => errorsOf(await account().plan(fileOf({ instanceType: "a1.large", ...more })));
  expect(await errors({})).toMatchObject([{ id: "no-image" }]);
  expect(await errors({ amiFamily: "Bottlerocket" })).toEqual([]);
});

test.each([
  [(volumeName) => ({ additionalVolumes: [{ volumeName }] }), ["/dev/sdf", "xvdba"], ["data", "/dev/nvme1n1", "/mnt"]],
  [(clusterDNS) => ({ clusterDNS }), ["169.254.20.10", "fd00::a"], ["1.2.3", "kube-dns"]],
])("devices and DNS servers must be well formed (%#)", (group, good, bad) => {
  const read = (value) => () => configFromObject(clusterFile({ nodeGroups: [{ name: "a", ...group(value) }] }));
  for (const value of good) expect(read(value)).not.toThrow();
  for (const value of bad) expect(read(value)).toThrow();
});

test("a wrong ENIConfig is reported without the value that the environment gave it", async () => {
  const eniConfig = { create: true, subnets: { [`${REGION}a`]: { id: "$SUBNET" } } };
  const configurationValues = JSON.stringify({ env: { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true" }, eniConfig });
  const text = JSON.stringify(fileOf({}, { addons: [{ name: "vpc-cni", configurationValues }] }));
  const config = parseConfig(
    text.replace("$SUBNET", () => "$" + "{SUBNET}"),
    { env: { SUBNET: "hunter2hunter2" } },
  );
  const planned = await plan(config, account().options());
  expect(errorsOf(planned)).toMatchObject([{ id: "cni-settings" }]);
  expect(JSON.stringify(planned)).not.toContain("hunter2");
});
