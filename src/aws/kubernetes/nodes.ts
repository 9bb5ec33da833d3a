import { chunks } from "../../core/data.ts";
import { messageOf } from "../../core/error.ts";
import { natureOf } from "../../engine/failure.ts";
import { type InCluster, type Kube, type KubeObject, listAll, type Metadata, pathOf } from "./objects.ts";

/** Tells the nodes that keelson cordoned from those that somebody else did. */
const CORDONED = "keelson/cordoned";
const MIRROR = "kubernetes.io/config.mirror";
/** Requests made at once. */
const BATCH = 10;

interface NodeObject extends KubeObject {
  readonly spec?: { readonly providerID?: string; readonly unschedulable?: boolean };
  readonly status?: { readonly conditions?: readonly { readonly type: string; readonly status: string }[] };
}

interface PodObject {
  readonly metadata: Metadata & { readonly ownerReferences?: readonly { readonly kind: string }[] };
  readonly status?: { readonly phase?: string };
}

export interface Node {
  readonly name: string;
  readonly instance: string;
  readonly ready: boolean;
  readonly cordoned: boolean;
  readonly cordonedByUs: boolean;
}

export interface Pod {
  readonly namespace: string;
  readonly name: string;
  readonly leaving: boolean;
}

/** `instances` is EC2 ids with commas between, since it passes from step to step as text. */
type OnInstances = InCluster & { readonly instances: string };

async function listNodes(kube: Kube): Promise<Node[]> {
  const nodes = await listAll<NodeObject>(kube, "/api/v1/nodes");
  return nodes.map(({ metadata, spec, status }) => ({
    name: metadata.name,
    instance: spec?.providerID?.split("/").at(-1) ?? "",
    ready: status?.conditions?.some((it) => it.type === "Ready" && it.status === "True") ?? false,
    cordoned: spec?.unschedulable ?? false,
    cordonedByUs: metadata.annotations?.[CORDONED] !== undefined,
  }));
}

async function nodesOn(kube: Kube, instances: string): Promise<Node[]> {
  const ids = new Set(instances.split(","));
  return (await listNodes(kube)).filter(({ instance }) => instance && ids.has(instance));
}

/** The answers for all items, leaving out those whose object has gone meanwhile. */
async function inBatches<T, R>(items: readonly T[], request: (item: T) => Promise<R>): Promise<R[]> {
  const answers: R[] = [];
  for (const batch of chunks(items, BATCH)) {
    for (const result of await Promise.allSettled(batch.map(request))) {
      if (result.status === "fulfilled") answers.push(result.value);
      else if (natureOf(result.reason) !== "missing") throw result.reason;
    }
  }
  return answers;
}

const cordon = (kube: Kube, nodes: readonly Node[], unschedulable: boolean) =>
  inBatches(nodes, ({ name }) =>
    kube({
      method: "PATCH",
      path: `/api/v1/nodes/${encodeURIComponent(name)}`,
      body: { metadata: { annotations: { [CORDONED]: unschedulable ? "true" : null } }, spec: { unschedulable } },
    }),
  );

function mustLeave({ metadata, status }: PodObject, node: Node): boolean {
  // These two kinds belong to the node, and would only come back.
  if (metadata.annotations?.[MIRROR] || metadata.ownerReferences?.some((it) => it.kind === "DaemonSet")) return false;
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return false;
  // A dead kubelet never confirms that its pods have stopped.
  return node.ready || !metadata.deletionTimestamp;
}

async function podsToEvict(kube: Kube, node: Node): Promise<Pod[]> {
  const pods = await listAll<PodObject>(kube, "/api/v1/pods", { fieldSelector: `spec.nodeName=${node.name}` });
  return pods
    .filter((pod) => mustLeave(pod, node))
    .map(({ metadata: { name, namespace = "", deletionTimestamp } }) => ({
      namespace,
      name,
      leaving: deletionTimestamp !== undefined,
    }));
}

/** The pods of the first node that still has some. One node at a time spares workloads that have no budget. */
async function nextPods(kube: Kube, nodes: readonly Node[]): Promise<Pod[]> {
  for (const batch of chunks(nodes, BATCH)) {
    const pods = (await inBatches(batch, (node) => podsToEvict(kube, node))).find((it) => it.length);
    if (pods) return pods;
  }
  return [];
}

/** Gives the reason if Kubernetes says "not now". */
async function evict(kube: Kube, { namespace, name }: Pod): Promise<string | undefined> {
  try {
    await kube({
      method: "POST",
      path: `${pathOf("pods", namespace, name)}/eviction`,
      body: { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name } },
    });
    return undefined;
  } catch (error) {
    // A disruption budget answers 429, and two budgets over one pod answer 500.
    if (!["throttled", "uncertain", "busy"].includes(natureOf(error) ?? "")) throw error;
    return `pod ${namespace}/${name} blocks the drain. ${messageOf(error)}`;
  }
}

export const NODE_OPERATIONS = {
  ListNodes: (kube: Kube, _: InCluster) => listNodes(kube),

  /** Those of the next node to drain: none when all are drained. */
  ListPodsToEvict: async (kube: Kube, { instances }: OnInstances) => nextPods(kube, await nodesOn(kube, instances)),

  /** One round, safe to repeat. All nodes are cordoned first, so that no pod moves twice. */
  async DrainNodes(kube: Kube, { instances }: OnInstances) {
    const nodes = await nodesOn(kube, instances);
    await cordon(
      kube,
      nodes.filter((node) => !node.cordoned),
      true,
    );
    const pods = (await nextPods(kube, nodes)).filter((pod) => !pod.leaving);
    const refusals = await inBatches(pods, (pod) => evict(kube, pod));
    return { refusal: refusals.find(Boolean) ?? "" };
  },

  async UncordonNodes(kube: Kube, { instances }: OnInstances) {
    const nodes = (await nodesOn(kube, instances)).filter((node) => node.cordonedByUs);
    await cordon(kube, nodes, false);
  },
};
