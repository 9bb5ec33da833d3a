// Real helm, 3 and 4, with a chart of our own on loopback and a real API server. The sandbox supplies only AWS.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Agent } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { bearerToken } from "../../src/aws/bearer.ts";
import { kubernetesCaller } from "../../src/aws/kubernetes.ts";
import { SANDBOX_CREDENTIALS } from "../../src/core/backend.ts";
import { systemClock } from "../../src/core/clock.ts";
import { crdsOf } from "../../src/kubernetes/helm.ts";
import { send } from "../../src/kubernetes/transport.ts";
import { object, project } from "../software/support.ts";
import { errorsOf, REGION, summary, world } from "../support/world.ts";
import { awsFor, startKubernetes } from "./support/kubernetes.ts";

const SOON = { timeout: 120_000, interval: 500 };
const cluster = { managedNodeGroups: [{ name: "apps" }] };

let server: Awaited<ReturnType<typeof startKubernetes>>;
beforeAll(async () => {
  server = await startKubernetes({ credentials: await SANDBOX_CREDENTIALS() });
});
afterAll(() => server?.stop());
afterEach(() => vi.unstubAllEnvs());

const get = async (path) => (await server.send("GET", path)).body;

/** A sandbox account whose cluster is the real API server, and in which nothing stands in for helm. */
async function setUp() {
  const files = project();
  const built = world();
  await built.apply(files.read(undefined, {}, { cluster }));
  const it = world({ state: built.sandbox.state, seed: 2, clock: systemClock });
  const { endpoint, certificateAuthority: data, credentials } = server;
  const target = { endpoint, ca: atob(data), agent: new Agent({ keepAlive: true }) };
  const backend = {
    ...it.sandbox,
    helm: undefined,
    kubernetes: (_endpoint, request) => send(target, bearerToken("demo", REGION, credentials, Date.now()), request),
    async aws(service, operation, input, region) {
      const reply = await it.sandbox.aws(service, operation, input, region);
      return operation === "DescribeCluster"
        ? { cluster: { ...reply.cluster, endpoint, certificateAuthority: { data } } }
        : reply;
    },
  };
  const plan = (file) => it.plan(file, { backend });
  return {
    ...files,
    read: (software, more?, env?) => files.read(software, more, { cluster, env }),
    plan,
    changes: async (file) => summary(await plan(file)),
    apply: (file, more?) => it.apply(file, { backend, ...more }),
  };
}

