import { DEFAULT_VOLUME_SIZE } from "../../config/rules/volumes.ts";
import type { VolumeSpec } from "../../config/spec.ts";
import type { Volume } from "../../model/kinds/nodes.ts";
import type { System } from "./families.ts";
import type { Settings } from "./settings.ts";

const DEFAULT_IOPS: Readonly<Record<string, number>> = { gp3: 3000, io1: 100, io2: 100 };

/** The volume that holds containers. Bottlerocket keeps its system on another. */
const MAIN_DEVICE: Record<System, string> = {
  al2023: "/dev/xvda",
  al2: "/dev/xvda",
  bottlerocket: "/dev/xvdb",
  ubuntu: "/dev/sda1",
  windows: "/dev/sda1",
};
const BOTTLEROCKET_SYSTEM_DEVICE = "/dev/xvda";

function volume(device: string, spec: VolumeSpec & { readonly snapshotID?: string }): Volume {
  const { volumeType: type = "gp3" } = spec;
  return {
    device,
    size: spec.volumeSize || DEFAULT_VOLUME_SIZE,
    type,
    iops: spec.volumeIOPS ?? DEFAULT_IOPS[type],
    throughput: spec.volumeThroughput ?? (type === "gp3" ? 125 : undefined),
    encrypted: spec.volumeEncrypted || undefined,
    kmsKeyId: spec.volumeKmsKeyID,
    snapshotId: spec.snapshotID,
  };
}

/** The main volume comes first. */
export function volumesOf({ system, ...spec }: Settings["volumes"]): Volume[] {
  const bottlerocket = system === "bottlerocket";
  const main = volume(spec.volumeName ?? MAIN_DEVICE[system], spec);
  const volumes = [main, ...spec.additionalVolumes.map((it) => volume(it.volumeName, it))];
  if (bottlerocket && main.encrypted && !volumes.some((it) => it.device === BOTTLEROCKET_SYSTEM_DEVICE)) {
    const type = spec.systemVolumeType ?? "gp3";
    volumes.push({ device: BOTTLEROCKET_SYSTEM_DEVICE, type, encrypted: true, kmsKeyId: main.kmsKeyId });
  }
  return volumes;
}
