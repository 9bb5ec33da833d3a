import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { exportConfig } from "../../src/api/index.ts";
import { savePlan } from "../../src/planning/saved-plan.ts";
import { errorsOf, summary, world } from "../support/world.ts";
import { object, project } from "./support.ts";

const chart = (values = {}, more = {}) => ({
  name: "web",
  namespace: "shop",
  chart: "web",
  repo: "https://charts.example.com",
  version: "1.0.0",
  values,
  ...more,
});
const settings = (data) => object("ConfigMap", "settings", { data });
const SETTINGS = "/api/v1/namespaces/default/configmaps/settings";
const manifests = ["k8s"];

function setUp(options = {}) {
  const it = world(options);
  const kube = async (method, path, body?) => {
    const { cluster } = await it.aws("eks:DescribeCluster", { name: "demo" });
    return (await it.sandbox.kubernetes(cluster.endpoint, { method, path, body })).body;
  };
  return { ...it, ...project(), kube };
}

test("software is installed, changed by what differs, and pruned with consent", async () => {
  const it = setUp();
  const pool = object("NodePool", "main", { apiVersion: "karpenter.sh/v1", spec: { weight: 1 } });
  const file = (tag, objects) => it.read({ charts: [chart({ tag, same: 1 })], manifests }, { "k8s/a.yaml": objects });
  const first = file("old", [settings({ a: "one", b: "two" }), pool]);
  await it.apply(first);
  await it.expectSettled(first);

  const second = file("new", [settings({ a: "uno" }), pool]);
  expect((await it.plan(second)).changes.flatMap((change) => change.fields)).toEqual([
    { field: "content", from: { "data.a": "one", "data.b": "two" }, to: { "data.a": "uno" } },
    { field: "values", from: { tag: "old" }, to: { tag: "new" } },
  ]);
  await it.apply(second);
  expect((await it.kube("GET", SETTINGS)).data).toEqual({ a: "uno" });

  await it.kube("PATCH", SETTINGS, { data: { theirs: "x" } });
  await it.expectSettled(second);
  await it.kube("PATCH", SETTINGS, { data: { a: "edited" } });
  expect(summary((await it.apply(second)).plan)).toEqual(["update kubeObject ConfigMap settings"]);
  expect((await it.kube("GET", SETTINGS)).data).toEqual({ a: "uno", theirs: "x" });

  const none = it.read(undefined);
  await expect(it.apply(none)).rejects.toMatchObject({ code: "not-approved" });
  await it.apply(none, { allowDestructive: true });
  expect((await it.kube("GET", "/apis/karpenter.sh/v1/nodepools")).items).toEqual([]);
  expect((await it.kube("GET", "/api/v1/secrets")).items).toEqual([]);
  const calls = await it.callsDuring(() => it.plan(none));
  expect(calls.filter((call) => call.service === "kubernetes")).toEqual([]);
});

test("namespaces and CRDs come first, charts after nodes and in order, and objects go before their controller", async () => {
  const it = setUp();
  const crd = object("CustomResourceDefinition", "gadgets.example.com", { apiVersion: "apiextensions.k8s.io/v1" });
  const gadget = object("Gadget", "g", { apiVersion: "example.com/v1", namespace: "shop" });
  const cluster = { managedNodeGroups: [{ name: "apps" }] };
  const charts = [chart({}, { name: "b" }), chart({}, { name: "a" })];
  const file = it.read(
    { charts, manifests },
    { "k8s/a.yaml": [gadget, crd, object("Namespace", "shop")] },
    { cluster },
  );
  const names = (calls) =>
    calls.flatMap((call) =>
      call.write && /CreateNodegroup|gadgets[./]\w+|secrets|namespaces\/shop(\?|$)/.exec(call.operation)
        ? (call.input?.metadata?.labels?.name ?? call.operation.replace(/\?.*/, "").split("/").at(-1))
        : [],
    );
  const made = names(await it.callsDuring(() => it.apply(file)));
  expect(made.slice(0, 3).sort()).toEqual(["CreateNodegroup", "gadgets.example.com", "shop"]);
  expect(made.slice(3)).toEqual(["b", "a", "g"]);

  const none = it.read(undefined, {}, { cluster });
  const harms = (await it.plan(none)).changes.flatMap((change) => change.harms).filter((harm) => harm.kind === "data");
  expect(harms.flatMap((harm) => harm.items).sort()).toEqual([
    "CustomResourceDefinition gadgets.example.com",
    "Namespace shop",
  ]);
  const gone = names(await it.callsDuring(() => it.apply(none, { allowDestructive: true })));
  expect([gone[0], gone.at(-1)]).toEqual(["g", "shop"]);
});

