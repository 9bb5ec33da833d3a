// The ReplicaSet controller, the scheduler and the kubelet, as far as a drain can tell.
import type { Context } from "../service.ts";
import { hasLabels, POD_START, type Pod, podStatus, podsOf, podsOn, volumesOf } from "./pods.ts";
import { type Deployment, type KubeObject, keyOf, type Store, save } from "./store.ts";

export const ZONE_LABEL = "topology.kubernetes.io/zone";

interface Node extends KubeObject {
  readonly spec?: { readonly unschedulable?: boolean };
  readonly status?: { readonly conditions?: readonly { status: string }[]; readonly allocatable?: { pods: string } };
}

const isOwnedBy =
  ({ name, namespace }: Deployment) =>
  ({ metadata }: Pod) =>
    metadata.namespace === namespace && metadata.ownerReferences?.[0]?.name === `${name}-rs`;

function addPod(store: Store, deployment: Deployment, context: Context): void {
  const { name, namespace, labels, nodeSelector, toleratesAll, claim } = deployment;
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: `${name}-rs`, controller: true }];
  const metadata = { name: `${name}-${store.revision}`, namespace, labels, ownerReferences };
  const tolerations = toleratesAll ? [{ operator: "Exists" }] : undefined;
  const spec = { nodeSelector, tolerations, volumes: volumesOf(claim) };
  save(store, "pods", { metadata, spec, status: podStatus("Pending", false) }, context);
}

/** Nodes have room for any number of pods. Replicas are spread, and then the emptiest node wins. */
function nodeFor(store: Store, deployment: Deployment): string | undefined {
  const { namespace, nodeSelector, toleratesAll, claim } = deployment;
  const zone = store.volumes?.find((it) => it.name === claim && it.namespace === namespace)?.zone;
  const nodes: Node[] = Object.values(store.objects.nodes);
  return nodes
    .filter(({ metadata }) => hasLabels(metadata.labels, { ...nodeSelector, ...(zone && { [ZONE_LABEL]: zone }) }))
    .filter(({ spec, status }) => status?.conditions?.[0]?.status === "True" && (toleratesAll || !spec?.unschedulable))
    .filter(({ status }) => status?.allocatable?.pods !== "0")
    .map(({ metadata: { name } }) => {
      const pods = podsOn(store, name);
      return { name, replicas: pods.filter(isOwnedBy(deployment)).length, load: pods.length };
    })
    .sort((a, b) => a.replicas - b.replicas || a.load - b.load)[0]?.name;
}

export const availablePods = (store: Store, deployment: Deployment): number =>
  podsOf(store).filter((it) => isOwnedBy(deployment)(it) && it.status?.phase === "Running").length;

function canStart({ objects }: Store, { failsOnNodesAfter: after }: Deployment, name: string): boolean {
  return after === undefined || Date.parse(objects.nodes[keyOf({ name })]?.metadata.creationTimestamp ?? "") <= after;
}

export function runControllers(store: Store, context: Context, startsIn = POD_START): void {
  for (const deployment of store.deployments ?? []) {
    const own = () => podsOf(store).filter(isOwnedBy(deployment));
    for (const extra of own().slice(deployment.replicas)) delete store.objects.pods[keyOf(extra.metadata)];
    for (let count = own().length; count < deployment.replicas; count++) addPod(store, deployment, context);
    for (const pod of own().filter((it) => it.status?.phase === "Pending")) {
      const nodeName = pod.spec?.nodeName ?? nodeFor(store, deployment);
      if (!nodeName) continue;
      const startTime = pod.status?.startTime ?? new Date(context.now).toISOString();
      const started = context.now - Date.parse(startTime) >= startsIn && canStart(store, deployment, nodeName);
      const status = { ...podStatus(started ? "Running" : "Pending", started), startTime };
      store.objects.pods[keyOf(pod.metadata)] = { ...pod, spec: { ...pod.spec, nodeName }, status };
    }
  }
}
