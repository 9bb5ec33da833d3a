import type { AvailabilityZone } from "@aws-sdk/client-ec2";
import type { Context } from "../service.ts";

type Place = Pick<Context, "region" | "assumed">;

export type Zone = AvailabilityZone & { ZoneName: string; ZoneId: string };

/** Zone letters with the number in their id. As in a real account, `a` need not be `az1`. */
const LAYOUTS: Readonly<Record<string, string>> = {
  "us-east-1": "a6 b1 c2 d4 e3 f5",
  "us-west-1": "a2 b3 c1",
  "us-west-2": "a2 b1 c3 d4",
  "ca-central-1": "a1 b2 c3 d4",
  "ap-northeast-1": "a4 c1 d2",
  "ap-northeast-2": "a1 b2 c3 d4",
  "cn-north-1": "a1 b2 d4",
};

export const REFUSED_ZONES = ["use1-az3", "usw1-az2", "cac1-az3"];

const LOCAL_ZONES: Readonly<Record<string, string>> = { "us-east-1": "bos", "us-west-2": "lax", "eu-central-1": "ham" };

/** `us-east-1` is `use1`, and `ap-southeast-2` is `apse2`. */
function shortName(region: string): string {
  const [area, ...words] = region.split("-");
  const initials = words.map((word) =>
    /^\d+$/.test(word) ? word : word.replace(/(north|south|east|west|.+)/g, (it) => it.charAt(0)),
  );
  return [area, ...initials].join("");
}

export function zonesOf({ region, assumed }: Place): Zone[] {
  const short = shortName(region);
  const common = { RegionName: region, State: "available" as const, Messages: [] };
  const zones: Zone[] = (assumed.zones[region] ?? LAYOUTS[region] ?? "a1 b2 c3").split(" ").map(([letter, number]) => ({
    ...common,
    ZoneName: `${region}${letter}`,
    ZoneId: `${short}-az${number}`,
    ZoneType: "availability-zone",
    OptInStatus: "opt-in-not-required",
    GroupName: `${region}-zg-1`,
    NetworkBorderGroup: region,
  }));
  const usual = LOCAL_ZONES[region] ? [`${region}-${LOCAL_ZONES[region]}-1a`] : [];
  const local = [...usual, ...assumed.localZones.filter((it) => it.startsWith(`${region}-`))].map((ZoneName): Zone => {
    const group = ZoneName.slice(0, -1);
    return {
      ...common,
      ZoneName,
      ZoneId: `${short}-${group.slice(region.length).replaceAll("-", "")}-az${ZoneName.charCodeAt(group.length) - 96}`,
      ZoneType: "local-zone",
      OptInStatus: "opted-in",
      GroupName: group,
      NetworkBorderGroup: group,
      ParentZoneName: zones[0]?.ZoneName,
      ParentZoneId: zones[0]?.ZoneId,
    };
  });
  // First in the list, so that a caller who takes the first zones without a filter finds out.
  return [...local, ...zones];
}

export const regionalZones = (place: Place): Zone[] =>
  zonesOf(place).filter((zone) => zone.ZoneType === "availability-zone");

/** Those in which EKS runs clusters. */
export const clusterZones = (place: Place): string[] =>
  regionalZones(place).flatMap((zone) => (REFUSED_ZONES.includes(zone.ZoneId) ? [] : zone.ZoneName));

/** Accounts have different pairs of us-west-1's zones. This gives the layout of one that has the `named` pair. */
export function layoutWith(named: readonly string[]): string | undefined {
  if (!named.includes("us-west-1a")) return undefined;
  return named.includes("us-west-1b") ? "a1 b3" : "a1 c3";
}
