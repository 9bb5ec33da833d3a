import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { canReach } from "../../src/api/index.ts";
import { action } from "../../src/cli/commands/check.ts";
import { caseText, clusterFile, configOf, firewallFile } from "../support/world.ts";
import { account, nodes, withFirewall } from "./support.ts";

const cluster = withFirewall(
  clusterFile({
    vpc: { publicAccessCIDRs: ["81.2.69.0/24"], clusterEndpoints: { publicAccess: true, privateAccess: true } },
    managedNodeGroups: [nodes("inner")],
    nodeGroups: [nodes("edge", { privateNetworking: false })],
    fargateProfiles: [{ name: "jobs", selectors: [{ namespace: "jobs" }] }],
  }),
  { sources: { ssh: ["81.2.69.0/24", "10.8.0.0/16", "pl-0123456789abcdef0"] } },
);
const kubeadm = firewallFile({
  vpcId: "vpc-0123456789abcdef0",
  profile: "kubeadm",
  sources: { ssh: ["81.2.69.0/24"] },
});
const FILES = {
  cluster,
  kubeadm,
  ipv6: caseText("configs/json-generated-ipv6.json"),
  supplied: caseText("configs/existing-vpc-subnets-by-zone.yaml"),
  private: caseText("configs/fully-private-extra-endpoints.yaml"),
};
const ask = (file, question) => {
  const [from, to, port] = question.split(" ");
  return canReach(configOf(file), { from, to, port });
};

test.each([
  ["cluster", "control-plane edge 10250", "yes", "allows"],
  ["cluster", "jobs edge 53/udp", "yes", "control plane and managed nodes to other nodes"],
  ["cluster", "node controlplane 443", "yes", "eks-cluster-sg-demo"],
  ["cluster", "inner internet 443", "yes", "NAT gateway"],
  ["cluster", "inner internet 0/4", "no", "carries only TCP, UDP and ICMP"],
  ["cluster", "81.2.69.7 edge 22", "yes", "(SSH)"],
  ["cluster", "81.2.69.7 inner 22", "no", "no public address"],
  ["cluster", "81.2.69.7 edge 22-23", "no", "inbound rule for tcp 23"],
  ["cluster", "internet edge 22", "unknown", "pl-0123456789abcdef0"],
  ["cluster", "10.8.0.1 edge 22", "no", "private address outside the VPC"],
  ["cluster", "81.2.69.7 control-plane 443", "yes", "covers"],
  ["cluster", "81.2.68.0/23 control-plane 443", "no", "leaves out 81.2.68.0"],
  ["cluster", "internet control-plane 443", "no", "leaves out"],
  ["ipv6", "node ::/0 443", "yes", "::/0"],
  ["ipv6", "node node 53/udp", "yes", "allows"],
  ["ipv6", "::/0 node 22", "no", "inbound rule"],
  ["private", "node internet 443", "no", "has no route"],
  ["private", "internet control-plane 443", "no", "public endpoint is off"],
  ["supplied", "node internet 443", "unknown", "have not been read"],
  ["kubeadm", "node control-plane 6443", "yes", "Kubernetes API"],
  ["kubeadm", "node node 0/4", "yes", "IP-in-IP"],
  ["kubeadm", "node controlplane 2379", "no", "inbound rule"],
  ["kubeadm", "81.2.69.7 bastion 22", "yes", "SSH"],
  ["kubeadm", "internet bastion 22", "no", "inbound rule"],
  ["kubeadm", "bastion node icmp", "no", "icmp type 8"],
])("%s: %s is %s", async (file, question, verdict, reason) => {
  const answer = await ask(FILES[file], question);
  expect(answer.verdict).toBe(verdict);
  expect(answer.hops.filter((it) => it.verdict === verdict).map((it) => it.text)).toContainEqual(
    expect.stringContaining(reason),
  );
});

test.each([
  ["nobody edge 22", "nothing called nobody"],
  ["edge 300.1.1.1 22", "nothing called 300.1.1.1"],
  ["inner edge 70000", "not a port"],
  ["inner edge 90-80", "not a port"],
  ["inner edge 53/sctp", "not a port"],
  ["1.1.1.1 ::1 22", "different IP families"],
])("%s is refused", async (question, message) => {
  await expect(ask(cluster, question)).rejects.toMatchObject({
    code: "invalid-input",
    message: expect.stringContaining(message),
  });
});

test("--live judges the plan until the cluster exists, and then the account", async () => {
  const it = account();
  const file = clusterFile({ managedNodeGroups: [nodes("workers")] });
  expect(await it.canReach(file, "workers", "control-plane", 443)).toMatchObject({ verdict: "yes", basis: "planned" });
  await it.apply(file);
  expect(await it.canReach(file, "workers", "control-plane", 443)).toMatchObject({ verdict: "yes", basis: "live" });
});

test("SARIF gives each finding its rule, level and line, and opens no alert for the suppressed", async () => {
  const text = `apiVersion: keelson/v1
kind: ClusterFirewall
metadata: { name: demo, region: us-west-2 }
vpcId: vpc-0123456789abcdef0
profile: kubeadm
sources:
  ssh: [0.0.0.0/0]
  nodePorts: [0.0.0.0/0]
suppress: [{ id: node-ports-open-to-world, why: a game server }]
`;
  const folder = mkdtempSync(join(tmpdir(), "keelson-sarif-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "cluster.yaml");
  writeFileSync(file, text);
  const printed = [];
  await action({ flags: { file: [file], format: "sarif" }, printJson: (it) => printed.push(it) });
  const [{ results }] = printed[0].runs;
  const at = (startLine) => [
    {
      physicalLocation: {
        artifactLocation: { uri: expect.stringMatching(/^(?!\/).*\/cluster\.yaml$/) },
        region: { startLine },
      },
    },
  ];
  expect(results).toMatchObject([
    { ruleId: "ssh-open-to-world", level: "warning", locations: at(7) },
    { ruleId: "not-checked", level: "note", locations: at(1) },
  ]);
});

test("the API of an IPv6 cluster is open over IPv6 too, unless it has an allow-list", async () => {
  const file = clusterFile({
    kubernetesNetworkConfig: { ipFamily: "IPv6" },
    iam: { withOIDC: true },
    addons: ["vpc-cni", "coredns", "kube-proxy"].map((name) => ({ name })),
  });
  expect((await ask(file, "::/0 control-plane 443")).verdict).toBe("yes");
  expect((await ask(clusterFile(), "::/0 control-plane 443")).verdict).toBe("no");
});

test("the metadata service is not taken for an address on the internet", async () => {
  for (const file of [cluster, FILES.private]) {
    expect((await ask(file, "node 169.254.169.254 80")).verdict).toBe("unknown");
  }
});
