// Whether the pods of an add-on's Deployment find a node.
import type * as Eks from "@aws-sdk/client-eks";
import { parse } from "yaml";
import { nodesOf } from "../kubernetes/nodes.ts";
import type { Context } from "../service.ts";
import type { Machine } from "./other-services.ts";
import type { Addon, Cluster } from "./state.ts";

interface Scheduling {
  readonly tolerations?: readonly Partial<Record<"key" | "operator" | "value" | "effect", string>>[];
  readonly nodeSelector?: Record<string, string>;
  readonly podLabels?: Record<string, string>;
}

const COREDNS = { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" };

const matches = (pattern = "", text: string) =>
  new RegExp(
    `^${pattern
      .replace(/[^\w*?-]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", ".")}$`,
  ).test(text);

function schedulingOf({ addonName, configurationValues }: Addon): Scheduling {
  const values = parse(configurationValues ?? "") ?? {};
  const stated = (addonName.endsWith("-csi-driver") ? values.controller : values) ?? {};
  const key = addonName === "aws-efs-csi-driver" ? undefined : "CriticalAddonsOnly";
  return {
    ...stated,
    tolerations: Array.isArray(stated.tolerations) ? stated.tolerations : [{ key, operator: "Exists" }],
  };
}

function takes(
  group: Pick<Eks.Nodegroup, "nodegroupName" | "amiType" | "labels" | "taints">,
  { tolerations = [], nodeSelector }: Scheduling,
): boolean {
  const isTolerated = ({ key, value = "", effect }: Eks.Taint) =>
    effect === "PREFER_NO_SCHEDULE" ||
    tolerations.some(
      (it) =>
        (!it?.effect || it.effect.toUpperCase() === effect?.replace("_", "")) &&
        (it?.operator === "Exists" ? (it.key || key) === key : it?.key === key && String(it.value ?? "") === value),
    );
  const labels: Record<string, string | undefined> = {
    ...group.labels,
    "eks.amazonaws.com/nodegroup": group.nodegroupName,
  };
  // The other labels that Kubernetes and EKS give a node are not modelled, and so match.
  const hasLabel = ([key, value]: [string, string]) =>
    key in labels ? labels[key] === value : /(kubernetes\.io|k8s\.io|amazonaws\.com|k8s\.aws)\//.test(key);
  return (
    !group.amiType?.startsWith("WINDOWS") &&
    (group.taints ?? []).every(isTolerated) &&
    Object.entries(nodeSelector ?? {}).every(hasLabel)
  );
}

/** The nodes that have no address for a pod. The CNI starts all the same, so they are Ready. */
async function withoutPrefix(cluster: Cluster, context: Context): Promise<Machine[]> {
  const { env } = parse(cluster.addons["vpc-cni"]?.configurationValues ?? "") ?? {};
  const isIpv6 = cluster.view.kubernetesNetworkConfig?.ipFamily === "ipv6";
  if (env?.ENABLE_PREFIX_DELEGATION !== "true" || env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG === "true" || isIpv6)
    return [];
  const nodes = await nodesOf(cluster, context);
  const lacks = await Promise.all(
    nodes.map((it) => context.around.lacksPrefix?.(it.id, env.ENABLE_SUBNET_DISCOVERY !== "false")),
  );
  return nodes.filter((_, at) => lacks[at]);
}

export async function canRunPods(cluster: Cluster, addon: Addon, context: Context): Promise<boolean> {
  const scheduling = schedulingOf(addon);
  const own = addon.addonName === "coredns" ? COREDNS : { "app.kubernetes.io/name": addon.addonName };
  const labels = Object.entries({ ...own, ...scheduling.podLabels });
  const selects = (selector: Eks.FargateProfileSelector) =>
    matches(selector.namespace, addon.namespaceConfig?.namespace ?? "") &&
    Object.entries(selector.labels ?? {}).every(([key, value]) =>
      labels.some((label) => matches(key, label[0]) && matches(value, label[1])),
    );
  const starved = await withoutPrefix(cluster, context);
  const starvedIn = (name?: string) => starved.filter((it) => it.nodegroup === name).length;
  return (
    Boolean(cluster.view.computeConfig?.nodePools?.length) ||
    Object.values(cluster.fargateProfiles).some((it) => it.status === "ACTIVE" && it.selectors?.some(selects)) ||
    Object.values(cluster.nodegroups).some(
      ({ view }) =>
        ["ACTIVE", "UPDATING"].includes(view.status) &&
        view.scalingConfig.desiredSize > starvedIn(view.nodegroupName) &&
        takes(view, scheduling),
    ) ||
    (await nodesOf(cluster, context)).some(({ id, ready, nodegroup }) => {
      const group = nodegroup && cluster.nodegroups[nodegroup]?.view;
      return ready && !starved.some((it) => it.id === id) && (!group || takes(group, scheduling));
    })
  );
}
