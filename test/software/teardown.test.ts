import { beforeAll, expect, test } from "vitest";
import { MINUTE } from "../../src/core/clock.ts";
import { idsOf } from "../cluster/support.ts";
import { policyFor } from "../permissions/support.ts";
import { world } from "../support/world.ts";
import { kube, launchNode, outOfReach, through, withKarpenter } from "./running.ts";

const FILE = withKarpenter("1.8.0", { managedNodeGroups: [{ name: "system", desiredCapacity: 1 }] });
const POOLS = "/apis/karpenter.sh/v1/nodepools";
const SERVICES = "/api/v1/namespaces/default/services";
const INGRESSES = "/apis/networking.k8s.io/v1/namespaces/default/ingresses";

let state;
let node;
beforeAll(async () => {
  const it = world();
  await it.apply(FILE);
  node = await launchNode(it);
  await kube(it, "POST", POOLS, { metadata: { name: "default" } });
  await kube(it, "POST", SERVICES, { metadata: { name: "web" }, spec: { type: "LoadBalancer" } });
  await kube(it, "POST", SERVICES, { metadata: { name: "db" }, spec: { type: "ClusterIP" } });
  await kube(it, "POST", INGRESSES, { metadata: { name: "alb", finalizers: ["ingress.k8s.aws/resources"] } });
  await kube(it, "POST", INGRESSES, { metadata: { name: "nginx" } });
  state = JSON.stringify(it.sandbox.state);
});
const running = () => world({ state: JSON.parse(state), seed: 2 });
const writesOf = (it) => it.sandbox.calls.filter((call) => call.write).map((call) => call.operation);
const terminations = (it) => writesOf(it).filter((name) => name === "TerminateInstances");

/** Plays Karpenter: a deleted pool stays until `takes` has passed, and its node then ends. */
function karpenter(it, { takes = 2 * MINUTE, availableReplicas = 1 } = {}) {
  const seen = { deleted: [], waited: 0, groupsThen: undefined };
  let since;
  const options = through(it, async ({ method, path }, pass) => {
    if (path.includes("deployments")) return { status: 200, body: { items: [{ status: { availableReplicas } }] } };
    if (method === "DELETE") seen.deleted.push(path.split("/").at(-1));
    if (path !== `${POOLS}/default`) return pass();
    since ??= it.sandbox.clock.now();
    if (method === "DELETE") return { status: 200, body: {} };
    seen.waited = it.sandbox.clock.now() - since;
    const { body } = await pass();
    if (seen.waited < takes) return { status: 200, body: { metadata: { ...body.metadata, deletionTimestamp: "now" } } };
    seen.groupsThen = writesOf(it).filter((name) => /^Delete[A-Z]/.test(name));
    await it.aws("ec2:TerminateInstances", { InstanceIds: [node] });
    return { status: 404, body: {} };
  });
  return { seen, options };
}

test("load balancers go first, then node pools, and nothing in AWS until their nodes have ended", async () => {
  const it = running();
  const { seen, options } = karpenter(it);
  const { plan } = await it.destroy(FILE, options);
  expect(seen.deleted).toEqual(["web", "alb", "default"]);
  expect(seen.groupsThen).toEqual([]);
  expect(plan.changes.map((it) => it.name)).toEqual(expect.arrayContaining([node, "NodePool default"]));
  expect(terminations(it)).toHaveLength(1);
  expect(it.sandbox.inventory()).toEqual([]);
});

test.each([
  ["is stuck", { takes: Infinity }, [9, 10]],
  ["has gone", { takes: Infinity, availableReplicas: 0 }, [0, 0]],
])("where Karpenter %s, the wait is bounded and its instance is terminated", async (_, how, [least, most]) => {
  const it = running();
  const { seen, options } = karpenter(it, how);
  await it.destroy(FILE, options);
  expect(Math.floor(seen.waited / MINUTE)).toBeGreaterThanOrEqual(least);
  expect(Math.floor(seen.waited / MINUTE)).toBeLessThanOrEqual(most);
  expect(it.sandbox.inventory()).toEqual([]);
});

test("the printed policy terminates this cluster's instances, and no others", async () => {
  const it = running();
  const other = await launchNode(it, { "kubernetes.io/cluster/demo-2": "owned" });
  it.sandbox.policy = await policyFor(FILE, "destroy");
  await expect(it.aws("ec2:TerminateInstances", { InstanceIds: [other] })).rejects.toThrow(/not authorized/i);
  const { changes } = await it.destroy(FILE);
  expect(changes.map((it) => it.id)).toContain(node);
});

test("a caller who may not delete in Kubernetes still destroys", async () => {
  const it = running();
  await it.destroy(
    FILE,
    through(it, ({ method }, pass) => (method === "DELETE" ? { status: 403, body: {} } : pass())),
  );
  expect(it.sandbox.inventory()).toEqual([]);
});

test("out of reach, it terminates this cluster's instances after its node groups, and nobody else's", async () => {
  const it = running();
  const others = [
    await launchNode(it, { "kubernetes.io/cluster/demo-2": "owned" }),
    await launchNode(it, { "kubernetes.io/cluster/demo": "shared" }),
    await launchNode(it, { "kubernetes.io/cluster/demo": "owned", "kubernetes.io/cluster/demo-2": "owned" }),
  ];
  const { plan } = await it.destroy(FILE, outOfReach(it));
  expect(idsOf(plan, "warning")).toContain("kubernetes-unreachable");
  expect(plan.changes.filter((it) => it.kind === "instance").map((it) => it.id)).toEqual([node]);
  const order = writesOf(it).filter((name) => /^(Terminate|DeleteNodegroup|DeleteCluster)/.test(name));
  expect(order).toEqual(["DeleteNodegroup", "TerminateInstances", "DeleteCluster"]);
  const { Reservations } = await it.aws("ec2:DescribeInstances", {
    Filters: [{ Name: "instance-state-name", Values: ["running"] }],
  });
  expect(Reservations.map((it) => it.Instances[0].InstanceId).sort()).toEqual(others.sort());
});

test.each([
  ["kubernetes:DeleteHolder", 1],
  ["kubernetes:DeleteHolder", 2],
  ["kubernetes:DeleteHolder", 3],
  ["eks:DeleteNodegroup", 1],
  ["ec2:TerminateInstances", 1],
])("stopped after %s number %i, a second run finishes", async (call, count) => {
  const it = running();
  const stop = new AbortController();
  let left = count;
  const onEvent = (event) => event.type === "call" && event.call === call && --left === 0 && stop.abort();
  await expect(it.destroy(FILE, { signal: stop.signal, onEvent })).rejects.toMatchObject({ code: "interrupted" });
  await it.destroy(FILE);
  expect(it.sandbox.inventory()).toEqual([]);
});
