import { describe, expect, it } from "vitest";
import { adopt, disown, importFile } from "../../src/api/index.ts";
import { seedSecurityGroup, seedVpc } from "../support/existing.ts";
import { configOf, firewallFile, REGION, summary, world } from "../support/world.ts";
import { expectEmpty, expectOnlyTags } from "./support.ts";

const OFFICE = "203.0.113.0/24";
const tcpFrom = (CidrIp, port) => ({ IpProtocol: "tcp", FromPort: port, ToPort: port, IpRanges: [{ CidrIp }] });

async function account() {
  const w = world();
  const { id: vpcId } = await seedVpc(w.sandbox, { region: REGION });
  const imported = () => importFile({ name: "demo", region: REGION, vpcId }, w.options());
  return { ...w, vpcId, imported };
}

/** The groups of a file, as if another tool had made them. */
async function theirs(fields) {
  const w = await account();
  const cluster = { securityGroupId: await seedSecurityGroup(w.sandbox, { region: REGION, vpcId: w.vpcId }) };
  const file = firewallFile({ vpcId: w.vpcId, ...fields, ...(fields.profile === "eks" && { cluster }) });
  const before = w.sandbox.inventory();
  await w.apply(file);
  await disown(configOf(file), w.options());
  return { ...w, file, before };
}

const admit = async (w, name, permission) => {
  const { SecurityGroups } = await w.aws("ec2:DescribeSecurityGroups");
  const { GroupId } = SecurityGroups.find((it) => it.GroupName === name);
  await w.aws("ec2:AuthorizeSecurityGroupIngress", { GroupId, IpPermissions: [permission] });
};

describe.each([
  {
    profile: "kubeadm",
    cni: "cilium",
    sources: { ssh: [OFFICE], api: [OFFICE] },
    allow: [{ from: OFFICE, to: "node", ports: "8000-8080" }],
  },
  { profile: "tectonic", sources: { web: ["0.0.0.0/0"] } },
  { profile: "eks", sources: { ssh: [OFFICE] } },
  {
    profile: "none",
    groups: [{ role: "db", egress: "listed" }, { role: "app" }],
    allow: [
      { from: "app", to: "db", ports: 5432, why: "queries" },
      { from: "db", to: ["app", OFFICE], protocol: "udp", ports: 514 },
      { from: OFFICE, to: "app", protocol: "icmp", icmp: { type: 8 } },
    ],
  },
])("another tool's groups in the shape of profile $profile", (fields) => {
  it("match the file, import as that profile, and are adopted and destroyed", async () => {
    const w = await theirs(fields);
    expect(await w.plan(w.file)).toMatchObject({ readOnly: true, changes: [] });
    const { text, notes } = await w.imported();
    expect(notes).toEqual([]);
    const { profile, cni } = configOf(text).firewall;
    expect([profile, cni]).toEqual([fields.profile, fields.cni]);
    expectEmpty(await w.plan(text));

    await expectOnlyTags(w, () => adopt(configOf(w.file), w.options()));
    await w.expectSettled(w.file);
    await w.destroy(w.file);
    expect(w.sandbox.inventory()).toEqual(w.before);
  });
});

it.each([
  ["all our tags", "keelson:"],
  ["the owner tag", "keelson:owner"],
])("a firewall of which one group has lost %s says how to recover, and recovers", async (_, start) => {
  const w = await account();
  const file = (ssh) => firewallFile({ vpcId: w.vpcId, profile: "kubeadm", sources: { ssh } });
  const before = w.sandbox.inventory();
  await w.apply(file([OFFICE]));
  const { GroupId, Tags } = (await w.aws("ec2:DescribeSecurityGroups")).SecurityGroups.find(
    (it) => it.GroupName === "demo-bastion",
  );
  await w.aws("ec2:DeleteTags", { Resources: [GroupId], Tags: Tags.filter((it) => it.Key.startsWith(start)) });

  const next = file(["198.51.100.0/24"]);
  await expect(w.apply(next)).rejects.toMatchObject({
    code: "not-ours",
    fix: expect.stringContaining("keelson adopt"),
  });
  await expect(w.destroy(next)).rejects.toMatchObject({ code: "not-ours" });
  expect((await w.plan(next)).findings).toContainEqual(
    expect.objectContaining({ id: "tags-missing", message: expect.stringContaining(GroupId) }),
  );
  await expectOnlyTags(w, () => adopt(configOf(next), w.options()));
  await w.apply(next, { allowDestructive: true });
  expect(JSON.stringify(await w.aws("ec2:DescribeSecurityGroups"))).not.toContain(OFFICE);
  await w.destroy(next);
  expect(w.sandbox.inventory()).toEqual(before);
});

describe("a firewall that is not ours", () => {
  it("is refused by apply and destroy before any write", async () => {
    const w = await theirs({ profile: "kubeadm" });
    const calls = await w.callsDuring(async () => {
      await expect(w.apply(w.file)).rejects.toMatchObject({ code: "not-ours" });
      await expect(w.destroy(w.file)).rejects.toMatchObject({ code: "not-ours" });
    });
    expect(calls.filter((it) => it.write)).toEqual([]);
  });

  it("shows a rule that the file lacks, and is not adopted while that would be revoked", async () => {
    const w = await theirs({ profile: "kubeadm" });
    await admit(w, "demo-node", tcpFrom(OFFICE, 9000));
    expect(summary(await w.plan(w.file))).toEqual([`delete rule demo-node: tcp 9000 from ${OFFICE}`]);
    await expect(adopt(configOf(w.file), w.options())).rejects.toMatchObject({
      findings: [{ id: "adopt-would-revoke" }],
    });

    const { text } = await w.imported();
    await adopt(configOf(text), w.options());
    await w.expectSettled(text);
    await admit(w, "demo-node", tcpFrom("0.0.0.0/0", 22));
    expect(summary(await w.plan(text))).toEqual(["delete rule node: tcp 22 from 0.0.0.0/0"]);
  });

  it("imports groups that only carry the cluster's tag, and not another cluster's", async () => {
    const w = await account();
    const seed = (name, cluster) =>
      seedSecurityGroup(w.sandbox, {
        region: REGION,
        vpcId: w.vpcId,
        name,
        tags: { [`kubernetes.io/cluster/${cluster}`]: "owned" },
        ingress: [tcpFrom(OFFICE, 443)],
      });
    await seed("masters.k8s.local", "demo");
    await seed("demo-eu-nodes", "demo-eu");
    const { text } = await w.imported();
    expect(text).toContain("masters.k8s.local");
    expect(text).not.toContain("demo-eu");
    expectEmpty(await w.plan(text));
  });

  it("says so when there is nothing to import or adopt", async () => {
    const w = await account();
    await expect(w.imported()).rejects.toMatchObject({ code: "not-found" });
    const file = configOf(firewallFile({ vpcId: w.vpcId, profile: "kubeadm" }));
    await expect(adopt(file, w.options())).rejects.toMatchObject({ code: "not-found" });
  });
});
