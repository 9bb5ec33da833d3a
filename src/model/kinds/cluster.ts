import { isDeepStrictEqual } from "node:util";
import { isWorld } from "../../core/cidr.ts";
import { type Dict, isRecord, type JsonObject, same, unique, without } from "../../core/data.ts";
import { minorOf } from "../../core/version.ts";
import { unroundedValues } from "../addon-settings.ts";
import type { KindInfo } from "../kind-info.ts";

/** In the only order that a cluster can move through them. */
export const AUTHENTICATION_MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"] as const;
export type AuthenticationMode = (typeof AUTHENTICATION_MODES)[number];

export const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

export interface Cluster {
  readonly name: string;
  readonly version?: string;
  /** Upgrade even when EKS's readiness insights object. */
  readonly forceUpgrade?: boolean;
  /** The version that the user has asked to leave for the one before. */
  readonly rollsBackFrom?: string;
  /** How long EKS may take over a rollback. */
  readonly rollbackMinutes?: number;
  readonly roleArn: string;
  readonly subnetIds: readonly string[];
  readonly securityGroupIds: readonly string[];
  readonly publicAccess: boolean;
  readonly privateAccess: boolean;
  readonly publicCidrs?: readonly string[];
  readonly egressMode?: string;
  readonly ipFamily: "ipv4" | "ipv6";
  readonly serviceIpv4Cidr?: string;
  readonly logTypes: readonly string[];
  readonly secretsKeyArn?: string;
  readonly authenticationMode?: AuthenticationMode;
  /** AWS does not read these two back. */
  readonly creatorAdmin?: boolean;
  readonly selfManagedAddons?: boolean;
  readonly supportType?: "STANDARD" | "EXTENDED";
  readonly zonalShift?: boolean;
  readonly deletionProtection?: boolean;
  readonly autoMode?: { readonly nodePools: readonly string[]; readonly nodeRoleArn?: string };
  readonly remoteNodeCidrs: readonly string[];
  readonly remotePodCidrs: readonly string[];
  readonly scalingTier?: string;
  /** These three are in the shape of EKS's API. */
  readonly apiServerConfig?: JsonObject;
  readonly schedulerConfig?: JsonObject;
  readonly controllerManagerConfig?: JsonObject;
}

export interface LogGroup {
  readonly name: string;
  readonly retentionDays?: number;
}

export interface Addon {
  readonly cluster: string;
  readonly name: string;
  readonly version?: string;
  /** Offline only: the `latest`, or the part of a version, that it takes AWS to turn into `version`. */
  readonly unresolvedVersion?: string;
  readonly namespace?: string;
  readonly roleArn?: string;
  readonly podIdentities: readonly { readonly serviceAccount: string; readonly roleArn: string }[];
  /** `configurationValues`, parsed. */
  readonly configuration?: JsonObject;
  /** The same as JSON text, where `configuration` would round or respell a number. */
  readonly exactValues?: string;
  readonly resolveConflicts?: "NONE" | "OVERWRITE" | "PRESERVE";
  /** Observed only: it runs, but the last update must be made again. */
  readonly updateFailed?: true;
}

export interface FargateProfile {
  readonly cluster: string;
  readonly name: string;
  readonly roleArn: string;
  readonly subnetIds: readonly string[];
  readonly selectors: readonly { readonly namespace: string; readonly labels: Dict }[];
}

export const logGroupName = (clusterName: string): string => `/aws/eks/${clusterName}/cluster`;

const UNIT_SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };

