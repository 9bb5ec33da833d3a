// What keelson only reads: a user makes these, and a file names them.
import type * as Sdk from "@aws-sdk/client-ec2";
import { contains, formatCidr } from "../../core/cidr.ts";
import type { Context } from "../service.ts";
import { cidrOf, readCidr } from "./blocks.ts";
import { filtersOn, search } from "./search.ts";
import { add, all, get, invalid, type Records, required } from "./state.ts";
import { tagsOnCreate } from "./tags.ts";

export const roomIn = (context: Context, it: Records["capacityReservations"]): number =>
  it.TotalInstanceCount -
  all(context, "instances").filter(
    (one) => one.CapacityReservationId === it.CapacityReservationId && /pending|running/.test(one.State),
  ).length;

export const supplyOperations = {
  /** In place of a volume it also takes `VolumeSize`, which AWS does not. */
  CreateSnapshot(input: Sdk.CreateSnapshotRequest & { VolumeSize?: number }, context: Context) {
    const VolumeSize = input.VolumeSize ?? get(context, "volumes", input.VolumeId).Size;
    const Tags = tagsOnCreate("snapshots", input);
    return add(context, "snapshots", (SnapshotId) => ({ SnapshotId, VolumeSize, State: "completed", Tags }));
  },

  DescribeSnapshots(input: Sdk.DescribeSnapshotsRequest, context: Context) {
    const { items, NextToken } = search(context, "snapshots", input.SnapshotIds, input, filtersOn("SnapshotId"));
    return { Snapshots: items, NextToken };
  },

  /** It also takes `ReservationType`, in place of the purchase of a capacity block. */
  CreateCapacityReservation(
    input: Sdk.CreateCapacityReservationRequest & Pick<Sdk.CapacityReservation, "ReservationType">,
    context: Context,
  ) {
    const fields = {
      InstanceType: required(input.InstanceType, "InstanceType"),
      AvailabilityZone: required(input.AvailabilityZone, "AvailabilityZone"),
      TotalInstanceCount: required(input.InstanceCount, "InstanceCount"),
      ReservationType: input.ReservationType ?? "default",
      State: "active" as const,
      Tags: tagsOnCreate("capacityReservations", input),
    };
    return {
      CapacityReservation: add(context, "capacityReservations", (id) => ({ CapacityReservationId: id, ...fields })),
    };
  },

  CancelCapacityReservation(input: Sdk.CancelCapacityReservationRequest, context: Context) {
    get(context, "capacityReservations", input.CapacityReservationId).State = "cancelled";
    return { Return: true };
  },

  DescribeCapacityReservations(input: Sdk.DescribeCapacityReservationsRequest, context: Context) {
    const { items, NextToken } = search(context, "capacityReservations", input.CapacityReservationIds, input, {});
    return {
      CapacityReservations: items.map((it) => ({ ...it, AvailableInstanceCount: roomIn(context, it) })),
      NextToken,
    };
  },

  CreateSubnetCidrReservation(input: Sdk.CreateSubnetCidrReservationRequest, context: Context) {
    const { SubnetId, CidrBlock } = get(context, "subnets", input.SubnetId);
    const cidr = readCidr(input.Cidr, 4, "cidr");
    if (!contains(cidrOf(CidrBlock), cidr)) invalid(`The CIDR ${input.Cidr} is not within the subnet's range.`);
    const fields = {
      SubnetId,
      Cidr: formatCidr(cidr),
      ReservationType: required(input.ReservationType, "ReservationType"),
      Tags: [],
    };
    return {
      SubnetCidrReservation: add(context, "cidrReservations", (id) => ({ SubnetCidrReservationId: id, ...fields })),
    };
  },

  GetSubnetCidrReservations(input: Sdk.GetSubnetCidrReservationsRequest, context: Context) {
    const { SubnetId } = get(context, "subnets", input.SubnetId);
    return { SubnetIpv4CidrReservations: all(context, "cidrReservations").filter((it) => it.SubnetId === SubnetId) };
  },

  // No VPC here is peered, and no security group serves a second one.
  DescribeVpcPeeringConnections: () => ({ VpcPeeringConnections: [] }),
  DescribeSecurityGroupVpcAssociations: () => ({ SecurityGroupVpcAssociations: [] }),
};