const crd = (kind, group) => ({
  ...object("CustomResourceDefinition", `${kind.toLowerCase()}s.${group}`, { apiVersion: "apiextensions.k8s.io/v1" }),
  spec: {
    group,
    scope: "Namespaced",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

/** The API server respells, drops or completes most of this. */
function deployment(name, more = {}) {
  const labels = { app: name };
  const resources = { limits: { cpu: 0.5, memory: "1024Mi" } };
  const container = {
    name: "it",
    image: "shop:1",
    ports: [{ containerPort: 80 }],
    env: [{ name: "A", value: "" }],
    resources,
  };
  const spec = { hostNetwork: false, tolerations: [{ operator: "Exists", key: "" }], containers: [container] };
  const template = { metadata: { labels, creationTimestamp: null }, spec };
  return object("Deployment", name, {
    apiVersion: "apps/v1",
    spec: { replicas: 0, selector: { matchLabels: labels }, template, ...more },
  });
}

const chartFiles = (version, group) => ({
  "web/Chart.yaml": { apiVersion: "v2", name: "web", version },
  "web/values.yaml": { greeting: "default", gone: "default" },
  "web/crds/gadget.yaml": crd("Gadget", group),
  "web/templates/widget.yaml": `{{ if not .Values.bare }}\n${JSON.stringify(crd("Widget", group))}\n{{ end }}`,
  "web/templates/settings.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: web }
data:
  version: {{ .Chart.Version | quote }}
  greeting: {{ .Values.greeting | toJson }}
  gone: {{ .Values.gone | default "unset" | quote }}
`,
  "web/templates/gadget.yaml": object("Gadget", "own", { apiVersion: `${group}/v1`, spec: { size: 1 } }),
  // Helm does not wait for one that is paused.
  "web/templates/deployment.yaml": deployment("web", { paused: true }),
  // Nothing here binds a claim, so helm waits for it until it is killed.
  "web/templates/claim.yaml": `{{ if .Values.hang }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: never }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
{{ end }}
`,
});

/** Puts this helm on PATH, behind a script that notes each run's process id and arguments. */
function useHelm({ folder, write }, major) {
  const program = join(process.env.KEELSON_TOOLS, `helm${major}/bin/helm`);
  write({ "bin/helm": `#!/bin/sh\necho "$$ $*" >> '${folder}/runs'\nexec '${program}' "$@"\n` });
  chmodSync(join(folder, "bin/helm"), 0o755);
  vi.stubEnv("PATH", `${folder}/bin:${process.env.PATH}`);
  for (const home of ["CACHE", "CONFIG", "DATA"]) vi.stubEnv(`HELM_${home}_HOME`, join(folder, home));
  const env = () => ({ ...process.env, KUBECONFIG: join(server.folder, "admin.json") });
  return {
    helm: async (...args) => (await promisify(execFile)(program, args, { cwd: folder, env: env() })).stdout,
    runs: () => readFileSync(join(folder, "runs"), "utf8").trim().split("\n"),
  };
}

async function serve(folder) {
  const repo = createServer(({ url }, response) => {
    const file = join(folder, url);
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  await once(repo.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void repo.close());
  return `http://127.0.0.1:${repo.address().port}`;
}

test.each([3, 4])(
  "helm %i installs, changes, repairs, recovers from a kill and prunes",
  async (major) => {
    const it = await setUp();
    const { helm, runs } = useHelm(it, major);
    const [namespace, group] = [`shop${major}`, `helm${major}.example.com`];
    for (const version of ["1.0.0", "1.1.0"]) {
      it.write(chartFiles(version, group));
      await helm("package", "web", "-d", "repo");
    }
    await helm("repo", "index", "repo");
    const repo = await serve(join(it.folder, "repo"));
    expect(await crdsOf({ chart: "web", repo, version: "1.0.0" })).toEqual([crd("Gadget", group)]);

    const gadget = object("Gadget", "g", { apiVersion: `${group}/v1`, namespace, spec: { size: 1 } });
    const WORD = 'hunter2 "$(x)" \u2028\u{1F600}';
    const file = (source, values = {}, name = "web") =>
      it.read(
        { charts: [{ name, namespace, ...source, values }], manifests: ["gadget.yaml"] },
        { "gadget.yaml": gadget },
        { WORD },
      );
    const [first, second] = ["1.0.0", "1.1.0"].map((version) => ({ chart: "web", repo, version }));
    const SETTINGS = `/api/v1/namespaces/${namespace}/configmaps/web`;
    const GADGET = `/apis/${group}/v1/namespaces/${namespace}/gadgets/g`;
    const release = async () => JSON.parse(await helm("status", "web", "-n", namespace, "-o", "json"));
    const UPDATE = [`update helmRelease ${namespace}/web`];

    // An apply ends only once a plan is empty.
    await it.apply(file(first, { greeting: "${WORD}", gone: null, empty: {}, none: [], big: 123456789012 }));
    expect((await get(SETTINGS)).data).toEqual({ version: "1.0.0", greeting: WORD, gone: "unset" });
    expect((await get(GADGET)).spec).toEqual({ size: 1 });
    expect(runs().join()).not.toMatch(/hunter2|k8s-aws-v1/);
    expect(existsSync(/--kubeconfig=(\S+)/.exec(runs().join())[1])).toBe(false);

    expect(JSON.stringify(await it.apply(file(second)))).not.toContain("hunter2");
    const defaults = { version: "1.1.0", greeting: "default", gone: "default" };
    expect((await get(SETTINGS)).data).toEqual(defaults);
    const before = runs().length;
    await server.kubectl(["annotate", "configmap,deployment", "web", "-n", namespace, "theirs=yes"]);
    // No upgrade would undo this, so no apply would ever end.
    await server.kubectl([
      "patch",
      `gadgets.${group}`,
      "own",
      "-n",
      namespace,
      "--type=merge",
      "-p",
      '{"spec":{"size":2}}',
    ]);
    expect(await it.changes(file(second))).toEqual([]);
    expect(runs()).toHaveLength(before);

    for (const meddle of [
      () => server.kubectl(["patch", "configmap", "web", "-n", namespace, "-p", '{"data":{"greeting":"edited"}}']),
      () => server.kubectl(["set", "image", "deployment/web", "-n", namespace, "it=shop:2"]),
      () => server.send("DELETE", SETTINGS),
      () => helm("upgrade", "web", "./web", "-n", namespace, "--set", "greeting=mine"),
    ]) {
      await meddle();
      expect(summary((await it.apply(file(second))).plan)).toEqual(UPDATE);
      expect((await get(SETTINGS)).data).toEqual(defaults);
    }

    await expect(it.apply(file(second, { bare: true }))).rejects.toThrow(
      `would delete CustomResourceDefinition widgets.${group}`,
    );
    expect((await get(`/apis/${group}/v1/widgets`)).items).toEqual([]);

    const killed = it.apply(file(second, { hang: true })).catch((error) => error);
    await expect
      .poll(async () => (await get(`/api/v1/namespaces/${namespace}/persistentvolumeclaims`)).items, SOON)
      .toHaveLength(1);
    process.kill(Number.parseInt(runs().at(-1), 10), "SIGKILL");
    expect((await killed).code).toBe("incomplete");
    expect((await release()).info.status).toBe("pending-upgrade");
    const stop = new AbortController();
    const { version } = await release();
    const stopped = it.apply(file(second, { hang: true }), { signal: stop.signal }).catch((error) => error);
    await expect.poll(async () => (await release()).version, SOON).toBe(version + 1);
    stop.abort();
    expect((await stopped).code).toBe("interrupted");
    await expect.poll(async () => (await release()).info.status, SOON).toBe("failed");
    await it.apply(file({ chart: "./web" }, { greeting: "local" }));
    expect((await release()).info.status).toBe("deployed");
    expect((await get(SETTINGS)).data.greeting).toBe("local");

    const newer = crd("Gadget", group);
    newer.spec.names.shortNames = ["gd"];
    it.write({ "web/crds/gadget.yaml": newer });
    const local = { chart: "./web", localPath: join(it.folder, "web"), values: {} };
    await kubernetesCaller(awsFor(server))("UpgradeRelease", {
      cluster: "demo",
      namespace,
      name: "web",
      ...local,
      upgradeCrds: true,
    });
    expect(
      (await get(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.${group}`)).spec.names.shortNames,
    ).toEqual(["gd"]);

    await helm("create", "other");
    await helm("install", "theirs", "./other", "-n", namespace);
    expect(errorsOf(await it.plan(file(second, {}, "theirs")))).toMatchObject([{ id: "not-ours" }]);

    await expect(it.apply(file(second, {}, "renamed"), { allowDestructive: true })).rejects.toMatchObject({
      findings: expect.arrayContaining([expect.objectContaining({ fix: expect.stringContaining("To rename") })]),
    });
    expect((await release()).info.status).toBe("deployed");

    const none = it.read({});
    const refused = await it.plan(none);
    expect(refused.changes.flatMap((change) => change.harms)).toContainEqual(
      expect.objectContaining({ kind: "data", items: [`CustomResourceDefinition widgets.${group}`] }),
    );
    await expect(it.apply(none)).rejects.toMatchObject({ code: "not-approved" });
    await it.apply(none, { allowDestructive: true });
    expect([(await get(SETTINGS)).code, (await get(GADGET)).code]).toEqual([404, 404]);
    expect((await helm("list", "-n", namespace, "-q")).trim()).toBe("theirs");
  },
  600_000,
);

test("without helm, a plan that needs it says so, and nothing is written", async () => {
  const it = await setUp();
  vi.stubEnv("PATH", it.folder);
  const file = it.read(
    { charts: [{ name: "web", namespace: "unmade", chart: "./web" }] },
    chartFiles("1.0.0", "example.com"),
  );
  await expect(it.apply(file)).rejects.toMatchObject({ findings: [{ id: "helm-missing" }] });
  expect((await get("/api/v1/namespaces/unmade")).code).toBe(404);
});

test("objects drift only in the fields that their manifests set", async () => {
  const it = await setUp();
  const objects = [
    object("Thing", "t", { apiVersion: "things.example.com/v1", spec: { on: false } }),
    crd("Thing", "things.example.com"),
    deployment("shop"),
    object("Secret", "login", { stringData: { password: "hunter2" } }),
    object("ClusterRole", "shop:view", { apiVersion: "rbac.authorization.k8s.io/v1", namespace: "ignored", rules: [] }),
    object("Service", "shop", { spec: { selector: { app: "shop" }, ports: [{ port: 80 }] } }),
  ];
  const file = it.read({ manifests: ["all.yaml"] }, { "all.yaml": objects });
  await it.apply(file);

  const kubectl = (line) => server.kubectl(line.split(" "));
  await kubectl("set env deployment/shop B=theirs");
  await kubectl("label secret login theirs=yes");
  expect(await it.changes(file)).toEqual([]);

  await kubectl("scale deployment/shop --replicas=3");
  await kubectl("set image deployment/shop it=shop:2");
  await kubectl('patch thing t --type=merge -p {"spec":{"on":true}}');
  await kubectl('patch secret login -p {"data":{"password":null}}');
  await kubectl("delete service shop");
  const { plan } = await it.apply(file);
  const drifted = plan.changes.map(({ name, action, fields }) => [
    name,
    action === "create" || Object.keys(fields[0].to),
  ]);
  expect(Object.fromEntries(drifted)).toEqual({
    "Deployment shop": ["spec.replicas", "spec.template.spec.containers[0].image"],
    "Thing t": ["spec.on"],
    "Secret login": ["data.password"],
    "Service shop": true,
  });
  const { replicas, template } = (await get("/apis/apps/v1/namespaces/default/deployments/shop")).spec;
  expect([replicas, template.spec.containers[0]]).toMatchObject([
    0,
    { image: "shop:1", env: [{ name: "A" }, { name: "B" }] },
  ]);
  expect(atob((await get("/api/v1/namespaces/default/secrets/login")).data.password)).toBe("hunter2");

  await it.apply(it.read(undefined), { allowDestructive: true });
  expect(await kubectl("get crd,deployments,secrets,clusterroles,services -l keelson/owner -o name")).toBe("");
}, 300_000);

test("an autoscaler keeps its replicas, an added rule is drift, and a plan knows what the server would refuse", async () => {
  const it = await setUp();
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
  const role = object("ClusterRole", "reader", { apiVersion: "rbac.authorization.k8s.io/v1", rules });
  const storage = (type) =>
    object("StorageClass", "fast", { apiVersion: "storage.k8s.io/v1", provisioner: "a.b", parameters: { type } });
  const file = (more, ...others) =>
    it.read({ manifests: ["a.yaml"] }, { "a.yaml": [deployment("scaled", more), role, ...others] });
  const kubectl = (line) => server.kubectl(line.split(" "));
  const replicas = async () => (await get("/apis/apps/v1/namespaces/default/deployments/scaled")).spec.replicas;
  await it.apply(file({}, storage("gp3")));

  await kubectl(
    'patch deployment scaled --subresource=scale --field-manager=kube-controller-manager --type=merge -p {"spec":{"replicas":3}}',
  );
  expect(await it.changes(file({}, storage("gp3")))).toEqual([]);
  await kubectl('patch clusterrole reader --type=json -p [{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]');
  await it.apply(file({ minReadySeconds: 1 }, storage("gp3")));
  expect(await replicas()).toBe(3);
  expect((await get("/apis/rbac.authorization.k8s.io/v1/clusterroles/reader")).rules).toEqual(rules);
  await it.apply(file({ replicas: 2 }, storage("gp3")));
  expect(await replicas()).toBe(2);

  const bad = [
    storage("io2"),
    object("ConfigMap", "typo", { datta: {} }),
    object("Secret", "raw", { data: { a: "not base64" } }),
  ];
  expect(errorsOf(await it.plan(file({ replicas: 1 }, ...bad))).map(({ message, fix }) => `${message} ${fix}`)).toEqual(
    [
      expect.stringMatching(/StorageClass fast.*parameters.*new name/),
      expect.stringMatching(/ConfigMap typo.*datta/),
      expect.stringMatching(/Secret raw.*base64/),
    ],
  );
  expect(await replicas()).toBe(2);
  await it.apply(it.read(undefined), { allowDestructive: true });
}, 300_000);
