import { clusterTag, type Rule } from "../../../model/kinds/security.ts";
import { isOwnedBy, OWNER_TAG } from "../../../model/ownership.ts";
import type { Survey } from "../../driver.ts";
import { attachedGroupIds, type LiveGroup, readGroups } from "./read.ts";

/** How the AWS Load Balancer Controller, Auto Mode and the cloud provider's NLB code label their rules. */
const CONTROLLER_LABEL = /^((elbv2\.k8s\.aws|eks\.amazonaws\.com)\/targetGroupBinding=|kubernetes\.io\/rule\/nlb\/)/;

/** The cluster, if any, for one of whose load balancers a controller made this group. */
function balancerCluster({ name, tags }: LiveGroup): string | undefined {
  if (name.startsWith("k8s-elb-")) return clustersTagged(tags)[0] ?? tags.KubernetesCluster;
  return tags["elbv2.k8s.aws/cluster"] ?? (name.startsWith("k8s-") ? tags["eks:eks-cluster-name"] : undefined);
}

const clustersTagged = (tags: LiveGroup["tags"]): string[] =>
  Object.keys(tags).flatMap((key) => (key.startsWith(clusterTag("")) ? key.slice(clusterTag("").length) : []));

/** The rule for a classic load balancer has no label: only its peer tells who wrote it. */
export const isControllerRule = (rule: Rule, peer: LiveGroup | undefined): boolean =>
  rule.direction === "ingress" &&
  (CONTROLLER_LABEL.test(rule.description ?? "") || Boolean(peer?.name.startsWith("k8s-elb-")));

/** On destroy: the ids of the groups that Kubernetes or EKS made for this cluster and no other. */
export async function leftoverGroupIds(survey: Survey): Promise<ReadonlySet<string>> {
  const { owner } = survey;
  if (!survey.destroying || owner.type !== "cluster") return new Set();
  const [{ groups }, attached, [cluster], vpcs] = await Promise.all([
    survey.once(readGroups),
    survey.once(attachedGroupIds),
    survey.get("cluster"),
    survey.get("vpc"),
  ]);
  // The name alone proves nothing: it may be that of a cluster that keelson never made.
  const ourVpcIds = new Set([
    ...vpcs.filter((it) => it.ownership === "ours").map((it) => it.id),
    ...[...groups.values()].filter((it) => isOwnedBy(owner, it.tags)).map((it) => it.vpcId),
    cluster?.attrs.vpcId,
  ]);
  if (cluster && cluster.ownership !== "ours") return new Set();

  const isLeftover = (group: LiveGroup) => {
    const { id, name, tags } = group;
    if (!ourVpcIds.has(group.vpcId) || OWNER_TAG in tags || survey.mentions.has(id) || survey.mentions.has(name)) {
      return false;
    }
    if (clustersTagged(tags).some((it) => it !== owner.name) || tags[clusterTag(owner.name)] === "shared") return false;
    if (tags["aws:eks:cluster-name"] === owner.name && name.startsWith("eks-cluster-sg-")) return !cluster;
    return balancerCluster(group) === owner.name && !attached.includes(id);
  };
  return new Set([...groups.values()].filter(isLeftover).map((it) => it.id));
}
