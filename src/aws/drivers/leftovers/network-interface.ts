import type { NetworkInterface } from "@aws-sdk/client-ec2";
import { must } from "../../../core/error.ts";
import { type Driver, step, ZEROS } from "../../driver.ts";
import { tagMap } from "../../tags.ts";
import { ec2Where, filter, present } from "../network/filters.ts";
import { LEFTOVER, stray } from "./leftover.ts";
import { isContested, isMadeFor } from "./marks.ts";
import { territory } from "./territory.ts";

const groupsOf = (it: NetworkInterface) => present(it.Groups?.map((group) => group.GroupId));

function belongsTo(cluster: string, groupIds: readonly string[], it: NetworkInterface): boolean {
  const tags = tagMap(it.TagSet);
  // Only the service that manages an interface can delete it.
  if (it.RequesterManaged || isContested(cluster, tags)) return false;
  if (isMadeFor(cluster, tags) || it.Description === `Amazon EKS ${cluster}`) return true;
  // Anybody can put an interface in one of our groups, so it must also look like a node's.
  const byCni = /^aws-k8s-/i.test(it.Description ?? "") || "node.k8s.amazonaws.com/instance_id" in tags;
  const ours = groupsOf(it).map((id) => groupIds.includes(id));
  // A node's first interface has neither a description nor tags.
  const isBare = !it.Description && !it.TagSet?.length && !ours.includes(false);
  return (byCni || isBare) && ours.includes(true);
}

export const networkInterface: Driver<"networkInterface"> = {
  ...LEFTOVER,
  arnType: "ec2:network-interface",
  arnEnd: () => `eni-${ZEROS}`,
  reads: ["ec2:DescribeNetworkInterfaces", "ec2:DescribeSecurityGroups"],

  async observe(survey) {
    const { vpcIds, ourGroupIds } = await survey.once(territory);
    if (!vpcIds.length) return [];
    const { aws, owner } = survey;
    const inVpc = filter("vpc-id", ...vpcIds);
    const [detached, eksGroups] = await Promise.all([
      ec2Where(aws, "NetworkInterfaces")([inVpc, filter("status", "available")]),
      ec2Where(aws, "SecurityGroups")([inVpc, filter("tag:aws:eks:cluster-name", owner.name)]),
    ]);
    const groupIds = [...ourGroupIds, ...present(eksGroups.map((it) => it.GroupId))];
    return detached
      .filter((it) => belongsTo(owner.name, groupIds, it))
      .map((it) => {
        const id = must(it.NetworkInterfaceId, "an interface's id");
        const holds = [it.VpcId, it.SubnetId, ...groupsOf(it)];
        return stray(survey, "networkInterface", { id, name: id, tags: tagMap(it.TagSet), holds });
      });
  },

  remove: ({ id }) => [
    step(`delete network interface ${id}`, "ec2:DeleteNetworkInterface", { NetworkInterfaceId: id }),
  ],
};