test("what somebody else made, or copied from ours, is never changed", async () => {
  const it = setUp();
  const file = (...objects) => it.read({ manifests }, { "k8s/a.yaml": [settings({ a: "1" }), ...objects] });
  await it.apply(file());
  const { labels, annotations } = (await it.kube("GET", SETTINGS)).metadata;
  await it.kube("POST", "/api/v1/namespaces/default/configmaps", { metadata: { name: "copy", labels, annotations } });
  await it.expectSettled(file(object("Namespace", "default")));
  expect(errorsOf(await it.plan(file(object("ConfigMap", "copy"))))).toMatchObject([
    { id: "not-ours", position: { file: expect.stringMatching(/a\.yaml$/), line: 8 } },
  ]);

  const { cluster } = await it.aws("eks:DescribeCluster", { name: "demo" });
  await it.sandbox.helm(cluster.endpoint, { action: "upgrade", namespace: "default", name: "web", chart: "web" });
  const plan = await it.plan(it.read({ charts: [chart({}, { namespace: "default" })] }));
  expect(errorsOf(plan)).toMatchObject([{ id: "not-ours" }]);
});

test("outputs reach values and manifests, and are shown while part of the file is unbuilt", async () => {
  const it = setUp();
  const data = { vpc: "${output:VPC}", subnets: "in ${output:SubnetsPublic}", kept: "$${output:VPC} $HOME ${HOME}" };
  const software =
    "manifests: [k8s]\ncharts: [{ name: a, chart: oci://example.com/a, version: 1.0.0, values: { v: ${output:VPC} } }]";
  await it.apply(it.read(software, { "k8s/a.yaml": settings(data) }, { env: {} }));
  const cluster = {
    iam: { withOIDC: true },
    managedNodeGroups: [{ name: "unbuilt" }],
    karpenter: { version: "1.6.0" },
  };
  const outputs = await it.outputs(it.read(software, {}, { cluster }));
  expect(JSON.stringify(outputs)).not.toMatch(/\uFDD0/);
  expect((await it.kube("GET", SETTINGS)).data).toEqual({
    vpc: outputs.VPC,
    subnets: `in ${outputs.SubnetsPublic.join()}`,
    kept: "${output:VPC} $HOME ${HOME}",
  });
  const wrong = await it.plan(it.read({ charts: [chart({ a: "${output:Vpc}" })] }));
  expect(errorsOf(wrong)).toMatchObject([{ id: "unknown-output", fix: expect.stringContaining("VPC") }]);
});

test("no plan, event or export shows a Secret's contents or a value from the environment, old or new", async () => {
  const it = setUp();
  const file = (word, fromEnv = true) =>
    it.read(
      { charts: [chart({ url: fromEnv ? "db://${WORD}" : "none" })], manifests },
      {
        "k8s/a.yaml": [
          object("Secret", "s", { stringData: { a: `${word}-literal` } }),
          settings({ a: fromEnv ? "${keelson:WORD}" : "none" }),
        ],
      },
      { env: { WORD: word } },
    );
  const shown = [];
  for (const config of [file("hunter2-first"), file("hunter2-second"), file("hunter2-third", false)]) {
    const { plan } = await it.apply(config);
    expect(plan.changes.filter((change) => /helm|kubeO/.test(change.kind))).toHaveLength(3);
    const exported = await exportConfig(config, { format: "terraform" });
    expect(exported.findings.filter((finding) => /web|settings/.test(finding.message))).toHaveLength(2);
    shown.push(savePlan(plan, config), exported);
  }
  shown.push(await it.plan(it.read(undefined)), it.events);
  expect(JSON.stringify(shown)).not.toMatch(/hunter2|aHVudGVy/);
  expect(shown[0].digest).toMatch(/^scrypt:/);
});

test.each(["k8s/a.yaml", "web/templates/a.yaml"])("a saved plan notices an edit of %s", async (name) => {
  const it = setUp();
  const software = { charts: [{ name: "web", chart: "./web" }], manifests };
  const files = { "k8s/a.yaml": settings({ a: "1" }), "web/Chart.yaml": "name: web", "web/templates/a.yaml": "" };
  const config = it.read(software, files);
  const saved = savePlan(await it.plan(config), config);
  await expect(it.apply(it.read(software, { [name]: settings({ a: "2" }) }), { savedPlan: saved })).rejects.toThrow(
    "has changed",
  );
  await it.apply(it.read(software, files), { savedPlan: saved });
});

