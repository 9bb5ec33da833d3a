import type { Dict } from "../core/data.ts";
import {
  BUILT_IN_LABEL,
  type Budget,
  type ClaimedVolume,
  exactly,
  type Program,
  type Requirement,
  type Workload,
} from "../model/workloads.ts";
import { type InCluster, type Kube, type KubeObject, listAll, type NodeSelector, requirementsOf } from "./objects.ts";

interface BudgetObject {
  readonly metadata: KubeObject["metadata"] & { readonly ownerReferences?: readonly object[] };
  readonly spec?: {
    readonly selector?: { readonly matchLabels?: Dict; readonly matchExpressions?: readonly Requirement[] } | null;
  };
  readonly status?: { readonly disruptionsAllowed?: number };
}

interface VolumeObject {
  readonly spec?: {
    readonly claimRef?: { readonly namespace: string; readonly name: string };
    readonly nodeAffinity?: { readonly required?: NodeSelector };
  };
  readonly status?: { readonly phase?: string };
}

/** An empty selector takes every pod of the namespace, and an absent one takes none. */
function budgetOf({ metadata: { name, namespace = "", ownerReferences = [] }, spec, status }: BudgetObject): Budget[] {
  if (!spec?.selector) return [];
  const { matchLabels, matchExpressions = [] } = spec.selector;
  const disruptionsAllowed = status?.disruptionsAllowed ?? 0;
  const selector = [...exactly(matchLabels), ...matchExpressions];
  return [{ namespace, name, selector, disruptionsAllowed, operated: ownerReferences.length > 0 }];
}

function volumeOf({ spec, status }: VolumeObject): ClaimedVolume[] {
  if (status?.phase !== "Bound" || !spec?.claimRef) return [];
  const terms = requirementsOf(spec.nodeAffinity?.required).filter((it) => it.operator === "In");
  // Kubernetes, its old beta labels and each storage driver have their own prefix.
  const zones = terms.flatMap(({ key, values = [] }) => (key.endsWith("/zone") ? values : []));
  const pins = terms.filter(({ key }) => /\/(hostname|node-?(name|id)?)$/i.test(key));
  return [{ claim: `${spec.claimRef.namespace}/${spec.claimRef.name}`, zones, pins }];
}

interface WorkloadObject extends KubeObject {
  readonly spec?: {
    readonly replicas?: number;
    readonly template?: { readonly spec?: { readonly containers?: readonly { readonly image?: string }[] } };
  };
  readonly status?: {
    readonly replicas?: number;
    readonly updatedReplicas?: number;
    readonly availableReplicas?: number;
    readonly desiredNumberScheduled?: number;
    readonly numberAvailable?: number;
  };
}

async function listWorkloads(kube: Kube, kind: string): Promise<Workload[]> {
  const objects = await listAll<WorkloadObject>(kube, `/apis/apps/v1/${kind.toLowerCase()}s`);
  return objects.map(({ metadata: { name, namespace = "" }, spec, status }) => ({
    kind,
    namespace,
    name,
    wanted: spec?.replicas ?? status?.desiredNumberScheduled ?? 0,
    available: status?.availableReplicas ?? status?.numberAvailable ?? 0,
    rollingOut: kind === "Deployment" && (status?.updatedReplicas ?? 0) < (status?.replicas ?? 0),
  }));
}

async function listPrograms(kube: Kube, kind: string): Promise<Program[]> {
  const labelSelector = `${BUILT_IN_LABEL}!=true`;
  const objects = await listAll<WorkloadObject>(kube, `/apis/apps/v1/${kind.toLowerCase()}s`, { labelSelector });
  return objects.map(({ metadata: { name, namespace, labels = {} }, spec }) => ({
    title: `${kind} ${namespace}/${name}`,
    sources: [
      labels["app.kubernetes.io/name"],
      ...(spec?.template?.spec?.containers ?? []).map((it) => it.image),
    ].flatMap((it) => it ?? []),
    version: labels["app.kubernetes.io/version"],
  }));
}

export const WORKLOAD_OPERATIONS = {
  ListPrograms: async (kube: Kube, _: InCluster) =>
    (await Promise.all(["Deployment", "DaemonSet"].map((kind) => listPrograms(kube, kind)))).flat(),

  ListWorkloads: async (kube: Kube, _: InCluster) =>
    (await Promise.all(["Deployment", "StatefulSet", "DaemonSet"].map((kind) => listWorkloads(kube, kind)))).flat(),

  ListBudgets: async (kube: Kube, _: InCluster) =>
    (await listAll<BudgetObject>(kube, "/apis/policy/v1/poddisruptionbudgets")).flatMap(budgetOf),

  ListClaimedVolumes: async (kube: Kube, _: InCluster) =>
    (await listAll<VolumeObject>(kube, "/api/v1/persistentvolumes")).flatMap(volumeOf),
};
