import type * as Eks from "@aws-sdk/client-eks";
import { contains, overlaps, parseCidr, relates, WORLD_V4 } from "../../core/cidr.ts";
import { unique, without } from "../../core/data.ts";
import { REFUSED_ZONES } from "../ec2/zones.ts";
import { type Context, lookUp, refuse } from "../service.ts";
import { passedRole, subnetsIn, trusts } from "./references.ts";
import { checkChoice, checkQuota, invalid } from "./refusals.ts";
import type { ClusterView } from "./state.ts";

export const MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"] as const;
const LOG_TYPES: readonly Eks.LogType[] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];
const PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const RESERVED = [
  ...PRIVATE,
  "100.64.0.0/10",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "192.0.2.0/24",
  "198.51.100.0/24",
  "203.0.113.0/24",
];

const isWithin = (blocks: readonly string[], text: string) => blocks.some((it) => relates(contains, it, text));

export function checkApart(input: Eks.CreateClusterRequest, vpcBlocks: readonly string[] = []): void {
  const { remoteNodeNetworks = [], remotePodNetworks = [] } = input.remoteNetworkConfig ?? {};
  const remote = [...remoteNodeNetworks, ...remotePodNetworks].flatMap((it) => it.cidrs ?? []);
  for (const block of [input.kubernetesNetworkConfig?.serviceIpv4Cidr, ...remote])
    if (vpcBlocks.some((it) => relates(overlaps, it, block))) invalid(`${block} overlaps with a CIDR of the VPC`);
}

export async function controlPlaneSubnets(ids: readonly string[], vpcId: string | undefined, context: Context) {
  const subnets = await subnetsIn(ids, vpcId, context);
  const zones = unique(subnets.map(({ zone }) => zone)).sort();
  const [first] = subnets;
  if (!first || zones.length < 2) return invalid("Subnets specified must be in at least two different AZs");
  const refused = subnets.find(({ zoneId }) => REFUSED_ZONES.includes(zoneId));
  if (refused)
    refuse(
      "UnsupportedAvailabilityZoneException",
      `Cannot create cluster because EKS does not support creating control plane instances in ${refused.zone}, the targeted availability zone.`,
    );
  const full = subnets.find(({ freeAddresses }) => freeAddresses < 6);
  if (full) invalid(`Subnet ${full.id} must have at least 6 free IP addresses`);
  return { subnets, zones, vpcId: first.vpcId };
}

export async function checkGroups(ids: readonly string[], vpcId: string, context: Context): Promise<void> {
  checkQuota(ids.length, context.quotas.controlPlaneSecurityGroups, "security groups for the control plane");
  for (const id of ids) {
    const found = await context.around.vpcOfGroup(id);
    if (!found)
      invalid(
        `The security group '${id}' does not exist (Service: Ec2, Status Code: 400, Error Code: InvalidGroup.NotFound)`,
      );
    if (found !== vpcId) invalid("Security group(s) are not from the same VPC as the subnets.");
  }
}

export function endpointAccess(asked: Eks.VpcConfigRequest, have: Eks.VpcConfigResponse, context: Context) {
  const endpointPublicAccess = asked.endpointPublicAccess ?? have.endpointPublicAccess ?? true;
  const endpointPrivateAccess = asked.endpointPrivateAccess ?? have.endpointPrivateAccess ?? false;
  if (!endpointPublicAccess && !endpointPrivateAccess)
    invalid("Private and public endpoint access cannot both be false");
  const cidrs = asked.publicAccessCidrs ?? have.publicAccessCidrs ?? [];
  checkQuota(cidrs.length, context.quotas.publicAccessCidrs, "public access CIDRs");
  const wrong = cidrs.filter((it) => !parseCidr(it) || isWithin(RESERVED, it));
  if (wrong.length) invalid(`The following CIDRs are not allowed in publicAccessCidrs: [${wrong.join(", ")}]`);
  return { endpointPublicAccess, endpointPrivateAccess, publicAccessCidrs: cidrs.length ? cidrs : [WORLD_V4] };
}

export function serviceNetwork(
  { ipFamily = "ipv4", serviceIpv4Cidr }: Eks.KubernetesNetworkConfigRequest,
  context: Context,
) {
  checkChoice(ipFamily, "ipFamily", ["ipv4", "ipv6"]);
  if (ipFamily === "ipv6") {
    if (serviceIpv4Cidr) invalid("serviceIpv4Cidr cannot be specified when ipFamily is ipv6");
    return { ipFamily, serviceIpv6Cidr: `fd${context.hex(10).replace(/^(..)(....)/, "$1:$2:")}::/108` };
  }
  const prefix = parseCidr(serviceIpv4Cidr)?.prefix ?? 0;
  if (serviceIpv4Cidr && (prefix < 12 || prefix > 24 || !isWithin([...PRIVATE, "100.64.0.0/10"], serviceIpv4Cidr)))
    invalid("The serviceIpv4Cidr must be a private block between /12 and /24");
  return { ipFamily, serviceIpv4Cidr: serviceIpv4Cidr ?? "172.20.0.0/16" };
}

