// A real etcd and kube-apiserver on loopback, which take EKS's tokens as EKS does.
import { execFile, spawn } from "node:child_process";
import { createHash, createHmac, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { SignatureV4 } from "@smithy/signature-v4";

export const CREDENTIALS = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "not/a+real=secret" };

const PARAMETERS =
  /^(Action|Version|X-Amz-(Algorithm|Credential|Date|Expires|Security-Token|Signature|SignedHeaders))$/;

function Sha256(secret) {
  const hash = secret ? createHmac("sha256", secret) : createHash("sha256");
  return { update: (data) => hash.update(data), digest: async () => hash.digest() };
}

/** Why EKS would refuse this token, if it would. The signature is checked with the AWS SDK's signer, not with ours. */
export async function tokenFault(token, cluster, credentials = CREDENTIALS) {
  const [, encoded] = /^k8s-aws-v1\.([\w-]+)$/.exec(token) ?? [];
  if (!encoded || token.length > 4096) return "shape";
  const url = new URL(Buffer.from(encoded, "base64url").toString());
  const query = Object.fromEntries(url.searchParams);
  const [, region] = /^sts\.([a-z0-9-]+)\.amazonaws\.(com|com\.cn|eu)$/.exec(url.host) ?? [];
  if (url.protocol !== "https:" || !region || url.pathname !== "/") return "address";
  if (!Object.keys(query).every((name) => PARAMETERS.test(name))) return "parameter";
  if (query.Action !== "GetCallerIdentity") return "action";
  if (!query["X-Amz-SignedHeaders"]?.split(";").includes("x-k8s-aws-id")) return "cluster header";
  const expiresIn = Number(query["X-Amz-Expires"]);
  const signingDate = new Date(query["X-Amz-Date"].replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  if (!(expiresIn <= 900) || !(Math.abs(Date.now() - signingDate.getTime()) < 15 * 60_000)) return "time";

  const signer = new SignatureV4({ service: "sts", region, credentials, sha256: Sha256, applyChecksum: false });
  const expected = await signer.presign(
    {
      method: "GET",
      protocol: "https:",
      hostname: url.host,
      path: "/",
      query: { Action: query.Action, Version: query.Version },
      headers: { host: url.host, "x-k8s-aws-id": cluster },
    },
    { expiresIn, signingDate },
  );
  return Object.entries(expected.query).every(([name, value]) => query[name] === value) ? undefined : "signature";
}

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map(listening));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

const webhook = (cluster, credentials) =>
  createServer(async (incoming, response) => {
    const review = await json(incoming);
    const error = await tokenFault(review.spec.token, cluster, credentials).catch(() => "shape");
    const user = { username: credentials.accessKeyId, groups: ["system:masters"] };
    const status = error ? { authenticated: false, error } : { authenticated: true, user };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ apiVersion: review.apiVersion, kind: "TokenReview", status }));
  });

const kubeconfigFor = (cluster, user) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "it", cluster }],
    users: [{ name: "it", user }],
    contexts: [{ name: "it", context: { cluster: "it", user: "it" } }],
    "current-context": "it",
  });

/**
 * Starts the servers, which are found on PATH. Tokens for `cluster` that `credentials` signed are an administrator's.
 * `send` and `kubectl` act as another administrator. Call `stop` when done. With `controllers`, a controller manager
 * and a scheduler run too.
 */