/** `1h`, `60m` and `1h0m0s` are one duration. Other values are returned as they are. */
function inSeconds(value: unknown): unknown {
  if (typeof value !== "string" || !/^(\d+[hms])+$/.test(value)) return value;
  const parts = [...value.matchAll(/(\d+)([hms])/g)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** EKS fills in the settings that a request leaves out. */
function isWithin(want: unknown, have: unknown): boolean {
  if (want === undefined) return true;
  if (Array.isArray(want) && Array.isArray(have)) {
    return want.length === have.length && want.every((item) => have.some((it) => isWithin(item, it)));
  }
  if (!isRecord(want)) return same(inSeconds(want), inSeconds(have));
  return Object.entries(want).every(([key, item]) => isWithin(item, isRecord(have) ? have[key] : undefined));
}

const differ = (want: string | undefined, have: string | undefined) => Boolean(want && have && want !== have);

/** A key named by its alias may be read back by its own ARN. */
const isSameKey = (want: string | undefined, have: string | undefined) =>
  want === have || Boolean(want?.includes(":alias/") && have?.includes(":key/"));

function oneWayChanges(want: Cluster, have: Cluster) {
  const rank = ({ authenticationMode: mode }: Cluster) => (mode ? AUTHENTICATION_MODES.indexOf(mode) : Number.NaN);
  const changes: [refused: boolean, field: keyof Cluster, why: string][] = [
    [
      rank(want) < rank(have),
      "authenticationMode",
      `EKS moves only from ${AUTHENTICATION_MODES.join(" to ")}, never back.`,
    ],
    [
      differ(want.secretsKeyArn, have.secretsKeyArn) && !isSameKey(want.secretsKeyArn, have.secretsKeyArn),
      "secretsKeyArn",
      "A cluster keeps the key that first encrypted its secrets.",
    ],
    [
      differ(want.autoMode?.nodeRoleArn, have.autoMode?.nodeRoleArn),
      "autoMode",
      "The node role cannot change once Auto Mode is on.",
    ],
    [
      differ(want.egressMode, have.egressMode) && have.egressMode === "CUSTOMER_ROUTED",
      "egressMode",
      "A cluster cannot leave CUSTOMER_ROUTED.",
    ],
  ];
  return changes.filter(([refused]) => refused).map(([, field, why]) => ({ field, why }));
}

/** EKS allows no more. */
const MOST_PUBLIC_CIDRS = 40;

/** What opens does so at once, and what closes stays open. */
function keepingReach(want: Cluster, have: Cluster): Cluster | undefined {
  const [wanted = [], live = []] = [want.publicCidrs, have.publicAccess ? have.publicCidrs : []];
  const dropsRanges = wanted.length > 0 && !wanted.some(isWorld) && without(live, wanted).length > 0;
  const closes = (have.publicAccess && !want.publicAccess) || (have.privateAccess && !want.privateAccess);
  if (!dropsRanges && !closes) return undefined;
  const both = live.some(isWorld) ? live : unique([...live, ...wanted]).slice(0, MOST_PUBLIC_CIDRS);
  return {
    ...want,
    publicAccess: want.publicAccess || have.publicAccess,
    privateAccess: want.privateAccess || have.privateAccess,
    publicCidrs: dropsRanges ? both : want.publicCidrs,
  };
}

// `issuerHost` is the issuer without its scheme; `serviceCidr` and `dnsAddress` are of the cluster's own IP family.
export const CLUSTER_ATTRS = [
  "arn",
  "name",
  "endpoint",
  "certificateAuthority",
  "issuer",
  "issuerHost",
  "securityGroupId",
  "serviceCidr",
  "dnsAddress",
  "vpcId",
] as const;

export const cluster: KindInfo<Cluster> = {
  noun: "cluster",
  area: "cluster",
  supplied: "no",
  fields: {
    name: "never",
    version: "update",
    forceUpgrade: "ignore",
    rollsBackFrom: "ignore",
    rollbackMinutes: "ignore",
    roleArn: "never",
    subnetIds: "update",
    securityGroupIds: "update",
    publicAccess: "update",
    privateAccess: "update",
    publicCidrs: "update",
    egressMode: "update",
    ipFamily: "never",
    serviceIpv4Cidr: "never",
    logTypes: "update",
    secretsKeyArn: "update",
    authenticationMode: "update",
    creatorAdmin: "ignore",
    selfManagedAddons: "ignore",
    supportType: "update",
    zonalShift: "update",
    deletionProtection: "update",
    autoMode: "update",
    remoteNodeCidrs: "update",
    remotePodCidrs: "update",
    scalingTier: "update",
    apiServerConfig: "update",
    schedulerConfig: "update",
    controllerManagerConfig: "update",
  },
  liveWins: [
    "version",
    "publicCidrs",
    "egressMode",
    "serviceIpv4Cidr",
    "secretsKeyArn",
    "authenticationMode",
    "supportType",
    "zonalShift",
    "deletionProtection",
    "scalingTier",
    "apiServerConfig",
    "schedulerConfig",
    "controllerManagerConfig",
  ],
  satisfied: {
    // Asking for an older version would roll the cluster back, as when an upgrade ends between plan and apply.
    version: (want, have, { rollsBackFrom }) =>
      !want || !have || (minorOf(want) <= minorOf(have) && have !== rollsBackFrom),
    secretsKeyArn: isSameKey,
    autoMode: (want, have) => Boolean(want) === Boolean(have) && isWithin(want, have),
    apiServerConfig: isWithin,
    schedulerConfig: isWithin,
    controllerManagerConfig: isWithin,
  },
  forbids: oneWayChanges,
  keepingReach,
  volatile: ["publicAccess", "privateAccess", "publicCidrs", "logTypes", "autoMode", "securityGroupIds"],
  identity: (it) => it.name,
  attrs: CLUSTER_ATTRS,
  // A rule that names the cluster's own security group would keep EKS from deleting that group.
  outlives: ["nodes", "fargateProfile", "capability", "loadBalancer", "rule"],
  controlPlane: { runsNodes: (it) => Boolean(it.autoMode) },
};

export const logGroup: KindInfo<LogGroup> = {
  noun: "log group",
  area: "cluster",
  supplied: "found",
  fields: { name: "ignore", retentionDays: "update" },
  liveWins: ["retentionDays"],
  volatile: ["retentionDays"],
  identity: (it) => it.name,
  attrs: ["arn"],
  shareable: true,
  // While the cluster lives, EKS makes it again.
  outlives: ["cluster"],
};

export const addon: KindInfo<Addon> = {
  noun: "add-on",
  area: "add-ons",
  supplied: "no",
  fields: {
    cluster: "ignore",
    name: "ignore",
    version: "update",
    unresolvedVersion: "ignore",
    namespace: "replace",
    roleArn: "update",
    podIdentities: "update",
    configuration: "update",
    exactValues: "update",
    resolveConflicts: "ignore",
    updateFailed: "update",
  },
  // In Helm values, the order of a list matters, and an empty list is not an absent one.
  satisfied: {
    configuration: (want = {}, have = {}) => isDeepStrictEqual(want, have),
    exactValues: (want, have) => !want || !have || isDeepStrictEqual(unroundedValues(want), unroundedValues(have)),
  },
  liveWins: ["version", "namespace"],
  freeText: ["configuration", "exactValues"],
  identity: (it) => it.name,
  attrs: ["arn"],
  insideCluster: true,
};

export const fargateProfile: KindInfo<FargateProfile> = {
  noun: "Fargate profile",
  area: "nodes",
  supplied: "no",
  fields: { cluster: "ignore", name: "ignore", roleArn: "replace", subnetIds: "replace", selectors: "replace" },
  attrs: ["arn", "name"],
  createFirst: { nameLimit: 100 },
};
