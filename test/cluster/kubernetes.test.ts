import { expect, test } from "vitest";
import { parse } from "yaml";
import { clusterFile, summary, world } from "../support/world.ts";
import { applyUntil, fileAt, idsOf, liveCluster, liveGroup, writesDuring } from "./support.ts";

const ROLE = "eks.amazonaws.com/role-arn";
const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";
const AWS_AUTH = "/api/v1/namespaces/kube-system/configmaps/aws-auth";

const iamFor = (...accounts) => ({
  withOIDC: true,
  serviceAccounts: accounts.map((metadata) => ({
    metadata,
    attachPolicyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
  })),
});
const fileWith = (...accounts) => clusterFile({ iam: iamFor(...accounts) });
const kube = async (it, method, path, body?) =>
  it.sandbox.kubernetes((await liveCluster(it)).endpoint, { method, path, body });
const web = async (it) => (await kube(it, "GET", `${ACCOUNTS}/web`)).body.metadata;
const kubernetesCalls = async (it, action) =>
  (await it.callsDuring(action)).filter((call) => call.service === "kubernetes");

/** Options under which the API server never answers, with the number of tries. */
function outOfReach({ sandbox }) {
  const tries = { count: 0 };
  const kubernetes = async () => {
    tries.count++;
    await sandbox.clock.sleep(5000);
    throw Object.assign(new Error("connect ETIMEDOUT"), { code: "ETIMEDOUT" });
  };
  return { tries, options: { backend: { ...sandbox, kubernetes } } };
}

test("a file that needs no Kubernetes object makes no Kubernetes call, and nor does any destroy", async () => {
  const it = world();
  expect(await kubernetesCalls(it, () => it.lifecycle(fileAt("1.34", { iam: iamFor() })))).toEqual([]);
  await it.apply(fileWith({ name: "web" }));
  expect(await kubernetesCalls(it, () => it.destroy(fileWith({ name: "web" })))).toEqual([]);
});

test("the last object to leave the file is removed, even across a stop, and then the calls end", async () => {
  const it = world();
  await it.apply(fileWith({ name: "web" }));
  await it.apply(fileWith(), { ...outOfReach(it).options, allowDestructive: true });
  expect(await applyUntil(it, fileWith(), /kubernetes:DeleteServiceAccount/)).toBe("stopped");
  await it.apply(fileWith(), { allowDestructive: true });
  expect((await kube(it, "GET", `${ACCOUNTS}/web`)).status).toBe(404);
  expect(await kubernetesCalls(it, () => it.plan(fileWith()))).toEqual([]);
});

test("F7: with a private endpoint, the plan names what needs the API, and all AWS work finishes without it", async () => {
  const it = world();
  const names = ["web", "db", "jobs"];
  const file = fileAt("1.34", {
    vpc: { clusterEndpoints: { publicAccess: false, privateAccess: true } },
    iam: iamFor(...names.map((name) => ({ name }))),
  });
  const { options } = outOfReach(it);
  const warning = (await it.plan(file, options)).findings.find(({ id }) => id === "kubernetes-private-endpoint");
  expect(warning.message).toContain("service account default/web");

  await expect(it.apply(file, options)).rejects.toThrow(/default\/web: The Kubernetes API of demo cannot be reached/);
  expect((await liveGroup(it)).status).toBe("ACTIVE");
  expect((await liveCluster(it)).resourcesVpcConfig.endpointPublicAccess).toBe(false);

  const again = outOfReach(it);
  const plan = await it.plan(file, again.options);
  expect(idsOf(plan, "warning")).toContain("kubernetes-unreachable");
  expect(summary(plan)).toEqual(names.map((name) => `create serviceAccount default/${name}`).sort());
  expect(again.tries.count).toBe(1);
});

test("F7: every hop of an upgrade finishes while the API is out of reach", async () => {
  const it = world();
  const file = (version) => fileAt(version, { iam: iamFor({ name: "web" }) });
  await it.apply(file("1.33"));
  await expect(it.apply(file("1.35"), outOfReach(it).options)).rejects.toThrow(/cannot be reached/);
  expect((await liveGroup(it)).version).toBe("1.35");
  await it.expectSettled(file("1.35"));
});

test("a label that leaves the file goes, and other people's stay", async () => {
  const it = world();
  await it.apply(fileWith({ name: "web", labels: { a: "1", b: "2" } }));
  await kube(it, "PATCH", `${ACCOUNTS}/web`, { metadata: { labels: { theirs: "x" } } });
  await it.expectSettled(fileWith({ name: "web", labels: { a: "1", b: "2" } }));
  await it.apply(fileWith({ name: "web", labels: { a: "1" } }));
  expect((await web(it)).labels).toEqual({ a: "1", theirs: "x" });
});

test("an account that was there before is given its role, and is handed back as it was", async () => {
  const it = world();
  await it.apply(fileWith());
  await kube(it, "POST", ACCOUNTS, { metadata: { name: "web", annotations: { chart: "web" } } });
  await it.apply(fileWith({ name: "web" }));
  expect((await web(it)).annotations[ROLE]).toContain(":role/keelson/");
  await it.apply(fileWith(), { allowDestructive: true });
  expect((await web(it)).annotations).toEqual({ chart: "web" });
});

test("an account that somebody bound to their own role is not rebound, and the plan says so", async () => {
  const it = world();
  await it.apply(fileWith());
  const annotations = { [ROLE]: "arn:aws:iam::111122223333:role/theirs" };
  await kube(it, "POST", ACCOUNTS, { metadata: { name: "web", annotations } });
  const { plan } = await it.apply(fileWith({ name: "web" }));
  expect(plan.findings.map((finding) => finding.message).join()).toContain("default/web");
  expect((await web(it)).annotations).toEqual(annotations);
});

test("F8: many rows go into aws-auth in one update, beside the row that EKS wrote", async () => {
  const it = world();
  await it.apply(fileAt("1.34", { accessConfig: { authenticationMode: "CONFIG_MAP" } }));
  const data = async () => (await kube(it, "GET", AWS_AUTH)).body.data;
  const before = parse((await data()).mapRoles);
  const rows = ["a", "b"].map((name) => ({
    arn: `arn:aws:iam::111122223333:role/${name}`,
    username: name,
    groups: [name],
  }));
  const file = fileAt("1.34", { iamIdentityMappings: [...rows, { account: "011122223333" }] });
  expect(await writesDuring(it, /configmaps/, () => it.apply(file))).toHaveLength(1);
  expect(parse((await data()).mapRoles)).toHaveLength(before.length + 2);
  expect(parse((await data()).mapAccounts)).toEqual(["011122223333"]);
  await it.expectSettled(file);

  await it.apply(fileAt("1.34"), { allowDestructive: true });
  expect(parse((await data()).mapRoles)).toEqual(before);
});
