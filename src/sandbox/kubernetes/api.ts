import type { KubeReply, KubeRequest } from "../../core/backend.ts";
import { isRecord, sortBy, valueAt } from "../../core/data.ts";
import { KeelsonError } from "../../core/error.ts";
import type { Cluster } from "../eks/state.ts";
import { principalOf } from "../iam/state.ts";
import { type Context, lookUp } from "../service.ts";
import { applied, discovery, withManagers } from "./applied.ts";
import { type Identity, identityOf } from "./identity.ts";
import { patchStatus, syncNodes } from "./nodes.ts";
import { evict, kill } from "./pods.ts";
import {
  addNamespace,
  failure,
  isDnsLabel,
  isDnsName,
  isLabelKey,
  isLabelValue,
  isModelled,
  KINDS,
  type KubeObject,
  keyOf,
  type Store,
  SYSTEM_NAMESPACES,
  save,
  success,
  tableOf,
} from "./store.ts";
import { VIEWS } from "./views.ts";
import { runControllers } from "./workloads.ts";

const ROUTE =
  /^\/(?:api\/v1|apis\/([^/]+)\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?\/([a-z0-9]+)(?:\/([^/]+)(?:\/(eviction|status))?)?$/;
const DISCOVERY = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))$/;

const ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

export const isWrite = ({ method, path }: KubeRequest): boolean =>
  method !== "GET" && path !== ACCESS_REVIEWS && !/[?&]dryRun=/.test(path);

interface Address {
  readonly resource: string;
  readonly namespace: string | undefined;
}

/** RFC 7386. */
function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

function selects(selector: string | null, read: (key: string) => unknown): boolean {
  return (selector ? selector.split(",") : []).every((term) => {
    const [key = "", operator, value] = term.split(/(!=|==?)/);
    return operator ? (String(read(key) ?? "") === value) !== (operator === "!=") : read(key) !== undefined;
  });
}

interface Collection {
  readonly apiVersion: string;
  readonly kind: string;
  readonly objects: readonly KubeObject[];
  readonly namespace?: string | undefined;
}

function list(store: Store, collection: Collection, query: URLSearchParams, context: Context): KubeReply {
  const { apiVersion, kind, objects, namespace } = collection;

  const found = objects.filter(
    (it) =>
      (!namespace || it.metadata.namespace === namespace) &&
      selects(query.get("labelSelector"), (key) => it.metadata.labels?.[key]) &&
      selects(query.get("fieldSelector"), (path) => valueAt(it, path)),
  );
  const sorted = sortBy(found, (it) => keyOf(it.metadata));
  const size = Number(query.get("limit"));
  const { items, next } = size
    ? context.page(sorted, { size, token: query.get("continue") ?? undefined, invalidToken: "BadRequest" })
    : { items: sorted, next: undefined };
  const metadata = { resourceVersion: String(store.revision), continue: next };
  return { status: 200, body: { apiVersion, kind: `${kind}List`, metadata, items } };
}

const missing = (resource: string, name: string) => failure(404, "NotFound", `${resource} "${name}" not found`);

/** Why the API server would refuse to store `object`. */
function objection({ resource, namespace }: Address, { metadata, data }: KubeObject): KubeReply | undefined {
  const { name, labels = {}, annotations = {} } = metadata;
  if (
    [labels, annotations, resource.includes(".") ? {} : (data ?? {})].some(
      (it) => !isRecord(it) || Object.values(it).some((value) => typeof value !== "string"),
    )
  )
    return failure(400, "BadRequest", "labels, annotations and data must be maps of strings");
  if ((metadata.namespace ?? namespace) !== namespace)
    return failure(
      400,
      "BadRequest",
      "the namespace of the provided object does not match the namespace sent on the request",
    );
  const valid =
    (!isModelled(resource) || (resource === "namespaces" ? isDnsLabel : isDnsName)(name)) &&
    Object.entries(labels).every(([key, value]) => isLabelKey(key) && isLabelValue(value)) &&
    Object.keys(annotations).every((key) => isLabelKey(key.toLowerCase()));
  return valid
    ? undefined
    : failure(
        422,
        "Invalid",
        `${isModelled(resource) ? KINDS[resource].kind : resource} "${name}" is invalid: bad name, label or annotation`,
      );
}

function asObject(body: unknown, { namespace }: Address): KubeObject {
  const object = isRecord(body) ? body : {};
  return { ...object, metadata: { name: "", namespace, ...(isRecord(object.metadata) && object.metadata) } };
}

function create(store: Store, address: Address, object: KubeObject, context: Context): KubeReply {
  const { resource, namespace } = address;
  if (namespace && !store.objects.namespaces[keyOf({ name: namespace })]) return missing("namespaces", namespace);
  if (tableOf(store, resource)[keyOf(object.metadata)])
    return failure(409, "AlreadyExists", `${resource} "${object.metadata.name}" already exists`);
  return (
    objection(address, object) ?? {
      status: 201,
      body: resource === "namespaces" ? addNamespace(store, object, context) : save(store, resource, object, context),
    }
  );
}

const conflict = (resource: string, name: string) =>
  failure(
    409,
    "Conflict",
    `Operation cannot be fulfilled on ${resource} "${name}": the object has been modified; please apply your changes to the latest version and try again`,
  );

