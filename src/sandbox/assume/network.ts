import { overlaps } from "../../core/cidr.ts";
import type { Existing, GivenNetwork } from "../../core/given.ts";
import { blocksOf, cidrOf } from "../ec2/blocks.ts";
import { find, inVpc } from "../ec2/state.ts";
import type { Cluster } from "../eks/state.ts";
import { elbSlice } from "../elb/state.ts";
import { lookUp } from "../service.ts";
import type { Maker } from "./maker.ts";
import { assumeSubnets, slash16 } from "./subnets.ts";

const USUAL_BLOCKS = ["10.0.0.0/16", "192.168.0.0/16", "172.31.0.0/16"];

async function assumeVpc({ call, ensure, context }: Maker, { id, cidr, ipv6, subnets, avoid }: GivenNetwork) {
  let VpcId = id ?? subnets.map((it) => find(context, "subnets", it.id)?.VpcId).find(Boolean);
  // With no id at all, the file is wrong.
  if (!VpcId && !subnets.some((it) => it.id)) return undefined;
  await ensure("VPC", id ?? "(no id given)", find(context, "vpcs", VpcId), async () => {
    const blocks = [...subnets.flatMap((it) => (it.cidr ? slash16(it.cidr) : [])), ...USUAL_BLOCKS];
    const CidrBlock = cidr ?? blocks.find((block) => !avoid.some((it) => overlaps(cidrOf(it), cidrOf(block))));
    VpcId = (await call("ec2:CreateVpc", { CidrBlock, AmazonProvidedIpv6CidrBlock: ipv6 }, id)).Vpc.VpcId;
    await call("ec2:ModifyVpcAttribute", { VpcId, EnableDnsHostnames: { Value: true } });
  });
  return VpcId;
}

/** It admits the whole VPC, so that it works wherever the file uses it. */
async function makeGroup({ call, context }: Maker, GroupId: string, VpcId: string) {
  await call("ec2:CreateSecurityGroup", { VpcId, GroupName: `assumed-${GroupId}`, Description: "Assumed" }, GroupId);
  const IpRanges = blocksOf(context, VpcId, 4).map((it) => ({ CidrIp: it.cidr }));
  const Ipv6Ranges = blocksOf(context, VpcId, 6).map((it) => ({ CidrIpv6: it.cidr }));
  await call("ec2:AuthorizeSecurityGroupIngress", {
    GroupId,
    IpPermissions: [{ IpProtocol: "-1", IpRanges, Ipv6Ranges }],
  });
}

export async function assumeNetwork(
  maker: Maker,
  { network, zones, prefixLists, gateways, targetGroups: targetGroupArns, classicLoadBalancers }: Existing,
  cluster: Cluster | undefined,
) {
  const { call, ensure, context } = maker;
  for (const id of prefixLists) {
    const list = {
      PrefixListName: `assumed-${id}`,
      AddressFamily: "IPv4",
      MaxEntries: 1,
      Entries: [{ Cidr: "198.51.100.0/24" }],
    };
    await ensure("prefix list", id, find(context, "prefixLists", id), () =>
      call("ec2:CreateManagedPrefixList", list, id),
    );
  }
  for (const id of gateways) {
    const [table, operation] = id.startsWith("tgw-")
      ? (["transitGateways", "CreateTransitGateway"] as const)
      : (["vpnGateways", "CreateVpnGateway"] as const);
    await ensure("gateway", id, find(context, table, id), () => call(`ec2:${operation}`, {}, id));
  }
  for (const id of network.argoEndpoints ?? []) {
    await ensure("VPC endpoint", id, find(context, "endpoints", id), async () => {
      const { VpcId } = (await call("ec2:CreateVpc", { CidrBlock: "10.255.0.0/24" })).Vpc;
      const ServiceName = `com.amazonaws.${context.region}.eks-capabilities`;
      const endpoint = { VpcId, ServiceName, VpcEndpointType: "Interface", PrivateDnsEnabled: false };
      await call("ec2:CreateVpcEndpoint", endpoint, id);
    });
  }
  const VpcId = network.supplied ? await assumeVpc(maker, network) : cluster?.view.resourcesVpcConfig.vpcId;
  if (!VpcId || !find(context, "vpcs", VpcId)) return;
  await assumeSubnets(maker, VpcId, network.subnets, zones);
  for (const id of network.securityGroups)
    await ensure("security group", id, find(context, "securityGroups", id), () => makeGroup(maker, id, VpcId));

  for (const TargetGroupArn of targetGroupArns.filter((it) => it.startsWith(context.arn("elasticloadbalancing", "")))) {
    const { targetGroups } = context.state(elbSlice);
    const [, TargetGroupName = ""] = TargetGroupArn.split("/");
    await ensure("target group", TargetGroupName, lookUp(targetGroups, TargetGroupArn), () => {
      const description = {
        TargetGroupArn,
        TargetGroupName,
        VpcId,
        TargetType: "instance" as const,
        LoadBalancerArns: [],
      };
      targetGroups[TargetGroupArn] = { description, tags: [], createdAt: context.now };
    });
  }
  for (const name of classicLoadBalancers) {
    const Subnets = inVpc(context, "subnets", VpcId)
      .slice(0, 1)
      .map((it) => it.SubnetId);
    await ensure("load balancer", name, lookUp(context.state(elbSlice).classic, name), () =>
      call("elb:CreateLoadBalancer", { LoadBalancerName: name, Scheme: "internal", Subnets }),
    );
  }
}
