import type * as Sdk from "@aws-sdk/client-ec2";
import { SECOND } from "../../core/clock.ts";
import { type Context, refuse } from "../service.ts";
import { publicImages } from "./public-images.ts";
import { type Fields, filtered, filtersOn, paged, search } from "./search.ts";
import { add, all, changeLater, find, invalid, type Records, remove, required, withCreateTime } from "./state.ts";
import { tagsOnCreate } from "./tags.ts";
import { zonesOf } from "./zones.ts";

export const findImage = (context: Context, id: string | undefined): Sdk.Image | undefined =>
  find(context, "images", id) ?? publicImages(context).find(({ image }) => image.ImageId === id)?.image;

export const getImage = (context: Context, id: string): Sdk.Image =>
  findImage(context, id) ?? refuse("InvalidAMIID.NotFound", `The image id '[${id}]' does not exist`);

export const addVolume = (
  context: Context,
  fields: Omit<Records["volumes"], "VolumeId" | "createdAt">,
): Records["volumes"] => add(context, "volumes", (VolumeId) => ({ VolumeId, createdAt: context.now, ...fields }));

export const storageOperations = {
  RegisterImage(input: Sdk.RegisterImageRequest, context: Context) {
    const { Architecture = "x86_64", RootDeviceName, BlockDeviceMappings } = input;
    const Name = required(input.Name, "name");
    const Tags = tagsOnCreate("images", input);
    if (all(context, "images").some((it) => it.Name === Name))
      refuse("InvalidAMIName.Duplicate", `AMI name ${Name} is already in use`);
    const { ImageId } = add(context, "images", (id) => ({
      ImageId: id,
      Name,
      Architecture,
      RootDeviceName,
      BlockDeviceMappings,
      RootDeviceType: "ebs",
      OwnerId: context.account,
      Public: false,
      State: "available",
      CreationDate: new Date(context.now).toISOString(),
      PlatformDetails: "Linux/UNIX",
      Tags,
    }));
    return { ImageId };
  },

  DeregisterImage({ ImageId }: Sdk.DeregisterImageRequest, context: Context) {
    const id = required(ImageId, "imageId");
    if (getImage(context, id).Public) refuse("AuthFailure", `Not authorized for image:${id}`);
    remove(context, "images", id);
    return { Return: true };
  },

  DescribeImages(input: Sdk.DescribeImagesRequest, context: Context) {
    const { ImageIds: ids = [], Owners = [] } = input;
    const images: Sdk.Image[] = ids.length
      ? ids.map((id) => getImage(context, id))
      : [...all(context, "images"), ...publicImages(context).map((it) => it.image)];
    const owners = Owners.map((owner) => (owner === "self" ? context.account : owner));
    const owned = images.filter(
      (it) => !owners.length || owners.some((owner) => owner === it.OwnerId || owner === it.ImageOwnerAlias),
    );
    const fields: Fields<Sdk.Image> = {
      ...filtersOn("ImageId", "OwnerId", "RootDeviceType", "Architecture", "Name", "State"),
      "is-public": (it) => it.Public,
    };
    const matching = filtered(owned, input.Filters, fields, (it) => it.Tags ?? []);
    const { items, NextToken } = paged(context, matching, input, { ids });
    return { Images: items, NextToken };
  },

  CreateVolume(input: Sdk.CreateVolumeRequest, context: Context) {
    const { AvailabilityZone, VolumeType = "gp2", Encrypted = false, KmsKeyId } = input;
    if (!zonesOf(context).some((zone) => zone.ZoneName === AvailabilityZone))
      invalid(`Invalid availability zone: [${AvailabilityZone}]`);
    const Size = required(input.Size, "size");
    const Tags = tagsOnCreate("volumes", input);
    const volume = addVolume(context, {
      AvailabilityZone,
      Size,
      VolumeType,
      Encrypted,
      KmsKeyId,
      State: "creating",
      Attachments: [],
      Tags,
    });
    changeLater(context, 5 * SECOND, { table: "volumes", id: volume.VolumeId, set: { State: "available" } });
    return withCreateTime(volume);
  },

  DescribeVolumes(input: Sdk.DescribeVolumesRequest, context: Context) {
    const { items, NextToken } = search(context, "volumes", input.VolumeIds, input, {
      ...filtersOn("VolumeId", "VolumeType", "AvailabilityZone", "Encrypted"),
      "attachment.instance-id": (it) => it.Attachments?.[0]?.InstanceId,
      "attachment.delete-on-termination": (it) => it.Attachments?.[0]?.DeleteOnTermination,
      status: (it) => it.State,
    });
    return { Volumes: items.map(withCreateTime), NextToken };
  },
};
