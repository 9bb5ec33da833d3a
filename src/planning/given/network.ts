// The VPC that a file names, and all that must be in it.

import { isZoneOf } from "../../blueprint/network/zones.ts";
import { usesExistingVpc } from "../../config/rules/network.ts";
import type { ClusterSpec, Config, FlowEnd } from "../../config/spec.ts";
import type { GivenNetwork, GivenSubnet } from "../../core/given.ts";

export function peersIn({ firewall }: Config, kind: FlowEnd["kind"]): string[] {
  const ends = firewall
    ? [...Object.values(firewall.sources), ...firewall.allow.flatMap((it) => [it.from, it.to])]
    : [];
  return ends.flat().flatMap((it) => (it.kind === kind ? it.value : []));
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
    subnets: cluster ? subnetsIn(cluster) : [],
    securityGroups: [
      vpc?.securityGroup,
      vpc?.sharedNodeSecurityGroup,
      vpc?.controlPlaneSecurityGroupIDs,
      ...[...managedNodeGroups, ...nodeGroups].flatMap((it) => [
        it.securityGroups.attachIDs,
        it.ssh.allow ? it.ssh.sourceSecurityGroupIds : [],
      ]),
      firewall?.cluster?.securityGroupId,
      peersIn(config, "securityGroup"),
    ].flatMap((it) => it ?? []),
    targetGroups: nodeGroups.flatMap((it) => it.targetGroupARNs),
    classicLoadBalancers: nodeGroups.flatMap((it) => it.classicLoadBalancerNames),
  };
}
