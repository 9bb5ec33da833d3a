import { budgetStatus } from "./pods.ts";
import type { KubeObject, Store, Volume } from "./store.ts";
import { availablePods, ZONE_LABEL } from "./workloads.ts";

interface View {
  readonly apiVersion: string;
  readonly kind: string;
  objects(store: Store, now: number): KubeObject[];
}

const volumeName = ({ namespace, name }: Volume) => `pvc-${namespace}-${name}`;

/** By path: what only a seed makes. It can be listed across all namespaces, and nothing else. */
export const VIEWS: Readonly<Record<string, View>> = {
  "/apis/apps/v1/deployments": {
    apiVersion: "apps/v1",
    kind: "Deployment",
    objects: (store) =>
      (store.deployments ?? []).map((it) => ({
        metadata: { name: it.name, namespace: it.namespace },
        spec: { replicas: it.replicas },
        status: { availableReplicas: availablePods(store, it) || undefined },
      })),
  },
  "/apis/apps/v1/statefulsets": { apiVersion: "apps/v1", kind: "StatefulSet", objects: () => [] },
  "/apis/apps/v1/daemonsets": { apiVersion: "apps/v1", kind: "DaemonSet", objects: () => [] },
  "/apis/policy/v1/poddisruptionbudgets": {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    objects: (store, now) =>
      store.budgets.map((budget) => {
        const { name, namespace, matchLabels, minAvailable, maxUnavailable = budget.disruptionsAllowed } = budget;
        return {
          metadata: { name, namespace },
          spec: { selector: { matchLabels }, minAvailable, maxUnavailable },
          status: budgetStatus(store, budget, now),
        };
      }),
  },
  "/api/v1/persistentvolumes": {
    apiVersion: "v1",
    kind: "PersistentVolume",
    objects: ({ volumes = [] }) =>
      volumes.map((it) => ({
        metadata: { name: volumeName(it) },
        spec: {
          claimRef: { kind: "PersistentVolumeClaim", namespace: it.namespace, name: it.name },
          csi: { driver: "ebs.csi.aws.com" },
          nodeAffinity: {
            required: {
              nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE_LABEL, operator: "In", values: [it.zone] }] }],
            },
          },
        },
        status: { phase: "Bound" },
      })),
  },
  "/api/v1/persistentvolumeclaims": {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    objects: ({ volumes = [] }) =>
      volumes.map((it) => ({
        metadata: { name: it.name, namespace: it.namespace },
        spec: { volumeName: volumeName(it) },
        status: { phase: "Bound" },
      })),
  },
};
