import type { KubeReply } from "../../core/backend.ts";
import { SECOND } from "../../core/clock.ts";
import { isRecord } from "../../core/data.ts";
import { failure, type KubeObject, keyOf, type Store, success } from "./store.ts";

const REPLACEMENT_READY = 30 * SECOND;

export const nodeOfPod = ({ spec }: KubeObject): string => (isRecord(spec) ? String(spec.nodeName ?? "") : "");

const budgetsOf = ({ budgets }: Store, { metadata }: KubeObject) =>
  budgets.filter(
    ({ namespace, matchLabels }) =>
      namespace === metadata.namespace &&
      Object.entries(matchLabels).every(([key, value]) => metadata.labels?.[key] === value),
  );

/** A pod on the node that no amount of waiting lets go. */
export const blockedPodOn = (store: Store, node: string): KubeObject | undefined =>
  Object.values(store.objects.pods).find(
    (pod) => nodeOfPod(pod) === node && budgetsOf(store, pod).some((it) => it.disruptionsAllowed === 0),
  );

export function evict(store: Store, pod: KubeObject, now: number): KubeReply {
  const [budget, another] = budgetsOf(store, pod);
  if (another)
    return failure(
      500,
      "InternalError",
      "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
    );
  if (budget) {
    budget.evictedAt = budget.evictedAt.filter((at) => now - at < REPLACEMENT_READY);
    const cause = {
      reason: "DisruptionBudget",
      message: `The disruption budget ${budget.name} allows no more disruptions`,
    };
    if (budget.evictedAt.length >= budget.disruptionsAllowed)
      return failure(429, "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.", {
        causes: [cause],
      });
    budget.evictedAt.push(now);
  }
  delete store.objects.pods[keyOf(pod.metadata)];
  return success(201);
}
