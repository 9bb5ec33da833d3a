import type * as Sdk from "@aws-sdk/client-ec2";
import { MINUTE, SECOND } from "../../core/clock.ts";
import { must } from "../../core/error.ts";
import { findProfile, profileArn } from "../iam/state.ts";
import { type Context, refuse } from "../service.ts";
import { admit } from "./admission.ts";
import { instanceTypes, isOffered } from "./instance-types.ts";
import { addInterface, checkRoom, groupsFor, publicAddress, releaseInterfaces } from "./interfaces.ts";
import { findKeyPair, noSuchKeyPair } from "./key-pairs.ts";
import { getPlacementGroup } from "./placement-groups.ts";
import { add, all, changeLater, endLater, get, invalid, type Records, required } from "./state.ts";
import { addVolume, getImage } from "./storage.ts";
import { mergeTags } from "./tags.ts";
import { zonesOf } from "./zones.ts";

type Data = Sdk.RequestLaunchTemplateData;
type Subnet = Records["subnets"];
export type Instance = Records["instances"];

export const TO_START = 40 * SECOND;
export const TO_TERMINATE = MINUTE;

interface Launch {
  readonly data: Data;
  readonly subnet: Subnet;
  /** Over those of the data. */
  readonly tags: readonly Sdk.Tag[];
  readonly profileArn: string | undefined;
  readonly spot?: boolean;
}

const interfacesOf = (data: Data): Sdk.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest[] =>
  data.NetworkInterfaces?.length ? data.NetworkInterfaces : [{ Groups: data.SecurityGroupIds }];

const typeOf = (context: Context, { InstanceType = "m5.large" }: Data) =>
  instanceTypes(context).get(InstanceType) ?? invalid(`Invalid value '${InstanceType}' for InstanceType.`);

function checkInterfaces(context: Context, data: Data, vpcId: string): void {
  const { InstanceType, NetworkInfo: limits = {} } = typeOf(context, data);
  const interfaces = interfacesOf(data);
  const combination = (message: string) => refuse("InvalidParameterCombination", message);
  if (data.NetworkInterfaces?.length && data.SecurityGroupIds?.length)
    combination("Network interfaces and an instance-level security groups may not be specified on the same request");
  if (interfaces.length > 1 && interfaces.some((it) => it.AssociatePublicIpAddress))
    combination(
      "The associatePublicIPAddress parameter cannot be specified when launching with multiple network interfaces.",
    );
  for (const { Groups, InterfaceType, NetworkCardIndex = 0 } of interfaces) {
    groupsFor(context, vpcId, Groups);
    if (InterfaceType?.startsWith("efa") && !limits.EfaSupported)
      invalid(`EFA interfaces are not supported on ${InstanceType}`);
    if (NetworkCardIndex >= (limits.MaximumNetworkCards ?? 1))
      invalid(`${InstanceType} has no network card ${NetworkCardIndex}`);
  }
}

/** What a dry run of the launch would refuse. */
export function checkLaunch(context: Context, data: Data, vpcId: string): void {
  const image = getImage(context, required(data.ImageId, "ImageId"));
  const [architecture] = typeOf(context, data).ProcessorInfo?.SupportedArchitectures ?? [];
  if (architecture !== image.Architecture)
    invalid(
      `The architecture '${architecture}' of the specified instance type does not match the architecture '${image.Architecture}' of the specified AMI.`,
    );
  if (data.KeyName && !findKeyPair(context, data.KeyName)) noSuchKeyPair(data.KeyName);
  if (image.Platform && findKeyPair(context, data.KeyName)?.KeyType === "ed25519")
    refuse("Unsupported", "ED25519 key pairs are not supported with Windows AMIs.");
  const devices = (data.BlockDeviceMappings ?? []).map((it) => it.DeviceName);
  const twice = devices.find((it, index) => devices.indexOf(it) < index);
  if (twice) refuse("InvalidBlockDeviceMapping", `The device '${twice}' is used in more than one block-device mapping`);
  if (data.Placement?.GroupName) getPlacementGroup(context, data.Placement.GroupName);
  checkInterfaces(context, data, vpcId);
  for (const { DeviceName, Ebs = {} } of data.BlockDeviceMappings ?? []) {
    const source = Ebs.SnapshotId
      ? get(context, "snapshots", Ebs.SnapshotId)
      : image.BlockDeviceMappings?.find((it) => it.DeviceName === DeviceName)?.Ebs;
    // Bottlerocket's image asks for a data volume that is larger than its snapshot.
    const isGrown = !Ebs.SnapshotId && image.Name?.startsWith("bottlerocket") && DeviceName !== image.RootDeviceName;
    const least = isGrown ? 1 : (source?.VolumeSize ?? 1);
    if ((Ebs.VolumeSize ?? least) < least)
      refuse(
        "InvalidBlockDeviceMapping",
        `Volume of size ${Ebs.VolumeSize}GB is smaller than the snapshot, expect size >= ${least}GB`,
      );
    const type = Ebs.VolumeType ?? "gp3";
    if (DeviceName === image.RootDeviceName && /^s[ct]1$/.test(type))
      refuse("InvalidBlockDeviceMapping", `${type} volumes cannot be used for boot volumes.`);
    if (Ebs.Iops && !/^(gp3|io\d)$/.test(type))
      refuse("InvalidParameterCombination", `The parameter iops is not supported for ${type} volumes.`);
    if (Ebs.Throughput && type !== "gp3")
      refuse("InvalidParameterCombination", `The throughput parameter is not supported for ${type} volumes.`);
  }
}

