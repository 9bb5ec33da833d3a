// The fields of a node group that go into its user data.
import { stringify } from "yaml";
import { KUBELET_NEEDS } from "../../config/rules/node-settings.ts";
import { type Dict, filterKeys, type JsonObject, same, stringsIn } from "../../core/data.ts";
import type { Taint } from "../../model/kinds/nodes.ts";
import { type Essence, registration, table } from "../user-data/essence.ts";
import { tidy } from "./reading.ts";

interface Node {
  readonly family: string;
  readonly custom: boolean;
  /** Set for a managed group, which has labels and taints of its own and no `kubeletExtraConfig`. */
  readonly managed?: { readonly labels: Dict; readonly taints: readonly Taint[] };
}

const said = (settings: JsonObject) => (Object.keys(settings).length ? settings : undefined);

function bottlerocket({ settings: all, maxPods }: Essence, podsInField: boolean) {
  const kubernetes = { ...table(all.kubernetes), "max-pods": maxPods };
  const settings: JsonObject = podsInField || !maxPods ? all : { ...all, kubernetes };
  const { "host-containers": containers, ...rest } = settings;
  const enabled = [true, false].find((enabled) => same(containers, { admin: { enabled } }));
  return { enableAdminContainer: enabled, settings: said(enabled === undefined ? settings : rest) };
}

/** Another tool's NodeConfig, less what the other fields say. */
function restOf({ nodeConfig = {} }: Essence, { managed }: Node, inFields: (key: string) => boolean) {
  const { config, flags, ...more } = table(nodeConfig.kubelet);
  function isSaid(flag: string): boolean {
    if (flag.startsWith("--max-pods=")) return inFields("maxPods");
    const { labels, taints } = registration(flag);
    const isOnGroup =
      !managed ||
      (Object.keys(labels).every((key) => key in managed.labels || /^(alpha\.eksctl|eks\.amazonaws)\./.test(key)) &&
        taints.every(({ key }) => managed.taints.some((it) => it.key === key)));
    return /^--(node-labels|register-with-taints)=/.test(flag) && isOnGroup;
  }
  const kubelet = {
    ...more,
    config: said(filterKeys(table(config), (key) => !inFields(key))),
    flags: tidy(stringsIn(flags).filter((it) => !isSaid(it))),
  };
  const spec = { ...nodeConfig, kubelet: same(kubelet, {}) ? undefined : kubelet };
  if (same(spec, {})) return undefined;
  return stringify({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec }, { version: "1.1", lineWidth: 0 });
}

export function bootFields(essence: Essence, node: Node) {
  const { family, custom, managed } = node;
  // With its own image, a managed group may not set maxPodsPerNode.
  const podsInField = !(managed && custom);
  const maxPodsPerNode = podsInField ? essence.maxPods : undefined;
  if (family.startsWith("Bottlerocket")) return { maxPodsPerNode, bottlerocket: bottlerocket(essence, podsInField) };

  const inFields = (key: string) => (key === "maxPods" ? podsInField : !managed && !KUBELET_NEEDS.includes(key));
  const joins = custom ? (essence.override ?? essence.joining) : managed ? undefined : essence.override;
  const usesNodeadm = family === "AmazonLinux2023";
  return {
    maxPodsPerNode,
    preBootstrapCommands: essence.scripts,
    overrideBootstrapCommand: essence.nodeConfig
      ? restOf(essence, node, inFields)
      : usesNodeadm
        ? essence.override
        : joins,
    kubeletExtraConfig: said(filterKeys(essence.kubelet, inFields)),
    clusterDNS: managed ? undefined : essence.clusterDNS,
  };
}
