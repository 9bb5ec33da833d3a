// Tries each field of each specimen: the same file with and without it.
import { blueprint } from "../../src/blueprint/index.ts";
import { configFromObject } from "../../src/config/index.ts";
import { clusterShape } from "../../src/config/schema/cluster.ts";
import { NO_EFFECT } from "../../src/config/support.ts";
import { groupBy, memoised, unique } from "../../src/core/data.ts";
import { factsOf } from "../../src/model/facts.ts";
import { clusterFile } from "../support/world.ts";
import { AROUND_GROUPS, CLUSTER_PARTS, GROUP_KINDS, GROUP_PARTS, LOCAL_ZONE, SWAPS, scoped } from "./specimens.ts";

const { apiVersion: _, kind: __, ...SECTIONS } = clusterShape.schema.properties;
export const SCHEMA = { properties: SECTIONS };

const join = (path, name) => (path ? `${path}.${name}` : name);

/** Every field that holds a value, but for those that can hold only one. */
export function fieldsOf(schema, name = "") {
  if (schema.anyOf) return schema.anyOf.flatMap((it) => fieldsOf(it, name));
  if (schema.items) return fieldsOf(schema.items, name);
  if (schema.additionalProperties?.properties) return fieldsOf(schema.additionalProperties, `${name}.*`);
  if (!schema.properties) return [name];
  return Object.entries(schema.properties)
    .filter(([key, it]) => !isFixed(schema, key, it))
    .flatMap(([key, it]) => fieldsOf(it, join(name, key)));
}

const isFixed = (parent, key, { enum: choices, default: fallback }) =>
  choices?.length === 1 && (fallback !== undefined || parent.required?.includes(key));

/** The fields that `value` sets, each with its place. */
function settingsIn(value, schema, name = "", path = []) {
  if (schema.anyOf) return settingsIn(value, schema.anyOf[Array.isArray(value) ? 0 : 1], name, path);
  if (schema.items?.properties) return value.flatMap((it, at) => settingsIn(it, schema.items, name, [...path, at]));
  const named = schema.additionalProperties?.properties && schema.additionalProperties;
  if (!schema.properties && !named) return [{ name, path, value }];
  return Object.entries(value)
    .filter(([key, it]) => it !== null && (named || !isFixed(schema, key, schema.properties[key])))
    .flatMap(([key, it]) =>
      settingsIn(it, named || schema.properties[key], join(name, named ? "*" : key), [...path, key]),
    );
}

const TYPES = [
  { name: "c5.large", vCpus: 2, memoryMiB: 4096 },
  { name: "m5.xlarge", vCpus: 4, memoryMiB: 16_384 },
  { name: "g5.xlarge", gpus: 1, gpuMaker: "NVIDIA" },
  { name: "inf2.xlarge", neuronDevices: 1 },
  { name: "m7g.large", architecture: "arm64" },
].map((it) => ({ architecture: "x86_64", gpus: 0, neuronDevices: 0, currentGeneration: true, ...it }));

/** Offline, but with instance types for a selector to choose among. */
const FACTS = {
  ...factsOf(),
  get(name, query) {
    if (name === "instanceSelection") return TYPES;
    if (name === "offerings")
      return Object.fromEntries(query.map((it) => [it, [...AROUND_GROUPS.availabilityZones, LOCAL_ZONE]]));
  },
};

/** What the file asks for, unless it is refused, and what the user is told. */
export function outcomeOf(file) {
  try {
    const config = configFromObject(file);
    const drawn = blueprint(config, FACTS);
    const resources = drawn.resources.map(({ path, paths, sources, ...rest }) => rest);
    const graph = JSON.stringify({ resources, outputs: drawn.outputs });
    return { file, graph, resources, outputs: drawn.outputs, findings: [...config.findings, ...drawn.findings] };
  } catch (error) {
    if (error.code !== "invalid-input") throw error;
    return { findings: error.findings };
  }
}

export function withValue(holder, [key, ...rest], value) {
  const copy = Array.isArray(holder) ? [...holder] : { ...holder };
  copy[key] = rest.length ? withValue(holder[key], rest, value) : value;
  return copy;
}

