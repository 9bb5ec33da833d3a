import type { KubeReply } from "../../core/backend.ts";
import type { Dict } from "../../core/data.ts";
import type { Context } from "../service.ts";

interface Metadata {
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly creationTimestamp?: string;
  readonly managedFields?: readonly object[];
  readonly labels?: Dict | undefined;
  readonly annotations?: Dict | undefined;
}

export interface KubeObject {
  readonly metadata: Metadata;
  readonly [field: string]: unknown;
}

/** Stands for a PodDisruptionBudget and the controller that keeps its status. */
export interface Budget {
  readonly name: string;
  readonly namespace: string;
  readonly matchLabels: Dict;
  readonly minAvailable?: number;
  readonly maxUnavailable?: number;
  /** In place of those two, for pods that nothing replaces. Each eviction uses one up for a while. */
  readonly disruptionsAllowed?: number;
}

/** Stands for a Deployment, its ReplicaSet and their controllers. */
export interface Deployment {
  readonly name: string;
  readonly namespace: string;
  readonly replicas: number;
  readonly labels: Dict;
  readonly nodeSelector?: Dict;
  /** Its pods tolerate every taint, so a cordon does not keep them off a node. */
  readonly toleratesAll?: boolean;
  /** The name of a volume, which ties its pods to a zone. */
  readonly claim?: string;
  /** Its pods never start on a node that joined after this time, as with a bad image. */
  readonly failsOnNodesAfter?: number;
}

/** Stands for a PersistentVolume in one zone, and the bound claim of that name. */
export interface Volume {
  readonly name: string;
  readonly namespace: string;
  readonly zone: string;
}

/** A pod that ended without an eviction. */
interface Casualty {
  /** As `namespace/name`. */
  readonly pod: string;
  readonly node: string;
  readonly at: number;
  /** The disruption budget that would have refused its eviction. */
  readonly budget?: string;
}

export const KINDS = {
  namespaces: { kind: "Namespace", namespaced: false },
  nodes: { kind: "Node", namespaced: false },
  serviceaccounts: { kind: "ServiceAccount", namespaced: true },
  configmaps: { kind: "ConfigMap", namespaced: true },
  pods: { kind: "Pod", namespaced: true },
} as const;

type Resource = keyof typeof KINDS;

export interface Store {
  revision: number;
  /** By resource, then by `keyOf`. */
  readonly objects: Record<Resource, Record<string, KubeObject>>;
  /** Objects of all other kinds, which nothing here acts on: by `plural.group`, then by `keyOf`. */
  others?: Record<string, Record<string, KubeObject>>;
  budgets: (Budget & { evictedAt: number[] })[];
  deployments?: Deployment[];
  volumes?: Volume[];
  casualties?: Casualty[];
  /** By node: when its kubelet next reports. */
  reportsAt?: Record<string, number>;
}

export const keyOf = ({ namespace, name }: Pick<Metadata, "name" | "namespace">): string =>
  `${namespace ?? ""}/${name}`;

export const isModelled = (resource: string): resource is Resource => Object.hasOwn(KINDS, resource);

export const tableOf = (store: Store, resource: string): Record<string, KubeObject> =>
  isModelled(resource) ? store.objects[resource] : (store.others?.[resource] ?? {});

export function save(store: Store, resource: string, object: KubeObject, context: Context): KubeObject {
  const key = keyOf(object.metadata);
  const { uid = context.uuid(), creationTimestamp = new Date(context.now).toISOString().replace(/\.\d+/, "") } =
    tableOf(store, resource)[key]?.metadata ?? {};
  const metadata = { ...object.metadata, uid, creationTimestamp, resourceVersion: String(++store.revision) };
  const saved = { ...object, ...(isModelled(resource) && { apiVersion: "v1", kind: KINDS[resource].kind }), metadata };
  if (!isModelled(resource)) store.others = { [resource]: {}, ...store.others };
  tableOf(store, resource)[key] = saved;
  return saved;
}

export const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];

export function newStore(context: Context): Store {
  const store: Store = {
    revision: 0,
    budgets: [],
    objects: { namespaces: {}, nodes: {}, serviceaccounts: {}, configmaps: {}, pods: {} },
  };
  for (const name of SYSTEM_NAMESPACES) addNamespace(store, { metadata: { name } }, context);
  return store;
}

export function addNamespace(store: Store, object: KubeObject, context: Context): KubeObject {
  const { name, labels } = object.metadata;
  save(store, "serviceaccounts", { metadata: { namespace: name, name: "default" } }, context);
  const metadata = { ...object.metadata, labels: { ...labels, "kubernetes.io/metadata.name": name } };
  return save(store, "namespaces", { ...object, metadata, status: { phase: "Active" } }, context);
}

export const failure = (code: number, reason: string, message: string, details?: object): KubeReply => ({
  status: code,
  body: { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message, details },
});

export const success = (code: number): KubeReply => ({
  status: code,
  body: { kind: "Status", apiVersion: "v1", status: "Success", code },
});

export const isDnsLabel = (text: string): boolean => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
export const isDnsName = (text: string): boolean =>
  text.length <= 253 && text.split(".").every((it) => /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/.test(it));
export const isLabelValue = (text: string): boolean => /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/.test(text);

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf("/");
  const name = text.slice(slash + 1);
  return name !== "" && isLabelValue(name) && (slash < 0 || isDnsName(text.slice(0, slash)));
}