test("a saved plan finishes the release that its killed run left pending", async () => {
  const it = setUp();
  const config = it.read({ charts: [chart({}, { chart: "oci://example.com/web", repo: undefined })] });
  const savedPlan = savePlan(await it.plan(config), config);
  await it.apply(config, { savedPlan });
  const pending = { info: { description: "Initial install underway" }, chart: { metadata: { name: "web" } } };
  await it.kube("PATCH", "/api/v1/namespaces/shop/secrets/sh.helm.release.v1.web.v1", {
    metadata: { labels: { status: "pending-install" } },
    data: { release: btoa(gzipSync(JSON.stringify(pending)).toString("base64")) },
  });
  await it.apply(config, { savedPlan });
  const { items } = await it.kube("GET", "/api/v1/secrets");
  expect(items).toMatchObject([{ metadata: { labels: { status: "deployed", version: "2" } } }]);
});

test("--target takes a chart's name", async () => {
  const it = setUp();
  const file = (version) => it.read({ charts: ["a", "b"].map((name) => chart({}, { name, version })) });
  await it.apply(file("1.0.0"));
  expect(summary(await it.plan(file("2.0.0"), { target: ["b"] }))).toEqual(["update helmRelease shop/b"]);
});

test("a private endpoint is named before anything starts", async () => {
  const it = setUp();
  const cluster = { vpc: { clusterEndpoints: { publicAccess: false, privateAccess: true } } };
  const { findings } = await it.plan(it.read({ charts: [chart()] }, {}, { cluster }));
  expect(findings.find(({ id }) => id === "kubernetes-private-endpoint").message).toContain("Helm release shop/web");
});

test("a namespace or CRD stays while the file has something that would go with it", async () => {
  const it = setUp();
  const spec = { group: "example.com", names: { kind: "Gadget" } };
  const holders = [
    object("CustomResourceDefinition", "gadgets.example.com", { apiVersion: "apiextensions.k8s.io/v1", spec }),
    ...["shop", "team", "empty"].map((name) => object("Namespace", name)),
  ];
  const gadget = object("Gadget", "g", { apiVersion: "example.com/v1", namespace: "team" });
  const file = (...objects) => it.read({ charts: [chart()], manifests }, { "k8s/a.yaml": objects });
  await it.apply(file(gadget, ...holders));
  const { plan } = await it.apply(file(gadget), { allowDestructive: true });
  expect(summary(plan)).toEqual(["delete kubeObject Namespace empty"]);
  expect(plan.findings.filter(({ id }) => id === "in-use")).not.toEqual([]);
  expect((await it.kube("GET", "/apis/example.com/v1/gadgets")).items).toHaveLength(1);
});

test("charts are uninstalled with the last installed first", async () => {
  const it = setUp();
  const file = (version) => it.read({ charts: ["b", "c", "a"].map((name) => chart({}, { name, version })) });
  await it.apply(file("1.0.0"));
  await it.apply(file("2.0.0"), { target: ["b"] });
  const calls = await it.callsDuring(() => it.apply(it.read(undefined), { allowDestructive: true }));
  const gone = calls.flatMap((call) => /^DELETE .*release\.v1\.(\w)/.exec(call.operation)?.[1] ?? []);
  expect(gone).toEqual(["a", "c", "b"]);
});

test("a manifest that the API server would refuse stops the run before its first write", async () => {
  const it = setUp();
  const file = (...objects) => it.read({ manifests }, { "k8s/a.yaml": objects });
  await it.apply(file(settings({ a: "1" })));
  const bad = file(settings({ a: "2" }), object("ConfigMap", "Not_A_Name"));
  const calls = await it.callsDuring(() =>
    expect(it.apply(bad)).rejects.toMatchObject({ findings: [{ id: "manifest-refused", position: { line: 8 } }] }),
  );
  expect(calls.filter((call) => call.write)).toEqual([]);
  expect((await it.kube("GET", SETTINGS)).data).toEqual({ a: "1" });
});

test("Karpenter's chart, listed for a value of the user's, keeps its release and still upgrades its CRDs", async () => {
  const it = setUp();
  const cluster = { iam: { withOIDC: true }, karpenter: { version: "1.9.0" } };
  await it.apply(it.read(undefined, {}, { cluster }));
  const values = Object.fromEntries(
    ["serviceAccount", "settings"].map((key) => [key, `\${output:Karpenter.HelmValues.${key}}`]),
  );
  const own = { namespace: "karpenter", chart: "oci://public.ecr.aws/karpenter/karpenter", version: "1.9.0" };
  const file = it.read(
    { charts: [{ name: "karpenter", ...own, values: { ...values, replicas: 3 } }] },
    {},
    { cluster },
  );
  expect((await it.plan(file)).changes).toMatchObject([{ action: "update", fields: [{ to: { replicas: 3 } }] }]);
  const [{ fields }] = (await world().plan(file)).changes.filter(({ kind }) => kind === "helmRelease");
  expect(fields).toContainEqual({ field: "upgradeCrds", to: true });
});
