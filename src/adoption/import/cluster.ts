import { runningImage } from "../../blueprint/nodes/image.ts";
import { nameInArn, partitionOf } from "../../core/arn.ts";
import { same, sortBy, valueAt } from "../../core/data.ts";
import type { Cluster } from "../../model/kinds/cluster.ts";
import { KARPENTER_NODE_ROLE } from "../../model/kinds/messaging.ts";
import type { Observed } from "../../model/resource.ts";
import { templateInUse } from "../equivalents.ts";
import { capabilities } from "./capabilities.ts";
import { type Drawn, trailingFirewall } from "./flows.ts";
import { accessFields, addonFields, asksForOidc, podIdentities, serviceAccounts } from "./identities.ts";
import { karpenterFields, karpenterRole } from "./karpenter.ts";
import { networkFields, placement } from "./network.ts";
import { managedGroup, nameInFile, selfManagedGroup } from "./nodes.ts";
import { fileTags, ownTags, type Reading, tidy, unless } from "./reading.ts";
import { described } from "./roles.ts";

/** A document, and what it leaves unsaid. */
export interface Imported {
  readonly document: unknown;
  /** The `ClusterFirewall` that follows a cluster. */
  readonly firewall?: unknown;
  /** The `ClusterSoftware` that keeps what keelson installed. */
  readonly software?: unknown;
  readonly notes: readonly string[];
}

/** The blocks from which EKS picks one for services. */
const USUAL_SERVICE_CIDRS = ["10.100.0.0/16", "172.20.0.0/16"];

const running = <T extends Observed>(all: readonly T[]) =>
  // While one group replaces another, the two have one key.
  sortBy([...new Map(all.filter((it) => it.status !== "deleting").map((it) => [it.key, it])).values()], (it) => it.key);

/** The role of the profiles that name none. */
const fargateRole = (reading: Reading) =>
  running(reading.facts.all("fargateProfile"))
    .map((it) => described(reading, it.props.roleArn, "fargate"))
    .find(Boolean);

function compute(reading: Reading) {
  const { facts } = reading;
  const managed = running(facts.all("nodegroup"));
  // Defaults in place of what could not be read would be a file for other nodes.
  const selfManaged = running(facts.all("autoScalingGroup")).filter(
    (it) => it.ownership === "ours" || templateInUse(facts, it),
  );
  const profiles = running(facts.all("fargateProfile"));
  const nameOf = (it: Observed) => nameInFile(reading, it, [...managed, ...selfManaged]);
  return {
    managedNodeGroups: managed.map((it) => managedGroup(reading, it, nameOf(it))),
    nodeGroups: selfManaged.map((it) => selfManagedGroup(reading, it, nameOf(it))),
    fargateProfiles: profiles.map((it) => {
      const { subnets, availabilityZones } = placement(reading, it.props.subnetIds);
      return {
        name: nameInFile(reading, it, profiles),
        selectors: it.props.selectors,
        subnets: subnets ?? availabilityZones,
        podExecutionRoleARN: unless(it.props.roleArn, fargateRole(reading)?.id),
        tags: ownTags(reading, it),
      };
    }),
  };
}

function iam(reading: Reading) {
  const { cluster } = reading;
  const role = described(reading, cluster.props.roleArn, "cluster")?.props;
  const hasController = role?.managedPolicies.some((arn) => nameInArn(arn) === "AmazonEKSVPCResourceController");
  return {
    serviceRoleARN: role ? undefined : cluster.props.roleArn,
    serviceRolePermissionsBoundary: (role ?? karpenterRole(reading, KARPENTER_NODE_ROLE)?.props)?.boundary,
    fargatePodExecutionRolePermissionsBoundary: fargateRole(reading)?.props.boundary,
    vpcResourceControllerPolicy: unless(hasController, true),
    withOIDC: asksForOidc(reading) || undefined,
    serviceAccounts: serviceAccounts(reading),
    podIdentityAssociations: podIdentities(reading),
  };
}

