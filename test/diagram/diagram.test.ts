import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { examplePicture } from "../../scripts/generate/picture.ts";
import { diagram } from "../../src/api/diagram.ts";
import { CASES } from "../permissions/support.ts";
import { caseText, clusterFile, configOf, firewallFile, world } from "../support/world.ts";

const draw = (file, options = {}) => diagram(configOf(file), options);

/** Each arrow of the Mermaid, as `from --> to: label`. */
async function arrows(file, options = {}) {
  const text = await draw(file, { format: "mermaid", ...options });
  const names = Object.fromEntries([...text.matchAll(/(a\d+)\(?\["([^<"]*)/g)].map(([, id, name]) => [id, name]));
  return [...text.matchAll(/(a\d+) (\S+)\|"([^<"]*).*\| (a\d+)/g)].map(
    ([, from, arrow, label, to]) => `${names[from]} ${arrow} ${names[to]}: ${label}`,
  );
}

const fromInternet = (all) => all.filter((it) => it.startsWith("Internet"));
const SSH = { allow: true, publicKeyName: "ops" };
const withFlows = (file, ...allow) => [
  file,
  { apiVersion: "keelson/v1", kind: "ClusterFirewall", metadata: { name: "demo" }, allow },
];

test("the picture in the README is that of the example: run `npm run generate`", async () => {
  expect(readFileSync("docs/diagram.svg", "utf8")).toBe(await examplePicture());
});

test.each(CASES)("%s is drawn, with no placeholder left in it", async (name) => {
  const svg = await draw(caseText(name));
  expect(svg).toContain("EKS control plane");
  expect(svg).not.toMatch(/undefined|NaN|Infinity|[\uFDD0\uFDD1\uFFFD]/);
});

test("twenty alike node groups are one box", async () => {
  const svg = await draw(caseText("large.yaml"));
  expect(svg.match(/<rect class="compute"/g)).toHaveLength(1);
  expect(svg).toContain("20 managed node groups · 20–60 nodes");
});

test("what holds for all of many unlike groups is listed once", async () => {
  const groups = Array.from({ length: 14 }, (_, index) => ({ name: `g${index}` }));
  const flows = groups.map(({ name }, index) => ({ from: "203.0.113.0/24", to: name, ports: 8000 + index }));
  const svg = await draw(withFlows(clusterFile({ managedNodeGroups: groups }), ...flows));
  expect(svg).toContain("tcp 8013");
  expect(svg).toContain("All compute");
  expect(svg.match(/class="rule"/g).length).toBeLessThan(25);
});

test("a group that the world can reach is marked, and is not merged with those that it cannot", async () => {
  const groups = [{ name: "edge" }, { name: "quiet" }, { name: "inner", privateNetworking: true }];
  const file = withFlows(clusterFile({ managedNodeGroups: groups }), {
    from: "0.0.0.0/0",
    to: ["edge", "inner"],
    ports: 22,
  });
  expect(fromInternet(await arrows(file))).toEqual([
    "Internet ==> EKS control plane: tcp 443",
    "Internet ==> edge: tcp 22",
  ]);
  expect((await draw(file)).match(/<rect class="alarm"/g)).toHaveLength(2);
});

test("a group with only some of its subnets public may be exposed", async () => {
  const account = world();
  const file = (more) =>
    withFlows(clusterFile({ managedNodeGroups: [{ name: "a", ...more }] }), { from: "0.0.0.0/0", to: "a", ports: 22 });
  await account.apply(file({}));
  const { Subnets } = await account.aws("ec2:DescribeSubnets");
  const { SubnetId } = Subnets.find((it) => it.MapPublicIpOnLaunch && it.CidrBlock.startsWith("192.168."));
  await account.aws("ec2:ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: false } });
  expect(await arrows(file({}), account.options({ live: true }))).toContain("Internet -.-> a: tcp 22, perhaps");
});

test("SSH from within the VPC is shown, and is no exposure", async () => {
  const all = await arrows(clusterFile({ managedNodeGroups: [{ name: "a", privateNetworking: true, ssh: SSH }] }));
  expect(all).toContain("The whole VPC -.-> a: tcp 22, perhaps");
  expect(fromInternet(all)).toHaveLength(1);
});

test("a fully private cluster has no line to or from the internet", async () => {
  const all = await arrows(caseText("configs/fully-private-extra-endpoints.yaml"));
  expect(all).toContain("sealed --> VPC endpoints: tcp 443");
  expect(all.join()).not.toContain("Internet");
});

test("a standalone firewall shows its roles, and --live shows a rule that was added by hand", async () => {
  const account = world();
  const { Vpc } = await account.aws("ec2:CreateVpc", { CidrBlock: "10.0.0.0/16" });
  const file = firewallFile({ vpcId: Vpc.VpcId, profile: "kubeadm", sources: { ssh: ["10.8.0.0/16"] } });
  const live = () => arrows(file, account.options({ live: true }));
  const drawn = (await arrows(file)).sort();
  expect(drawn).toEqual(expect.arrayContaining(["10.8.0.0/16 --> bastion: tcp 22", "bastion --> node: tcp 22"]));
  expect((await live()).sort()).toEqual(drawn);
  expect(account.sandbox.calls.filter((it) => it.write)).toHaveLength(1);

  const { outputs } = await account.apply(file);
  expect((await live()).sort()).toEqual(drawn);
  await account.aws("ec2:AuthorizeSecurityGroupIngress", {
    GroupId: outputs.SecurityGroups.node,
    IpPermissions: [{ IpProtocol: "tcp", FromPort: 10250, ToPort: 10250, Ipv6Ranges: [{ CidrIpv6: "::/0" }] }],
  });
  expect(fromInternet(await live())).toEqual(["Internet ==> node: tcp 10250"]);
});

test("a name stays text in both formats", async () => {
  const groups = [{ role: "web", name: "a]; click a0 #1; & $$x$$ fa:fa-bug {b}" }];
  const file = firewallFile({ vpcId: "vpc-0123456789abcdef0", profile: "none", groups });
  expect(await draw(file)).toContain("a]; click a0 #1; &#38; $$x$$");
  expect(await draw(file, { format: "mermaid" })).toContain(
    "a#93;#59; click a0 #35;1#59; #38; #36;#36;x#36;#36; fa#58;fa-bug",
  );
});

test("many unlike groups stay within the 500 arrows that Mermaid draws, or are refused", async () => {
  const groups = Array.from({ length: 25 }, (_, index) => ({ name: `g${index}` }));
  const flows = groups.map(({ name }, index) => ({ from: "203.0.113.0/24", to: name, ports: 8000 + index }));
  const text = await draw(withFlows(clusterFile({ nodeGroups: groups }), ...flows), { format: "mermaid" });
  expect(text).toContain('all["All compute"]');
  expect(text).toContain('all -->|"all traffic"| all');
  expect(text.match(/->\|/g).length).toBeLessThan(50);

  const names = groups.map((it) => it.name);
  const nodeGroups = groups.map((it) => ({
    ...it,
    availabilityZones: ["us-west-2a"],
    securityGroups: { withShared: false },
  }));
  const pairs = names.map((to, index) => ({ from: names.filter((it) => it !== to), to, ports: 8000 + index }));
  const mesh = withFlows(clusterFile({ availabilityZones: ["us-west-2a", "us-west-2b"], nodeGroups }), ...pairs);
  await expect(draw(mesh, { format: "mermaid" })).rejects.toThrow("Mermaid draws at most 500");
});
