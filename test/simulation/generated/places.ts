// A cluster file as a tree, with the schema of each place in it.
import { clusterShape } from "../../../src/config/schema/cluster.ts";
import { firewallShape } from "../../../src/config/schema/firewall.ts";
import { isRecord } from "../../../src/core/data.ts";

/** The ClusterFirewall that follows a ClusterConfig is held as one more section. */
export const SCHEMA = { properties: { ...clusterShape.schema.properties, firewall: firewallShape.schema } };

export function documentsOf({ firewall, ...cluster }) {
  const head = { apiVersion: "keelson/v1", kind: "ClusterFirewall", metadata: { name: cluster.metadata?.name } };
  return firewall ? [cluster, { ...head, ...firewall }] : [cluster];
}

/** Every place below the top, parents first. */
export function placesIn(value, schema = SCHEMA, path = []) {
  if (typeof value !== "object" || value === null) return [];
  const { items, properties, additionalProperties } = schema.anyOf?.[Array.isArray(value) ? 0 : 1] ?? schema;
  return (Array.isArray(value) ? [...value.entries()] : Object.entries(value))
    .filter(([key]) => path.length || !["apiVersion", "kind"].includes(key))
    .flatMap(([key, item]) => {
      const place = { path: [...path, key], value: item, schema: items ?? properties?.[key] ?? additionalProperties };
      if (!isRecord(place.schema)) place.schema = {};
      return [place, ...placesIn(item, place.schema, place.path)];
    });
}

/** A copy with `value` at that place. With none, the place is removed. */
export function put(holder, [key, ...rest], value?) {
  const item = rest.length ? put(holder[key], rest, value) : value;
  if (Array.isArray(holder)) return item === undefined ? holder.toSpliced(key, 1) : holder.toSpliced(key, 1, item);
  const { [key]: _, ...others } = holder;
  return item === undefined ? others : { ...holder, [key]: item };
}

/** Both together. Lists of sections are joined, and of two with one name the later stays. */
export function merged(one, other) {
  if (Array.isArray(one) && Array.isArray(other) && isRecord(other[0]))
    return [...one.filter((it) => !it?.name || !other.some(({ name }) => name === it.name)), ...other];
  if (!isRecord(one) || !isRecord(other)) return other;
  return { ...one, ...Object.fromEntries(Object.entries(other).map(([key, it]) => [key, merged(one[key], it)])) };
}
