// What a canary is judged by, as a real controller manager writes it.
import { expect, onTestFinished, test } from "vitest";
import { kubernetesCaller } from "../../src/aws/kubernetes.ts";
import { startKubelets } from "./support/kubelet.ts";
import { awsFor, startKubernetes } from "./support/kubernetes.ts";

const SOON = { timeout: 120_000, interval: 500 };

test("ListWorkloads tells how many pods each Deployment, StatefulSet and DaemonSet wants and has", async () => {
  const server = await startKubernetes({ controllers: true });
  const instances = ["i-1", "i-2", "i-3"].map((InstanceId) => ({ InstanceId, zone: "us-west-2a" }));
  const kubelets = startKubelets(server, async () => instances);
  onTestFinished(() => kubelets.stop().finally(server.stop));

  async function create(kind, namespace, name, replicas, more = {}) {
    const labels = { app: `${kind}-${name}` };
    const template = { metadata: { labels }, spec: { containers: [{ name: "it", image: "it" }], ...more } };
    const body = { metadata: { name }, spec: { replicas, selector: { matchLabels: labels }, template } };
    expect((await server.send("POST", `/apis/apps/v1/namespaces/${namespace}/${kind}`, body)).status).toBe(201);
  }
  const nowhere = { nodeSelector: { no: "such-node" } };
  await create("deployments", "default", "web", 2);
  await create("deployments", "default", "idle", 0);
  await create("deployments", "default", "stuck", undefined, nowhere);
  await create("statefulsets", "default", "db", 2);
  await create("statefulsets", "default", "stuck", 2, nowhere);
  await create("daemonsets", "kube-system", "logs");
  await create("daemonsets", "kube-system", "idle", undefined, nowhere);
  await create("daemonsets", "kube-system", "stuck", undefined, { schedulerName: "absent" });

  const read = async () =>
    (await kubernetesCaller(awsFor(server))("ListWorkloads", { cluster: "demo" }))
      .map(
        (it) =>
          `${it.kind} ${it.namespace}/${it.name} ${it.available} of ${it.wanted}${it.rollingOut ? ", rolling out" : ""}`,
      )
      .sort();
  await expect
    .poll(read, SOON)
    .toEqual([
      "DaemonSet kube-system/idle 0 of 0",
      "DaemonSet kube-system/logs 3 of 3",
      "DaemonSet kube-system/stuck 0 of 3",
      "Deployment default/idle 0 of 0",
      "Deployment default/stuck 0 of 1",
      "Deployment default/web 2 of 2",
      "StatefulSet default/db 2 of 2",
      "StatefulSet default/stuck 0 of 2",
    ]);

  const edit = { spec: { template: { spec: nowhere } } };
  await server.send("PATCH", "/apis/apps/v1/namespaces/default/deployments/web", edit);
  await expect.poll(read, SOON).toContain("Deployment default/web 2 of 2, rolling out");

  await kubelets.stop();
  const conditions = [{ type: "Ready", status: "False" }];
  await server.send("PATCH", "/api/v1/namespaces/default/pods/db-1/status", { status: { conditions } });
  await expect.poll(read, SOON).toContain("StatefulSet default/db 1 of 2");
});
