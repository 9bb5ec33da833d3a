import { expect, test } from "vitest";
import { diffRules, expandFirewall, reconcileFirewall, ruleFromAws } from "../../src/api/index.ts";
import { eksNodeSecurity } from "../../src/blueprint/security/index.ts";
import { ref } from "../../src/model/ref.ts";
import { REGION } from "../support/world.ts";
import { inVpc } from "./support.ts";

const firewall = (more = {}) => ({
  metadata: { name: "demo", region: REGION },
  vpcId: "vpc-0123456789abcdef0",
  profile: "kubeadm",
  ...more,
});

const rule = (port, cidr, more = {}) => ({
  groupId: "sg-1",
  direction: "ingress",
  protocol: "tcp",
  fromPort: port,
  toPort: port,
  peer: { type: "cidr", value: cidr },
  ...more,
});

test("the diff tells new, redescribed and extra rules apart, whatever their spelling", () => {
  const have = [
    rule(22, "10.0.0.0/8", { id: "same" }),
    rule(80, "10.0.0.0/8", { id: "old" }),
    rule(23, "0.0.0.0/0", { id: "extra" }),
  ];
  const [added, described] = [rule(443, "10.0.0.0/8"), rule(80, "10.0.0.0/8", { description: "web" })];
  expect(diffRules([rule(22, "10.1.2.3/8", { protocol: "6" }), described, added, added], have)).toEqual({
    authorize: [added],
    update: [{ want: described, have: have[1] }],
    revoke: [have[2]],
  });
});

test("what the reconciler makes is what the profile gives", async () => {
  const w = await inVpc();
  const mine = firewall({
    vpcId: w.vpcId,
    allow: [{ from: "10.9.0.0/16", to: "node", protocol: "icmp", icmp: { type: 3, code: 4 } }],
  });
  const ids = (await reconcileFirewall(mine, w.options())).outputs.SecurityGroups;
  const live = (await Promise.all(Object.values(ids).map(w.rulesIn))).flat().map(ruleFromAws);
  expect(live).toContainEqual(expect.objectContaining({ protocol: "icmp", fromPort: 3, toPort: 4 }));
  expect(diffRules(expandFirewall(mine, ids).rules, live)).toEqual({ authorize: [], update: [], revoke: [] });
  expect((await reconcileFirewall(mine, w.options())).changes).toEqual([]);
});

test.each([
  { cni: "cilium", protocol: "udp", fromPort: 8472 },
  { cni: "flannel", protocol: "udp", fromPort: 8472 },
  { cni: "vpc-cni", protocol: "all" },
])("$cni replaces Calico's rules with its own", ({ cni, ...traffic }) => {
  const { rules } = expandFirewall(firewall({ cni }));
  expect(rules).toContainEqual(
    expect.objectContaining({ groupId: "node", peer: { type: "group", value: "controlplane" }, ...traffic }),
  );
  expect(rules.filter((it) => it.fromPort === 179)).toEqual([]);
});

test("bad input is refused as it would be in a file", () => {
  expect(() => expandFirewall(firewall({ allow: [{ from: "nobody", to: "node", ports: 1 }] }))).toThrow(
    expect.objectContaining({ code: "invalid-input" }),
  );
  expect(() => expandFirewall(firewall({ ruleQuota: 2 }))).toThrow(expect.objectContaining({ code: "invalid-input" }));
});

test("profile eks takes values that are not known yet", () => {
  const [vpcId, clusterSecurityGroupId, clusterName] = ["vpc", "group", "name"].map((it) => ref("input", it));
  const { group, rules, clusterIngressRule } = eksNodeSecurity({
    name: "ng",
    vpcId,
    clusterSecurityGroupId,
    clusterName,
  });
  expect(group.props.vpcId).toBe(vpcId);
  expect(group.tags).toEqual({ Name: "ng-nodeSecurityGroup", [`kubernetes.io/cluster/${clusterName}`]: "owned" });
  expect(clusterIngressRule.props).toMatchObject({
    groupId: clusterSecurityGroupId,
    fromPort: 443,
    peer: { value: ref(group.key) },
  });
  expect(rules.map((it) => it.name)).toEqual([
    "node: all traffic from node",
    "node: tcp 1025-65535 from controlplane",
    "node: tcp 443 from controlplane",
    "controlplane: tcp 443 from node",
    "node: all traffic to 0.0.0.0/0",
  ]);
});
