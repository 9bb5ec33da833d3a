// What EC2 finds only as it starts an instance, after a dry run has passed.
import type * as Sdk from "@aws-sdk/client-ec2";
import { sum } from "../../core/data.ts";
import { type Context, lookUp, refuse } from "../service.ts";
import { getPlacementGroup } from "./placement-groups.ts";
import { all, get, invalid, type Records } from "./state.ts";
import { roomIn } from "./supplies.ts";

interface Start {
  readonly data: Sdk.RequestLaunchTemplateData;
  readonly subnet: Records["subnets"];
  readonly type: Sdk.InstanceTypeInfo;
  readonly spot?: boolean;
}

/** By the letters that start a type's name: the quota for On-Demand, then that for Spot. */
const CODES: Readonly<Record<string, readonly string[]>> = {
  standard: ["L-1216C47A", "L-34B43A08"],
  g: ["L-DB2E81BA", "L-3819A6DF"],
  p: ["L-417A185B", "L-7212CCBC"],
  inf: ["L-1945791B", "L-B5D1601B"],
  trn: ["L-2C3B7624", "L-6B0D517C"],
  dl: ["L-6E869C2A", "L-85EED4F7"],
  f: ["L-74FC7D96", "L-88CF9481"],
  x: ["L-7295265B", "L-E3A00192"],
  hpc: ["L-F7808C92"],
  u: ["L-43DA4232"],
};

export const VCPU_CODES = Object.values(CODES).flat();

const codeOf = (type = "", spot = false) =>
  (lookUp(CODES, type.replace(/[-\d].*/, "").replace(/^(gr|vt)$/, "g")) ?? CODES.standard)?.[Number(spot)];

const running = (context: Context) => all(context, "instances").filter((it) => /pending|running/.test(it.State));

function checkVCpus(context: Context, { type, spot }: Start): void {
  const code = codeOf(type.InstanceType, spot);
  const limit = lookUp(context.quotas.vCpus, code);
  if (limit === undefined) return;
  const counted = running(context).filter(
    (it) => !it.CapacityReservationId && codeOf(it.InstanceType, it.InstanceLifecycle === "spot") === code,
  );
  if (sum(counted.map((it) => it.CpuOptions?.CoreCount ?? 0)) + (type.VCpuInfo?.DefaultVCpus ?? 0) <= limit) return;
  if (spot) refuse("MaxSpotInstanceCountExceeded", "Max spot instance count exceeded");
  refuse("VcpuLimitExceeded", `You have requested more vCPU capacity than your current vCPU limit of ${limit} allows.`);
}

function checkPlacement(context: Context, { data, subnet, type }: Start): void {
  const name = data.Placement?.GroupName;
  if (!name) return;
  const { Strategy = "cluster" } = getPlacementGroup(context, name);
  if (type.PlacementGroupInfo?.SupportedStrategies?.some((it) => it === Strategy) === false)
    refuse(
      "InvalidParameterCombination",
      `Cluster placement groups are not supported by the '${type.InstanceType}' instance type.`,
    );
  const beside = running(context).filter(
    (it) => it.Placement?.GroupName === name && it.zone === subnet.AvailabilityZone,
  );
  if (Strategy === "spread" && beside.length >= 7)
    refuse("InsufficientInstanceCapacity", "A spread placement group holds seven instances in each Availability Zone.");
}

function checkReservation(context: Context, id: string, { data, subnet, type }: Start): void {
  const it = get(context, "capacityReservations", id);
  if (it.State !== "active") invalid(`The Capacity Reservation ${id} is not active.`);
  const isBlock = data.InstanceMarketOptions?.MarketType === "capacity-block";
  if (
    it.InstanceType !== type.InstanceType ||
    it.AvailabilityZone !== subnet.AvailabilityZone ||
    isBlock !== (it.ReservationType === "capacity-block")
  )
    invalid(`The attributes of the Capacity Reservation ${id} do not match those of the instance.`);
  if (roomIn(context, it) < 1)
    refuse("ReservationCapacityExceeded", "The requested reservation does not have sufficient available capacity.");
}

/** Gives the id of the reservation that the instance runs in, if any. */
export function admit(context: Context, start: Start): string | undefined {
  const { data, type } = start;
  if (data.EnclaveOptions?.Enabled && type.NitroEnclavesSupport === "unsupported")
    invalid(`You cannot enable Nitro Enclaves for ${type.InstanceType}.`);
  if (data.EbsOptimized && type.EbsInfo?.EbsOptimizedSupport === "unsupported")
    refuse("Unsupported", "EBS-optimized instances are not supported for your requested configuration.");
  checkPlacement(context, start);
  const target = data.CapacityReservationSpecification?.CapacityReservationTarget;
  if (target?.CapacityReservationId) checkReservation(context, target.CapacityReservationId, start);
  else if (!target) checkVCpus(context, start);
  return target?.CapacityReservationId;
}
