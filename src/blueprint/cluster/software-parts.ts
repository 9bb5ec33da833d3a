// How a part of the blueprint asks for a Helm release or a Kubernetes object.
import { type AppliedObject, type HelmRelease, objectId, objectTitle, releaseId } from "../../model/kinds/software.ts";
import { isNodeGroup, type Kind } from "../../model/kinds.ts";
import { type Resource, resource, type Wanted } from "../../model/resource.ts";
import { clusterRef } from "../context.ts";

type More<K extends Kind> = Partial<Omit<Wanted<K>, "kind" | "props">>;

export function kubeObject(
  object: Omit<AppliedObject, "cluster">,
  more: More<"kubeObject"> = {},
): Wanted<"kubeObject"> {
  const props = { cluster: clusterRef("name"), ...object };
  return resource("kubeObject", objectId(object), props, { name: objectTitle(object), ...more });
}

/** The release, after its namespace, which is made if it is missing. */
export function helmRelease(
  release: Omit<HelmRelease, "cluster">,
  more: More<"helmRelease"> = {},
): [Wanted<"namespace">, Wanted<"helmRelease">] {
  const cluster = clusterRef("name");
  const namespace = resource("namespace", release.namespace, { cluster, name: release.namespace }, { path: more.path });
  const after = [namespace.key, ...(more.after ?? [])];
  return [namespace, resource("helmRelease", releaseId(release), { cluster, ...release }, { ...more, after })];
}

const ACCESS: readonly Kind[] = ["accessEntry", "authMapping"];
const FOR_PODS: readonly Kind[] = ["fargateProfile", "addon", "podIdentity", "serviceAccount"];

/** Every release waits for nodes, add-ons and the identities of pods, and all software for the caller's access. */
export function inSoftwareOrder(resources: readonly Resource[]): readonly Resource[] {
  const keysOf = (test: (it: Resource) => boolean) => resources.filter(test).map((it) => it.key);
  const access = keysOf((it) => ACCESS.includes(it.kind));
  const forPods = keysOf((it) => isNodeGroup(it) || FOR_PODS.includes(it.kind));
  const namespaces = new Map(
    resources.flatMap((it) =>
      it.kind === "kubeObject" && it.props.kind === "Namespace" ? [[it.props.name, it.key] as const] : [],
    ),
  );
  const needs = (it: Resource) => {
    if (it.kind === "helmRelease") return [...access, ...forPods];
    if (it.kind === "kubeObject") return access;
    // One that a manifest declares must be made by that manifest, to be ours.
    return it.kind === "namespace" ? [namespaces.get(it.props.name) ?? []].flat() : [];
  };
  return resources.map((it) => (needs(it).length ? { ...it, after: [...(it.after ?? []), ...needs(it)] } : it));
}