/** A neighbour of the value, for a field that cannot be left out. */
export function another(value) {
  if (SWAPS.has(value)) return SWAPS.get(value);
  if (Array.isArray(value)) return value.map(another);
  if (typeof value === "number") return value + 1;
  if (value === "NoExecute") return "NoSchedule";
  return typeof value === "string"
    ? value.replace(/\d(?=\D*$)|(?<=^\D*)$/, (digit) => (digit === "1" ? "2" : "1"))
    : null;
}

export const isIdle = (name) =>
  NO_EFFECT.some(({ field }) =>
    [name, name.replace(/^(managedNodeGroups|nodeGroups)\./, "NG.")].some((it) => `${it}.`.startsWith(`${field}.`)),
  );

const touches = (a, b) => a.every((part, at) => at >= b.length || part === b[at]);

/**
 * How each field of `part` fares in `file`: it `counts`, is `named` in a message, is `refused` for another, or is `dropped`.
 * One that counts has a `pair` of outcomes that differ in that field alone.
 */
function trial(file, part) {
  const given = outcomeOf(file);
  const objections = given.findings.filter((it) => it.severity === "error" || it.id === "no-effect");
  return settingsIn(part, SCHEMA).map(({ name, path, value }) => {
    if (objections.some((it) => it.path?.length > 1 && touches(it.path, path))) return { name, fate: "named" };
    if (!given.graph) return { name, fate: "refused" };
    // One that others depend on counts if they cannot do without it.
    let fate = "needed";
    for (const instead of SWAPS.has(value) ? [another(value), null] : [null, another(value)]) {
      const other = outcomeOf(withValue(file, path, instead));
      if (other.graph && other.graph !== given.graph)
        return { name, path, value, fate: "counts", pair: [given, other] };
      if (other.graph) fate = "dropped";
    }
    return { name, fate };
  });
}

// The scope's type cannot change unless its namespaces do.
const scopeTrials = Object.entries({
  "accessConfig.accessEntries": scoped,
  capabilities: (scope) => ({
    capabilities: [
      { name: "kro", type: "KRO", accessPolicies: scoped(scope).accessConfig.accessEntries[0].accessPolicies },
    ],
  }),
}).map(([holder, partWith]) => {
  const pair = [{ type: "cluster" }, { type: "namespace", namespaces: ["shop"] }].map((it) =>
    outcomeOf(clusterFile(partWith(it))),
  );
  const fate = new Set([undefined, ...pair.map((it) => it.graph)]).size === 3 ? "counts" : "dropped";
  return { name: `${holder}.accessPolicies.accessScope.type`, pair, fate };
});

export const clusterTrials = CLUSTER_PARTS.flatMap((part) => trial(clusterFile(part), part));

function groupTrials({ list, group }) {
  const fits = (part, { properties } = SECTIONS[list].items) =>
    !properties || Object.keys(part).every((key) => key in properties && fits(part[key], properties[key]));
  return GROUP_PARTS.filter((part) => fits(part)).flatMap((part) =>
    trial(clusterFile({ ...AROUND_GROUPS, [list]: [{ name: "web", ...group, ...part }] }), { [list]: [part] }),
  );
}

export const byKind = GROUP_KINDS.map((kind) => [`${kind.list} with ${JSON.stringify(kind.group)}`, groupTrials(kind)]);
export const trials = [...clusterTrials, ...byKind.flatMap(([, it]) => it), ...scopeTrials];

const propertiesOf = memoised(
  ({ resources }) =>
    new Map(
      resources.flatMap(({ kind, key, props, tags }) =>
        Object.entries({ ...props, tags }).map(([name, value]) => [`${kind}.${name} ${key}`, JSON.stringify(value)]),
      ),
    ),
);

/** The properties that differ between two outcomes, such as `nodegroup.taints`. */
export function differences(pair) {
  const [one, other] = pair.map(propertiesOf);
  const changed = [...one.keys(), ...other.keys()].filter((it) => one.get(it) !== other.get(it));
  return unique(changed.map((it) => it.split(" ")[0])).sort();
}

/** The trials that count, in sets that take a field to the same properties. Any one of a set can stand for it. */
export const routes = [
  ...groupBy(
    trials.filter((it) => it.fate === "counts"),
    ({ name, pair }) => `${name} ${differences(pair)}`,
  ).values(),
];
