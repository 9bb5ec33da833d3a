// What AWS offers beyond the sandbox's own short lists.

import { nameInArn } from "../../core/arn.ts";
import type { Existing } from "../../core/given.ts";
import { instanceTypes, typeByName } from "../ec2/instance-types.ts";
import { all } from "../ec2/state.ts";
import { layoutWith, zonesOf } from "../ec2/zones.ts";
import { accessPolicies } from "../eks/access.ts";
import { findOffer } from "../eks/catalogue.ts";
import type { Maker } from "./maker.ts";

/** AWS's own, and the Marketplace's `vendor_product`. */
const ADDON_NAME = /^(amazon|aws|eks|sriov)-[a-z0-9-]+$|^[\w-]+_[\w-]+$/;

/** The whole version that a pin such as `1.19` or `v1.19.2` stands for. */
function wholeVersion(pin: string): string | undefined {
  const [, major, minor = "0", patch = "0", build = "-eksbuild.1"] =
    /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[\w.-]+)?$/.exec(pin) ?? [];
  return major && `v${major}.${minor}.${patch}${build}`;
}

export async function assumeCatalogues({ ensure, context }: Maker, existing: Existing) {
  const { assumed, region } = context;
  const zones = [...existing.zones, ...existing.network.subnets.flatMap((it) => it.zone ?? [])];
  const layout = layoutWith(zones);
  if (layout && !all(context, "subnets").length) assumed.zones[region] ??= layout;
  for (const name of zones.filter(
    (it) => it.startsWith(region) && /^-[a-z]{3}-\d[a-z]$/.test(it.slice(region.length)),
  )) {
    const exists = zonesOf(context).some((it) => it.ZoneName === name);
    await ensure("Local Zone", name, exists, () => assumed.localZones.push(name));
  }
  for (const name of existing.instanceTypes.filter(typeByName))
    await ensure("instance type", name, instanceTypes(context).has(name), () => assumed.instanceTypes.push(name));
  for (const name of existing.accessPolicies.map(nameInArn)) {
    await ensure("access policy", name, accessPolicies(context).includes(name), () => {
      assumed.accessPolicies = [...(assumed.accessPolicies ?? []), name];
    });
  }
  for (const { name, version: pin = "", serviceAccount } of existing.addons) {
    await ensure("add-on", name, findOffer(name, context) ?? !ADDON_NAME.test(name), () => {
      assumed.addons[name] = { serviceAccount };
    });
    const version = wholeVersion(pin);
    if (!version || !findOffer(name, context)) continue;
    const exists = assumed.addonVersions.some((it) => it[0] === name && it[1] === version);
    await ensure("add-on version", `${name} ${pin}`, exists, () => assumed.addonVersions.push([name, version]));
  }
}
