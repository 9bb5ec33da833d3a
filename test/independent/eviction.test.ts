import { afterAll, beforeAll, expect, test } from "vitest";
import { kubernetesCaller } from "../../src/aws/kubernetes/calls.ts";
import { awsFor, startKubernetes } from "./support/kubernetes.ts";

const PODS = "/api/v1/namespaces/default/pods";
const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const READY = { conditions: [{ type: "Ready", status: "True" }] };

let server: Awaited<ReturnType<typeof startKubernetes>>;
beforeAll(async () => {
  server = await startKubernetes();
});
afterAll(() => server?.stop());

const call = (operation, instances?) => kubernetesCaller(awsFor(server))(operation, { cluster: "demo", instances });

async function send(method, path, body?) {
  const reply = await server.send(method, path, body);
  expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
  return reply.body;
}

// No kubelet or controller runs here, so the test writes the statuses that they would.
async function addNode(name, { ready = true, unschedulable = false } = {}) {
  const spec = { providerID: `aws:///us-west-2a/i-${name}`, unschedulable };
  await send("POST", "/api/v1/nodes", { metadata: { name }, spec });
  if (ready) await send("PATCH", `/api/v1/nodes/${name}/status`, { status: READY });
}

async function addPod(name, nodeName, { phase = "Running", ...metadata } = {}) {
  await send("POST", PODS, {
    metadata: { name, ...metadata },
    spec: { nodeName, containers: [{ name: "it", image: "it" }] },
  });
  await send("PATCH", `${PODS}/${name}/status`, { status: { phase, ...READY } });
}

const confirmStopped = (name) => send("DELETE", `${PODS}/${name}?gracePeriodSeconds=0`);
const isLeaving = async (name) => (await send("GET", `${PODS}/${name}`)).metadata.deletionTimestamp !== undefined;
const left = async (instances) => (await call("ListPodsToEvict", instances)).map((pod) => pod.name);
const cordoned = async (prefix) =>
  (await call("ListNodes")).filter((node) => node.cordoned && node.name.startsWith(prefix)).map((node) => node.name);

test("a drain cordons the group's nodes, empties them one at a time, and leaves what belongs to a node", async () => {
  for (const name of ["a1", "a2", "a3"]) await addNode(name);
  await addPod("web-1", "a1");
  await addPod("web-2", "a2");
  await addPod("elsewhere", "a3");
  await addPod("daemon", "a1", {
    ownerReferences: [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "logs", uid: "1" }],
  });
  await addPod("mirror", "a1", { annotations: { "kubernetes.io/config.mirror": "x" } });
  await addPod("finished", "a1", { phase: "Succeeded" });
  const group = "i-a1,i-a2";

  await call("DrainNodes", group);
  await call("DrainNodes", group);
  expect(await cordoned("a")).toEqual(["a1", "a2"]);
  expect([await isLeaving("web-1"), await isLeaving("web-2")]).toEqual([true, false]);
  expect(await left(group)).toEqual(["web-1"]);

  await confirmStopped("web-1");
  await call("DrainNodes", group);
  expect(await isLeaving("web-2")).toBe(true);
  await confirmStopped("web-2");
  expect(await left(group)).toEqual([]);
  for (const name of ["elsewhere", "daemon", "mirror", "finished"]) expect(await isLeaving(name)).toBe(false);
});

test("a disruption budget holds its pod, which is named, until it allows a disruption", async () => {
  await addNode("b1");
  await addPod("db-0", "b1", { labels: { app: "db" } });
  await send("POST", BUDGETS, {
    metadata: { name: "db" },
    spec: { minAvailable: 1, selector: { matchLabels: { app: "db" } } },
  });
  const allow = (disruptionsAllowed) =>
    send("PATCH", `${BUDGETS}/db/status`, {
      status: {
        observedGeneration: 1,
        disruptionsAllowed,
        currentHealthy: 1 + disruptionsAllowed,
        desiredHealthy: 1,
        expectedPods: 2,
      },
    });

  await allow(0);
  expect((await call("DrainNodes", "i-b1")).refusal).toMatch(/pod default\/db-0 blocks the drain.*disruption budget/);
  expect(await isLeaving("db-0")).toBe(false);
  await allow(1);
  expect(await call("DrainNodes", "i-b1")).toEqual({ refusal: "" });
  expect(await isLeaving("db-0")).toBe(true);
});

test("a dead node does not hold up the drain", async () => {
  await addNode("c1", { ready: false });
  await addPod("stranded", "c1");
  expect(await left("i-c1")).toEqual(["stranded"]);
  await call("DrainNodes", "i-c1");
  expect(await left("i-c1")).toEqual([]);
});

test("undoing a drain leaves cordoned a node that somebody else cordoned", async () => {
  await addNode("d1");
  await addNode("d2", { unschedulable: true });
  await call("DrainNodes", "i-d1,i-d2");
  expect(await cordoned("d")).toEqual(["d1", "d2"]);
  await call("UncordonNodes", "i-d1,i-d2");
  expect(await cordoned("d")).toEqual(["d2"]);
});
