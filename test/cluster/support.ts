import { clusterFile } from "../support/world.ts";

export const workers = { name: "workers", minSize: 1, maxSize: 3 };

/** A cluster at `version` with one managed group. */
export const fileAt = (version, { metadata = {}, ...more } = {}) =>
  clusterFile({ metadata: { version, ...metadata }, managedNodeGroups: [workers], ...more });

export const liveCluster = async (it) => (await it.aws("eks:DescribeCluster", { name: "demo" })).cluster;

export const liveAddon = async (it, addonName) =>
  (await it.aws("eks:DescribeAddon", { clusterName: "demo", addonName })).addon;

export const liveGroup = async (it, nodegroupName = "workers") =>
  (await it.aws("eks:DescribeNodegroup", { clusterName: "demo", nodegroupName })).nodegroup;

export const idsOf = ({ findings }, severity = "error") =>
  findings.filter((it) => it.severity === severity).map((it) => it.id);

/** The writes that succeeded while `action` ran, of the operations that match. */
export const writesDuring = async (it, operations, action) =>
  (await it.callsDuring(action)).filter((call) => call.write && !call.error && operations.test(call.operation));

/** Options under which `edit` may change the reply to one operation. */
export const rewriting = ({ sandbox }, operation, edit) => ({
  backend: {
    ...sandbox,
    async aws(...call) {
      const reply = await sandbox.aws(...call);
      return call[1] === operation ? edit(reply) : reply;
    },
  },
});

/** Applies `file`, and stops as on Ctrl-C once `count` writes that match have been made. */
export async function applyUntil(it, file, operations, count = 1) {
  const stop = new AbortController();
  let left = count;
  const onEvent = (event) => {
    if (event.type === "call" && operations.test(event.call) && !event.error && --left === 0) stop.abort();
  };
  return it.apply(file, { signal: stop.signal, onEvent, allowDestructive: true }).then(
    () => "finished",
    (error) => (error.code === "interrupted" ? "stopped" : Promise.reject(error)),
  );
}
