// What the file says about a group's launch template, by the field that it goes into. Nothing else is rendered into
// those fields, so nothing else recycles nodes. Stamps hash these names and values, which makes them stored format: a
// new setting must be unset or empty unless the file uses it.
import type { TaintSpec, VolumeSpec } from "../../config/spec.ts";
import { canonical, compareText, digest, isRecord, sortBy } from "../../core/data.ts";
import { isLocalZone } from "../../model/kinds/network.ts";
import type { RenderedField, StampSource } from "../../model/template-stamps.ts";
import { fabricCards } from "./efa.ts";
import { systemOf } from "./families.ts";
import type { Group } from "./group.ts";
import type { Image } from "./image.ts";

/** With keys in order and no nulls, so that rearranging a file recycles no node. */
export function tidy<T>(value: T): T {
  const present = (item: unknown) => item !== null && item !== undefined;
  if (Array.isArray(value)) return value.filter(present).map(tidy) as T;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => present(item));
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)).map(([key, item]) => [key, tidy(item)])) as T;
}

const sortedTaints = (taints: readonly TaintSpec[]) => sortBy(taints, (it) => `${it.key} ${it.effect}`);

function userData({ spec }: Group, image: Image) {
  const system = systemOf(image.family);
  // EKS adds the joining, labels and taints included, only to a template that names no image.
  const joins = image.id !== undefined;
  // On Bottlerocket, SSH leads to the admin container.
  const { enableAdminContainer = (system === "bottlerocket" && spec.ssh.allow) || undefined } = spec.bottlerocket;
  return tidy({
    system,
    joins,
    labels: joins ? spec.labels : {},
    taints: joins ? sortedTaints(spec.taints) : [],
    maxPodsPerNode: spec.maxPodsPerNode || undefined,
    clusterDNS: spec.clusterDNS,
    kubeletExtraConfig: spec.kubeletExtraConfig ?? {},
    preBootstrapCommands: spec.preBootstrapCommands,
    overrideBootstrapCommand: spec.overrideBootstrapCommand,
    enableAdminContainer,
    bottlerocketSettings: spec.bottlerocket.settings,
  });
}

/** Every Local Zone has gp2, and only some have gp3. A group that runs on gp3 in one keeps it. */
function needsGp2({ ctx, spec, serving }: Group): boolean {
  if (!spec.localZones?.length) return false;
  const zones = serving?.have.props.subnetIds.map((id) => ctx.facts.byId("subnet", id)?.props.zone) ?? [];
  return !(zones.some(isLocalZone) && serving?.template?.volumes.every((it) => it.type === "gp3"));
}

const volume = (it: VolumeSpec, gp2: boolean) => ({
  volumeSize: it.volumeSize || undefined,
  volumeType: it.volumeType ?? (gp2 && !it.volumeIOPS && !it.volumeThroughput ? "gp2" : undefined),
  volumeIOPS: it.volumeIOPS,
  volumeThroughput: it.volumeThroughput,
  volumeEncrypted: it.volumeEncrypted,
  volumeKmsKeyID: it.volumeKmsKeyID,
});

function volumes(group: Group, image: Image) {
  const { spec } = group;
  const gp2 = needsGp2(group);
  const main = volume(spec, gp2);
  const system = systemOf(image.family);
  return {
    system,
    volumeName: spec.volumeName ?? (system === "bottlerocket" ? undefined : image.rootDevice),
    ...main,
    systemVolumeType: system === "bottlerocket" && gp2 && main.volumeType === "gp2" ? "gp2" : undefined,
    additionalVolumes: sortBy(spec.additionalVolumes, (it) => it.volumeName).map((it) => ({
      volumeName: it.volumeName,
      ...volume(it, gp2),
      snapshotID: it.snapshotID,
    })),
  };
}

export function settingsOf(group: Group, image: Image, types: readonly string[]) {
  const { spec } = group;
  const { disableIMDSv1, disablePodIMDS } = spec;
  const { capacityReservationPreference, capacityReservationTarget } = spec.capacityReservation ?? {};
  return {
    userData: userData(group, image),
    volumes: volumes(group, image),
    interfaces: { efaCards: fabricCards(group, types) },
    imdsTokens: { disableIMDSv1: disableIMDSv1 || disablePodIMDS },
    imdsHopLimit: { disablePodIMDS },
    ebsOptimized: { ebsOptimized: spec.ebsOptimized },
    monitoring: { enableDetailedMonitoring: spec.enableDetailedMonitoring },
    enclave: { enclaveEnabled: spec.enclaveEnabled },
    cpuCredits: { cpuCredits: spec.cpuCredits },
    marketType: { marketType: spec.instanceMarketOptions.marketType },
    capacityReservation: { capacityReservationPreference, ...capacityReservationTarget },
  } satisfies Record<RenderedField, object>;
}

export type Settings = ReturnType<typeof settingsOf>;

/** EC2's names, since keelson's own may change. */
const SUBJECTS: Record<RenderedField, string> = {
  userData: "UserData",
  volumes: "BlockDeviceMappings",
  interfaces: "NetworkInterfaces",
  imdsTokens: "HttpTokens",
  imdsHopLimit: "HttpPutResponseHopLimit",
  ebsOptimized: "EbsOptimized",
  monitoring: "Monitoring",
  enclave: "EnclaveOptions",
  cpuCredits: "CreditSpecification",
  marketType: "InstanceMarketOptions",
  capacityReservation: "CapacityReservationSpecification",
};

/** Unlike `canonical`, it keeps lists in order: that of commands matters. */
function digestOf(settings: object): string | undefined {
  // In free-form settings an empty map or list says something, as `evictionHard: {}` does.
  const given = Object.entries(tidy(settings)).filter(
    ([, value]) => canonical(value) || (isRecord(value) && Object.keys(value).length),
  );
  return given.length ? digest(JSON.stringify(given), 16) : undefined;
}

export const sourcesIn = (settings: Settings) =>
  Object.fromEntries(
    Object.entries(SUBJECTS).map(([field, subject]) => [
      field,
      { subject, settings: digestOf(settings[field as RenderedField]) },
    ]),
  ) as Record<RenderedField, StampSource>;
