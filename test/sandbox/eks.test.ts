import { expect, test } from "vitest";
import { place, ready, refusal, roleNamed, running } from "./cluster.ts";

const logging = { clusterLogging: [{ types: ["api"], enabled: true }] };
const main = { nodegroupName: "main" };

test("a cluster takes nine minutes, and its deletion leaves only the log group", async () => {
  const { sandbox, create, describe, wait, onCluster, addGroup, eks } = await ready();
  const before = sandbox.inventory();
  await create({ logging });
  await wait(8);
  expect(await describe()).not.toHaveProperty("endpoint");
  await wait(1);
  expect(await describe()).toMatchObject({ status: "ACTIVE", createdAt: expect.any(Date) });
  await addGroup();
  await wait(3);
  expect(await refusal(onCluster("DeleteCluster"))).toMatch(/ResourceInUse.*nodegroups attached/);
  await eks("DeleteNodegroup", main);
  await wait(3);
  await sandbox.aws("logs", "DeleteLogGroup", { logGroupName: "/aws/eks/demo/cluster" }, place.region);
  await onCluster("DeleteCluster");
  await wait(4);
  await sandbox.settle();
  expect(sandbox.inventory().filter((it) => !before.some(({ id }) => id === it.id))).toMatchObject([
    { type: "logs:log-group" },
  ]);
});

test.each([
  [{ version: "1.31" }, /unsupported Kubernetes version/],
  [{ roleArn: roleNamed("absent") }, /does not exist/],
  [{ roleArn: roleNamed("team/node") }, /could not be assumed/],
  [{ resourcesVpcConfig: { subnetIds: [] } }, /two different AZs/],
  [{ kubernetesNetworkConfig: { ipFamily: "ipv6" } }, /IPv6/],
  [{ computeConfig: { enabled: true }, bootstrapSelfManagedAddons: false }, /fully enabled/],
  [{ clientRequestToken: "short" }, /between 33 and 126/],
])("a cluster with %j is refused and leaves nothing", async (more, message) => {
  const { sandbox, create } = await ready();
  const before = sandbox.inventory();
  expect(await refusal(create(more))).toMatch(message);
  expect(sandbox.inventory()).toEqual(before);
});

test("a client token repeats the answer, and without one the name collides", async () => {
  const { create } = await ready();
  const clientRequestToken = "t".repeat(36);
  expect(await create({ clientRequestToken })).toEqual(await create({ clientRequestToken }));
  expect(await refusal(create())).toMatch(/ResourceInUse/);
});

test.each([
  [{ logging, deletionProtection: true }, /Only one type of update/],
  [{ logging: { clusterLogging: [{ types: ["api"], enabled: false }] } }, /No changes needed for the logging config/],
  [{ resourcesVpcConfig: { endpointPublicAccess: true } }, /already at the desired configuration/],
  [{ resourcesVpcConfig: { publicAccessCidrs: ["10.0.0.0/8"] } }, /not allowed/],
  [{ accessConfig: { authenticationMode: "CONFIG_MAP" } }, /Unsupported authentication mode update/],
  [{ upgradePolicy: { supportType: "STANDARD" } }, /extended support/],
])("the update %j is refused", async (input, message) => {
  expect(await refusal((await running()).onCluster("UpdateClusterConfig", input))).toMatch(message);
});

test("a cluster that still shows ACTIVE takes no second update, and a failed update changes nothing", async () => {
  const { sandbox, onCluster, describe, wait, eks } = await running();
  sandbox.faults = { failures: 1 };
  const { update } = await onCluster("UpdateClusterVersion", { version: "1.35" });
  expect((await describe()).status).toBe("ACTIVE");
  expect(await refusal(onCluster("UpdateClusterConfig", { logging }))).toMatch(/ResourceInUse.*in progress/);
  expect(await refusal(eks("CreateAddon", { addonName: "coredns" }))).toMatch(/in progress/);
  await wait(1);
  expect((await describe()).status).toBe("UPDATING");
  await wait(10);
  expect(await describe()).toMatchObject({ status: "ACTIVE", version: "1.34" });
  expect((await onCluster("DescribeUpdate", { updateId: update.id })).update.status).toBe("Failed");
});

test("an upgrade goes one minor at a time, heeds insights, and can be rolled back", async () => {
  const { sandbox, onCluster, wait } = await running();
  const to = (version, more = {}) => onCluster("UpdateClusterVersion", { version, ...more });
  expect(await refusal(to("1.36"))).toMatch(/Unsupported/);
  expect(await refusal(to("1.33"))).toMatch(/within 7 days/);
  await sandbox.seed.insights(place, [{ name: "Deprecated APIs", status: "ERROR" }]);
  expect(await refusal(to("1.35"))).toMatch(/Deprecated APIs/);
  await to("1.35", { force: true });
  await wait(10);
  expect((await to("1.34")).update.type).toBe("VersionRollback");
});

test("without a CNI, nodes fail to join and coredns is degraded", async () => {
  const { addGroup, group, eks, wait } = await running({ bootstrapSelfManagedAddons: false });
  await eks("CreateAddon", { addonName: "coredns" });
  await addGroup();
  await wait(20);
  expect((await group()).status).toBe("CREATING");
  await wait(10);
  expect(await group()).toMatchObject({
    status: "CREATE_FAILED",
    health: { issues: [{ code: "NodeCreationFailure" }] },
  });
  expect((await eks("DescribeAddon", { addonName: "coredns" })).addon.status).toBe("DEGRADED");
});

