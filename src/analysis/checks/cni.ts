// The settings of the VPC CNI, and the addresses that it takes for a node under them.
import { isRecord, same, valueAt } from "../../core/data.ts";
import type { InstanceType } from "../../model/facts.ts";
import type { World } from "../world.ts";
import { addonNamed, type Check, type Inspection, listed, vpcOf } from "./inspection.ts";
import { describedTypes, groupsOf, type Launch } from "./launches.ts";

export const PREFIX_SIZE = 16;
/** Pods on a node, at Kubernetes' usual limit. */
const MOST_PODS = 110;
/** aws-node and kube-proxy use their node's address. */
const HOST_PODS = 2;

export function cniOf(world: World) {
  const addon = addonNamed(world, "vpc-cni");
  const values = addon?.props.configuration;
  const env = (name: string) => valueAt(values, `env.${name}`)?.toString();
  const count = (name: string, usual = 0) => Math.max(Number(env(name) || usual) || 0, 0);
  const subnets = valueAt(values, "eniConfig.create") ? valueAt(values, "eniConfig.subnets") : undefined;
  const before = world.facts.byId("addon", addon?.id);
  return {
    addon,
    env,
    /** The plan gives a running add-on other values. */
    changes: before !== undefined && !same(before.props.configuration, values),
    ipv6: world.cluster?.props.ipFamily === "ipv6",
    prefixes: env("ENABLE_PREFIX_DELEGATION") === "true",
    hadPrefixes: String(valueAt(before?.props.configuration, "env.ENABLE_PREFIX_DELEGATION")) === "true",
    custom: env("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG") === "true",
    /** With custom networking: the subnet of each ENIConfig that the add-on makes, by its name. */
    podSubnets: new Map(
      Object.entries(isRecord(subnets) ? subnets : {}).map(([name, it]) => [name, String(valueAt(it, "id"))]),
    ),
    warmIps: count("WARM_IP_TARGET"),
    leastIps: count("MINIMUM_IP_TARGET"),
    warmInterfaces: count("WARM_ENI_TARGET", 1),
    warmPrefixes: count("WARM_PREFIX_TARGET", 1),
  };
}

export type Cni = ReturnType<typeof cniOf>;

