import type * as Eks from "@aws-sdk/client-eks";
import { SECOND } from "../../core/clock.ts";
import { type Context, lookUp } from "../service.ts";
import { inUse, notFound } from "./refusals.ts";
import { dated, listed } from "./replies.ts";
import { type Cluster, clusterNamed, schedule, type Target, type Update } from "./state.ts";

/** A status turns to UPDATING only some time after the update began. */
const STATUS_LAG = 10 * SECOND;

const isFor = (update: Target, target: Target) =>
  (["nodegroupName", "addonName", "capabilityName"] as const).every((name) => update[name] === target[name]);

const updatesOf = (cluster: Cluster, target: Target) =>
  Object.values(cluster.updates).filter((it) => isFor(it, target));

export function checkIdle(cluster: Cluster, doing: string, target: Target = {}): void {
  const running = updatesOf(cluster, target).find(({ view }) => view.status === "InProgress");
  const what = target.nodegroupName ?? target.addonName ?? target.capabilityName ?? `cluster ${cluster.view.name}`;
  if (running) inUse(`Cannot ${doing} because ${what} currently has update ${running.view.id} in progress`);
}

export function forgetUpdates(cluster: Cluster, target: Target): void {
  for (const { view } of updatesOf(cluster, target)) delete cluster.updates[view.id];
}

export interface Change {
  readonly type: Eks.UpdateType;
  readonly ms: number;
  readonly patch: object;
  readonly params?: Eks.UpdateParam[];
  /** Why it is bound to fail. */
  readonly failure?: Eks.ErrorDetail | undefined;
}

const FAULTS = {
  cluster: { errorCode: "Unknown", errorMessage: "The update failed because of an internal error." },
  nodegroup: {
    errorCode: "NodeCreationFailure",
    errorMessage: "Couldn't proceed with upgrade process as new nodes are not joining node group",
  },
  addon: { errorCode: "AdmissionRequestDenied", errorMessage: "An admission webhook denied the request." },
} as const;

export function startUpdate(cluster: Cluster, target: Target, change: Change, context: Context): Update["view"] {
  const { type, params = [], patch, ms } = change;
  const id = context.uuid();
  const view: Update["view"] = { id, type, params, status: "InProgress", createdAt: context.now, errors: [] };
  const fault = FAULTS[target.nodegroupName ? "nodegroup" : target.addonName ? "addon" : "cluster"];
  cluster.updates[id] = { ...target, view, patch, failure: change.failure ?? (context.doomed() ? fault : undefined) };
  if (ms > STATUS_LAG) schedule(context, STATUS_LAG, cluster, { step: "updateShows", name: id });
  schedule(context, ms, cluster, { step: "updateEnds", name: id });
  return view;
}

export const updateOperations = {
  DescribeUpdate(input: Eks.DescribeUpdateRequest, context: Context) {
    const update = lookUp(clusterNamed(input.name, context).updates, input.updateId);
    // The update of a node group, add-on or capability is found only together with that name.
    return update && isFor(update, input)
      ? { update: dated(update.view) }
      : notFound(`No update found for ID: ${input.updateId}`);
  },

  ListUpdates(input: Eks.ListUpdatesRequest, context: Context) {
    const cluster = clusterNamed(input.name, context);
    const { nodegroupName, addonName } = input;
    if (nodegroupName && !lookUp(cluster.nodegroups, nodegroupName))
      notFound(`No node group found for name: ${nodegroupName}.`);
    if (addonName && !lookUp(cluster.addons, addonName))
      notFound(`No addon: ${addonName} found in cluster: ${input.name}`);
    // AWS promises no order, so the newest is not put last.
    const ids = updatesOf(cluster, input).map(({ view }) => view.id);
    return listed("updateIds", ids.sort(), input, context);
  },
};
