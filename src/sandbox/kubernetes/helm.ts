// Stands in for the helm program. It records a release as Helm does, and fetches and renders no chart.
import { gzipSync } from "node:zlib";
import type { HelmReply, HelmRequest, KubeReply, KubeRequest } from "../../core/backend.ts";
import type { Clock } from "../../core/clock.ts";
import { valueAt } from "../../core/data.ts";
import { messageOf } from "../../core/error.ts";
import type { KubeObject } from "./store.ts";

async function run(send: (request: KubeRequest) => Promise<unknown>, request: HelmRequest, now: number): Promise<void> {
  const { namespace, name, chart = "", version = "0.1.0", values: config, description } = request;
  const secrets = `/api/v1/namespaces/${namespace}/secrets`;
  const listed = await send({ method: "GET", path: `${secrets}?labelSelector=owner=helm,name=${name}` });
  const old = (listed as { items: KubeObject[] }).items.map((it) => it.metadata);
  if (request.action === "upgrade") {
    const last = old.toSorted((a, b) => Number(a.labels?.version) - Number(b.labels?.version)).at(-1)?.labels;
    if (last?.status?.startsWith("pending-"))
      throw new Error("another operation (install/upgrade/rollback) is in progress");
    const revision = Number(last?.version ?? 0) + 1;
    const createdAt = last?.createdAt ?? String(now);
    const metadata = { name: chart.split("/").at(-1), version };
    const release = {
      name,
      namespace,
      version: revision,
      info: { status: "deployed", description, first_deployed: new Date(Number(createdAt)).toISOString() },
      chart: { metadata },
      config,
    };
    const labels = {
      ...last,
      ...request.labels,
      createdAt,
      owner: "helm",
      name,
      status: "deployed",
      version: String(revision),
    };
    const body = {
      metadata: { name: `sh.helm.release.v1.${name}.v${revision}`, labels },
      type: "helm.sh/release.v1",
      data: { release: btoa(gzipSync(JSON.stringify(release)).toString("base64")) },
    };
    await send({ method: "POST", path: secrets, body });
  }
  for (const it of old) await send({ method: "DELETE", path: `${secrets}/${it.name}` });
}

export async function helm(
  kubernetes: (request: KubeRequest) => Promise<KubeReply>,
  request: HelmRequest,
  clock: Clock,
): Promise<HelmReply> {
  // Releases are told apart by when they were installed.
  await clock.sleep(1);
  const send = async (it: KubeRequest) => {
    const { status, body } = await kubernetes(it);
    if (status >= 400) throw Object.assign(new Error(String(valueAt(body, "message"))), { code: status });
    return body;
  };
  return run(send, request, clock.now()).then(
    () => ({ ok: true, output: "" }),
    // What a test throws to end the run is no failure of helm's.
    (error) =>
      error.code || /^another/.test(error.message) ? { ok: false, output: messageOf(error) } : Promise.reject(error),
  );
}
