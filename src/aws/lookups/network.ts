import { must } from "../../core/error.ts";
import type { Answer } from "../../model/facts.ts";
import type { Aws } from "../aws.ts";
import { filter } from "../drivers/network/filters.ts";

export async function zones(aws: Aws): Promise<Answer<"zones">> {
  const { AvailabilityZones = [] } = await aws.call("ec2:DescribeAvailabilityZones", {
    Filters: [filter("zone-type", "availability-zone")],
  });
  return AvailabilityZones.filter((it) => it.State === "available").map((it) => ({
    name: must(it.ZoneName, "a zone's name"),
    id: must(it.ZoneId, "a zone's id"),
  }));
}

export async function localZones(aws: Aws): Promise<Answer<"localZones">> {
  const { AvailabilityZones = [] } = await aws.call("ec2:DescribeAvailabilityZones", {
    AllAvailabilityZones: true,
    Filters: [filter("zone-type", "local-zone")],
  });
  return AvailabilityZones.map((it) => ({
    name: must(it.ZoneName, "a zone's name"),
    group: it.GroupName,
    optedIn: it.OptInStatus !== "not-opted-in",
  }));
}

export async function endpointServices(aws: Aws): Promise<Answer<"endpointServices">> {
  const services = await aws.list("ec2:DescribeVpcEndpointServices", {}, (page) => page.ServiceDetails);
  return Object.fromEntries(services.map((it) => [it.ServiceName, it.AvailabilityZones ?? []]));
}
