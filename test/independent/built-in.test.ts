// The device plugins and a destroy's calls, against a real API server and its DaemonSet controller.
import { afterAll, beforeAll, expect, test } from "vitest";
import { token } from "../../src/api/token.ts";
import { kubernetesCaller } from "../../src/aws/kubernetes.ts";
import { send } from "../../src/kubernetes/transport.ts";
import { smallCluster } from "../software/running.ts";
import { world } from "../support/world.ts";
import { awsFor, startKubernetes } from "./support/kubernetes.ts";

let server;
beforeAll(async () => {
  server = await startKubernetes({ controllers: true });
});
afterAll(() => server?.stop());

const call = (operation, input = {}) => kubernetesCaller(awsFor(server))(operation, { cluster: "demo", ...input });
const SOON = { timeout: 90_000, interval: 300 };

async function post(path, object) {
  const { status, body } = await server.send("POST", path, object);
  expect(status, JSON.stringify(body)).toBe(201);
}

test("each plugin is accepted, shows no drift, and gets pods on the nodes that need it, whatever their taints", async () => {
  const taints = [{ key: "team", value: "ml", effect: "NoExecute" }];
  const fabric = { efaEnabled: true, availabilityZones: ["us-west-2a"] };
  const file = smallCluster({
    managedNodeGroups: [
      { name: "mixed", instanceTypes: ["g5.xlarge", "m5.xlarge"], taints },
      { name: "rocket", instanceType: "g5.xlarge", amiFamily: "Bottlerocket" },
      { name: "infer", instanceType: "inf2.xlarge" },
      { name: "mpi", instanceType: "c5n.18xlarge", ...fabric },
    ].map((it) => ({ ...it, desiredCapacity: 1 })),
  });
  for (const name of [
    "mixed-g5.xlarge",
    "mixed-m5.xlarge",
    "rocket-g5.xlarge",
    "infer-inf2.xlarge",
    "mpi-c5n.18xlarge",
  ]) {
    const [group, type] = name.split("-");
    const labels = { "alpha.eksctl.io/nodegroup-name": group, "node.kubernetes.io/instance-type": type };
    await post("/api/v1/nodes", { metadata: { name, labels }, spec: { taints: group === "mixed" ? taints : [] } });
  }
  const it = world();
  const bearer = (await token({ cluster: "demo", region: "us-west-2", credentials: async () => server.credentials }))
    .status.token;
  const target = { endpoint: server.endpoint, ca: atob(server.certificateAuthority) };
  const backend = { ...it.sandbox, kubernetes: (_, request) => send(target, bearer, request) };
  await it.apply(file, { backend });
  expect((await it.plan(file, { backend })).changes).toEqual([]);

  const placed = async () =>
    (await server.send("GET", "/api/v1/namespaces/kube-system/pods")).body.items
      .map(({ metadata, spec }) => {
        const [term] = spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
        return `${metadata.generateName.split("-")[1]} ${term.matchFields[0].values[0]}`;
      })
      .sort();
  await expect
    .poll(placed, SOON)
    .toEqual(["efa mpi-c5n.18xlarge", "neuron infer-inf2.xlarge", "nvidia mixed-g5.xlarge"]);
  expect(await call("ListPrograms")).toEqual([]);
  const as = "--as=system:serviceaccount:kube-system:keelson-neuron-device-plugin";
  expect(await server.kubectl(["auth", "can-i", "patch", "nodes", "--subresource=status", as])).toBe("yes\n");
});

test("a destroy finds what holds machines and load balancers, and waits only where a controller will act", async () => {
  const ports = [{ port: 80 }];
  const services = "/api/v1/namespaces/default/services";
  const finalizers = ["service.kubernetes.io/load-balancer-cleanup"];
  await post(services, { metadata: { name: "web", finalizers }, spec: { type: "LoadBalancer", ports } });
  await post(services, { metadata: { name: "db" }, spec: { ports } });
  await post("/apis/networking.k8s.io/v1/namespaces/default/ingresses", {
    metadata: { name: "alb", finalizers: ["group.ingress.k8s.aws/shop"] },
    spec: { defaultBackend: { service: { name: "db", port: { number: 80 } } } },
  });
  const names = async () => (await call("ListHolders")).map((it) => it.name);
  expect(await names()).toEqual(["web", "alb"]);

  // An old Karpenter, which does not serve v1.
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "nodepools.karpenter.sh" },
    spec: {
      group: "karpenter.sh",
      scope: "Cluster",
      names: { plural: "nodepools", kind: "NodePool" },
      versions: [{ name: "v1beta1", served: true, storage: true, schema }],
    },
  });
  const pool = { apiVersion: "karpenter.sh/v1beta1", kind: "NodePool", metadata: { name: "default" } };
  await expect
    .poll(async () => (await server.send("POST", "/apis/karpenter.sh/v1beta1/nodepools", pool)).status, SOON)
    .toBe(201);
  await expect.poll(names, SOON).toEqual(["web", "alb", "default"]);

  const holders = await call("ListHolders");
  const going = () => Promise.all(holders.map((it) => call("GetHolderIsGoing", it)));
  await call("DeleteHolder", { ...holders[0], uid: "a-namesake" });
  expect(await going()).toEqual([false, false, false]);
  for (const it of [...holders, ...holders]) await call("DeleteHolder", it);
  expect(await going()).toEqual([true, false, false]);

  const labels = { "app.kubernetes.io/name": "karpenter" };
  const deployments = "/apis/apps/v1/namespaces/default/deployments";
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: "it", image: "mirror.test/karpenter/controller:1" }] },
  };
  await post(deployments, {
    metadata: { name: "scaler", labels },
    spec: { selector: { matchLabels: labels }, template },
  });
  const pods = async () => (await server.send("GET", "/api/v1/namespaces/default/pods")).body.items;
  await expect.poll(pods, SOON).toHaveLength(1);
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  await server.send("PATCH", `/api/v1/namespaces/default/pods/${(await pods())[0].metadata.name}/status`, { status });
  await expect.poll(going, SOON).toEqual([true, false, true]);
  expect(await call("ListPrograms")).toMatchObject([{ title: "Deployment default/scaler" }]);

  await server.send("PATCH", `${services}/web`, { metadata: { finalizers: null } });
  expect(await going()).toEqual([false, false, true]);
});
