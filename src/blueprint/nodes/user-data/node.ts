import type { Taint } from "../../../config/spec.ts";
import { compareText, type Dict, isRecord, sortBy } from "../../../core/data.ts";
import type { GroupSpec } from "../group.ts";

/** How a node finds its cluster. The values may be references, so they are quoted but never encoded. */
export interface Joining {
  readonly name: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly serviceCidr: string;
}

/** All that user data is made from. */
export interface Node
  extends Pick<
    GroupSpec,
    | "taints"
    | "maxPodsPerNode"
    | "clusterDNS"
    | "kubeletExtraConfig"
    | "preBootstrapCommands"
    | "overrideBootstrapCommand"
    | "bottlerocket"
  > {
  /** Unset where EKS adds the joining itself, labels and taints included. */
  readonly cluster?: Joining;
  readonly labels: Dict;
}

/** With keys in order and no nulls, so that rearranging a file recycles no node. */
export function tidy<T>(value: T): T {
  const present = (item: unknown) => item !== null && item !== undefined;
  if (Array.isArray(value)) return value.filter(present).map(tidy) as T;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => present(item));
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)).map(([key, item]) => [key, tidy(item)])) as T;
}

export const sortedTaints = (taints: readonly Taint[]): Taint[] => sortBy(taints, (it) => `${it.key} ${it.effect}`);

export const labelList = ({ labels }: Node): string =>
  Object.entries(tidy(labels))
    .map(([key, value]) => `${key}=${value}`)
    .join();

export const taintList = ({ taints }: Node): string =>
  sortedTaints(taints)
    .map(({ key, value, effect }) => `${key}=${value}:${effect}`)
    .join();
