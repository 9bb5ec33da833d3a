import { CallError } from "../../engine/failure.ts";
import type { Answer, Query } from "../../model/facts.ts";
import { clusterTag } from "../../model/kinds/security.ts";
import { releaseId } from "../../model/kinds/software.ts";
import type { Aws } from "../aws.ts";
import { describeScalingGroups, liveInstances } from "../drivers/nodes/scaling.ts";

export async function instances(aws: Aws, cluster: string): Promise<Answer<"instances">> {
  const groups = await describeScalingGroups(aws, { Filters: [{ Name: "tag-key", Values: [clusterTag(cluster)] }] });
  return Object.fromEntries(
    groups.map((it) => [it.AutoScalingGroupName, liveInstances(it).map(({ id, zone }) => ({ instance: id, zone }))]),
  );
}

export const nodes = (aws: Aws, cluster: string) => aws.call("kubernetes:ListNodes", { cluster });
export const pods = (aws: Aws, query: Query<"pods">) => aws.call("kubernetes:ListPodsToEvict", query);
export const budgets = (aws: Aws, cluster: string) => aws.call("kubernetes:ListBudgets", { cluster });
export const workloads = (aws: Aws, cluster: string) => aws.call("kubernetes:ListWorkloads", { cluster });
export const claimedVolumes = (aws: Aws, cluster: string) => aws.call("kubernetes:ListClaimedVolumes", { cluster });

export async function programs(aws: Aws, { cluster, release }: Query<"programs">): Promise<Answer<"programs">> {
  try {
    const [releases, running] = await Promise.all([
      release ? aws.call("kubernetes:ListReleases", { cluster, name: release }) : [],
      aws.call("kubernetes:ListPrograms", { cluster }),
    ]);
    const released = releases.map((it) => ({
      title: `Helm release ${releaseId(it)}`,
      sources: [it.source.chart, it.name],
      version: it.source.version,
    }));
    return [...released, ...running];
  } catch (error) {
    if (error instanceof CallError && error.errorClass !== "credentials") return null;
    throw error;
  }
}
