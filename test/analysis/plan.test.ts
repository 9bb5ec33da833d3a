import { describe, expect, test } from "vitest";
import { policyOf } from "../../src/core/policy.ts";
import { NODE_ROLE, seedKmsKey, seedRole, seedVpc } from "../support/existing.ts";
import { caseText, clusterFile, errorsOf, firewallFile, REGION } from "../support/world.ts";
import { account, checkOffline, denying, inExistingVpc, nodes, withFirewall, withId } from "./support.ts";

const idsOf = ({ findings }) => findings.filter((it) => it.severity !== "info").map((it) => it.id);

describe("what blocks a plan", () => {
  async function brokenByHand() {
    const it = await inExistingVpc();
    const file = (more = {}, groups = []) => it.file({ managedNodeGroups: [nodes("workers", more), ...groups] });
    await it.apply(file());
    const { NetworkAcls } = await it.aws("ec2:DescribeNetworkAcls", {
      Filters: [{ Name: "vpc-id", Values: [it.vpcId] }],
    });
    await it.aws("ec2:CreateNetworkAclEntry", {
      NetworkAclId: NetworkAcls[0].NetworkAclId,
      RuleNumber: 10,
      Egress: false,
      Protocol: "17",
      PortRange: { From: 53, To: 53 },
      CidrBlock: "0.0.0.0/0",
      RuleAction: "deny",
    });
    return { ...it, file };
  }

  test("a fault that is there already fails check --live, but lets an unrelated change through", async () => {
    const it = await brokenByHand();
    expect(errorsOf(await it.check(it.file()))).toMatchObject([{ message: expect.stringMatching(/udp 53.*entry 10/) }]);
    const { plan, changes } = await it.apply(it.file({ labels: { team: "web" } }));
    expect(changes).toHaveLength(1);
    expect(plan.findings).toMatchObject([{ id: "flow-blocked", severity: "warning" }]);
  });

  test("a change that spreads the fault to a new group is blocked", async () => {
    const it = await brokenByHand();
    expect(errorsOf(await it.plan(it.file({}, [nodes("more")])))).toMatchObject([{ id: "flow-blocked" }]);
  });

  test("taking the NAT gateway from running nodes is blocked, and what was killed halfway can be finished", async () => {
    const it = account();
    const file = (gateway) => clusterFile({ vpc: { nat: { gateway } }, managedNodeGroups: [nodes("workers")] });
    for (let calls = 5; ; calls += 5) {
      const stop = new AbortController();
      let left = calls;
      const onEvent = (event) => event.type === "call" && it.sandbox.calls.at(-1).write && --left === 0 && stop.abort();
      const done = await it.apply(file("Single"), { signal: stop.signal, onEvent }).catch((error) => {
        expect(error.code).toBe("interrupted");
      });
      expect((await it.plan(file("Single"))).findings).toEqual([]);
      if (done) break;
    }
    expect(errorsOf(await it.plan(file("Disable"))).map((one) => one.id)).toContain("no-way-out");
  });

  test("a plan with nothing to do asks about no quota, key or offering", async () => {
    const it = account({ account: "111122223333" });
    for (const name of ["team0", "team1"]) await seedRole(it.sandbox, { name });
    await it.apply(caseText("reference.yaml"));
    const calls = JSON.stringify(await it.callsDuring(() => it.plan(caseText("reference.yaml"))));
    expect(calls).toContain("DescribeCluster");
    expect(calls).not.toMatch(/GetServiceQuota|ListClusters|DescribeKey"|Offerings/);
  });
});

describe("quotas", () => {
  test("a VPC too many is refused before anything is made", async () => {
    const it = account();
    const { Vpcs } = await it.aws("ec2:DescribeVpcs");
    for (let count = Vpcs.length; count < 4; count++) await seedVpc(it.sandbox, { region: REGION });
    expect((await it.plan(clusterFile())).findings).toEqual([]);
    await seedVpc(it.sandbox, { region: REGION });
    expect(errorsOf(await it.plan(clusterFile()))).toMatchObject([
      { id: "quota-exceeded", fix: expect.stringContaining("L-F678F1CE --desired-value 6") },
    ]);
  });

  test("a quota that may not be read is unknown, and blocks nothing", async () => {
    const it = account();
    for (let count = 0; count < 4; count++) await seedVpc(it.sandbox, { region: REGION });
    await seedVpc(it.sandbox, { region: REGION }).catch(() => undefined);
    const { findings } = await it.plan(clusterFile(), denying(it, /^servicequotas/));
    expect(findings).toMatchObject([
      { id: "not-checked", severity: "info", message: expect.stringContaining("quotas") },
    ]);
  });

  test("offline, going beyond the usual quota warns", async () => {
    const file = clusterFile({ managedNodeGroups: Array.from({ length: 31 }, (_, index) => nodes(`g${index}`)) });
    expect(withId(await checkOffline(file), "quota-exceeded")).toMatchObject([{ severity: "warning" }]);
  });
});

describe("supplied roles and keys", () => {
  test.each([
    { name: "a role fit for nodes passes", role: NODE_ROLE, ids: [] },
    { name: "one that EC2 may not take", role: { ...NODE_ROLE, trust: "eks.amazonaws.com" }, ids: ["role-trust"] },
    {
      name: "one that cannot pull images",
      role: { ...NODE_ROLE, policies: ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy"] },
      ids: ["role-permissions"],
    },
    {
      name: "one that may do everything",
      role: { ...NODE_ROLE, policies: ["AdministratorAccess"] },
      ids: ["admin-policy"],
    },
    { name: "one that does not exist", role: { ...NODE_ROLE, name: "other" }, ids: ["role-not-found"] },
  ])("$name", async ({ role, ids }) => {
    const it = account();
    const instanceRoleARN = (await seedRole(it.sandbox, { name: "node", ...role })).replace(/other$/, "node");
    const file = clusterFile({ managedNodeGroups: [nodes("workers", { iam: { instanceRoleARN } })] });
    expect(idsOf(await it.plan(file))).toEqual(ids);
  });

  test("a key must exist, and admit whoever will use it", async () => {
    const it = account();
    const arn = await seedKmsKey(it.sandbox, { region: REGION, id: "00000000-0000-4000-8000-000000000001" });
    const secrets = (keyARN) => it.plan(clusterFile({ secretsEncryption: { keyARN } }));
    expect((await secrets(arn)).findings).toEqual([]);
    const absent = arn.replace(/1$/, "2");
    expect(errorsOf(await secrets(absent))).toMatchObject([{ message: expect.stringContaining("does not exist") }]);

    const Principal = { AWS: "arn:aws:iam::444455556666:root" };
    await it.sandbox.seed.key(absent, {
      policy: policyOf({ Effect: "Allow", Principal, Action: "kms:*", Resource: "*" }),
    });
    expect(errorsOf(await secrets(absent))).toMatchObject([{ message: expect.stringContaining("kms:CreateGrant") }]);

    const group = nodes("workers", { volumeEncrypted: true, volumeKmsKeyID: arn });
    expect((await it.plan(clusterFile({ managedNodeGroups: [group] }))).findings).toMatchObject([
      { id: "key-unusable", severity: "warning", fix: expect.stringContaining("AWSServiceRoleForAutoScaling") },
    ]);
  });
});

describe("exposure", () => {
  const WORLD = ["0.0.0.0/0"];
  const standalone = (more) => firewallFile({ vpcId: "vpc-0123456789abcdef0", profile: "kubeadm", ...more });
  const group = (more) => clusterFile({ metadata: { version: "1.36" }, managedNodeGroups: [nodes("workers", more)] });
  const everything = policyOf({ Effect: "Allow", Action: "*", Resource: "*" });
  const role = (more) => ({ iam: { withOIDC: true, serviceAccounts: [{ metadata: { name: "a" }, ...more }] } });

  test.each([
    { file: standalone({ sources: { ssh: ["10.8.0.0/16"], web: WORLD } }), ids: [] },
    { file: standalone({ sources: { ssh: WORLD } }), ids: ["ssh-open-to-world"] },
    { file: standalone({ sources: { nodePorts: ["::/0"] } }), ids: ["node-ports-open-to-world"] },
    { file: standalone({ allow: [{ from: WORLD, to: "node", ports: 10250 }] }), ids: ["kubelet-open-to-world"] },
    {
      file: standalone({ allow: [{ from: WORLD, to: "controlplane", ports: "2000-3000" }] }),
      ids: ["etcd-open-to-world"],
    },
    {
      file: standalone({ profile: "tectonic", sources: { icmp: ["10.0.0.0/8"] } }),
      ids: ["kubelet-read-only-port", "icmp-echo-reply-only"],
    },
    { file: group({ disableIMDSv1: false }), ids: ["imds-v1"] },
    { file: { ...group(), ...role({ attachPolicy: everything }) }, ids: ["admin-policy"] },
    {
      file: { ...group(), accessConfig: { bootstrapClusterCreatorAdminPermissions: false } },
      ids: ["lockout-admin"],
    },
  ])("offline: $ids", async ({ file, ids }) => {
    const result = await checkOffline(JSON.stringify(file, null, 1));
    const warnings = result.findings.filter((it) => it.severity !== "info" && it.id !== "version-support");
    expect(warnings).toMatchObject(ids.map((id) => ({ id, severity: "warning", position: { file: "cluster.yaml" } })));
  });

  test("a version is reported as its support runs out", async () => {
    const it = account();
    const on = async (version) => withId(await it.check(clusterFile({ metadata: { version } })), "version-support");
    expect(await on("1.32")).toMatchObject([{ severity: "warning", message: expect.stringContaining("2027-03-23") }]);
    expect(await on("1.34")).toMatchObject([{ severity: "info" }]);
    expect(await on("1.36")).toEqual([]);
  });

  test("check --live sees a rule that somebody added by hand", async () => {
    const it = account();
    const file = clusterFile({ nodeGroups: [nodes("workers", { privateNetworking: false })] });
    const { outputs } = await it.apply(file);
    expect((await it.canReach(file, "internet", "workers", 22)).verdict).toBe("no");
    const ssh = { IpProtocol: "tcp", FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: "0.0.0.0/0" }] };
    await it.admit(outputs.SharedNodeSecurityGroup, ssh);
    expect(withId(await it.check(file), "ssh-open-to-world")).toMatchObject([
      { fix: expect.stringContaining("revokes") },
    ]);
    expect(await it.canReach(file, "internet", "workers", 22)).toMatchObject({ verdict: "yes", basis: "live" });
  });

  test("offline, check says what it could not know", async () => {
    const [note] = withId(
      await checkOffline(caseText("configs/existing-roles-and-security-groups.yaml")),
      "not-checked",
    );
    expect(note.message).toMatch(/routes and network ACLs.*supplied roles/);
  });
});

