// What others have in a VPC. Nearly all that lives in one has a network interface there.
import type { NetworkInterface } from "@aws-sdk/client-ec2";
import { type Found, isRemovable } from "../../model/resource.ts";
import type { Survey } from "../driver.ts";
import { balancersIn } from "../drivers/leftovers/load-balancer.ts";
import { isMadeFor } from "../drivers/leftovers/marks.ts";
import { ec2Where, filter, present } from "../drivers/network/filters.ts";
import { tagMap } from "../tags.ts";
import { machinesWith } from "./machines.ts";

export interface Occupant {
  readonly label: string;
  readonly subnetId?: string;
  readonly groupIds: readonly string[];
  /** The allocation ids of its Elastic IPs. */
  readonly addressIds: readonly string[];
  readonly isPublic: boolean;
  /** It is a node of some cluster. */
  readonly isNode?: boolean;
  /**
   * - `idle`: a detached interface.
   * - `endpoint`: it only answers, so it needs no route.
   * - `nat`: it needs a route, but calls no endpoint.
   * - `member`: our cluster's own node, pod or load balancer.
   * - `control plane`: another cluster's, which may move to any of that cluster's subnets.
   */
  readonly sort: "idle" | "endpoint" | "nat" | "member" | "control plane" | "workload";
}

export const stays = (it: Pick<Found<never>, "ownership" | "status">): boolean =>
  !isRemovable(it) && it.status !== "deleting" && it.status !== "failed";

type Verdict = (Pick<Occupant, "sort" | "isNode"> & { readonly holder?: string }) | undefined;

/** The gateway or endpoint of each interface that one names as its own. Deleted ones stay listed for a while. */
async function gatewayInterfaces({ aws, owner }: Survey, vpcId: string): Promise<Map<unknown, string | undefined>> {
  if (owner.type !== "cluster") return new Map();
  const inVpc = [filter("vpc-id", vpcId)];
  const pairs = await Promise.all([
    aws.list("ec2:DescribeNatGateways", { Filter: inVpc }, (page) =>
      page.NatGateways?.flatMap(({ NatGatewayId, NatGatewayAddresses = [] }) =>
        NatGatewayAddresses.map((it) => [it.NetworkInterfaceId, NatGatewayId] as const),
      ),
    ),
    aws.list("ec2:DescribeVpcEndpoints", { Filters: inVpc }, (page) =>
      page.VpcEndpoints?.flatMap(({ VpcEndpointId, NetworkInterfaceIds = [] }) =>
        NetworkInterfaceIds.map((id) => [id, VpcEndpointId] as const),
      ),
    ),
  ]);
  return new Map(pairs.flat());
}

/** AWS takes minutes to release the interfaces of a gateway or endpoint that has been deleted. */
async function ofGateway(survey: Survey, id: string): Promise<Verdict> {
  if (id.startsWith("tgw-")) {
    const goes = (await survey.get("transitAttachment")).some((it) => it.id === id && !stays(it));
    // While the cluster lives, the attachment is what its routes to other networks lead to.
    return goes ? undefined : { sort: survey.destroying ? "workload" : "member" };
  }
  const isNat = id.startsWith("nat-");
  const owners = await survey.get(isNat ? "natGateway" : "vpcEndpoint");
  return owners.some((it) => it.id === id && stays(it)) ? { sort: isNat ? "nat" : "endpoint" } : undefined;
}

