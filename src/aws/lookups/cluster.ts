import type { Category } from "@aws-sdk/client-eks";
import { must } from "../../core/error.ts";
import { compareAddonVersions } from "../../model/addon-settings.ts";
import type { Answer, Query } from "../../model/facts.ts";
import type { Aws } from "../aws.ts";

const SUPPORT = { STANDARD_SUPPORT: "standard", EXTENDED_SUPPORT: "extended", UNSUPPORTED: "ended" } as const;

const day = (date: Date | undefined) => date && new Date(date).toISOString().slice(0, 10);

export async function clusterVersions(aws: Aws): Promise<Answer<"clusterVersions">> {
  const versions = await aws.list("eks:DescribeClusterVersions", { includeAll: true }, (it) => it.clusterVersions);
  return versions.map((it) => ({
    version: must(it.clusterVersion, "a Kubernetes version"),
    isDefault: it.defaultVersion ?? false,
    support: SUPPORT[it.versionStatus ?? "STANDARD_SUPPORT"],
    standardEnds: day(it.endOfStandardSupportDate),
    extendedEnds: day(it.endOfExtendedSupportDate),
  }));
}

export async function addonVersions(
  aws: Aws,
  { addon, kubernetes }: Query<"addonVersions">,
): Promise<Answer<"addonVersions">> {
  const versions = await aws.list(
    "eks:DescribeAddonVersions",
    { addonName: addon, kubernetesVersion: kubernetes },
    (page) => page.addons?.flatMap((it) => it.addonVersions ?? []),
  );
  if (!versions.length) return null;
  return {
    versions: versions.flatMap((it) => it.addonVersion ?? []).sort((a, b) => compareAddonVersions(b, a)),
    default: versions.find(({ compatibilities = [] }) =>
      compatibilities.some((it) => it.defaultVersion && it.clusterVersion === kubernetes),
    )?.addonVersion,
    traits: Object.fromEntries(
      versions.map((it) => [
        it.addonVersion,
        {
          architectures: it.architecture ?? [],
          computeTypes: it.computeTypes ?? [],
          needsIam: it.requiresIamPermissions,
          needsValues: it.requiresConfiguration,
        },
      ]),
    ),
  };
}

export async function addonNamespace(aws: Aws, addonName: string): Promise<Answer<"addonNamespace">> {
  const reply = await aws.find("eks:DescribeAddonVersions", { addonName });
  return reply?.addons?.[0]?.defaultNamespace ?? null;
}

export async function addonServiceAccounts(
  aws: Aws,
  { addon, version }: Query<"addonServiceAccounts">,
): Promise<Answer<"addonServiceAccounts">> {
  const reply = await aws.find("eks:DescribeAddonConfiguration", { addonName: addon, addonVersion: version });
  return (reply?.podIdentityConfiguration ?? []).flatMap(({ serviceAccount: name, recommendedManagedPolicies = [] }) =>
    name ? [{ name, policies: recommendedManagedPolicies }] : [],
  );
}

export const upgradeInsights = (aws: Aws, cluster: string) => insightsOf(aws, cluster, "UPGRADE_READINESS");

/** EKS lists updates in no order, and tells when one began but not when it ended. */
export async function rollback(aws: Aws, name: string): Promise<Answer<"rollback">> {
  const [ids, insights] = await Promise.all([
    aws.list("eks:ListUpdates", { name }, (page) => page.updateIds),
    insightsOf(aws, name, "ROLLBACK_READINESS"),
  ]);
  const replies = await Promise.all(ids.map((updateId) => aws.find("eks:DescribeUpdate", { name, updateId })));
  const [last] = replies
    .flatMap((it) => it?.update ?? [])
    .filter(({ type, status }) => status === "Successful" && (type === "VersionUpdate" || type === "VersionRollback"))
    .sort((a, b) => Number(b.createdAt) - Number(a.createdAt));
  return {
    insights,
    sinceUpgrade: last?.type === "VersionUpdate" ? aws.clock.now() - Number(last.createdAt) : undefined,
  };
}

async function insightsOf(aws: Aws, clusterName: string, category: Category): Promise<Answer<"upgradeInsights">> {
  const insights = await aws.list(
    "eks:ListInsights",
    { clusterName, filter: { categories: [category] } },
    (page) => page.insights,
  );
  return insights
    .filter((it) => it.insightStatus?.status === "ERROR" || it.insightStatus?.status === "WARNING")
    .map((it) => ({
      name: it.name ?? "",
      version: it.kubernetesVersion,
      blocks: it.insightStatus?.status === "ERROR",
      reason: it.insightStatus?.reason ?? it.description ?? "",
    }));
}