const tagsFor = (data: Data, type: Sdk.ResourceType) =>
  mergeTags(...(data.TagSpecifications ?? []).filter((it) => it.ResourceType === type).map((it) => it.Tags ?? []));

function attachInterfaces(context: Context, holder: string, { data, subnet }: Launch) {
  const wanted = interfacesOf(data);
  const isPublic = wanted.length === 1 && (wanted[0]?.AssociatePublicIpAddress ?? subnet.MapPublicIpOnLaunch);
  return wanted.map(({ Groups, InterfaceType = "interface" }) =>
    addInterface(context, subnet, {
      holder,
      Groups: groupsFor(context, subnet.VpcId, Groups),
      InterfaceType: InterfaceType as Sdk.NetworkInterfaceType,
      Association: isPublic ? { PublicIp: publicAddress(context), IpOwnerId: "amazon" } : undefined,
      Tags: tagsFor(data, "network-interface"),
    }),
  );
}

function attachVolumes(context: Context, InstanceId: string, { data, subnet }: Launch, image: Sdk.Image): void {
  const disks = new Map<string | undefined, Sdk.EbsBlockDevice>();
  for (const { DeviceName, Ebs } of [...(image.BlockDeviceMappings ?? []), ...(data.BlockDeviceMappings ?? [])])
    if (Ebs) disks.set(DeviceName, { ...disks.get(DeviceName), ...Ebs });
  for (const [Device, { VolumeSize, VolumeType, Encrypted = false, DeleteOnTermination = true }] of disks)
    addVolume(context, {
      AvailabilityZone: subnet.AvailabilityZone,
      Size: VolumeSize,
      VolumeType,
      Encrypted,
      State: "in-use",
      Attachments: [{ InstanceId, Device, DeleteOnTermination, State: "attached" }],
      Tags: tagsFor(data, "volume"),
    });
}

export function launch(context: Context, request: Launch): Instance {
  const { data, subnet } = request;
  checkLaunch(context, data, subnet.VpcId);
  const type = typeOf(context, data);
  const InstanceType = must(type.InstanceType, "an instance type");
  if (!zonesOf(context).some((zone) => zone.ZoneName === subnet.AvailabilityZone && isOffered(type, zone)))
    refuse(
      "Unsupported",
      `Your requested instance type (${InstanceType}) is not supported in your requested Availability Zone (${subnet.AvailabilityZone}).`,
    );
  const CapacityReservationId = admit(context, { ...request, type });
  checkRoom(context, subnet, interfacesOf(data).length);
  const ImageId = must(data.ImageId, "an image");
  const image = getImage(context, ImageId);
  const market = data.InstanceMarketOptions?.MarketType;

  const instance = add(context, "instances", (InstanceId) => {
    const primary = must(attachInterfaces(context, InstanceId, request)[0], "a network interface");
    attachVolumes(context, InstanceId, request, image);
    return {
      InstanceId,
      InstanceType,
      ImageId,
      Architecture: image.Architecture,
      Platform: image.Platform,
      State: "pending",
      SubnetId: subnet.SubnetId,
      VpcId: subnet.VpcId,
      Placement: { AvailabilityZone: subnet.AvailabilityZone, GroupName: data.Placement?.GroupName },
      PrivateIpAddress: primary.PrivateIpAddress,
      PrivateDnsName: must(primary.PrivateDnsName, "a private DNS name"),
      PublicIpAddress: primary.Association?.PublicIp,
      SecurityGroups: primary.Groups,
      IamInstanceProfile: request.profileArn ? { Arn: request.profileArn } : undefined,
      InstanceLifecycle: request.spot ? "spot" : market === "on-demand" ? undefined : market,
      CapacityReservationId,
      CpuOptions: { CoreCount: type.VCpuInfo?.DefaultVCpus, ThreadsPerCore: 1 },
      KeyName: data.KeyName,
      MetadataOptions: data.MetadataOptions,
      Tags: mergeTags(tagsFor(data, "instance"), request.tags),
      zone: subnet.AvailabilityZone,
      createdAt: context.now,
    };
  });
  changeLater(context, TO_START, {
    table: "instances",
    id: instance.InstanceId,
    from: "pending",
    set: { State: "running" },
  });
  return instance;
}

export const isLive = (instance: Instance): boolean => instance.State === "pending" || instance.State === "running";

/** Its interfaces, and so its groups and subnet, stay in use until the instance has shut down. */
export function terminate(context: Context, instance: Instance, ms = TO_TERMINATE): void {
  if (!isLive(instance)) return;
  const id = instance.InstanceId;
  instance.State = "shutting-down";
  releaseInterfaces(context, id, ms);
  for (const { VolumeId, Attachments: [attachment] = [] } of all(context, "volumes")) {
    if (attachment?.InstanceId !== id) continue;
    const set = attachment.DeleteOnTermination ? undefined : { State: "available" as const, Attachments: [] };
    changeLater(context, ms, { table: "volumes", id: VolumeId, set });
  }
  endLater(context, ms, "instances", id, { State: "terminated", SecurityGroups: [], PrivateDnsName: "" });
}

/** A profile that IAM has only just made is refused in the same words as one that does not exist. */
export function profileArnOf(context: Context, { IamInstanceProfile: { Arn, Name } = {} }: Data) {
  const named = Arn ?? Name;
  if (named === undefined) return undefined;
  const profile = findProfile(named, context);
  if (profile) return profileArn(profile, context);
  const [parameter, noun] = Arn ? ["arn", "ARN"] : ["name", "name"];
  return invalid(
    `Value (${named}) for parameter iamInstanceProfile.${parameter} is invalid. Invalid IAM Instance Profile ${noun}`,
  );
}
