import type { NetworkInterface } from "@aws-sdk/client-ec2";
import { infoOf } from "../../../model/kinds.ts";
import { isOwnedBy } from "../../../model/ownership.ts";
import { type Found, isRemovable } from "../../../model/resource.ts";
import type { Survey } from "../../driver.ts";
import { tagMap } from "../../tags.ts";
import { allBalancers } from "../leftovers/load-balancer.ts";
import { isMadeFor } from "../leftovers/marks.ts";
import { type Filters, filter, present, whereAny } from "./filters.ts";

const stays = (it: Pick<Found<never>, "ownership" | "status">) =>
  it.ownership === "foreign" && it.status !== "deleting" && it.status !== "failed";

async function endingInstances({ aws }: Survey, interfaces: readonly NetworkInterface[]): Promise<string[]> {
  const ids = present(interfaces.map((it) => it.Attachment?.InstanceId));
  const reservations = await whereAny("instance-id", [...new Set(ids)], (Filters) =>
    aws.list("ec2:DescribeInstances", { Filters }, (page) => page.Reservations),
  );
  const instances = reservations.flatMap((it) => it.Instances ?? []);
  const ending = instances.filter(({ State }) => State?.Name === "shutting-down" || State?.Name === "terminated");
  return present(ending.map((it) => it.InstanceId));
}

/** AWS takes minutes to release the interfaces of a balancer, gateway, endpoint or cluster that has been deleted. */
async function outlivesItsOwner(survey: Survey, { Description: text = "" }: NetworkInterface): Promise<boolean> {
  if (text === `Amazon EKS ${survey.owner.name}`) return !(await survey.get("cluster")).some(stays);
  const [, balancer] = /^ELB (?:\w+\/)?([^/]+)/.exec(text) ?? [];
  if (balancer) return !(await survey.once(allBalancers)).some((it) => it.name === balancer);
  const [id, prefix] = /\b(nat|vpce|tgw-attach)-[0-9a-f]+$/.exec(text) ?? [];
  if (!id) return false;
  if (prefix === "tgw-attach") return (await survey.get("transitAttachment")).some((it) => it.id === id && !stays(it));
  const owners = await survey.get(prefix === "nat" ? "natGateway" : "vpcEndpoint");
  return !owners.some((it) => it.id === id && stays(it));
}

function show({ NetworkInterfaceId, Description, Attachment }: NetworkInterface): string {
  const about = present([Description, Attachment?.InstanceId && `on ${Attachment.InstanceId}`]).join(", ");
  return `network interface ${NetworkInterfaceId}${about && ` (${about})`}`;
}

/** Names the interfaces that match `where` and that will not go by themselves. */
export async function interfaceBlockers(
  survey: Survey,
  where: Filters[number],
  matters: (it: NetworkInterface) => boolean = () => true,
): Promise<string[]> {
  const all = await survey.aws.list("ec2:DescribeNetworkInterfaces", { Filters: [where] }, (p) => p.NetworkInterfaces);
  const interfaces = all.filter((it) => matters(it) && it.Status !== "detaching");
  const ending = await endingInstances(survey, interfaces);
  const names = await Promise.all(
    interfaces.map(async (it) =>
      ending.includes(it.Attachment?.InstanceId ?? "") || (await outlivesItsOwner(survey, it)) ? [] : [show(it)],
    ),
  );
  return names.flat();
}

/** For the `blockers` of a security group: the interfaces of others that are in it. */
export const groupHolders = (survey: Survey, groupId: string): Promise<string[]> =>
  interfaceBlockers(survey, filter("group-id", groupId));

/** What others still run in our VPC once our nodes have gone. It would lose its way out, and keep the VPC anyway. */
export async function guestsOf(survey: Survey, { props: { vpcId } }: Found<"routeTable" | "vpcEndpoint">) {
  if (!survey.destroying || !(await survey.get("vpc")).some((it) => it.id === vpcId && isRemovable(it))) return [];
  // The cluster's own balancers and loose interfaces may not have gone yet.
  const runs = (it: NetworkInterface) => it.Status === "in-use" && !it.Description?.startsWith("ELB ");
  return interfaceBlockers(survey, filter("vpc-id", vpcId), runs);
}

export async function vpcBlockers(survey: Survey, vpcId: string): Promise<string[]> {
  const inVpc = filter("vpc-id", vpcId);
  const [interfaces, groups, ...parts] = await Promise.all([
    interfaceBlockers(survey, inVpc),
    survey.aws.list("ec2:DescribeSecurityGroups", { Filters: [inVpc] }, (page) => page.SecurityGroups),
    survey.get("subnet"),
    survey.get("internetGateway"),
    survey.get("vpcEndpoint"),
    // The main table, the default ACL and the default group go with the VPC.
    survey.get("routeTable").then((tables) => tables.filter((it) => !it.props.main)),
    survey.get("networkAcl").then((acls) => acls.filter((it) => !it.details?.isDefault)),
  ]);
  const foreignGroups = groups.filter(({ GroupName, Tags }) => {
    const tags = tagMap(Tags);
    return GroupName !== "default" && !isOwnedBy(survey.owner, tags) && !isMadeFor(survey.owner.name, tags);
  });
  return [
    ...parts
      .flat()
      .filter((it) => it.props.vpcId === vpcId && stays(it))
      .map((it) => `${infoOf(it.kind).noun} ${it.id}`),
    ...foreignGroups.map((it) => `security group ${it.GroupId} (${it.GroupName})`),
    ...interfaces,
  ];
}
