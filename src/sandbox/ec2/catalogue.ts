import type * as Sdk from "@aws-sdk/client-ec2";
import { unique } from "../../core/data.ts";
import { type Context, refuse } from "../service.ts";
import { instanceTypes, isOffered } from "./instance-types.ts";
import { filtered, filtersOn, paged } from "./search.ts";
import { invalid } from "./state.ts";
import { type Zone, zonesOf } from "./zones.ts";

const MAX_NAMED_TYPES = 100;

function offerings(context: Context, LocationType: Sdk.LocationType): Sdk.InstanceTypeOffering[] {
  const types = [...instanceTypes(context).values()];
  if (LocationType === "region")
    return types.map(({ InstanceType }) => ({ InstanceType, LocationType, Location: context.region }));
  if (!LocationType.startsWith("availability-zone")) invalid(`The location type '${LocationType}' is invalid`);
  return zonesOf(context).flatMap((zone) => {
    const Location = LocationType === "availability-zone" ? zone.ZoneName : zone.ZoneId;
    return types
      .filter((type) => isOffered(type, zone))
      .map(({ InstanceType }) => ({ InstanceType, LocationType, Location }));
  });
}

export const catalogueOperations = {
  DescribeAvailabilityZones(
    { ZoneNames = [], ZoneIds = [], Filters }: Sdk.DescribeAvailabilityZonesRequest,
    context: Context,
  ) {
    const zones = zonesOf(context);
    const named = [
      ...ZoneNames.map(
        (name) => zones.find((it) => it.ZoneName === name) ?? invalid(`Invalid availability zone: [${name}]`),
      ),
      ...ZoneIds.map((id) => zones.find((it) => it.ZoneId === id) ?? invalid(`Invalid availability zone-id: [${id}]`)),
    ];
    const fields = filtersOn<Zone>("ZoneId", "ZoneName", "ZoneType", "RegionName", "GroupName", "OptInStatus", "State");
    return { AvailabilityZones: filtered(named.length ? unique(named) : zones, Filters, fields) };
  },

  DescribeInstanceTypes(input: Sdk.DescribeInstanceTypesRequest, context: Context) {
    const catalogue = instanceTypes(context);
    const names = input.InstanceTypes ?? [];
    if (names.length > MAX_NAMED_TYPES)
      invalid(`At most ${MAX_NAMED_TYPES} instance types can be named in one request.`);
    const unknown = names.filter((name) => !catalogue.has(name));
    if (unknown.length)
      refuse("InvalidInstanceType", `The following supplied instance types do not exist: [${unknown.join(", ")}]`);
    const types = names.length ? unique(names).flatMap((name) => catalogue.get(name) ?? []) : [...catalogue.values()];
    const matching = filtered(types, input.Filters, {
      ...filtersOn(
        "InstanceType",
        "BareMetal",
        "BurstablePerformanceSupported",
        "CurrentGeneration",
        "InstanceStorageSupported",
        "Hypervisor",
      ),
      "memory-info.size-in-mib": (it) => it.MemoryInfo?.SizeInMiB,
      "network-info.efa-supported": (it) => it.NetworkInfo?.EfaSupported,
      "network-info.ipv6-supported": (it) => it.NetworkInfo?.Ipv6Supported,
      "processor-info.supported-architecture": (it) => it.ProcessorInfo?.SupportedArchitectures,
      "supported-usage-class": (it) => it.SupportedUsageClasses,
      "supported-root-device-type": (it) => it.SupportedRootDeviceTypes,
      "supported-virtualization-type": (it) => it.SupportedVirtualizationTypes,
      "vcpu-info.default-vcpus": (it) => it.VCpuInfo?.DefaultVCpus,
    });
    const { items, NextToken } = paged(context, matching, input, { ids: names, sizes: [5, 100], usual: 100 });
    return { InstanceTypes: items, NextToken };
  },

  DescribeInstanceTypeOfferings(input: Sdk.DescribeInstanceTypeOfferingsRequest, context: Context) {
    const offered = offerings(context, input.LocationType ?? "region");
    const matching = filtered(offered, input.Filters, filtersOn("InstanceType", "Location"));
    const { items, NextToken } = paged(context, matching, input, { usual: 1000 });
    return { InstanceTypeOfferings: items, NextToken };
  },
};
