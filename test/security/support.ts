import { firewallFile, world } from "../support/world.ts";

/** An account with an empty VPC. */
export async function inVpc({ ipv6 = false, ...options } = {}) {
  const w = world(options);
  const { Vpc } = await w.aws("ec2:CreateVpc", { CidrBlock: "10.0.0.0/16", AmazonProvidedIpv6CidrBlock: ipv6 });
  const vpcId = Vpc.VpcId;
  return {
    ...w,
    ...byHand(w, vpcId),
    vpcId,
    file: (more = {}) => firewallFile({ vpcId, profile: "kubeadm", ...more }),
  };
}

export const permission = (port, peer, Description?) => ({
  IpProtocol: "tcp",
  FromPort: port,
  ToPort: port,
  ...(peer.startsWith("sg-")
    ? { UserIdGroupPairs: [{ GroupId: peer, Description }] }
    : { IpRanges: [{ CidrIp: peer, Description }] }),
});

export const peerOf = (rule) => rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo.GroupId;

/** What somebody does in the console. */
export function byHand(w, VpcId) {
  const rulesIn = async (id) =>
    (await w.aws("ec2:DescribeSecurityGroupRules", { Filters: [{ Name: "group-id", Values: [id] }] }))
      .SecurityGroupRules;
  return {
    rulesIn,
    /** Such as `in tcp 22 10.0.0.0/8`, sorted. */
    linesIn: async (id) =>
      (await rulesIn(id))
        .map((it) => `${it.IsEgress ? "out" : "in"} ${it.IpProtocol} ${it.FromPort} ${peerOf(it)}`)
        .sort(),
    open: (GroupId, ...rule) =>
      w.aws("ec2:AuthorizeSecurityGroupIngress", { GroupId, IpPermissions: [permission(...rule)] }),
    async group(GroupName, tags = {}) {
      const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
      const TagSpecifications = Tags.length ? [{ ResourceType: "security-group", Tags }] : undefined;
      return (await w.aws("ec2:CreateSecurityGroup", { VpcId, GroupName, Description: "by hand", TagSpecifications }))
        .GroupId;
    },
  };
}

export const idsOf = ({ findings }) => findings.map((it) => it.id);
