import { unique } from "../../core/data.ts";
import type { Cluster } from "../eks/state.ts";
import type { Machine } from "../eks/surroundings.ts";
import type { Context } from "../service.ts";
import { lookUp } from "../service.ts";
import { identityOf } from "./identity.ts";
import { nodeOfPod } from "./pods.ts";
import { keyOf, save } from "./store.ts";

export const hasNetworkPlugin = ({ selfManaged, addons }: Cluster): boolean =>
  selfManaged.includes("vpc-cni") || ["ACTIVE", "UPDATING", "UPDATE_FAILED"].includes(addons["vpc-cni"]?.status ?? "");

/** The running machines that the cluster lets in. */
export async function nodesOf(cluster: Cluster, context: Context): Promise<(Machine & { ready: boolean })[]> {
  const machines = (await context.around.machines(cluster.view.name)).flatMap((machine) => {
    const group = lookUp(cluster.nodegroups, machine.nodegroup);
    const roleArn = group?.view.nodeRole ?? machine.roleArn;
    return roleArn && !group?.issue ? [{ ...machine, roleArn, ready: hasNetworkPlugin(cluster) }] : [];
  });
  const admitted = new Set<string>();
  for (const arn of unique(machines.map((it) => it.roleArn)))
    if ((await identityOf(cluster, arn, context))?.groups.includes("system:nodes")) admitted.add(arn);
  return machines.filter((it) => admitted.has(it.roleArn));
}

/** Registers new machines as nodes, and drops the nodes of those that have gone, with their pods. */
export async function syncNodes(cluster: Cluster, context: Context): Promise<void> {
  const store = cluster.kubernetes;
  const { nodes, pods } = store.objects;
  const gone = new Set(Object.keys(nodes));
  for (const { id, zone, instanceType, nodegroup, privateDnsName: name, ready } of await nodesOf(cluster, context)) {
    const key = keyOf({ name });
    const providerID = `aws:///${zone}/${id}`;
    const status = {
      conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
      addresses: [{ type: "InternalDNS", address: name }],
    };
    const known = nodes[key];
    // A new machine may get the address, and so the name, of one that has gone.
    if (known && (known.spec as { providerID?: string } | undefined)?.providerID === providerID) {
      gone.delete(key);
      nodes[key] = { ...known, status };
      continue;
    }
    const labels = {
      "kubernetes.io/hostname": name,
      "topology.kubernetes.io/zone": zone,
      "node.kubernetes.io/instance-type": instanceType,
      ...(nodegroup && {
        "eks.amazonaws.com/nodegroup": nodegroup,
        ...lookUp(cluster.nodegroups, nodegroup)?.view.labels,
      }),
    };
    if (gone.delete(key)) drop(key);
    save(store, "nodes", { metadata: { name, labels }, spec: { providerID }, status }, context);
  }
  for (const key of gone) drop(key);

  function drop(node: string) {
    delete nodes[node];
    for (const [key, pod] of Object.entries(pods)) if (keyOf({ name: nodeOfPod(pod) }) === node) delete pods[key];
  }
}
