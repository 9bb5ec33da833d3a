// These read the sandbox's own state, never keelson's view of it.
import assert from "node:assert/strict";
import { holdings, instancesOf, losses, total } from "../support/holdings.ts";
import { ADMIN, NAME, REGION } from "./files.ts";

const clusterIn = (sandbox) => sandbox.state.regions[REGION]?.eks?.[NAME];
const tagOf = (it, key) => it.Tags?.find((tag) => tag.Key === key)?.Value;
const cordonedIn = (cluster) => Object.values(cluster.kubernetes.objects.nodes).filter((it) => it.spec?.unschedulable);

function managedNodes(cluster) {
  return Object.values(cluster.nodegroups)
    .map(({ view }) => view)
    .filter((it) => it.nodegroupName.startsWith("managed") && ["ACTIVE", "UPDATING", "DEGRADED"].includes(it.status))
    .reduce((sum, it) => sum + it.scalingConfig.desiredSize, 0);
}

function selfManagedNodes(sandbox, cluster) {
  const { ec2, autoscaling = {} } = sandbox.state.regions[REGION];
  const cordoned = cordonedIn(cluster);
  return Object.values(ec2.tables.instances).filter((it) => {
    const group = autoscaling[tagOf(it, "aws:autoscaling:groupName")];
    return (
      it.State === "running" &&
      tagOf(it, "Name") === `${NAME}-own-Node` &&
      group &&
      !group.Status &&
      !cordoned.some((node) => node.spec.providerID.endsWith(it.InstanceId))
    );
  }).length;
}

/** For a cluster that has been whole once. */
export function assertServing(sandbox) {
  const cluster = clusterIn(sandbox);
  assert.ok(cluster && cluster.view.status !== "DELETING", "capacity: the cluster is being deleted");
  assert.ok(managedNodes(cluster) >= 2, "capacity: the managed group has fewer than 2 nodes");
  assert.ok(selfManagedNodes(sandbox, cluster) >= 2, "capacity: the self-managed group has fewer than 2 nodes");
  const policies = cluster.accessEntries[ADMIN]?.policies ?? [];
  assert.ok(
    policies.some((it) => it.policyArn.endsWith("ClusterAdminPolicy")),
    "access: the administrator is locked out",
  );
  for (const { view } of Object.values(cluster.nodegroups)) {
    const lag = Number(cluster.view.version.slice(2)) - Number(view.version.slice(2));
    assert.ok(lag >= 0 && lag <= 3, `skew: ${view.nodegroupName} runs ${view.version} under ${cluster.view.version}`);
  }
}

/** No group falls below the largest size that it has had, except to a `limit` that somebody agreed to. */
export function guardSizes(sandbox) {
  const floors = { managed: 0, own: 0 };
  let limit = Infinity;
  return {
    agreeTo(size) {
      limit = Math.min(limit, size);
    },
    check() {
      const instances = instancesOf(sandbox, NAME);
      for (const name of Object.keys(floors)) {
        floors[name] = Math.min(limit, Math.max(floors[name], ...Object.values(instances[name] ?? {})));
        const left = total(instances[name]);
        assert.ok(left >= floors[name], `capacity: ${name} has ${left} nodes, and had ${floors[name]}`);
      }
    },
  };
}

/** Gives a count, for each group, of the instances started since now. Ask after each write: EC2 forgets those that end. */
export function countLaunches(sandbox) {
  const instances = () => Object.values(sandbox.state.regions[REGION].ec2.tables.instances);
  const seen = new Set(instances().map((it) => it.InstanceId));
  const counts = {};
  return () => {
    for (const it of instances().filter(({ InstanceId }) => !seen.has(InstanceId))) {
      const group = tagOf(it, "Name").split("-").at(-2);
      counts[group] = (counts[group] ?? 0) + 1;
      seen.add(it.InstanceId);
    }
    return counts;
  };
}

/** A rollout that has ended leaves no mark, and no node out of service. */
export function assertAtRest(sandbox) {
  const groups = Object.entries(sandbox.state.regions[REGION].autoscaling);
  const marked = groups.filter(([, it]) => tagOf(it, "keelson:rollout")).map(([name]) => name);
  assert.deepEqual(marked, [], "rollout: a tag is left");
  assert.deepEqual(cordonedIn(clusterIn(sandbox)), [], "rollout: a node is left cordoned");
}

/** Gives a check that nothing is lost from now on. */
export function guardHoldings(sandbox) {
  const before = { ...holdings(sandbox, NAME), nodes: {} };
  return () => assert.deepEqual(losses(before, holdings(sandbox, NAME)), [], "harm: it was done without consent");
}

/** Gives a check that a write names nothing that exists now, and none of `more`. */
export function guardForeign(sandbox, ...more) {
  const ids = [...sandbox.inventory().map((it) => it.id), ...more];
  return ({ operation, input }) => {
    const text = JSON.stringify(input);
    assert.equal(
      ids.find((id) => text.includes(`"${id}"`)),
      undefined,
      `foreign: ${operation} touched what is not ours`,
    );
  };
}

/** How many there are of each type. */
export function census(sandbox) {
  const counts = {};
  for (const { type } of sandbox.inventory()) counts[type] = (counts[type] ?? 0) + 1;
  return counts;
}