const isStale = (claimed: unknown, { metadata }: KubeObject) =>
  isRecord(claimed) &&
  (["uid", "resourceVersion"] as const).some((field) => claimed[field] && claimed[field] !== metadata[field]);

function replace(store: Store, address: Address, have: KubeObject, want: KubeObject, context: Context): KubeReply {
  const { name } = have.metadata;
  if (want.metadata.name !== name)
    return failure(400, "BadRequest", "the name of the object does not match the name on the URL");
  if (isStale(want.metadata, have)) return conflict(address.resource, name);
  return objection(address, want) ?? { status: 200, body: save(store, address.resource, want, context) };
}

function remove(store: Store, resource: string, have: KubeObject, options: unknown, now: number): KubeReply {
  const { name } = have.metadata;
  if (isRecord(options) && isStale(options.preconditions, have)) return conflict(resource, name);
  if (resource === "namespaces") {
    if (SYSTEM_NAMESPACES.includes(name))
      return failure(403, "Forbidden", `namespaces "${name}" is forbidden: this namespace may not be deleted`);
    for (const table of Object.values({ ...store.objects, ...store.others }))
      for (const [key, { metadata }] of Object.entries(table)) if (metadata.namespace === name) delete table[key];
  }
  if (resource === "pods") kill(store, have, now);
  delete tableOf(store, resource)[keyOf(have.metadata)];
  return success(200);
}

/** There is no RBAC: administrators and editors may do anything, and anyone else who has a policy may read. */
const may = ({ groups, policies }: Identity, doing: "read" | "write") =>
  groups.includes("system:masters") || policies.some((it) => doing === "read" || /(Admin|Edit)Policy$/.test(it));

function review(identity: Identity, body: unknown): KubeReply {
  const { spec } = body as { spec: { resourceAttributes: { verb: string } } };
  const allowed = may(identity, ["get", "list", "watch"].includes(spec.resourceAttributes.verb) ? "read" : "write");
  return { status: 201, body: { spec, status: { allowed } } };
}

export async function answer(cluster: Cluster, request: KubeRequest, context: Context): Promise<KubeReply> {
  const { method, body } = request;
  const store = cluster.kubernetes;
  const { pathname, searchParams } = new URL(request.path, "https://cluster.invalid");
  const identity = await identityOf(cluster, principalOf(context.callerArn, context), context);
  if (!identity) return failure(401, "Unauthorized", "Unauthorized");
  if (pathname === ACCESS_REVIEWS && method === "POST") return review(identity, body);
  if (!may(identity, method === "GET" ? "read" : "write"))
    return failure(403, "Forbidden", `User "${context.callerArn}" cannot ${method} this resource`);
  if (pathname === "/version") return { status: 200, body: { gitVersion: `v${cluster.view.version}.0-eks` } };
  const [, group, namespace, kind, name, part] = ROUTE.exec(pathname) ?? [];
  const resource = [kind, group].filter(Boolean).join(".");
  const view = lookUp(VIEWS, pathname);
  if (view && method === "GET") {
    await syncNodes(cluster, context);
    // What was applied has no controller here, and so no status to judge it by.
    const isWanted = searchParams.has("labelSelector") || view.kind === "DaemonSet";
    const objects = [...view.objects(store, context.now), ...(isWanted ? Object.values(tableOf(store, resource)) : [])];
    return list(store, { ...view, objects }, searchParams, context);
  }
  const [, core, groupVersion = core] = DISCOVERY.exec(pathname) ?? [];
  if (groupVersion) return discovery(groupVersion, request.seeking);

  const eviction = part === "eviction";
  const unmodelled = () => new KeelsonError("internal", `The sandbox does not model ${method} ${pathname}.`);
  if (!kind || (part && !["POST pods eviction", "PATCH nodes status"].includes(`${method} ${kind} ${part}`)))
    throw unmodelled();
  const address = { resource, namespace };
  if (resource === "nodes" || resource === "pods") await syncNodes(cluster, context);
  if (!name && method === "GET") {
    const objects = Object.values(tableOf(store, resource));
    return list(
      store,
      { apiVersion: "v1", kind: isModelled(resource) ? KINDS[resource].kind : "", objects, namespace },
      searchParams,
      context,
    );
  }
  if (isModelled(resource) && KINDS[resource].namespaced !== Boolean(namespace)) throw unmodelled();
  if (!name && method === "POST") return create(store, address, asObject(body, address), context);
  if (!name || (method === "POST" && !eviction)) throw unmodelled();

  const have = tableOf(store, resource)[keyOf({ namespace, name: decodeURIComponent(name) })];
  if (method === "PATCH" && searchParams.has("force")) {
    const next = applied(have, asObject(body, address), searchParams.get("fieldManager") ?? "", mergePatch);
    if (searchParams.has("dryRun")) return objection(address, next) ?? { status: 200, body: next };
    return have ? replace(store, address, have, next, context) : create(store, address, next, context);
  }
  if (!have) return missing(resource, name);
  if (eviction) {
    const reply = evict(store, have, context.now);
    runControllers(store, context);
    return reply;
  }
  if (method === "GET") return { status: 200, body: have };
  if (part) return { status: 200, body: patchStatus(store, mergePatch(have, body) as KubeObject, context) };
  if (method === "DELETE") return remove(store, resource, have, body, context.now);
  const next = asObject(method === "PATCH" ? mergePatch(have, body) : body, address);
  return replace(store, address, have, withManagers(have, next), context);
}
