import { expect, test } from "vitest";
import { clusterFile } from "../support/world.ts";
import { instanceIds, nodesWorld, selfManaged } from "./support.ts";

const before = selfManaged();
const after = selfManaged({ volumeSize: 90 });

async function runningPods() {
  const it = nodesWorld();
  await it.apply(before);
  const [first, second] = (await it.kubernetes("nodes")).map((node) => node.metadata.name);
  const pod = (name, node, more = {}) => it.sandbox.seed.pod(it.place, { name, node, ...more });
  await pod("db-0", first, { labels: { app: "db" } });
  await pod("db-1", second, { labels: { app: "db" } });
  await pod("logs", first, { owner: "DaemonSet" });
  const allow = (disruptionsAllowed) =>
    it.sandbox.seed.budget(it.place, {
      name: "db",
      namespace: "default",
      matchLabels: { app: "db" },
      disruptionsAllowed,
    });
  const cordoned = async () => (await it.kubernetes("nodes")).filter((node) => node.spec.unschedulable).length;
  return { ...it, allow, cordoned, old: await instanceIds(it) };
}

const evictions = (calls) =>
  calls.flatMap(({ operation, error }) => (error ? [] : (/pods\/(.*)\/eviction/.exec(operation)?.[1] ?? []))).sort();

test("pods are evicted within their budget before the old group goes, and DaemonSet pods are not", async () => {
  const it = await runningPods();
  await it.allow(1);
  const calls = await it.callsDuring(() => it.replace(after));
  const deletion = calls.findIndex((call) => call.operation === "DeleteAutoScalingGroup");
  expect(evictions(calls.slice(0, deletion))).toEqual(["db-0", "db-1"]);
  expect((await instanceIds(it)).filter((id) => it.old.includes(id))).toEqual([]);
  expect(await it.cordoned()).toBe(0);
});

test("a pod that its budget holds is named and keeps its node, and a rerun finishes once it may go", async () => {
  const it = await runningPods();
  await it.allow(0);
  await expect(it.replace(after)).rejects.toThrow(/pod default\/db-\d blocks the drain/);
  expect(await instanceIds(it)).toEqual(expect.arrayContaining(it.old));
  await it.allow(1);
  await it.replace(after);
  await it.expectSettled(after);
  expect(await it.sizes()).toEqual([2]);
});

test("taking the edit back after a blocked drain puts the old nodes back in use", async () => {
  const it = await runningPods();
  await it.allow(0);
  await expect(it.replace(after)).rejects.toThrow("blocks the drain");
  expect(await it.cordoned()).toBe(2);
  await it.replace(before);
  expect(await instanceIds(it)).toEqual(it.old);
  expect(await it.cordoned()).toBe(0);
  expect(await it.scalingGroups()).toMatchObject([{ SuspendedProcesses: [] }]);
});

test.each([
  ["replaces it", after],
  ["is its new name", selfManaged({ name: "www" })],
])("the old group is left alone while the nodes of one that %s do not join", async (_, file) => {
  const it = await runningPods();
  const onlyOld = async (endpoint, request) => {
    const reply = await it.sandbox.kubernetes(endpoint, request);
    if (!request.path.startsWith("/api/v1/nodes?")) return reply;
    const items = reply.body.items.filter((node) => it.old.some((id) => node.spec.providerID.endsWith(id)));
    return { ...reply, body: { items } };
  };
  const backend = { ...it.sandbox, kubernetes: onlyOld };
  // The second run finds the new group there already.
  for (const _run of [1, 2])
    await expect(it.apply(file, { backend, allowDestructive: true })).rejects.toThrow("0 of 2 nodes");
  expect(await it.cordoned()).toBe(0);
  expect(await it.kubernetes("pods")).toHaveLength(3);
  expect((await it.scalingGroups()).flatMap((group) => group.SuspendedProcesses)).toEqual([]);
});

test("a group that leaves the file is drained too", async () => {
  const it = await runningPods();
  expect(evictions(await it.callsDuring(() => it.replace(clusterFile())))).toEqual(["db-0", "db-1"]);
});

test("destroy drains nothing, so no budget can hold it", async () => {
  const it = await runningPods();
  await it.allow(0);
  expect(evictions(await it.callsDuring(() => it.destroy(before)))).toEqual([]);
  expect(await it.scalingGroups()).toEqual([]);
});

test("a pod whose namespace is being deleted is waited for, and not taken for a lack of access", async () => {
  const it = await runningPods();
  const message =
    'pods "db-0" is forbidden: unable to create new content in namespace default because it is being terminated';
  let refusals = 10;
  const kubernetes = async (endpoint, request) =>
    request.path.endsWith("/db-0/eviction") && refusals-- > 0
      ? { status: 403, body: { reason: "Forbidden", message } }
      : it.sandbox.kubernetes(endpoint, request);
  await it.apply(after, { backend: { ...it.sandbox, kubernetes }, allowDestructive: true });
  expect(refusals).toBe(-1);
  await it.expectSettled(after);
});