/** As the user data of any family spells it. */
export const maxPodsOf = ({ template }: Launch): number | undefined =>
  Number(/max[-_]?pods["']?\s*[:=]\s*["']?(\d+)/i.exec(template?.userData ?? "")?.[1]) || undefined;

/** Windows nodes get their addresses from the control plane. */
export const runsCni = (launch: Launch): boolean => !launch.windows;

type Shape = Pick<InstanceType, "interfaces" | "addressesPerInterface" | "supports">;

/** On a type that is not Nitro, the CNI falls back to single addresses. */
export const takesPrefixes = (cni: Cni, type: Shape | undefined): boolean =>
  cni.prefixes && type?.supports?.nitro !== false;

/** Each interface keeps one address for itself, and custom networking leaves the first interface to the node. */
const podAddresses = (cni: Cni, type: Shape) =>
  (type.interfaces - Number(cni.custom)) *
  (type.addressesPerInterface - 1) *
  (takesPrefixes(cni, type) ? PREFIX_SIZE : 1);

/** The addresses that a node full of pods holds, besides its own: the pods', those kept warm and the interfaces'. */
export function addressesFor(cni: Cni, type: Shape, maxPods: number | undefined): number {
  const room = podAddresses(cni, type);
  const pods = Math.min(room, (maxPods ?? MOST_PODS) - HOST_PODS);
  const perInterface = Math.max(type.addressesPerInterface - 1, 1);
  const unit = takesPrefixes(cni, type) ? PREFIX_SIZE : perInterface;
  const warm = takesPrefixes(cni, type) ? cni.warmPrefixes : cni.warmInterfaces;
  // Either target for addresses overrules those for interfaces and prefixes.
  const wanted =
    cni.warmIps || cni.leastIps ? Math.max(pods + cni.warmIps, cni.leastIps) : (Math.ceil(pods / unit) + warm) * unit;
  const held = Math.min(room, wanted);
  if (takesPrefixes(cni, type)) return Math.ceil(held / PREFIX_SIZE) * PREFIX_SIZE;
  return held + Math.ceil(held / perInterface) - Number(!cni.custom);
}

/** The kubelet's limit, if that is known. With prefixes, EKS and the images each work it out in their own way. */
export const podLimitOf = (cni: Cni, launch: Launch, type: Shape): number | undefined =>
  maxPodsOf(launch) ?? (cni.prefixes || cni.ipv6 ? undefined : podAddresses(cni, type) + HOST_PODS);

function checkMaxPods(it: Inspection, cni: Cni, launch: Launch): void {
  const maxPods = maxPodsOf(launch);
  if (!maxPods || cni.ipv6 || !(launch.changes || cni.changes)) return;
  const [type] = describedTypes(it, launch).sort((a, b) => podAddresses(cni, a) - podAddresses(cni, b));
  const most = type && podAddresses(cni, type) + HOST_PODS;
  if (!most || maxPods <= most) return;
  it.report("max-pods-too-high", {
    message: `Node group ${launch.name} allows ${maxPods} pods on a node, but the CNI has addresses for ${most} on ${type.name}. The others would be scheduled and never start.`,
    fix: `Allow ${most} or fewer${cni.prefixes ? "" : ', or set env.ENABLE_PREFIX_DELEGATION to "true" in the configurationValues of vpc-cni'}.`,
    path: [...launch.path, "maxPodsPerNode"],
  });
}

export const cniSettings: Check = (it) => {
  const { world } = it;
  const cni = cniOf(world);
  if (!cni.addon) return;
  const groups = groupsOf(it).filter(runsCni);
  const path = it.pathOf(cni.addon, "configurationValues");
  // No message quotes a value, which may have come from the environment.
  const refuse = (message: string, fix: string, severity?: "warning") =>
    it.report("cni-settings", { message, fix, path, ...(severity && { severity }) });

  if (cni.prefixes && !cni.warmPrefixes && !cni.warmIps && !cni.leastIps)
    refuse(
      "With prefix delegation, aws-node exits unless a warm or minimum target is above 0.",
      "Set WARM_PREFIX_TARGET to 1, or set WARM_IP_TARGET.",
    );
  if (cni.ipv6 && cni.env("ENABLE_PREFIX_DELEGATION") === "false")
    refuse("In an IPv6 cluster, aws-node exits without prefix delegation.", "Remove ENABLE_PREFIX_DELEGATION.");
  for (const launch of groups) checkMaxPods(it, cni, launch);
  if (!cni.custom || !cni.podSubnets.size || !world.facts.online) return;

  const zones = new Set(groups.flatMap((launch) => launch.zones));
  for (const [name, id] of cni.podSubnets) {
    const subnet = world.byId("subnet", id)?.props;
    if (!subnet || subnet.vpcId !== vpcOf(world, cni.addon))
      refuse(
        `${zones.has(name) ? `The ENIConfig ${name}` : "An ENIConfig"} names a subnet that is not in the cluster's VPC.`,
        "Correct eniConfig.subnets.",
        zones.has(name) ? undefined : "warning",
      );
    else if (zones.has(name) && subnet.zone !== name)
      refuse(`The ENIConfig ${name} names a subnet in ${subnet.zone}.`, `Name a subnet in ${name}.`);
  }
  const bare = [...zones].filter((zone) => !cni.podSubnets.has(zone));
  if (bare.length && cni.env("ENI_CONFIG_LABEL_DEF")?.endsWith("/zone"))
    refuse(
      `Nodes in ${listed(bare)} get no ENIConfig from the add-on, and are not ready without one.`,
      "Add those zones to eniConfig.subnets.",
      "warning",
    );
};
