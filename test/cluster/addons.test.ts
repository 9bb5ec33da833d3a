import { expect, test } from "vitest";
import { blueprint } from "../../src/blueprint/index.ts";
import { factsOf } from "../../src/model/facts.ts";
import { clusterFile, configOf, summary, world } from "../support/world.ts";
import { fileAt, idsOf, liveAddon, liveGroup, workers, writesDuring } from "./support.ts";

const addonsOf = (file) => blueprint(configOf(file), factsOf()).resources.filter((it) => it.kind === "addon");
const withDns = (more?) => fileAt("1.34", { addons: [{ name: "coredns", ...more }] });
const offered = async (it) =>
  (await it.aws("eks:DescribeAddonVersions", { addonName: "coredns", kubernetesVersion: "1.34" })).addons[0]
    .addonVersions;

test.each([
  ["by default", {}, "coredns kube-proxy metrics-server vpc-cni"],
  ["in GovCloud", { metadata: { region: "us-gov-west-1" } }, "coredns kube-proxy vpc-cni"],
  ["with Auto Mode", { autoModeConfig: { enabled: true } }, "metrics-server"],
  ["without defaults", { addonsConfig: { disableDefaultAddons: true }, addons: [{ name: "adot" }] }, "adot"],
])("the add-ons %s", (_when, more, names) => {
  expect(
    addonsOf(clusterFile(more))
      .map((it) => it.name)
      .sort()
      .join(" "),
  ).toBe(names);
});

test("F5: the CNI and its role come before nodes, and nothing waits for CoreDNS, with no hints", async () => {
  const it = world();
  const addons = ["coredns", "kube-proxy", "vpc-cni"].map((name) => ({ name }));
  const file = fileAt("1.34", { addons, iam: { withOIDC: true } });
  const writes = await writesDuring(it, /Create(Addon|Nodegroup)/, () => it.apply(file));
  const order = writes.map((call) => call.input.addonName ?? "nodes");
  expect(order.slice(0, order.indexOf("nodes")).sort()).toEqual(["coredns", "kube-proxy", "vpc-cni"]);
  expect((await liveAddon(it, "vpc-cni")).serviceAccountRoleArn).toContain(":role/");
  expect([(await liveGroup(it)).status, (await liveAddon(it, "coredns")).status]).toEqual(["ACTIVE", "ACTIVE"]);
});

test("a cluster with no nodes applies, stays settled while CoreDNS is degraded, and takes nodes later", async () => {
  const it = world();
  await it.apply(clusterFile());
  await it.sandbox.clock.sleep(3_600_000);
  expect((await liveAddon(it, "coredns")).status).toBe("DEGRADED");
  await it.expectSettled(clusterFile());
  expect(summary((await it.apply(fileAt("1.34"))).plan).filter((line) => line.includes("addon"))).toEqual([]);
});

test("latest is the newest at first, and never moves a running add-on", async () => {
  const fresh = world();
  await fresh.apply(withDns({ version: "latest" }));
  const [newest] = await offered(fresh);
  expect((await liveAddon(fresh, "coredns")).addonVersion).toBe(newest.addonVersion);

  const older = world();
  await older.apply(withDns());
  expect((await liveAddon(older, "coredns")).addonVersion).not.toBe(newest.addonVersion);
  await older.expectSettled(withDns({ version: "latest" }));
});

test("part of a version takes the newest that starts so, and going back is said aloud", async () => {
  const it = world();
  await it.apply(withDns());
  const { plan } = await it.apply(withDns({ version: "1.12" }));
  expect(idsOf(plan, "warning")).toContain("addon-downgrade");
  expect((await liveAddon(it, "coredns")).addonVersion).toBe("v1.12.3-eksbuild.2");
  expect(idsOf(await it.plan(withDns({ version: "1.1" })))).toEqual(["addon-version-unavailable"]);
});

test("an add-on that EKS does not have is refused before anything is made", async () => {
  expect(idsOf(await world().plan(clusterFile({ addons: [{ name: "core-dns" }] })))).toEqual(["addon-unavailable"]);
});

