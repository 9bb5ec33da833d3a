// The top-level keys of the commonest add-ons' values are EKS's own. What lies below them is left open.
import { isRecord } from "../../core/data.ts";
import { lookUp } from "../service.ts";

/** By JSON type, the keys that have it. */
const KEYS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "vpc-cni": {
    string: "enableNetworkPolicy enableWindowsIpam enableWindowsPrefixDelegation",
    integer: `branchENICooldown livenessProbeTimeoutSeconds readinessProbeTimeoutSeconds minimumWindowsIPTarget
      warmWindowsIPTarget warmWindowsPrefixTarget`,
    object: "cri eniConfig env init nodeAgent resources",
    "object null": "affinity podAnnotations podLabels",
    array: "extraEnv extraVolumeMounts extraVolumes tolerations",
  },
  coredns: {
    string: "annotationTopologyMode computeType corefile trafficDistribution",
    integer: "replicaCount",
    object: "autoScaling nodeSelector podAnnotations podDisruptionBudget podLabels resources",
    "object null": "affinity",
    array: "tolerations topologySpreadConstraints",
  },
  "kube-proxy": { string: "mode", object: "conntrack ipvs podAnnotations podLabels resources" },
  "aws-ebs-csi-driver": {
    boolean: "a1CompatibilityDaemonSet debugLogs fips",
    "integer null": "nodeAllocatableUpdatePeriodSeconds",
    object: "controller defaultStorageClass node proxy sidecars",
    "object null": "additionalDaemonSets customLabels",
  },
};

interface Schema {
  readonly type?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: false | Schema;
}

/** The CNI's environment variables are all text, numbers and switches included. */
const ENV: Schema = { type: ["object"], additionalProperties: { type: ["string"] } };

function schemaOf(addon: string): Schema {
  const keys = lookUp(KEYS, addon);
  if (!keys) return { type: ["object"] };
  const properties = Object.entries(keys).flatMap(([types, names]) =>
    names.split(/\s+/).map((name) => [name, name === "env" ? ENV : { type: types.split(" ") }]),
  );
  return { type: ["object"], additionalProperties: false, properties: Object.fromEntries(properties) };
}

export const schemaText = (addon: string): string =>
  JSON.stringify({
    $ref: "#/definitions/Values",
    $schema: "http://json-schema.org/draft-06/schema#",
    definitions: { Values: schemaOf(addon) },
  });

const typeOf = (value: unknown) =>
  value === null ? "null" : Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;

function breaches(value: unknown, { type, properties = {}, additionalProperties }: Schema, at: string): string[] {
  if (type && !type.includes(typeOf(value))) return [`${at}: ${typeOf(value)} found, ${type.join(" or ")} expected`];
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, item]) => {
    const schema = lookUp(properties, key) ?? additionalProperties;
    if (schema === false)
      return `${at}.${key}: is not defined in the schema and the schema does not allow additional properties`;
    return schema ? breaches(item, schema, `${at}.${key}`) : [];
  });
}

export const schemaBreaches = (addon: string, values: unknown): string[] => breaches(values, schemaOf(addon), "$");
