import type { Category, InsightSummary } from "@aws-sdk/client-eks";
import { must } from "../../core/error.ts";
import { compareAddonVersions } from "../../model/addon-settings.ts";
import type { Answer, Query } from "../../model/facts.ts";
import type { Aws } from "../aws.ts";
import type { Input } from "../calls.ts";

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

export const upgradeInsights = async (aws: Aws, cluster: string) =>
  (await openInsights(aws, cluster, "UPGRADE_READINESS")).map(summaryOf);

/** Newest first, or `undefined` if there are more than `most`. EKS lists them in no order. */
export async function describeUpdates(aws: Aws, target: Input<"eks:ListUpdates">, most = Number.POSITIVE_INFINITY) {
  const ids = await aws.list("eks:ListUpdates", target, (page) => page.updateIds);
  if (ids.length > most) return undefined;
  const replies = await Promise.all(ids.map((updateId) => aws.find("eks:DescribeUpdate", { ...target, updateId })));
  return replies.flatMap((it) => it?.update ?? []).sort((a, b) => Number(b.createdAt) - Number(a.createdAt));
}

/** EKS tells when an update began, but not when it ended. */
export async function rollback(aws: Aws, name: string): Promise<Answer<"rollback">> {
  const [updates, insights] = await Promise.all([
    describeUpdates(aws, { name }),
    openInsights(aws, name, "ROLLBACK_READINESS"),
  ]);
  const last = updates?.find(
    ({ type, status }) => status === "Successful" && (type === "VersionUpdate" || type === "VersionRollback"),
  );
  return {
    insights: insights.map(summaryOf),
    sinceUpgrade: last?.type === "VersionUpdate" ? aws.clock.now() - Number(last.createdAt) : undefined,
  };
}

export async function openInsights(aws: Aws, clusterName: string, category?: Category): Promise<InsightSummary[]> {
  const filter = category && { categories: [category] };
  const insights = await aws.list("eks:ListInsights", { clusterName, filter }, (page) => page.insights);
  return insights.filter((it) => it.insightStatus?.status === "ERROR" || it.insightStatus?.status === "WARNING");
}

export const summaryOf = (it: InsightSummary): Answer<"upgradeInsights">[number] => ({
  name: it.name ?? "",
  version: it.kubernetesVersion,
  blocks: it.insightStatus?.status === "ERROR",
  reason: it.insightStatus?.reason ?? it.description ?? "",
});