describe("suppression", () => {
  const suppressing = (file, ...ids) => withFirewall(file, { suppress: ids.map((id) => ({ id, why: "accepted" })) });

  test("hides a check's finding and a blueprint's warning, and keeps the reason", async () => {
    const ssh = { allow: true, publicKey: `ssh-ed25519 ${"A".repeat(68)}` };
    const file = clusterFile({ managedNodeGroups: [{ name: "workers", disableIMDSv1: false, ssh }] });
    expect(idsOf(await checkOffline(file))).toEqual(["ssh-vpc-only", "imds-v1"]);
    const quiet = suppressing(file, "imds-v1", "ssh-vpc-only", "endpoint-opened");
    const result = await checkOffline(quiet);
    expect(idsOf(result)).toEqual([]);
    expect(result.suppressed.map((it) => it.why)).toEqual(["accepted", "accepted"]);
    expect((await account().plan(quiet)).findings).toEqual([]);
  });

  test("overrules a check's error, but never one that guards a write", async () => {
    const it = account();
    const stranded = clusterFile({ vpc: { nat: { gateway: "Disable" } }, managedNodeGroups: [nodes("workers")] });
    expect((await it.plan(suppressing(stranded, "no-way-out"))).findings).toEqual([]);
    await it.apply(clusterFile());
    const moved = suppressing(clusterFile({ vpc: { cidr: "10.9.0.0/16" } }), "immutable-field");
    expect(idsOf(await it.plan(moved))).toEqual(expect.arrayContaining(["immutable-field", "suppression-refused"]));
  });

  test("reports an id that does not exist, at its line", async () => {
    expect(withId(await checkOffline(suppressing(clusterFile(), "imds-v2")), "suppression-refused")).toMatchObject([
      { message: expect.stringContaining("imds-v2"), position: { line: 3 } },
    ]);
  });
});
