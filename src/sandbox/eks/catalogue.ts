import type * as Eks from "@aws-sdk/client-eks";
import { unique } from "../../core/data.ts";
import { minorOf } from "../../core/version.ts";
import { type Context, lookUp } from "../service.ts";
import { schemaText } from "./addon-schemas.ts";
import { invalid, need } from "./refusals.ts";
import { listed } from "./replies.ts";
import { SUPPORTED } from "./versions.ts";

interface Offer {
  readonly type: string;
  /** The major and minor number of its oldest release. */
  readonly first: readonly [number, number];
  /** Whether it has a Deployment, which is unhealthy while there is no node. */
  readonly needsNodes?: boolean;
  readonly computeTypes?: string[];
  readonly namespace?: string;
  readonly community?: boolean;
  /** A service account, then the AWS policies recommended for it. */
  readonly identity?: readonly [string, ...string[]];
}

const OFFERS: Readonly<Record<string, Offer>> = {
  "vpc-cni": { type: "networking", first: [1, 18], identity: ["aws-node", "AmazonEKS_CNI_Policy"] },
  "kube-proxy": { type: "networking", first: [1, 32] },
  coredns: { type: "networking", first: [1, 11], needsNodes: true },
  "eks-pod-identity-agent": { type: "security", first: [1, 2] },
  "eks-node-monitoring-agent": { type: "observability", first: [1, 0] },
  "aws-guardduty-agent": { type: "security", first: [1, 8], namespace: "amazon-guardduty" },
  "aws-network-flow-monitoring-agent": {
    type: "observability",
    first: [1, 0],
    namespace: "amazon-network-flow-monitor",
    identity: ["aws-network-flow-monitor-agent-service-account", "CloudWatchNetworkFlowMonitorAgentPublishPolicy"],
  },
  "aws-secrets-store-csi-driver-provider": { type: "security", first: [2, 1], namespace: "aws-secrets-manager" },
  "metrics-server": { type: "observability", first: [0, 7], needsNodes: true, community: true },
  "snapshot-controller": { type: "storage", first: [8, 0], needsNodes: true },
  "aws-ebs-csi-driver": {
    type: "storage",
    first: [1, 48],
    needsNodes: true,
    computeTypes: ["ec2"],
    identity: ["ebs-csi-controller-sa", "AmazonEBSCSIDriverPolicyV2"],
  },
  "aws-efs-csi-driver": {
    type: "storage",
    first: [2, 1],
    needsNodes: true,
    computeTypes: ["ec2", "auto"],
    identity: ["efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy"],
  },
  "aws-fsx-csi-driver": {
    type: "storage",
    first: [1, 4],
    needsNodes: true,
    identity: ["fsx-csi-controller-sa", "AmazonFSxFullAccess"],
  },
  "aws-mountpoint-s3-csi-driver": {
    type: "storage",
    first: [2, 0],
    identity: ["s3-csi-driver-sa", "AmazonS3FullAccess"],
  },
  "amazon-cloudwatch-observability": {
    type: "observability",
    first: [4, 1],
    needsNodes: true,
    namespace: "amazon-cloudwatch",
    identity: ["cloudwatch-agent", "CloudWatchAgentServerPolicy"],
  },
  adot: { type: "observability", first: [0, 131], needsNodes: true, namespace: "opentelemetry-operator-system" },
  "cert-manager": { type: "security", first: [1, 17], needsNodes: true, community: true, namespace: "cert-manager" },
  "external-dns": {
    type: "networking",
    first: [0, 17],
    needsNodes: true,
    community: true,
    namespace: "external-dns",
    identity: ["external-dns", "AmazonRoute53FullAccess"],
  },
  "kube-state-metrics": {
    type: "observability",
    first: [2, 14],
    needsNodes: true,
    community: true,
    namespace: "kube-state-metrics",
  },
  "prometheus-node-exporter": {
    type: "observability",
    first: [1, 8],
    community: true,
    namespace: "prometheus-node-exporter",
  },
  "fluent-bit": { type: "observability", first: [4, 0], community: true, namespace: "fluent-bit" },
};

