import {
  AuthorizeSecurityGroupIngressCommand,
  CreateSecurityGroupCommand,
  CreateVpcCommand,
  DescribeSecurityGroupsCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { apply, configFromObject, destroy, plan } from "../../src/api/index.ts";
import { startMoto } from "./support/moto.ts";

const region = "us-west-2";
const credentials = async () => ({ accessKeyId: "testing", secretAccessKey: "testing" });
const WORLD = "0.0.0.0/0";
const OUT = `out * ${WORLD}`;

let moto;
let ec2;
beforeAll(async () => {
  moto = await startMoto();
  vi.stubEnv("AWS_ENDPOINT_URL", moto.url);
  ec2 = new EC2Client({ region, endpoint: moto.url, credentials });
});
afterAll(async () => {
  vi.unstubAllEnvs();
  await moto?.stop();
});

const newVpc = async () => (await ec2.send(new CreateVpcCommand({ CidrBlock: "10.0.0.0/16" }))).Vpc.VpcId;

const firewall = (name, vpcId, { tags, ...more }) =>
  configFromObject({
    apiVersion: "keelson/v1",
    kind: "ClusterFirewall",
    metadata: { name, region, tags },
    vpcId,
    ...more,
  });

function trafficOf({ IpProtocol, FromPort, ToPort }) {
  if (IpProtocol === "-1") return "*";
  if (IpProtocol === "icmp") return `icmp ${FromPort}/${ToPort}`;
  if (IpProtocol !== "tcp" && IpProtocol !== "udp") return `protocol ${IpProtocol}`;
  return `${IpProtocol} ${FromPort === ToPort ? FromPort : `${FromPort}-${ToPort}`}`;
}

/** What moto holds in a VPC, by group name, read with a call that keelson does not use for rules. */
async function held(vpcId) {
  const { SecurityGroups } = await ec2.send(
    new DescribeSecurityGroupsCommand({ Filters: [{ Name: "vpc-id", Values: [vpcId] }] }),
  );
  const names = new Map(SecurityGroups.map((it) => [it.GroupId, it.GroupName]));
  const lines = (direction, permissions) =>
    permissions.flatMap((it) =>
      [
        ...it.IpRanges.map((range) => range.CidrIp),
        ...it.Ipv6Ranges.map((range) => range.CidrIpv6),
        ...it.UserIdGroupPairs.map((pair) => names.get(pair.GroupId)),
      ].map((peer) => `${direction} ${trafficOf(it)} ${peer}`),
    );
  return Object.fromEntries(
    SecurityGroups.filter((it) => it.GroupName !== "default").map((it) => [
      it.GroupName,
      {
        id: it.GroupId,
        description: it.Description,
        tags: Object.fromEntries(
          (it.Tags ?? []).filter(({ Key }) => !Key.startsWith("keelson:")).map(({ Key, Value }) => [Key, Value]),
        ),
        rules: [...lines("in", it.IpPermissions), ...lines("out", it.IpPermissionsEgress)].sort(),
      },
    ]),
  );
}

/** Applies, compares every rule with `table`, and destroys. Gives what was there in between. */
async function expectTable(config, table) {
  const { vpcId } = config.firewall;
  const before = await held(vpcId);
  const { outputs } = await apply(config, { credentials });
  const groups = await held(vpcId);
  const byName = (of, rules) =>
    Object.fromEntries(Object.entries(of).map(([name, it]) => [name, rules(it).toSorted()]));
  expect(byName(groups, (it) => it.rules)).toEqual(byName(table, (it) => it));
  expect((await plan(config, { credentials })).changes).toEqual([]);
  await destroy(config, { credentials });
  expect(await held(vpcId)).toEqual(before);
  return { groups, outputs };
}

test("profile eks gives the rules of pulumi-eks's node security group", async () => {
  const VpcId = await newVpc();
  const { GroupId } = await ec2.send(
    new CreateSecurityGroupCommand({ VpcId, GroupName: "cluster", Description: "theirs" }),
  );
  const theirs = { IpProtocol: "tcp", FromPort: 443, ToPort: 443, IpRanges: [{ CidrIp: "10.8.0.0/16" }] };
  await ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions: [theirs] }));

  const config = firewall("ng", VpcId, {
    profile: "eks",
    cluster: { name: "prod", securityGroupId: GroupId },
    tags: { team: "a" },
  });
  const { groups, outputs } = await expectTable(config, {
    "ng-nodeSecurityGroup": ["in * ng-nodeSecurityGroup", "in tcp 1025-65535 cluster", "in tcp 443 cluster", OUT],
    cluster: ["in tcp 443 ng-nodeSecurityGroup", "in tcp 443 10.8.0.0/16", OUT],
  });
  const node = groups["ng-nodeSecurityGroup"];
  expect(node.tags).toEqual({ Name: "ng-nodeSecurityGroup", "kubernetes.io/cluster/prod": "owned", team: "a" });
  expect(outputs).toEqual({ SecurityGroups: { node: node.id }, ClusterIngressRule: expect.stringMatching(/^sgr-/) });
});

