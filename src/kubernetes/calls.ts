import { OBJECT_OPERATIONS } from "./apply.ts";
import { mergeAuthRows } from "./aws-auth.ts";
import { HOLDER_OPERATIONS } from "./holders.ts";
import { NODE_OPERATIONS } from "./nodes.ts";
import {
  type ConfigMap,
  type InCluster,
  type Kube,
  type KubeObject,
  listAll,
  type Metadata,
  type ObjectName,
  pathOf,
} from "./objects.ts";
import { RELEASE_OPERATIONS } from "./releases.ts";
import { WORKLOAD_OPERATIONS } from "./workloads.ts";

/** In a merge patch, null removes a key. */
type Patch = Readonly<Record<string, string | null>>;

/** The only operations that keelson may ask of Kubernetes. Names that start with Get or List are reads. */
export const OPERATIONS = {
  ...NODE_OPERATIONS,
  ...WORKLOAD_OPERATIONS,
  ...OBJECT_OPERATIONS,
  ...RELEASE_OPERATIONS,
  ...HOLDER_OPERATIONS,

  GetConfigMap: (kube: Kube, { namespace, name }: ObjectName) =>
    kube<ConfigMap>({ method: "GET", path: pathOf("configmaps", namespace, name) }),

  MergeAuthRows: mergeAuthRows,

  ListNamespaces: (kube: Kube, _: InCluster) => listAll<KubeObject>(kube, "/api/v1/namespaces"),

  CreateNamespace: (kube: Kube, { name }: InCluster & { readonly name: string }) =>
    kube<KubeObject>({
      method: "POST",
      path: "/api/v1/namespaces",
      body: { apiVersion: "v1", kind: "Namespace", metadata: { name } },
    }),

  ListServiceAccounts: (kube: Kube, _: InCluster) => listAll<KubeObject>(kube, "/api/v1/serviceaccounts"),

  CreateServiceAccount: (kube: Kube, { cluster: _, ...metadata }: ObjectName & Metadata) =>
    kube<KubeObject>({
      method: "POST",
      path: pathOf("serviceaccounts", metadata.namespace),
      body: { apiVersion: "v1", kind: "ServiceAccount", metadata },
    }),

  PatchServiceAccount: (
    kube: Kube,
    { namespace, name, labels, annotations }: ObjectName & { readonly labels: Patch; readonly annotations: Patch },
  ) =>
    kube<KubeObject>({
      method: "PATCH",
      path: pathOf("serviceaccounts", namespace, name),
      body: { metadata: { labels, annotations } },
    }),

  DeleteServiceAccount: (kube: Kube, { namespace, name }: ObjectName) =>
    kube({ method: "DELETE", path: pathOf("serviceaccounts", namespace, name) }),
};

type Operations = typeof OPERATIONS;

export type KubernetesCalls = {
  readonly [O in keyof Operations]: {
    readonly input: Parameters<Operations[O]>[1];
    readonly output: Awaited<ReturnType<Operations[O]>>;
  };
};