function controlPlane(reading: Reading) {
  const { facts, cluster } = reading;
  const { autoMode, remoteNodeCidrs, remotePodCidrs, logTypes, serviceIpv4Cidr = "", ...props } = cluster.props;
  const named = (arn: string | undefined, purpose: string) => (described(reading, arn, purpose) ? undefined : arn);
  const hybrid = facts.all("accessEntry").find((it) => it.props.type === "HYBRID_LINUX")?.props.principalArn;
  const networks = (cidrs: readonly string[]) => (cidrs.length ? [{ cidrs }] : undefined);
  const routes = facts.all("routeTable").flatMap((it) => it.props.routes);
  return {
    kubernetesNetworkConfig: {
      ipFamily: props.ipFamily === "ipv6" ? "IPv6" : undefined,
      serviceIPv4CIDR: USUAL_SERVICE_CIDRS.includes(serviceIpv4Cidr) ? undefined : serviceIpv4Cidr || undefined,
    },
    remoteNetworkConfig: {
      iam: { roleARN: named(hybrid, "hybrid") },
      vpcGatewayID: reading.supplied.network
        ? undefined
        : routes.find((it) => remoteNodeCidrs.includes(it.destination))?.target,
      remoteNodeNetworks: networks(remoteNodeCidrs),
      remotePodNetworks: networks(remotePodCidrs),
    },
    autoModeConfig: autoMode && {
      enabled: true,
      nodePools: same(autoMode.nodePools, ["general-purpose", "system"]) ? undefined : autoMode.nodePools,
      nodeRoleARN: named(autoMode.nodeRoleArn, "auto-mode"),
      permissionsBoundaryARN: described(reading, autoMode.nodeRoleArn, "auto-mode")?.props.boundary,
    },
    cloudWatch: {
      clusterLogging: { enableTypes: logTypes, logRetentionInDays: facts.all("logGroup")[0]?.props.retentionDays },
    },
    secretsEncryption: { keyARN: props.secretsKeyArn },
    upgradePolicy: { supportType: unless(props.supportType, "EXTENDED") },
    zonalShiftConfig: { enabled: props.zonalShift || undefined },
    deletionProtection: props.deletionProtection || undefined,
    controlPlaneScalingConfig: { tier: unless(props.scalingTier, "standard") },
  };
}

/** EKS reads back Kubernetes' defaults as if they had been set. */
function components({ apiServerConfig, schedulerConfig, controllerManagerConfig }: Cluster) {
  const set = (config: unknown, path: string, ...usual: unknown[]) => {
    const value = valueAt(config, path);
    return usual.some((it) => same(it, value)) ? undefined : value;
  };
  const [strategy, hpa] = ["nodeResourcesFit.scoringStrategy", "horizontalPodAutoscalerControllerConfig"];
  const resources = ["cpu", "memory"].map((name) => ({ name, weight: 1 }));
  return {
    kubeAPIServerConfig: {
      eventTTL: set(apiServerConfig, "eventTtl", "1h", "60m"),
      serviceNodePortRange: set(apiServerConfig, "serviceNodePortRange", { minPort: 30000, maxPort: 32767 }),
    },
    kubeSchedulerConfig: {
      nodeResourcesFit: { scoringStrategy: set(schedulerConfig, strategy, { type: "LeastAllocated", resources }) },
    },
    kubeControllerManagerConfig: {
      [hpa]: {
        horizontalPodAutoscalerSyncPeriod: set(
          controllerManagerConfig,
          `${hpa}.horizontalPodAutoscalerSyncPeriod`,
          "15s",
        ),
      },
    },
  };
}

/** A version in the file is one for the nodes too, so it would roll those that are behind the control plane. */
function versionOf({ facts, cluster, note }: Reading): string | undefined {
  const { version } = cluster.props;
  const behind = [...facts.all("nodegroup"), ...facts.all("autoScalingGroup")].filter((have) => {
    const image = runningImage(facts, { have, template: templateInUse(facts, have), instanceTypes: [] });
    return !image.custom && (image.version ?? version) !== version;
  });
  if (!behind.length) return version;
  note(
    `The version, ${version}. Setting metadata.version upgrades the nodes of ${behind.map((it) => it.name).join(", ")} to it.`,
  );
  return undefined;
}

/** The `ClusterConfig` of a live cluster, with defaults left out. */
export function importCluster(seen: Omit<Reading, "tags" | "partition" | "note">, drawn?: Drawn): Imported {
  const { facts, cluster, owner } = seen;
  const notes: string[] = [];
  // The file's tags go on the managed groups too.
  const isCommon = ([key]: readonly string[]) =>
    facts.all("nodegroup").every((it) => (key && key in it.tags) || (seen.native && it.ownership !== "ours"));
  const all = Object.entries(fileTags(cluster)).filter(
    ([key, value]) => key !== "Name" || !value.startsWith("eksctl-"),
  );
  const tags = Object.fromEntries(all.filter(isCommon));
  notes.push(...all.filter((it) => !isCommon(it)).map(([key]) => `The tag ${key}, which only the control plane has.`));
  const reading = {
    ...seen,
    tags,
    partition: partitionOf(owner.region).id,
    note: (text: string) => void notes.push(text),
  };
  const document = tidy({
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name: cluster.name, region: owner.region, version: versionOf(reading), tags },
    ...networkFields(reading),
    ...controlPlane(reading),
    ...components(cluster.props),
    iam: iam(reading),
    ...accessFields(reading),
    ...addonFields(reading),
    capabilities: capabilities(reading),
    karpenter: karpenterFields(reading),
    ...compute(reading),
  });
  return { document, firewall: trailingFirewall(reading, drawn), notes };
}