test("configuration is compared by meaning, and can be taken away", async () => {
  const it = world();
  await it.apply(withDns({ configurationValues: '{"replicaCount": 3, "tolerations": []}' }));
  await it.expectSettled(withDns({ configurationValues: "tolerations: []\nreplicaCount: 3" }));
  expect(summary(await it.plan(withDns({ configurationValues: "replicaCount: 3" })))).toEqual(["update addon coredns"]);
  await it.apply(withDns());
  expect((await liveAddon(it, "coredns")).configurationValues).not.toContain("replicaCount");
});

test("an add-on whose update failed keeps running, and the next apply updates it again", async () => {
  const it = world();
  await it.apply(withDns());
  const file = withDns({ configurationValues: "replicaCount: 3" });
  it.sandbox.faults = { failures: 1, match: /UpdateAddon/, limit: 1 };
  await expect(it.apply(file)).rejects.toMatchObject({ code: "incomplete" });
  const writes = await writesDuring(it, /Addon/, () => it.apply(file));
  expect(writes.map((call) => call.operation)).toEqual(["UpdateAddon"]);
  expect((await liveAddon(it, "coredns")).status).toBe("ACTIVE");
});

test("an add-on whose installation failed is made again", async () => {
  const it = world();
  await it.apply(fileAt("1.34"));
  const file = fileAt("1.34", { addons: [{ name: "snapshot-controller" }] });
  it.sandbox.faults = { failures: 1, match: /CreateAddon/, limit: 1 };
  await expect(it.apply(file)).rejects.toMatchObject({ code: "incomplete" });
  await it.apply(file);
  expect((await liveAddon(it, "snapshot-controller")).status).toBe("ACTIVE");
});

test("a self-managed copy is neither overwritten nor removed until the file says to overwrite it", async () => {
  const it = world();
  await it.apply(withDns());
  await it.aws("eks:DeleteAddon", { clusterName: "demo", addonName: "coredns", preserve: true });
  await it.sandbox.clock.sleep(3_600_000);
  await expect(it.apply(withDns())).rejects.toThrow(/resolveConflicts: overwrite/);
  await expect(it.apply(withDns())).rejects.toThrow(/ConfigurationConflict/);
  await it.apply(withDns({ resolveConflicts: "overwrite" }));
  expect((await liveAddon(it, "coredns")).status).toBe("ACTIVE");
});

test("somebody else's add-on is left alone, and ours goes when it leaves the file", async () => {
  const it = world();
  await it.apply(fileAt("1.34", { addons: [{ name: "snapshot-controller" }] }));
  await it.aws("eks:CreateAddon", { clusterName: "demo", addonName: "cert-manager" });
  expect(summary(await it.plan(fileAt("1.34")))).toEqual(["delete addon snapshot-controller"]);
});

test("Windows nodes turn on the CNI's address management, beside the file's own values", () => {
  const file = clusterFile({
    managedNodeGroups: [workers, { name: "win", amiFamily: "WindowsServer2022CoreContainer" }],
    addons: [{ name: "vpc-cni", configurationValues: "enableNetworkPolicy: 'true'" }],
  });
  expect(addonsOf(file)[0].props.configuration).toEqual({ enableWindowsIpam: "true", enableNetworkPolicy: "true" });
});

test("Fargate profiles are made one at a time in private subnets, run CoreDNS, and are replaced new first", async () => {
  const it = world();
  const file = (namespace) =>
    clusterFile({
      fargateProfiles: [
        { name: "system", selectors: [{ namespace: "kube-*" }] },
        { name: "apps", selectors: [{ namespace }] },
      ],
    });
  const [{ input }] = await writesDuring(it, /FargateProfile/, () => it.apply(file("shop")));
  const { Subnets } = await it.aws("ec2:DescribeSubnets", { SubnetIds: input.subnets });
  expect(Subnets.map((subnet) => subnet.MapPublicIpOnLaunch)).toEqual([false, false, false]);
  expect(await liveAddon(it, "coredns")).toMatchObject({
    status: "ACTIVE",
    configurationValues: '{"computeType":"Fargate"}',
  });

  const writes = await writesDuring(it, /FargateProfile/, () => it.apply(file("store"), { allowDestructive: true }));
  expect(writes.map((call) => call.operation)).toEqual(["CreateFargateProfile", "DeleteFargateProfile"]);
  await it.expectSettled(file("store"));
  await it.destroy(file("store"));
  expect(it.sandbox.inventory()).toEqual([]);
});
