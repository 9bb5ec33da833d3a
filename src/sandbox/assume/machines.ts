// What nodes are launched from and into.

import { type Existing, MADE_UP_PUBLIC_KEY } from "../../core/given.ts";
import { findKeyPair } from "../ec2/key-pairs.ts";
import { all, find } from "../ec2/state.ts";
import { findImage } from "../ec2/storage.ts";
import { clusterZones } from "../ec2/zones.ts";
import type { Maker } from "./maker.ts";

/** EC2's quota. */
const MOST_VERSIONS = 10_000;

export async function assumeMachines({ call, ensure, context }: Maker, existing: Existing) {
  for (const KeyName of existing.keyPairs) {
    await ensure("key pair", KeyName, findKeyPair(context, KeyName), () =>
      call("ec2:ImportKeyPair", { KeyName, PublicKeyMaterial: Buffer.from(MADE_UP_PUBLIC_KEY) }),
    );
  }
  for (const { id, architecture, rootDevice } of existing.images) {
    const BlockDeviceMappings = [{ DeviceName: rootDevice, Ebs: { VolumeSize: 2, VolumeType: "gp3" } }];
    const image = {
      Name: `assumed-${id}`,
      Architecture: architecture,
      RootDeviceName: rootDevice,
      BlockDeviceMappings,
    };
    await ensure("image", id, findImage(context, id), () => call("ec2:RegisterImage", image, id));
  }
  for (const { id, version, instanceType, imageId } of existing.launchTemplates) {
    const LaunchTemplateData = {
      InstanceType: instanceType,
      ImageId: imageId,
      MetadataOptions: { HttpTokens: "required" },
    };
    const versions = () => find(context, "launchTemplates", id)?.versions.length ?? 0;
    await ensure("launch template", id, versions() >= version || version > MOST_VERSIONS, async () => {
      if (!versions())
        await call("ec2:CreateLaunchTemplate", { LaunchTemplateName: `assumed-${id}`, LaunchTemplateData }, id);
      while (versions() < version)
        await call("ec2:CreateLaunchTemplateVersion", { LaunchTemplateId: id, LaunchTemplateData });
    });
  }
  for (const id of existing.snapshots)
    await ensure("snapshot", id, find(context, "snapshots", id), () =>
      call("ec2:CreateSnapshot", { VolumeSize: 1 }, id),
    );
  for (const { id, instanceType, isBlock, zone, subnetId } of existing.reservations) {
    const reservation = {
      InstanceType: instanceType,
      AvailabilityZone: zone ?? find(context, "subnets", subnetId)?.AvailabilityZone ?? clusterZones(context)[0],
      InstanceCount: 1000,
      ReservationType: isBlock ? "capacity-block" : "default",
    };
    await ensure("capacity reservation", id, find(context, "capacityReservations", id), () =>
      call("ec2:CreateCapacityReservation", reservation, id),
    );
  }
  for (const { name, strategy } of existing.placementGroups) {
    const exists = all(context, "placementGroups").some((it) => it.GroupName === name);
    await ensure("placement group", name, exists, () =>
      call("ec2:CreatePlacementGroup", { GroupName: name, Strategy: strategy }),
    );
  }
}
