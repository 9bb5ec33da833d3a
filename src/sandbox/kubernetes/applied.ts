// Discovery and server-side apply. No chart is rendered here, so every kind is taken to exist. Lists are atomic.
import { isDeepStrictEqual } from "node:util";
import type { KubeReply } from "../../core/backend.ts";
import { isRecord } from "../../core/data.ts";
import type { KubeObject } from "./store.ts";

const CLUSTER_SCOPED =
  /^(Cluster.+|.+Class|.+WebhookConfiguration|.+AdmissionPolicy(Binding)?|Namespace|Node(Pool|Claim)?|PersistentVolume|CustomResourceDefinition|APIService|CSIDriver|ENIConfig|IngressClassParams)$/;

export function discovery(groupVersion: string, kind: string | undefined): KubeReply {
  const name = `${kind
    ?.toLowerCase()
    .replace(/(?<![aeiou])y$/, "ie")
    .replace(/(s|x|ch)$/, "$1e")}s`;
  const resources = kind ? [{ name, kind, namespaced: !CLUSTER_SCOPED.test(kind) }] : [];
  return { status: 200, body: { kind: "APIResourceList", groupVersion, resources } };
}

type Fields = Record<string, unknown>;
type Entry = { readonly manager: string; readonly operation: string; readonly fieldsV1: Fields };

const entriesOf = (it: KubeObject | undefined) => (it?.metadata.managedFields ?? []) as Entry[];
const childOf = (value: unknown, field: string) => (isRecord(value) ? value[field.slice(2)] : undefined);

const fieldsOf = (value: unknown): Fields =>
  Object.fromEntries(
    Object.entries(isRecord(value) ? value : {}).flatMap(([key, it]) =>
      it === undefined ? [] : [[`f:${key}`, fieldsOf(it)]],
    ),
  );

/** Those of `fields` that have the same value on both sides. */
function unchanged(fields: Fields, before: unknown, after: unknown): Fields {
  const kept = Object.entries(fields).flatMap(([field, inner]) => {
    const [was, is] = [childOf(before, field), childOf(after, field)];
    if (isRecord(was) && isRecord(is)) return [[field, unchanged(inner as Fields, was, is)]];
    return isDeepStrictEqual(was, is) ? [[field, inner]] : [];
  });
  return Object.fromEntries(kept);
}

function without(value: unknown, fields: unknown): unknown {
  if (!isRecord(fields)) return value;
  if (!isRecord(value)) return undefined;
  const rest = Object.entries(value)
    .map(([key, it]) => [key, without(it, fields[`f:${key}`])])
    .filter(([, it]) => it !== undefined);
  return rest.length ? Object.fromEntries(rest) : undefined;
}

/** Whoever changes a field takes it from its manager. */
export function withManagers(have: KubeObject | undefined, next: KubeObject, applier?: Entry): KubeObject {
  const others = entriesOf(have).filter((it) => it.manager !== applier?.manager);
  const managedFields = [
    ...others.map((it) => ({ ...it, fieldsV1: unchanged(it.fieldsV1, have, next) })),
    ...(applier ? [applier] : []),
  ];
  return managedFields.length ? { ...next, metadata: { ...next.metadata, managedFields } } : next;
}

/** What `manager` applied before and leaves out now is removed. */
export function applied(
  have: KubeObject | undefined,
  body: KubeObject,
  manager: string,
  merge: (target: unknown, patch: unknown) => unknown,
): KubeObject {
  const { apiVersion: _, kind: __, metadata, ...content } = body;
  const { labels, annotations } = metadata;
  const rest = without(have, entriesOf(have).find((it) => it.manager === manager)?.fieldsV1);
  const fieldsV1 = fieldsOf({ ...content, metadata: { labels, annotations } });
  return withManagers(have, merge(rest, JSON.parse(JSON.stringify(body))) as KubeObject, {
    manager,
    operation: "Apply",
    fieldsV1,
  });
}
