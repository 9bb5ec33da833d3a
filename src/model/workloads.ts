// What runs in a cluster, as far as it decides whether a node may go.
import type { Dict } from "../core/data.ts";

export interface Node {
  readonly name: string;
  readonly instance: string;
  readonly zone: string;
  readonly labels: Dict;
  /** Its kubelet's Kubernetes version, such as `1.34`. */
  readonly version?: string;
  readonly ready: boolean;
  readonly cordoned: boolean;
  readonly cordonedByUs: boolean;
}

export interface Pod {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly node: string;
  readonly labels: Dict;
  readonly controlled: boolean;
  /** It is never restarted, as the pods of CI jobs are not. */
  readonly runsOnce: boolean;
  /** It mounts a persistent volume claim, which may tie it to its zone. */
  readonly usesClaim: boolean;
  /** What its node selector and its required node affinity ask of a node's labels. */
  readonly placement: readonly Requirement[];
  /** For one that is stopping: when its grace period ends. */
  readonly leavesAt?: number;
}

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

export interface Budget {
  readonly namespace: string;
  readonly name: string;
  readonly selector: readonly Requirement[];
  readonly disruptionsAllowed: number;
  /** An operator keeps it. Some hold theirs at zero, and move their pods when they see the cordon. */
  readonly operated: boolean;
}

/** A Deployment, a StatefulSet or a DaemonSet, and how many of its pods there should be and are. */
export interface Workload {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly wanted: number;
  readonly available: number;
  /** A Deployment that still has pods of an earlier revision. */
  readonly rollingOut: boolean;
}

/** A persistent volume that is bound to a claim. Its pod can run only in these zones, and on a node that meets `pins`. */
export interface ClaimedVolume {
  readonly claim: string;
  readonly zones: readonly string[];
  readonly pins: readonly Requirement[];
}

export const exactly = (labels: Dict = {}): Requirement[] =>
  Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] }));

export function meets(labels: Dict, { key, operator, values = [] }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  const holds = value !== undefined && (operator.endsWith("In") ? values.includes(value) : true);
  return holds === (operator === "In" || operator === "Exists");
}

export const protects = ({ namespace, selector }: Budget, pod: Pod): boolean =>
  pod.namespace === namespace && selector.every((it) => meets(pod.labels, it));

/** A DaemonSet, a Deployment or a Helm release. */
export interface Program {
  readonly title: string;
  /** Its images, its chart, and the name that its labels give it. */
  readonly sources: readonly string[];
  readonly version?: string;
}

/** On the device plugins that keelson installs. It is part of the stored format. */
export const BUILT_IN_LABEL = "keelson/built-in";

/** Karpenter's chart or image. */
export const KARPENTER_SOURCE = /(^|\/)karpenter(\/controller[:@]|$)/;

/** What `import` gives as `karpenter.version` where it finds none. It is never installed. */
export const UNKNOWN_VERSION = "0.0.0-unknown";

export const karpenterAmong = (programs: readonly Program[] | null | undefined): Program | undefined =>
  programs?.find((it) => it.version && it.sources.some((name) => KARPENTER_SOURCE.test(name)));
