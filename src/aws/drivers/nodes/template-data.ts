import { gunzipSync } from "node:zlib";
import type { LaunchTemplateVersion, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { unique, when } from "../../../core/data.ts";
import { must } from "../../../core/error.ts";
import type { LaunchTemplate } from "../../../model/kinds/nodes.ts";
import type { Aws } from "../../aws.ts";
import { tagMap, tagSpecs } from "../../tags.ts";
import { otherInTemplate, withOtherSettings } from "./other-settings.ts";

export function templateData(it: LaunchTemplate): RequestLaunchTemplateData {
  const groups = [...it.securityGroupIds];
  const { preference, id, groupArn } = it.capacityReservation ?? {};
  const tagged = ["instance", "volume", "network-interface"] as const;
  const data = {
    ImageId: it.imageId,
    InstanceType: it.instanceType,
    IamInstanceProfile: when(it.profileArn, { Arn: it.profileArn }),
    KeyName: it.keyName,
    // EC2 takes security groups on the instance or on its interfaces, not on both.
    SecurityGroupIds: when(groups.length && !it.interfaces.length, groups),
    NetworkInterfaces: when(
      it.interfaces.length,
      it.interfaces.map(({ card, device, type }) => ({
        NetworkCardIndex: card,
        DeviceIndex: device,
        InterfaceType: type,
        Groups: groups,
        DeleteOnTermination: true,
      })),
    ),
    UserData: it.userData && Buffer.from(it.userData).toString("base64"),
    BlockDeviceMappings: it.volumes.map((volume) => ({
      DeviceName: volume.device,
      Ebs: {
        VolumeSize: volume.size,
        VolumeType: volume.type,
        Iops: volume.iops,
        Throughput: volume.throughput,
        Encrypted: volume.encrypted,
        KmsKeyId: volume.kmsKeyId,
        SnapshotId: volume.snapshotId,
      },
    })),
    MetadataOptions: { HttpTokens: it.imdsTokens, HttpPutResponseHopLimit: it.imdsHopLimit },
    EbsOptimized: it.ebsOptimized,
    Monitoring: when(it.monitoring, { Enabled: true }),
    EnclaveOptions: when(it.enclave, { Enabled: true }),
    CreditSpecification: when(it.cpuCredits, { CpuCredits: it.cpuCredits }),
    Placement: when(it.placementGroup, { GroupName: it.placementGroup }),
    InstanceMarketOptions: when(it.marketType, { MarketType: it.marketType }),
    CapacityReservationSpecification: when(preference || id || groupArn, {
      CapacityReservationPreference: preference,
      CapacityReservationTarget: when(id || groupArn, {
        CapacityReservationId: id,
        CapacityReservationResourceGroupArn: groupArn,
      }),
    }),
    TagSpecifications: tagged.flatMap((type) => tagSpecs(type, it.instanceTags)),
  };
  // Instance and volume types are open lists, which the SDK writes as closed ones.
  return withOtherSettings(data as RequestLaunchTemplateData, it.otherSettings);
}

/** eksctl compresses the user data of some families, and cloud-init takes either form. */
const plainText = (bytes: Buffer): string =>
  (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString();

export function templateProps(version: LaunchTemplateVersion): LaunchTemplate {
  const data = version.LaunchTemplateData ?? {};
  const interfaces = data.NetworkInterfaces ?? [];
  // Other tools describe the one ordinary interface only to put the security groups on it.
  const ordinary = interfaces.length === 1 && (interfaces[0]?.InterfaceType ?? "interface") === "interface";
  const reservation = data.CapacityReservationSpecification;
  return {
    name: version.LaunchTemplateName ?? "",
    description: version.VersionDescription || undefined,
    imageId: data.ImageId,
    instanceType: data.InstanceType,
    profileArn: data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name,
    keyName: data.KeyName,
    securityGroupIds: unique([...(data.SecurityGroupIds ?? []), ...interfaces.flatMap((it) => it.Groups ?? [])]),
    interfaces: (ordinary ? [] : interfaces).map((it) => ({
      card: it.NetworkCardIndex ?? 0,
      device: it.DeviceIndex ?? 0,
      type: it.InterfaceType,
    })),
    userData: data.UserData ? plainText(Buffer.from(data.UserData, "base64")) : undefined,
    volumes: (data.BlockDeviceMappings ?? []).map(({ DeviceName = "", Ebs = {} }) => ({
      device: DeviceName,
      size: Ebs.VolumeSize,
      type: Ebs.VolumeType,
      iops: Ebs.Iops,
      throughput: Ebs.Throughput,
      encrypted: Ebs.Encrypted || undefined,
      kmsKeyId: Ebs.KmsKeyId,
      snapshotId: Ebs.SnapshotId,
    })),
    imdsTokens: data.MetadataOptions?.HttpTokens,
    imdsHopLimit: data.MetadataOptions?.HttpPutResponseHopLimit,
    ebsOptimized: data.EbsOptimized || undefined,
    monitoring: data.Monitoring?.Enabled || undefined,
    enclave: data.EnclaveOptions?.Enabled || undefined,
    cpuCredits: data.CreditSpecification?.CpuCredits,
    placementGroup: data.Placement?.GroupName,
    marketType: data.InstanceMarketOptions?.MarketType,
    capacityReservation: reservation && {
      preference: reservation.CapacityReservationPreference,
      id: reservation.CapacityReservationTarget?.CapacityReservationId,
      groupArn: reservation.CapacityReservationTarget?.CapacityReservationResourceGroupArn,
    },
    instanceTags: tagMap(data.TagSpecifications?.find((it) => it.ResourceType === "instance")?.Tags),
    otherSettings: otherInTemplate(data),
  };
}

export async function readTemplate(aws: Aws, { id, version }: { readonly id: string; readonly version: string }) {
  const reply = await aws.find("ec2:DescribeLaunchTemplateVersions", { LaunchTemplateId: id, Versions: [version] });
  const [read] = reply?.LaunchTemplateVersions ?? [];
  if (!read) return null;
  const data = read.LaunchTemplateData ?? {};
  const forbidden = Object.entries({
    "a subnet": data.NetworkInterfaces?.some((it) => it.SubnetId),
    "a Spot request": data.InstanceMarketOptions?.MarketType === "spot",
    hibernation: data.HibernationOptions?.Configured,
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    "security groups on both the instance and an interface":
      data.SecurityGroupIds?.length && data.NetworkInterfaces?.length,
  }).flatMap(([what, present]) => (present ? what : []));
  return { version: String(must(read.VersionNumber, "a version number")), props: templateProps(read), forbidden };
}
