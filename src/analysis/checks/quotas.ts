// The account's quotas. Each is asked about only where a plan adds to what it counts.
import { groupBy } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import { hasRef } from "../../model/ref.ts";
import type { Observed } from "../../model/resource.ts";
import type { Check, Inspection } from "./inspection.ts";

export interface Quota {
  readonly service: string;
  readonly code: string;
  readonly name: string;
}

const raise = (it: Inspection, { service, code }: Quota, need: number) =>
  // IAM's quotas are kept in one region of each partition.
  `aws service-quotas request-service-quota-increase --region ${service === "iam" && !/^(cn|us-gov)-/.test(it.region) ? "us-east-1" : it.region} --service-code ${service} --quota-code ${code} --desired-value ${need}`;

export const overQuota = (
  it: Inspection,
  quota: Quota,
  need: number,
  limit: number | string,
  path: Path | undefined,
) => ({
  message: `This needs ${need} ${quota.name}, and the quota is ${limit}.`,
  fix: `Use fewer, or raise it: ${raise(it, quota, need)}`,
  path,
});

export const limitOf = ({ world }: Inspection, { service, code }: Quota) =>
  world.facts.get("quota", { service, code }) ?? undefined;

export const UNKNOWN = "the account's quotas";

/** `made` come on top of `used`. */
function checkRoom(it: Inspection, quota: Quota, made: readonly Observed[], used?: number, limit?: number): void {
  if (limit === undefined || used === undefined) it.unverified(UNKNOWN);
  else if (used + made.length > limit)
    it.report("quota-exceeded", overQuota(it, quota, used + made.length, limit, it.pathOf(made[0])));
}

const REGIONAL = [
  { kind: "vpc", service: "vpc", code: "L-F678F1CE", name: "VPCs in the region" },
  { kind: "internetGateway", service: "vpc", code: "L-A4707A72", name: "internet gateways in the region" },
  { kind: "address", service: "ec2", code: "L-0263D0A3", name: "Elastic IPs in the region" },
  { kind: "cluster", service: "eks", code: "L-1194D53C", name: "EKS clusters in the region" },
] as const;

export const regionalQuotas: Check = (it) => {
  const { world } = it;
  for (const quota of REGIONAL) {
    const made = world.all(quota.kind).filter(it.isNew);
    if (made.length) checkRoom(it, quota, made, world.facts.get("usage", quota.kind), limitOf(it, quota));
  }
  const zoneOf = ({ props }: Observed<"natGateway">) => world.byId("subnet", props.subnetId)?.props.zone;
  for (const [zone, made] of groupBy(world.all("natGateway").filter(it.isNew), zoneOf)) {
    const quota = { service: "vpc", code: "L-FE5A380F", name: `NAT gateways in ${zone}` };
    const used = hasRef(zone) ? undefined : world.facts.get("natZones", null)?.filter((one) => one === zone).length;
    checkRoom(it, quota, made, used, limitOf(it, quota));
  }
};

/** Past what every account has, the real limit decides. If that is not known, it only warns. */
function checkSize(
  it: Inspection,
  quota: Quota & { readonly usual: number },
  need: number,
  path: Path | undefined,
  find = () => limitOf(it, quota),
): void {
  if (need <= quota.usual || !path) return;
  const limit = find();
  if (limit === undefined) {
    const details = overQuota(it, quota, need, `${quota.usual} unless it has been raised`, path);
    it.report("quota-exceeded", { ...details, severity: "warning" });
  } else if (need > limit) it.report("quota-exceeded", overQuota(it, quota, need, limit, path));
}

const eks = (code: string, name: string, usual: number) => ({ service: "eks", code, name, usual });
const NODE_GROUPS = eks("L-6D54EA21", "managed node groups in a cluster", 30);
const PROFILES = eks("L-33415657", "Fargate profiles in a cluster", 10);
const NODES = eks("L-BD136A63", "nodes in a managed group", 450);
const PUBLIC_CIDRS = eks("L-93A74D60", "public access CIDRs", 40);
const CONTROL_PLANE_GROUPS = eks("L-11427A54", "security groups for the control plane", 4);
const SECURITY_GROUPS = { service: "vpc", code: "L-2AFB9258", name: "security groups on an interface", usual: 5 };

export const clusterQuotas: Check = (it) => {
  const { world, compute } = it;
  const { facts, cluster } = world;
  for (const [quota, kind] of [
    [NODE_GROUPS, "nodegroup"],
    [PROFILES, "fargateProfile"],
  ] as const) {
    const all: readonly Observed[] = world.all(kind);
    const made = all.filter(it.isNew);
    // A replacement is made before the old one goes.
    const spare = made.some(({ key }) => facts.keyed(kind, key).length) ? 1 : 0;
    checkSize(it, quota, all.length + spare, it.pathOf(made.at(-1)));
  }
  for (const group of world.all("nodegroup")) {
    const { maxSize } = group.props;
    if (maxSize > (facts.byId("nodegroup", group.id)?.props.maxSize ?? 0))
      checkSize(it, NODES, maxSize, it.pathOf(group));
  }
  for (const { source, groupIds = [] } of compute) checkSize(it, SECURITY_GROUPS, groupIds.length, it.pathOf(source));
  const lists = [
    [PUBLIC_CIDRS, "publicCidrs", "publicAccessCIDRs"],
    [CONTROL_PLANE_GROUPS, "securityGroupIds", "controlPlaneSecurityGroupIDs"],
  ] as const;
  for (const [quota, prop, field] of lists) {
    const [next = 0, now = 0] = [cluster, facts.byId("cluster", cluster?.id)].map((one) => one?.props[prop]?.length);
    if (next > now) checkSize(it, quota, next, ["vpc", field]);
  }
};

const iam = (code: string, name: string, usual = 0) => ({ service: "iam", code, name, usual });
const COUNTED = [
  { ...iam("L-FE177D64", "IAM roles"), kind: "role", count: "Roles" },
  { ...iam("L-6E65F664", "instance profiles"), kind: "instanceProfile", count: "InstanceProfiles" },
] as const;
const OF_A_ROLE = [
  {
    ...iam("L-0DA4ABF3", "managed policies on a role", 10),
    limit: "AttachedPoliciesPerRoleQuota",
    size: (it: Observed<"role">) => it.props.managedPolicies.length,
  },
  {
    ...iam("L-C07B4B0D", "characters in a trust policy", 2048),
    limit: "AssumeRolePolicySizeQuota",
    size: (it: Observed<"role">) => JSON.stringify(it.props.trust).length,
  },
];

export const iamQuotas: Check = (it) => {
  const { facts } = it.world;
  const figure = (name: string) => facts.get("iamSummary", null)?.[name];
  for (const quota of COUNTED) {
    const made = it.world.all(quota.kind).filter(it.isNew);
    if (made.length) checkRoom(it, quota, made, figure(quota.count), figure(`${quota.count}Quota`));
  }
  for (const role of it.world.all("role")) {
    const have = facts.byId("role", role.id);
    for (const { size, limit, ...quota } of OF_A_ROLE)
      if (!have || size(role) > size(have)) checkSize(it, quota, size(role), it.pathOf(role), () => figure(limit));
  }
};