test("profile tectonic, with every source the world, gives Tectonic's rules", async () => {
  const host = (self, other) => [
    `in icmp 0/0 ${WORLD}`,
    `in tcp 22 ${WORLD}`,
    `in tcp 80 ${WORLD}`,
    `in tcp 443 ${WORLD}`,
    ...["tcp 4194", "udp 4789", "tcp 9100", "tcp 10250", "tcp 10255"].flatMap((it) => [
      `in ${it} ${self}`,
      `in ${it} ${other}`,
    ]),
    `in tcp 30000-32767 ${self}`,
    "in tcp 30000-32767 t_console_sg",
    OUT,
  ];
  const sources = { icmp: [WORLD], ssh: [WORLD], web: [WORLD], api: [WORLD] };
  const config = firewall("t", await newVpc(), { profile: "tectonic", clusterId: "c-1", sources });
  const { groups } = await expectTable(config, {
    t_worker_sg: host("t_worker_sg", "t_master_sg"),
    t_master_sg: [
      ...host("t_master_sg", "t_worker_sg"),
      "in tcp 2379-2380 t_master_sg",
      "in tcp 12379-12380 t_master_sg",
    ],
    t_etcd_sg: [`in icmp 0/0 ${WORLD}`, "in tcp 22 t_etcd_sg", "in tcp 2379 t_etcd_sg", "in tcp 2380 t_etcd_sg", OUT],
    t_api_sg: [`in tcp 443 ${WORLD}`, OUT],
    t_console_sg: [`in tcp 80 ${WORLD}`, `in tcp 443 ${WORLD}`, OUT],
  });
  expect(groups.t_worker_sg.rules).toHaveLength(17);
  expect(groups.t_worker_sg.tags).toEqual({
    Name: "t_worker_sg",
    "kubernetes.io/cluster/t": "owned",
    tectonicClusterID: "c-1",
  });
});

test("profile kubeadm, with every source the world, gives Cluster API's rules and those that it lacks", async () => {
  const fromBoth = (...traffic) => traffic.flatMap((it) => [`in ${it} k-controlplane`, `in ${it} k-node`]);
  const calicoBeyondBgp = fromBoth("protocol 4", "udp 4789", "tcp 5473");
  const sources = { ssh: [WORLD], api: [WORLD], nodePorts: [WORLD] };
  const { groups } = await expectTable(
    firewall("k", await newVpc(), { profile: "kubeadm", sources, tags: { Name: "mine" } }),
    {
      "k-bastion": [`in tcp 22 ${WORLD}`, OUT],
      "k-controlplane": [
        "in tcp 22 k-bastion",
        `in tcp 6443 ${WORLD}`,
        "in tcp 2379 k-controlplane",
        "in tcp 2380 k-controlplane",
        ...fromBoth("tcp 179"),
        OUT,
        ...fromBoth("tcp 6443", "tcp 10250"),
        ...calicoBeyondBgp,
      ],
      "k-node": [
        "in tcp 22 k-bastion",
        `in tcp 30000-32767 ${WORLD}`,
        "in tcp 10250 k-controlplane",
        ...fromBoth("tcp 179"),
        OUT,
        "in tcp 10250 k-node",
        ...calicoBeyondBgp,
      ],
    },
  );
  expect(groups["k-node"]).toMatchObject({
    description: "Kubernetes cluster k: node",
    tags: { Name: "mine", "kubernetes.io/cluster/k": "owned", "sigs.k8s.io/cluster-api-provider-aws/role": "node" },
  });
});

test("a rule added by hand is revoked, and a description changes in place", async () => {
  const vpcId = await newVpc();
  const config = (why) =>
    firewall("d", vpcId, {
      profile: "none",
      groups: [{ role: "app" }],
      allow: [{ from: "2001:db8::/32", to: "app", ports: 80, why }],
    });
  const GroupId = (await apply(config("old"), { credentials })).outputs.SecurityGroups.app;
  const ssh = { IpProtocol: "tcp", FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: WORLD }] };
  await ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions: [ssh] }));

  const { changes } = await apply(config("new"), { credentials });
  expect(changes.map((it) => it.action)).toEqual(["update", "delete"]);
  expect((await held(vpcId))["d-app"].rules).toEqual(["in tcp 80 2001:db8::/32", OUT]);
});
