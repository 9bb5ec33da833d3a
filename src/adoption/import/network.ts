import { STANDARD_ENDPOINTS } from "../../blueprint/network/endpoint-services.ts";
import { groupName, TO_SHARED } from "../../blueprint/security/cluster-groups.ts";
import { same, sortBy, unique } from "../../core/data.ts";
import { isLocalZone, tableOf } from "../../model/kinds/network.ts";
import { keyOf, type Observed } from "../../model/resource.ts";
import { eksctlGroupNames } from "../conventions.ts";
import { endpointName, isPublic, usedSubnetIds } from "../network-parts.ts";
import { type Reading, unless } from "./reading.ts";

const inVpc = <K extends "subnet" | "internetGateway" | "vpcEndpoint">({ facts, cluster }: Reading, kind: K) =>
  facts.all(kind).filter((it) => it.props.vpcId === cluster.attrs.vpcId);

/** Those that keelson made, even if they have lost our tags since. */
function ownEndpoints(reading: Reading) {
  const group = keelsonGroup(reading, "endpoints")?.id ?? "";
  return inVpc(reading, "vpcEndpoint").filter(
    (it) => it.ownership === "ours" || it.props.securityGroupIds.includes(group),
  );
}

function privateCluster(endpoints: readonly Observed<"vpcEndpoint">[]) {
  const additional = endpoints.map(endpointName).filter((it) => !STANDARD_ENDPOINTS.includes(it));
  return {
    enabled: true,
    skipEndpointCreation: !endpoints.length || undefined,
    additionalEndpointServices: additional.sort(),
  };
}

/** Those that the file covers. */
function subnetsOf(reading: Reading): Observed<"subnet">[] {
  const endpoints = ownEndpoints(reading).map((it) => it.props);
  const used = new Set([...usedSubnetIds(reading.facts), ...endpoints.flatMap((it) => it.subnetIds)]);
  const all = sortBy(inVpc(reading, "subnet"), (it) => `${it.props.zone} ${it.props.cidr}`);
  if (!reading.supplied.network) return all;
  // A gateway endpoint serves the route tables of the file's subnets.
  const tableId = ({ id, props }: Observed<"subnet">) => tableOf(reading.facts.all("routeTable"), id, props.vpcId)?.id;
  for (const table of endpoints.flatMap((it) => it.routeTableIds)) {
    const routed = all.filter((it) => tableId(it) === table);
    if (routed[0] && !routed.some((it) => used.has(it.id))) used.add(routed[0].id);
  }
  return all.filter((it) => used.has(it.id));
}

const isLocal = ({ props }: Observed<"subnet">) => isLocalZone(props.zone);
const zonesOf = (subnets: readonly Observed<"subnet">[]) => unique(subnets.map((it) => it.props.zone));

/** Where a node group or Fargate profile is. Only a self-managed group has `localZones`. */
export function placement(reading: Reading, ids: readonly string[], selfManaged = false) {
  const { facts, supplied } = reading;
  const all = subnetsOf(reading);
  const used = all.filter((it) => ids.includes(it.id));
  const open = used.some((it) => isPublic(facts, it));
  const local = selfManaged && !supplied.network && used.length > 0 && used.every(isLocal);
  const side = all.filter((it) => isPublic(facts, it) === open && (supplied.network || isLocal(it) === local));
  const oneSided = used.every((it) => side.includes(it));
  const everywhere = same(
    side.map((it) => it.id),
    ids,
  );
  const byZone = !supplied.network && oneSided;
  return {
    privateNetworking: !open || undefined,
    availabilityZones: byZone && !everywhere && !local ? zonesOf(used) : undefined,
    localZones: byZone && local ? zonesOf(used) : undefined,
    subnets: byZone || everywhere ? undefined : ids,
  };
}

/** The group that keelson made under that label, even if it has lost our tags since. */
export function keelsonGroup({ facts, cluster }: Reading, label: string): Observed<"securityGroup"> | undefined {
  const name = groupName(cluster.name, label);
  return facts.all("securityGroup").find(({ props }) => props.vpcId === cluster.attrs.vpcId && props.name === name);
}

/** Whether this is the group that keelson or eksctl makes under that label, which a file need not name. */
export function isUsualGroup(reading: Reading, id: string, label: string): boolean {
  const group = reading.facts.byId("securityGroup", id);
  if (group?.ownership === "ours") return group.key === keyOf("securityGroup", label);
  const isEksctls = eksctlGroupNames(reading.cluster.name, label).some((start) => group?.props.name.startsWith(start));
  return keelsonGroup(reading, label)?.id === id || isEksctls;
}

/** In a group that keelson made, a rule with another description than `why` comes from a `ClusterFirewall`. */
export function admittedBy({ facts }: Reading, groupId: string | undefined, port: number, why: string) {
  const isKeelsons = facts.byId("securityGroup", groupId)?.props.name.startsWith("keelson-");
  return facts
    .all("rule")
    .map((it) => it.props)
    .filter((it) => it.groupId === groupId && it.direction === "ingress" && it.protocol === "tcp")
    .filter((it) => it.fromPort === port && it.toPort === port && (!isKeelsons || it.description === why))
    .map((it) => it.peer);
}

/** The group that keelson's rules join to EKS's own, where the file supplied that. */
const joinedGroupId = ({ facts, cluster }: Reading) =>
  facts
    .all("rule")
    .find(({ props }) => props.peer.value === cluster.attrs.securityGroupId && props.description === TO_SHARED)?.props
    .groupId;