function offersIn({ assumed }: Context): Readonly<Record<string, Offer>> {
  const more = Object.entries(assumed.addons).map(([name, { serviceAccount }]): [string, Offer] => [
    name,
    { type: "other", first: [1, 0], identity: serviceAccount ? [serviceAccount, "ReadOnlyAccess"] : undefined },
  ]);
  return { ...Object.fromEntries(more), ...OFFERS };
}

export const findOffer = (name: string | undefined, context: Context): Offer | undefined =>
  lookUp(offersIn(context), name);

/**
 * Invented releases, newest first, and the second is the default. Each suits only a few Kubernetes versions,
 * so that an add-on that is never upgraded falls out of range. Those that files name come last, and suit them all.
 */
function versionsFor(name: string, kubernetesVersion: string, context: Context): string[] {
  const offer = findOffer(name, context);
  if (!offer || !SUPPORTED.includes(kubernetesVersion)) return [];
  const [major, oldest] = offer.first;
  const age = minorOf(kubernetesVersion) - 32;
  const builds = (minor: number) => [`v${major}.${minor}.3-eksbuild.2`, `v${major}.${minor}.0-eksbuild.1`];
  const invented = [0, 1, 2].filter((back) => back <= age).flatMap((back) => builds(oldest + age - back));
  return unique([...invented, ...context.assumed.addonVersions.flatMap(([addon, it]) => (addon === name ? it : []))]);
}

export const defaultVersion = (name: string, kubernetesVersion: string, context: Context) =>
  versionsFor(name, kubernetesVersion, context)[1];

export const isCompatible = (name: string, version: string, kubernetesVersion: string, context: Context): boolean =>
  versionsFor(name, kubernetesVersion, context).includes(version);

export const originOf = (offer: Offer) => ({ publisher: "eks", owner: offer.community ? "community" : "aws" });

function describe(
  addonName: string,
  offer: Offer,
  clusterVersions: readonly string[],
  context: Context,
): Eks.AddonInfo {
  return {
    addonName,
    type: offer.type,
    defaultNamespace: offer.namespace ?? "kube-system",
    ...originOf(offer),
    addonVersions: unique(clusterVersions.flatMap((it) => versionsFor(addonName, it, context))).map((addonVersion) => ({
      addonVersion,
      architecture: ["amd64", "arm64"],
      computeTypes: offer.computeTypes ?? (offer.needsNodes ? ["ec2", "auto", "fargate"] : ["ec2", "auto"]),
      requiresConfiguration: false,
      requiresIamPermissions: offer.identity !== undefined,
      compatibilities: clusterVersions
        .filter((it) => isCompatible(addonName, addonVersion, it, context))
        .map((it) => ({
          clusterVersion: it,
          platformVersions: ["*"],
          defaultVersion: defaultVersion(addonName, it, context) === addonVersion,
        })),
    })),
  };
}

export const catalogueOperations = {
  DescribeAddonVersions(input: Eks.DescribeAddonVersionsRequest, context: Context) {
    const { addonName, kubernetesVersion, types, owners } = input;
    const clusterVersions = SUPPORTED.filter((it) => it === (kubernetesVersion ?? it));
    const addons = Object.entries(offersIn(context))
      .filter(([name, offer]) => name === (addonName ?? name) && (!types?.length || types.includes(offer.type)))
      .filter(([, offer]) => clusterVersions.length && (!owners?.length || owners.includes(originOf(offer).owner)))
      .map(([name, offer]) => describe(name, offer, clusterVersions, context));
    return listed("addons", addons, input, context);
  },

  DescribeAddonConfiguration(
    { addonName = "", addonVersion }: Eks.DescribeAddonConfigurationRequest,
    context: Context,
  ) {
    const version = need(addonVersion, "addonVersion");
    if (!SUPPORTED.some((it) => isCompatible(addonName, version, it, context)))
      invalid(`Addon ${addonName} with version ${version} is not supported`);
    const [serviceAccount, ...policies] = findOffer(addonName, context)?.identity ?? [];
    const recommendedManagedPolicies = policies.map((name) => `arn:${context.partition}:iam::aws:policy/${name}`);
    return {
      addonName,
      addonVersion,
      configurationSchema: schemaText(addonName),
      podIdentityConfiguration: serviceAccount ? [{ serviceAccount, recommendedManagedPolicies }] : [],
    };
  },
};