test("taking over a self-managed add-on needs OVERWRITE, and the default version is not the newest", async () => {
  const { eks, wait } = await running();
  await eks("CreateAddon", { addonName: "kube-proxy" });
  const { addon } = await eks("CreateAddon", { addonName: "vpc-cni", resolveConflicts: "OVERWRITE" });
  await wait(1);
  expect((await eks("DescribeAddon", { addonName: "kube-proxy" })).addon.status).toBe("CREATE_FAILED");
  expect((await eks("DescribeAddon", { addonName: "vpc-cni" })).addon.status).toBe("ACTIVE");
  const { addons } = await eks("DescribeAddonVersions", { addonName: "vpc-cni", kubernetesVersion: "1.34" });
  expect(addons[0].addonVersions.findIndex((it) => it.addonVersion === addon.addonVersion)).toBe(1);
});

test("a node role's aws-auth row goes with its last group, and its access entry stays", async () => {
  const { addGroup, eks, wait, kube, nodeRole } = await running();
  const rows = async () => (await kube("GET", "namespaces/kube-system/configmaps/aws-auth")).body.data.mapRoles;
  await addGroup();
  expect(await rows()).toContain(roleNamed("node"));
  await eks("DeleteNodegroup", main);
  await wait(3);
  expect(await rows()).not.toContain(roleNamed("node"));
  expect(await refusal(eks("CreateAccessEntry", { principalArn: nodeRole }))).toMatch(/already in use/);
});

test("a node group shows the size that an autoscaler set, and the minimum cannot pass it", async () => {
  const { addGroup, group, eks, wait, scaling } = await running();
  await addGroup({ scalingConfig: { minSize: 1, maxSize: 9, desiredSize: 1 } });
  await wait(2);
  const AutoScalingGroupName = (await group()).resources.autoScalingGroups[0].name;
  await eks("UpdateNodegroupConfig", { ...main, scalingConfig: { maxSize: 8 } });
  await scaling("UpdateAutoScalingGroup", { AutoScalingGroupName, DesiredCapacity: 4 });
  await wait(1);
  expect((await group()).scalingConfig).toEqual({ minSize: 1, maxSize: 8, desiredSize: 4 });
  expect(await refusal(eks("UpdateNodegroupConfig", { ...main, scalingConfig: { minSize: 5 } }))).toMatch(
    /greater than desired size/,
  );
});

test("a disruption budget refuses an eviction, and fails a roll of the nodes", async () => {
  const { sandbox, addGroup, eks, onCluster, wait, kube } = await running();
  await addGroup();
  await wait(3);
  const { items } = (await kube("GET", "nodes")).body;
  expect(items).toMatchObject([0, 1].map(() => ({ status: { conditions: [{ type: "Ready", status: "True" }] } })));
  const node = items[0].metadata.name;
  expect((await kube("PATCH", `nodes/${node}`, { spec: { unschedulable: true } })).body.spec).toEqual({
    ...items[0].spec,
    unschedulable: true,
  });
  const budget = { name: "db", namespace: "default", matchLabels: { app: "db" }, disruptionsAllowed: 0 };
  await sandbox.seed.pod(place, { name: "db-0", node, labels: { app: "db" } });
  await sandbox.seed.budget(place, budget);
  const evict = async () => (await kube("POST", "namespaces/default/pods/db-0/eviction", {})).status;
  expect(await evict()).toBe(429);
  const { update } = await eks("UpdateNodegroupVersion", main);
  await wait(15);
  expect((await onCluster("DescribeUpdate", { ...main, updateId: update.id })).update.errors).toMatchObject([
    { errorCode: "PodEvictionFailure" },
  ]);
  await sandbox.seed.budget(place, { ...budget, disruptionsAllowed: 1 });
  expect(await evict()).toBe(201);
  expect((await kube("GET", `pods?fieldSelector=spec.nodeName%3D${node}`)).body.items).toEqual([]);
});

test("a write to a config map from a stale read is a conflict", async () => {
  const { kube } = await running();
  const { body } = await kube("POST", "namespaces/default/configmaps", { metadata: { name: "a" }, data: { x: "1" } });
  const put = async () => (await kube("PUT", "namespaces/default/configmaps/a", body)).status;
  expect([await put(), await put()]).toEqual([200, 409]);
});

test("the API server is closed to strangers, and a private one to everybody outside the VPC", async () => {
  const { sandbox, kube, onCluster, wait } = await running();
  await onCluster("UpdateClusterConfig", {
    resourcesVpcConfig: { endpointPublicAccess: false, endpointPrivateAccess: true },
  });
  await wait(5);
  await expect(kube("GET", "namespaces")).rejects.toMatchObject({ code: "ETIMEDOUT" });
  sandbox.insideVpc = true;
  expect((await kube("GET", "namespaces")).status).toBe(200);
  sandbox.callerArn = "arn:aws:iam::123456789012:user/stranger";
  expect((await kube("GET", "namespaces")).status).toBe(401);
});
