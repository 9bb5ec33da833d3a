// What a file says exists, for a sandbox that makes it up. Here is all that must fit its use; model/references.ts lists the rest.

import type { Aws } from "../../aws/aws.ts";
import { blueprint, ownerOf } from "../../blueprint/index.ts";
import { isZoneOf } from "../../blueprint/network/zones.ts";
import { hardwareByName } from "../../blueprint/nodes/hardware.ts";
import { namedTypes } from "../../blueprint/nodes/instance-types.ts";
import { foreignArns } from "../../blueprint/own-account.ts";
import { pinnedAccount } from "../../config/pin.ts";
import { publicKeyFiles } from "../../config/public-keys.ts";
import type { ClusterSpec, Config, ManagedNodeGroupSpec, SelfManagedNodeGroupSpec } from "../../config/spec.ts";
import { parseArn } from "../../core/arn.ts";
import { type Dict, digest, unique } from "../../core/data.ts";
import { type Existing, type Given, type GivenImage, MADE_UP_PUBLIC_KEY } from "../../core/given.ts";
import { fieldsOf } from "../../model/compare.ts";
import { factsOf } from "../../model/facts.ts";
import { referencesOf, type Sort } from "../../model/references.ts";
import { readPublicKeys } from "../file.ts";
import { identitiesIn } from "./identities.ts";
import { networkIn } from "./network.ts";

type Group = ManagedNodeGroupSpec | SelfManagedNodeGroupSpec;

/** For Ubuntu, a group's own launch template must have the image. */
const imageInTemplate = (group: Group) =>
  "launchTemplate" in group && group.launchTemplate && group.amiFamily?.startsWith("Ubuntu")
    ? `ami-0${digest(group.launchTemplate.id, 16)}`
    : undefined;

function imagesOf(group: Group): GivenImage[] {
  const id = group.ami ?? imageInTemplate(group);
  const architecture =
    group.instanceSelector?.cpuArchitecture ?? hardwareByName(namedTypes(group)[0] ?? "").architecture;
  const rootDevice = /^(Ubuntu|Windows)/.test(group.amiFamily ?? "") ? "/dev/sda1" : "/dev/xvda";
  return id ? [{ id, architecture, rootDevice }] : [];
}

function templatesOf(group: ManagedNodeGroupSpec): Existing["launchTemplates"] {
  if (!group.launchTemplate) return [];
  const { id, version } = group.launchTemplate;
  const instanceType = namedTypes(group).length || group.instanceSelector ? undefined : "m5.large";
  return [{ id, version: Number(version) || 1, instanceType, imageId: imageInTemplate(group) }];
}

function reservationsOf(group: Group, { metadata, vpc, availabilityZones }: ClusterSpec): Existing["reservations"] {
  const id = group.capacityReservation?.capacityReservationTarget?.capacityReservationID;
  if (!id) return [];
  const side = vpc.subnets[group.privateNetworking ? "private" : "public"];
  const [key = ""] = [...group.subnets, ...Object.keys(side)];
  const subnet = side[key] ?? { id: key };
  const [zone] = [
    ...(("localZones" in group && group.localZones) || group.availabilityZones),
    subnet.az ?? key,
    ...availabilityZones,
  ].filter((it) => isZoneOf(metadata.region, it));
  const isBlock = group.instanceMarketOptions.marketType === "capacity-block";
  return [{ id, instanceType: namedTypes(group)[0] ?? "m5.large", isBlock, zone, subnetId: subnet.id }];
}

function existingIn(config: Config): Existing {
  const { cluster } = config;
  const groups: Group[] = [...(cluster?.managedNodeGroups ?? []), ...(cluster?.nodeGroups ?? [])];
  const volumes = groups.flatMap((it) => [it, ...it.additionalVolumes]);
  const { resources } = blueprint(config, factsOf());
  const references = resources.flatMap(referencesOf);
  const named = (...sorts: Sort[]) => unique(references.flatMap((it) => (sorts.includes(it.sort) ? it.id : [])));
  const readable = readPublicKeys(config);
  return {
    ...(cluster ? identitiesIn(cluster) : { principals: [], profiles: [] }),
    policies: named("policy"),
    accessPolicies: named("accessPolicy"),
    network: networkIn(config),
    zones: [
      ...(cluster?.availabilityZones ?? []),
      ...(cluster?.localZones ?? []),
      ...groups.flatMap((it) => it.availabilityZones),
    ],
    keys: [cluster?.secretsEncryption.keyARN, ...volumes.map((it) => it.volumeKmsKeyID)].flatMap((it) => it ?? []),
    keyPairs: named("keyPair"),
    images: groups.flatMap(imagesOf),
    launchTemplates: cluster?.managedNodeGroups.flatMap(templatesOf) ?? [],
    placementGroups: groups.flatMap(({ placement: { groupName: name }, efaEnabled }) =>
      name ? { name, strategy: efaEnabled ? "cluster" : "partition" } : [],
    ),
    reservations: cluster ? groups.flatMap((it) => reservationsOf(it, cluster)) : [],
    snapshots: named("snapshot"),
    gateways: named("transitGateway", "vpnGateway"),
    prefixLists: named("prefixList"),
    targetGroups: named("targetGroup"),
    classicLoadBalancers: named("classicLoadBalancer"),
    instanceTypes: groups.flatMap(namedTypes),
    addons: (cluster?.addons ?? []).map(({ name, version, podIdentityAssociations: [pod] }) => ({
      name,
      version,
      serviceAccount: pod?.serviceAccountName,
    })),
    publicKeyFiles: [...publicKeyFiles(config).keys()].filter((path) => !Object.hasOwn(readable, path)),
    creates: resources.map((it) => `${it.kind} ${fieldsOf(it).name}`),
  };
}

export function givenIn(config: Config): Given {
  const existing = existingIn(config);
  // First those that AWS takes only from the cluster's own account.
  const arns = [
    ...(config.cluster ? foreignArns(config.cluster, "") : []).map((it) => it.arn),
    ...existing.targetGroups,
    ...existing.keys,
    ...existing.principals.map((it) => it.arn),
  ];
  const account = arns.map((it) => parseArn(it)?.account ?? "").find((it) => /^\d{12}$/.test(it));
  const { name, region } = ownerOf(config);
  return { name, region, pinnedAccount: pinnedAccount(config), account, existing };
}

/** On a sandbox that assumes, a key file that cannot be read is made up too. */
export function withMadeUpKeys({ backend }: Aws, config: Config, read: Dict = {}): Dict {
  const paths = backend?.assume ? [...publicKeyFiles(config).keys()] : [];
  return { ...Object.fromEntries(paths.map((path) => [path, MADE_UP_PUBLIC_KEY])), ...read };
}