/** `undefined` for one that is ours, or that goes by itself. */
async function judge(survey: Survey, it: NetworkInterface): Promise<Verdict> {
  const { owner, destroying } = survey;
  const { Description: text = "", Attachment: { InstanceId } = {} } = it;
  const isCluster = owner.type === "cluster";
  const member = destroying && isCluster ? undefined : ({ sort: "member" } as const);
  if (it.Status === "detaching") return undefined;

  if (text.startsWith("ELB ")) {
    // The balancer itself is asked. One that is not listed has been deleted, or is in an account that shares the subnet.
    return (await isOfAnotherAccount(survey, it)) ? { sort: "workload" } : undefined;
  }
  const [named] = /\b(nat|vpce|tgw-attach)-[0-9a-f]+$/.exec(text) ?? [];
  const gateway = named ?? (await survey.once(gatewayInterfaces, it.VpcId ?? "")).get(it.NetworkInterfaceId);
  if (gateway && isCluster) return ofGateway(survey, gateway);

  if (it.Status === "available") {
    // A destroy deletes the cluster's own first, so one that is still there afterwards is in the way.
    const goes =
      survey.planning && (await survey.get("networkInterface")).some(({ id }) => id === it.NetworkInterfaceId);
    return goes ? undefined : { sort: "idle" };
  }
  const [, cluster] = /^Amazon EKS (\S+)$/.exec(text) ?? [];
  if (cluster) {
    const isOurs = isCluster && cluster === owner.name && !(await survey.get("cluster")).some(stays);
    return isOurs ? undefined : { sort: "control plane", holder: `cluster ${cluster}` };
  }
  if (InstanceId && !(await isOfAnotherAccount(survey, it))) {
    const [machine] = await machinesWith(survey, InstanceId);
    return (
      machine && {
        sort: machine.inCluster && !destroying ? "member" : "workload",
        holder: machine.label,
        isNode: machine.isNode,
      }
    );
  }
  return isMadeFor(owner.name, tagMap(it.TagSet)) || (await mayBeFargatePod(survey, it))
    ? member
    : { sort: "workload" };
}

async function isOfAnotherAccount(survey: Survey, { OwnerId, SubnetId }: NetworkInterface): Promise<boolean> {
  if (survey.owner.type !== "cluster") return false;
  const subnet = (await survey.get("subnet")).find(({ id }) => id === SubnetId);
  return Boolean(subnet && isRemovable(subnet) && subnet.details?.account && subnet.details.account !== OwnerId);
}

/** Nothing marks a Fargate pod's interface but its group. The look that follows the profiles' deletion is exact. */
async function mayBeFargatePod(survey: Survey, { Groups = [] }: NetworkInterface): Promise<boolean> {
  if (survey.owner.type !== "cluster" || !(await survey.get("fargateProfile")).length) return false;
  const [cluster] = await survey.get("cluster");
  return Groups.some((it) => it.GroupId === cluster?.attrs.securityGroupId);
}

async function toOccupants(survey: Survey, it: NetworkInterface): Promise<Occupant[]> {
  const verdict = await judge(survey, it);
  if (!verdict) return [];
  const associations = [it, ...(it.PrivateIpAddresses ?? [])].map(({ Association }) => Association);
  return [
    {
      label:
        verdict.holder ?? `network interface ${it.NetworkInterfaceId}${it.Description ? ` (${it.Description})` : ""}`,
      sort: verdict.sort,
      isNode: verdict.isNode,
      subnetId: it.SubnetId,
      groupIds: present(it.Groups?.map((group) => group.GroupId)),
      addressIds: present(associations.map((association) => association?.AllocationId)),
      isPublic: associations.some((association) => association?.PublicIp),
    },
  ];
}

async function balancers(survey: Survey, vpcId: string): Promise<Occupant[]> {
  const { owner, destroying } = survey;
  return (await survey.once(balancersIn, vpcId)).flatMap(({ name, tags, uses, isPublic }) => {
    const isMember = owner.type === "cluster" && isMadeFor(owner.name, tags);
    if (isMember && destroying) return [];
    const ids = (prefix: string) => present(uses).filter((id) => id.startsWith(prefix));
    const sort = isMember ? "member" : "workload";
    const it = { label: `load balancer ${name}`, sort, groupIds: ids("sg-"), addressIds: [], isPublic } as const;
    return ids("subnet-").map((subnetId) => ({ ...it, subnetId }));
  });
}

async function read(survey: Survey, vpcId: string): Promise<Occupant[]> {
  const [interfaces, balancing] = await Promise.all([
    ec2Where(survey.aws, "NetworkInterfaces")([filter("vpc-id", vpcId)]),
    balancers(survey, vpcId),
  ]);
  return [...balancing, ...(await Promise.all(interfaces.map((it) => toOccupants(survey, it)))).flat()];
}

export const occupantsOf = async (survey: Survey, vpcId: string | undefined): Promise<Occupant[]> =>
  vpcId ? survey.once(read, vpcId) : [];