/** `vpc.sharedNodeSecurityGroup`. One that has no rules of ours is known only as what all self-managed nodes carry. */
export function sharedGroupId(reading: Reading): string | undefined {
  const { facts, cluster, native } = reading;
  if (facts.all("securityGroup").some((it) => isUsualGroup(reading, it.id, "shared"))) return undefined;
  const carried = facts
    .all("autoScalingGroup")
    .flatMap((it) => facts.byId("launchTemplate", it.props.templateId)?.props.securityGroupIds ?? [])
    .find((id) => facts.byId("securityGroup", id)?.ownership !== "ours");
  const isMadeByUs = native || cluster.props.roleArn.includes(":role/keelson/");
  return joinedGroupId(reading) ?? (isMadeByUs ? (carried ?? cluster.attrs.securityGroupId) : undefined);
}

function sharedGroup(reading: Reading) {
  const id = sharedGroupId(reading);
  return {
    sharedNodeSecurityGroup: id,
    manageSharedNodeSecurityGroupRules: id && !joinedGroupId(reading) ? false : undefined,
  };
}

function controlPlaneGroups(reading: Reading) {
  const { securityGroupIds: ids, remoteNodeCidrs, remotePodCidrs } = reading.cluster.props;
  const [first = "", second] = ids;
  if (second) return { controlPlaneSecurityGroupIDs: ids };
  if (!isUsualGroup(reading, first, "controlplane")) return { securityGroup: first || undefined };
  const peers = admittedBy(reading, first, 443, "Kubernetes API").filter(
    (it) => ![...remoteNodeCidrs, ...remotePodCidrs].includes(it.value),
  );
  const ofType = (type: string) => peers.filter((it) => it.type === type).map((it) => it.value);
  return { extraCIDRs: ofType("cidr"), extraIPv6CIDRs: ofType("cidr6") };
}

function byIds(reading: Reading) {
  const { facts, cluster } = reading;
  const subnets = subnetsOf(reading);
  const side = (open: boolean) => {
    const all = subnets.filter((it) => isPublic(facts, it) === open);
    const isAlone = (zone: string) => all.filter((it) => it.props.zone === zone).length === 1;
    const alias = (zone: string, index: number) =>
      isAlone(zone) ? zone : `${open ? "public" : "private"}-${index + 1}`;
    return Object.fromEntries(all.map(({ id, props }, index) => [alias(props.zone, index), { id }]));
  };
  const { subnetIds } = cluster.props;
  const spansAll =
    same(
      subnets.map((it) => it.id),
      subnetIds,
    ) && !cluster.props.autoMode;
  const endpoints = ownEndpoints(reading);
  return {
    privateCluster: endpoints.length && !cluster.props.publicAccess ? privateCluster(endpoints) : undefined,
    vpc: {
      id: cluster.attrs.vpcId,
      subnets: { public: side(true), private: side(false) },
      controlPlaneSubnetIDs: spansAll ? undefined : subnetIds,
    },
  };
}

function byShape(reading: Reading) {
  const { facts, cluster } = reading;
  const vpc = facts.byId("vpc", cluster.attrs.vpcId)?.props;
  const subnets = subnetsOf(reading);
  const gateways = facts.all("natGateway").filter((it) => subnets.some(({ id }) => id === it.props.subnetId)).length;
  const closed = !inVpc(reading, "internetGateway").length && !cluster.props.publicAccess;
  const endpoints = reading.native ? ownEndpoints(reading) : inVpc(reading, "vpcEndpoint");
  const inPublic = subnets.some((it) => cluster.props.subnetIds.includes(it.id) && isPublic(facts, it));
  return {
    availabilityZones: zonesOf(subnets.filter((it) => !isLocal(it))),
    localZones: zonesOf(subnets.filter(isLocal)),
    privateCluster: closed ? privateCluster(endpoints) : undefined,
    vpc: {
      cidr: unless(vpc?.cidr, "192.168.0.0/16"),
      nat: { gateway: closed || gateways === 1 ? undefined : gateways ? "HighlyAvailable" : "Disable" },
      autoAllocateIPv6: (vpc?.ipv6 && cluster.props.ipFamily === "ipv4") || undefined,
      hostnameType: subnets.every((it) => it.props.hostnameType === "resource-name") ? "resource-name" : undefined,
      controlPlaneOnPrivateSubnets: (!inPublic && !closed && !cluster.props.autoMode) || undefined,
    },
  };
}

export function networkFields(reading: Reading) {
  const { publicAccess, privateAccess, publicCidrs = [], egressMode } = reading.cluster.props;
  const fields = reading.supplied.network ? byIds(reading) : byShape(reading);
  const closed = fields.privateCluster;
  const isOpen = !publicAccess || publicCidrs.includes("0.0.0.0/0");
  return {
    ...fields,
    vpc: {
      ...fields.vpc,
      clusterEndpoints: closed
        ? undefined
        : { publicAccess: unless(publicAccess, true), privateAccess: unless(privateAccess, false) },
      publicAccessCIDRs: isOpen ? undefined : publicCidrs,
      controlPlaneEgressMode: unless(egressMode, "AWS_MANAGED"),
      ...controlPlaneGroups(reading),
      ...sharedGroup(reading),
    },
  };
}