const SECONDS_IN: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

function seconds(duration: string, name: string): number {
  const [, amount, unit = ""] = /^([\d.]+)([a-z]+)$/.exec(duration) ?? [];
  return Number(amount) * (lookUp(SECONDS_IN, unit) ?? invalid(`${name} must be a duration in a single unit`));
}

type Components = Omit<Eks.UpdateClusterConfigRequest, "name">;

export function checkComponents(
  input: Components,
  have?: Pick<Components, "controlPlaneScalingConfig" | "kubeControllerManagerConfig">,
): void {
  const { tier } = input.controlPlaneScalingConfig ?? have?.controlPlaneScalingConfig ?? {};
  const controllers = input.kubeControllerManagerConfig ?? have?.kubeControllerManagerConfig;
  const period = controllers?.horizontalPodAutoscalerControllerConfig?.horizontalPodAutoscalerSyncPeriod ?? "15s";
  if (tier === "standard" && seconds(period, "horizontalPodAutoscalerSyncPeriod") !== 15)
    invalid("horizontalPodAutoscalerSyncPeriod must be 15s in the standard tier");
  checkChoice(tier ?? "standard", "tier", ["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"]);
  const { eventTtl = "1h", serviceNodePortRange = {} } = input.kubeApiServerConfig ?? {};
  const ttl = seconds(eventTtl, "eventTtl");
  if (ttl < 600 || ttl > 3600) invalid("eventTtl must be between 10m and 60m");
  if (Object.values(serviceNodePortRange).some((port) => port < 10_260 || port > 32_767))
    invalid("serviceNodePortRange must be between 10260 and 32767");
}

export const enabledLogs = (logging: Eks.Logging | undefined): Eks.LogType[] =>
  logging?.clusterLogging?.flatMap((it) => (it.enabled ? (it.types ?? []) : [])) ?? [];

/** A log type that the request does not name stays as it is. */
export function withLogging(have: Eks.Logging | undefined, asked: Eks.Logging | undefined): Eks.Logging {
  const named = asked?.clusterLogging?.flatMap(({ types = [] }) => types) ?? [];
  for (const type of named) checkChoice(type, "The log type", LOG_TYPES);
  if (unique(named).length < named.length) invalid("A log type can be specified only once");
  const wanted = [...without(enabledLogs(have), named), ...enabledLogs(asked)];
  const on = LOG_TYPES.filter((type) => wanted.includes(type));
  const setups = [
    { types: on, enabled: true },
    { types: without(LOG_TYPES, on), enabled: false },
  ];
  return { clusterLogging: setups.filter(({ types }) => types.length) };
}

export async function checkEncryption(configs: readonly Eks.EncryptionConfig[], context: Context): Promise<void> {
  if (configs.length > 1) invalid("Only one encryption configuration is allowed");
  for (const { provider, resources = ["secrets"] } of configs) {
    if (resources.join() !== "secrets") invalid("Invalid k8s resource and provider for encryption");
    if (!(await context.around.isKeyUsable(provider?.keyArn ?? "")))
      invalid(`The KMS key ${provider?.keyArn} was not found, or is not an enabled symmetric key in this region`);
  }
}

type AutoMode = Pick<Eks.UpdateClusterConfigRequest, "computeConfig" | "storageConfig" | "kubernetesNetworkConfig">;

export const autoModeFlags = (it: AutoMode) => [
  it.computeConfig?.enabled,
  it.storageConfig?.blockStorage?.enabled,
  it.kubernetesNetworkConfig?.elasticLoadBalancing?.enabled,
];

export const MIXED_AUTO_MODE =
  "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled.";

export async function checkAutoMode(
  asked: AutoMode,
  view: Pick<ClusterView, "roleArn" | "accessConfig">,
  context: Context,
) {
  const flags = autoModeFlags(asked);
  if (!flags.includes(true)) return;
  if (!flags.every(Boolean)) invalid(MIXED_AUTO_MODE);
  if (view.accessConfig?.authenticationMode === "CONFIG_MAP")
    invalid("EKS Auto Mode is only supported for clusters with authentication mode API or API_AND_CONFIG_MAP");
  if (!trusts(await context.around.role(view.roleArn), "eks.amazonaws.com", "sts:TagSession"))
    invalid("The cluster role's trust policy must include sts:TagSession for EKS Auto Mode");
  const { nodePools = [], nodeRoleArn } = asked.computeConfig ?? {};
  for (const pool of nodePools) checkChoice(pool, "A node pool", ["general-purpose", "system"]);
  if (nodePools.length && !nodeRoleArn)
    invalid("When Compute Config nodePools is not empty, nodeRoleArn must be provided.");
  if (nodeRoleArn && !nodePools.length)
    invalid("When Compute Config nodeRoleArn is not null or empty, nodePool value(s) must be provided.");
  if (nodeRoleArn && !(await passedRole(nodeRoleArn, context))) invalid(`The node role ${nodeRoleArn} does not exist`);
}
