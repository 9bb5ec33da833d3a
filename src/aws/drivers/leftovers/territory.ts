import { unique, without } from "../../../core/data.ts";
import type { Survey } from "../../driver.ts";
import { ownerFilter } from "../../tags.ts";
import { ec2Where, present } from "../network/filters.ts";

interface Territory {
  readonly vpcIds: readonly string[];
  readonly ourGroupIds: readonly string[];
}

/**
 * Where leftovers may be ours. Kubernetes' tags hold only a cluster's name, so something with our own tag must vouch
 * for the VPC. Our security groups are deleted last, and do so in a supplied VPC once the cluster has gone.
 */
export async function territory(survey: Survey): Promise<Territory> {
  if (!survey.destroying || survey.owner.type !== "cluster") return { vpcIds: [], ourGroupIds: [] };
  const [clusters, vpcs, groups] = await Promise.all([
    survey.get("cluster"),
    survey.get("vpc"),
    ec2Where(survey.aws, "SecurityGroups")([ownerFilter(survey.owner)]),
  ]);
  const vouched = present([
    ...clusters.map((it) => it.attrs.vpcId),
    ...vpcs.filter((it) => it.ownership === "ours").map((it) => it.id),
    ...groups.map((it) => it.VpcId),
  ]);
  const namesakes = present(clusters.filter((it) => it.ownership !== "ours").map((it) => it.attrs.vpcId));
  return { vpcIds: without(unique(vouched), namesakes), ourGroupIds: present(groups.map((it) => it.GroupId)) };
}
