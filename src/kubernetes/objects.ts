import type { KubeRequest } from "../core/backend.ts";
import type { Dict } from "../core/data.ts";
import type { Requirement } from "../model/workloads.ts";

/** One request to one cluster's API server. It gives the reply's body, or throws a `CallError`. */
export type Kube = <T = unknown>(request: KubeRequest) => Promise<T>;

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly deletionTimestamp?: string;
  readonly finalizers?: readonly string[];
  readonly managedFields?: readonly { readonly manager?: string }[];
  readonly labels?: Dict;
  readonly annotations?: Dict;
}

export interface KubeObject {
  readonly metadata: Metadata;
}

export interface NodeSelector {
  readonly nodeSelectorTerms?: readonly { readonly matchExpressions?: readonly Requirement[] }[];
}

export const requirementsOf = (selector: NodeSelector | undefined): Requirement[] =>
  (selector?.nodeSelectorTerms ?? []).flatMap((it) => it.matchExpressions ?? []);

export interface ConfigMap extends KubeObject {
  readonly data?: Dict;
}

export interface InCluster {
  readonly cluster: string;
}

export interface ObjectName extends InCluster {
  readonly namespace: string;
  readonly name: string;
}

export const pathOf = (plural: string, namespace: string, name?: string): string =>
  ["/api/v1/namespaces", ...[namespace, plural, ...(name ? [name] : [])].map(encodeURIComponent)].join("/");

/** The items of every page of a collection. */
export async function listAll<T>(kube: Kube, path: string, query: Dict = {}): Promise<T[]> {
  const items: T[] = [];
  let next: string | undefined;
  do {
    const search = new URLSearchParams({ ...query, limit: "500", ...(next && { continue: next }) });
    const page = await kube<{ items?: T[]; metadata?: { continue?: string } }>({
      method: "GET",
      path: `${path}?${search}`,
    });
    items.push(...(page.items ?? []));
    next = page.metadata?.continue;
  } while (next);
  return items;
}
