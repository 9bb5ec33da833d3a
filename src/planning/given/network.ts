// The VPC that a file names, and all that must be in it.

import { isZoneOf } from "../../blueprint/network/zones.ts";
import { usesExistingVpc } from "../../config/rules/network.ts";
import type { ClusterSpec, Config } from "../../config/spec.ts";
import { isRecord } from "../../core/data.ts";
import type { GivenNetwork, GivenSubnet } from "../../core/given.ts";
import { parseAddonValues } from "../../model/addon-settings.ts";

function peerGroupsIn({ firewall }: Config): string[] {
  const ends = firewall
    ? [...Object.values(firewall.sources), ...firewall.allow.flatMap((it) => [it.from, it.to])]
    : [];
  return ends.flat().flatMap((it) => (it.kind === "securityGroup" ? it.value : []));
}

/** Those that the values of vpc-cni give to pods, by the ENIConfig's name, which is usually a zone. */
function podSubnetsIn({ metadata, addons }: ClusterSpec): GivenSubnet[] {
  const { eniConfig } = parseAddonValues(addons.find((it) => it.name === "vpc-cni")?.configurationValues) ?? {};
  const subnets = isRecord(eniConfig) && eniConfig.create && isRecord(eniConfig.subnets) ? eniConfig.subnets : {};
  return Object.entries(subnets).flatMap(([name, it]) =>
    isRecord(it) && typeof it.id === "string"
      ? { id: it.id, zone: isZoneOf(metadata.region, name) ? name : undefined, public: false }
      : [],
  );
}

function subnetsIn({ metadata, vpc, managedNodeGroups, nodeGroups, fargateProfiles }: ClusterSpec): GivenSubnet[] {
  const listed = (["public", "private"] as const).flatMap((side) =>
    Object.entries(vpc.subnets[side]).map(([alias, { id, az, cidr }]) => ({
      id,
      cidr,
      zone: az ?? (isZoneOf(metadata.region, alias) ? alias : undefined),
      public: side === "public",
    })),
  );
  const aliases = { ...vpc.subnets.public, ...vpc.subnets.private };
  const byId = (names: readonly string[], isPublic: boolean) =>
    names.filter((it) => it.startsWith("subnet-") && !aliases[it]).map((id) => ({ id, public: isPublic }));
  return [
    ...listed,
    ...fargateProfiles.flatMap((it) => byId(it.subnets, false)),
    ...[...managedNodeGroups, ...nodeGroups].flatMap((it) => byId(it.subnets, !it.privateNetworking)),
    ...byId(vpc.controlPlaneSubnetIDs, false),
  ];
}

export function networkIn(config: Config): GivenNetwork {
  const { cluster, firewall } = config;
  const { vpc, remoteNetworkConfig: remote, nodeGroups = [], managedNodeGroups = [] } = cluster ?? {};
  const remotes = remote ? [...remote.remoteNodeNetworks, ...remote.remotePodNetworks] : [];
  return {
    supplied: !cluster || usesExistingVpc(cluster),
    id: vpc?.id ?? firewall?.vpcId,
    cidr: vpc?.cidr,
    ipv6: cluster?.kubernetesNetworkConfig.ipFamily === "IPv6",
    avoid: [cluster?.kubernetesNetworkConfig.serviceIPv4CIDR ?? [], ...remotes.map((it) => it.cidrs)].flat(),
    subnets: cluster ? [...subnetsIn(cluster), ...podSubnetsIn(cluster)] : [],
    securityGroups: [
      vpc?.securityGroup,
      vpc?.sharedNodeSecurityGroup,
      vpc?.controlPlaneSecurityGroupIDs,
      ...[...managedNodeGroups, ...nodeGroups].flatMap((it) => [
        it.securityGroups.attachIDs,
        it.ssh.allow ? it.ssh.sourceSecurityGroupIds : [],
      ]),
      firewall?.cluster?.securityGroupId,
      peerGroupsIn(config),
    ].flatMap((it) => it ?? []),
    argoEndpoints: cluster?.capabilities?.flatMap((it) => it.configuration.argocd?.networkAccess.vpceIds ?? []),
  };
}