export async function startKubernetes({ cluster = "demo", credentials = CREDENTIALS, controllers = false } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "keelson-kubernetes-"));
  const file = (name) => join(folder, name);
  const reviewer = webhook(cluster, credentials);
  const reviewerPort = await listening(reviewer);
  const [clientPort, peerPort, port] = await freePorts(3);
  const endpoint = `https://127.0.0.1:${port}`;
  const adminToken = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  await writeFile(file("accounts.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  await writeFile(file("tokens.csv"), `${adminToken},tester,tester,system:masters\n`);
  await writeFile(file("webhook.json"), kubeconfigFor({ server: `http://127.0.0.1:${reviewerPort}` }, {}));
  await writeFile(
    file("admin.json"),
    kubeconfigFor({ server: endpoint, "certificate-authority": file("apiserver.crt") }, { token: adminToken }),
  );

  let log = "";
  let ended = false;
  const run = (program, flags) => {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
    const note = (output) => {
      log = `${log}${output}`.slice(-4000);
    };
    child.stderr.on("data", note);
    child.on("error", note);
    const closed = new Promise((resolve) => child.on("close", resolve)).then(() => {
      ended = true;
    });
    return { child, closed };
  };
  const servers = [
    run("etcd", {
      "data-dir": file("etcd"),
      "listen-client-urls": `http://127.0.0.1:${clientPort}`,
      "advertise-client-urls": `http://127.0.0.1:${clientPort}`,
      "listen-peer-urls": `http://127.0.0.1:${peerPort}`,
      "unsafe-no-fsync": true,
      "log-level": "error",
    }),
    run("kube-apiserver", {
      "etcd-servers": `http://127.0.0.1:${clientPort}`,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "cert-dir": folder,
      "service-cluster-ip-range": "10.100.0.0/16",
      "service-account-issuer": endpoint,
      "service-account-key-file": file("accounts.key"),
      "service-account-signing-key-file": file("accounts.key"),
      "authorization-mode": "RBAC",
      "token-auth-file": file("tokens.csv"),
      "authentication-token-webhook-config-file": file("webhook.json"),
      // Nothing here makes the default service accounts that pods would need.
      "disable-admission-plugins": "ServiceAccount",
    }),
  ];

  async function stop() {
    for (const { child } of servers) child.kill("SIGKILL");
    await Promise.all(servers.map((it) => it.closed));
    reviewer.closeAllConnections();
    reviewer.close();
    await rm(folder, { recursive: true, force: true });
  }

  async function send(method, path, body?) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${adminToken}`, "content-type": type };
    const ca = await readFile(file("apiserver.crt"));
    const outgoing = request(`${endpoint}${path}`, { method, headers, ca }).end(body && JSON.stringify(body));
    const [response] = await once(outgoing, "response");
    const reply = await text(response);
    return { status: response.statusCode, body: reply.startsWith("{") ? JSON.parse(reply) : reply };
  }

  const answers = async (path) => (await send("GET", path).catch(() => undefined))?.status === 200;
  const deadline = Date.now() + 120_000;
  while (!(await answers("/readyz")) || !(await answers("/api/v1/namespaces/default"))) {
    if (ended || Date.now() > deadline) {
      await stop();
      throw new Error(`etcd and kube-apiserver did not start:\n${log}`);
    }
    await setTimeout(200);
  }

  if (controllers) {
    const client = { kubeconfig: file("admin.json"), "leader-elect": false, "secure-port": 0 };
    servers.push(
      run("kube-controller-manager", {
        ...client,
        controllers: "deployment,replicaset,statefulset,daemonset,disruption",
      }),
      run("kube-scheduler", client),
    );
  }

  const kubectl = async (args, { kubeconfig = file("admin.json"), env = {} } = {}) => {
    const all = ["--kubeconfig", kubeconfig, "--cache-dir", file("cache"), ...args];
    return (await promisify(execFile)("kubectl", all, { env: { ...process.env, ...env } })).stdout;
  };
  /** As DescribeCluster gives it. */
  const certificateAuthority = await readFile(file("apiserver.crt"), "base64");
  return { endpoint, certificateAuthority, credentials, folder, send, kubectl, stop };
}

/** An `Aws` whose only cluster is `server`, for `kubernetesCaller`. */
export const awsFor = (server, { region = "us-west-2", ...overrides } = {}) => ({
  region,
  clock: { now: Date.now, sleep: async () => undefined },
  random: Math.random,
  credentials: async () => server.credentials,
  call: async () => ({
    cluster: { endpoint: server.endpoint, certificateAuthority: { data: server.certificateAuthority } },
  }),
  ...overrides,
});
