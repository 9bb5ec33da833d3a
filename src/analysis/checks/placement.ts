// Where the pods of an add-on may run.
import { matchesWildcard } from "../../core/authorise.ts";
import { type Dict, isRecord } from "../../core/data.ts";
import { COREDNS_LABELS, selectsPod } from "../../model/addon-settings.ts";
import type { Truth } from "../reach/address.ts";
import type { Party, World } from "../reach/index.ts";
import { clusterParties, runsPods } from "../reach/parties.ts";
import { addonNamed, isWindows, nodeSetOf, templateOf } from "./inspection.ts";

interface Deployment {
  readonly namespace?: string;
  /** The key of its values under which its scheduling is set. */
  readonly under?: string;
  readonly labels?: Dict;
  /** If it has more than one by default. */
  readonly replicas?: number;
}

/** Unless their values say otherwise, these tolerate only the taint that is meant for add-ons. */
const DEPLOYMENTS = new Map<string, Deployment>([
  ["coredns", { labels: COREDNS_LABELS, replicas: 2 }],
  ["metrics-server", { replicas: 2 }],
  ["snapshot-controller", {}],
  ["aws-ebs-csi-driver", { under: "controller", replicas: 2 }],
  ["aws-fsx-csi-driver", { under: "controller" }],
  ["cert-manager", { namespace: "cert-manager" }],
  ["external-dns", { namespace: "external-dns" }],
  ["kube-state-metrics", { namespace: "kube-state-metrics" }],
]);
const CRITICAL = [{ key: "CriticalAddonsOnly", operator: "Exists" }];

export const isKnownDeployment = (addon: string): boolean => DEPLOYMENTS.has(addon);

export const namespaceOf = (world: World, addon: string): string =>
  addonNamed(world, addon)?.props.namespace ?? DEPLOYMENTS.get(addon)?.namespace ?? "kube-system";

/** Labels that Kubernetes and EKS put on nodes themselves. */
const BUILT_IN_LABEL = /(kubernetes\.io|k8s\.io|amazonaws\.com|k8s\.aws)\//;

const userDataOf = (world: World, party: Party) => templateOf(world, party)?.userData ?? "";

function hasLabel(world: World, party: Party, key: string, value: unknown): Truth {
  const { source } = party;
  if (key === "kubernetes.io/os") return value === "linux";
  const labels = source?.kind === "nodegroup" ? source.props.labels : {};
  if (Object.hasOwn(labels, key)) return labels[key] === value;
  // Other groups have their labels only in their user data.
  const userData = userDataOf(world, party);
  if (userData.includes(`${key}=${value}`)) return true;
  return party.kind !== "nodegroup" || BUILT_IN_LABEL.test(key) || userData.includes(key) ? undefined : false;
}

/** As kubelet's flag has it, `key=value:Effect`, or Bottlerocket's settings, `key = ["value:Effect"]`. */
const TAINT = /(?<![\w./-])([\w./-]+)"?(?: ?=[\s["]*([\w.-]*))?:(NoSchedule|NoExecute)/g;

function taintsOf(world: World, party: Party) {
  const text = userDataOf(world, party);
  const written = /:No(Schedule|Execute)/.test(text) ? text.replace(/-taints=|_TAINTS=/g, " ").matchAll(TAINT) : [];
  return [
    ...(party.source?.kind === "nodegroup" ? party.source.props.taints : []),
    ...Array.from(written, ([, key, value, effect]) => ({ key, value, effect })),
  ].filter((it) => it.effect !== "PreferNoSchedule");
}

const tolerates = (it: unknown, taint: { key?: string; value?: string; effect?: string }) =>
  isRecord(it) &&
  (!it.effect || it.effect === taint.effect) &&
  (it.operator === "Exists"
    ? !it.key || it.key === taint.key
    : it.key === taint.key && String(it.value ?? "") === (taint.value ?? ""));

function schedulingOf(world: World, addon: string): Record<string, unknown> {
  const { configuration = {} } = addonNamed(world, addon)?.props ?? {};
  const under = DEPLOYMENTS.get(addon)?.under;
  const values = under ? configuration[under] : configuration;
  return isRecord(values) ? values : {};
}

export function replicasOf(world: World, addon: string): number {
  const { replicaCount, replicas } = schedulingOf(world, addon);
  return Number(replicaCount ?? replicas ?? DEPLOYMENTS.get(addon)?.replicas ?? 1);
}

/** Each thing that could keep the add-on's pods away: whether they get past it, and what to say if not. */
function hurdlesOf(world: World, party: Party, addon: string): [Truth, string][] {
  const { nodeSelector, affinity, tolerations, podLabels } = schedulingOf(world, addon);
  const { source } = party;
  const selectors = source?.kind === "fargateProfile" ? source.props.selectors : undefined;
  const [namespace, labels] = [namespaceOf(world, addon), DEPLOYMENTS.get(addon)?.labels];
  const mayMatch = (!labels || podLabels) && selectors?.some((it) => matchesWildcard(it.namespace, namespace));
  const allowed: unknown[] = Array.isArray(tolerations) ? tolerations : CRITICAL;
  return [
    [!selectors || selectsPod(selectors, namespace, labels) || (mayMatch ? undefined : false), "does not select it"],
    [!isWindows(world, party), "runs Windows"],
    ...taintsOf(world, party).map((taint): [Truth, string] => [
      allowed.some((it) => tolerates(it, taint)),
      `has the taint ${taint.key}`,
    ]),
    [isRecord(affinity) && affinity.nodeAffinity ? undefined : true, ""],
    ...Object.entries(isRecord(nodeSelector) ? nodeSelector : {}).map((label): [Truth, string] => [
      hasLabel(world, party, ...label),
      "does not match its nodeSelector",
    ]),
  ];
}

export function mayHost(world: World, party: Party, addon: string): Truth {
  const truths = hurdlesOf(world, party, addon).map(([passes]) => passes);
  return truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
}

/** It follows the party's name in a sentence. */
export const obstacleOf = (world: World, party: Party, addon: string): string | undefined =>
  hurdlesOf(world, party, addon).find(([passes]) => passes === false)?.[1];

/** A running group keeps its size, whatever the file's `desiredCapacity`. */
function hasNodes({ facts }: World, party: Party): boolean {
  const group = nodeSetOf(party);
  if (!group) return true;
  const { desiredSize } = (facts.byId(group.kind, group.id) ?? group).props;
  return group.props.maxSize > 0 && Math.max(desiredSize, group.props.minSize) > 0;
}

/** The compute that has nodes, or makes them on demand, and may run the add-on. */
export const hostsOf = (world: World, addon: string): Party[] =>
  clusterParties(world).filter((it) => runsPods(it) && hasNodes(world, it) && mayHost(world, it, addon) !== false);
