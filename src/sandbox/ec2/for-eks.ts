import { unique } from "../../core/data.ts";
import { addGroup, attemptCapacity, membersOf, retire, startDeletion } from "../autoscaling/capacity.ts";
import { findGroup, groupTag, invalid, newGroup } from "../autoscaling/state.ts";
import type { Fleet, Machine, OtherServices, Scaling, SubnetFacts } from "../eks/other-services.ts";
import { findProfile, findRole, roleArn } from "../iam/state.ts";
import type { Context } from "../service.ts";
import { toTagList } from "../tags.ts";
import { blocksOf } from "./blocks.ts";
import { typeByName } from "./instance-types.ts";
import { addInterface, freeAddresses, freePrefixes, groupsFor, releaseInterfaces } from "./interfaces.ts";
import { checkLaunch, type Instance } from "./launch.ts";
import { addTemplate, findTemplate, versionNumber } from "./launch-templates.ts";
import { isMain } from "./route-tables.ts";
import { addSecurityGroup, allowFromItself, isGroupInUse, openEgress, removeSecurityGroup } from "./security-groups.ts";
import { all, find, inVpc, notFound, remove } from "./state.ts";
import { mergeTags, tagValue } from "./tags.ts";

const NODEGROUP_TAG = "eks:nodegroup-name";
const clusterTag = (cluster: string) => `kubernetes.io/cluster/${cluster}`;
const clusterGroupTags = (cluster: string) =>
  toTagList({ "aws:eks:cluster-name": cluster, [clusterTag(cluster)]: "owned" });

const sizesOf = ({ minSize, maxSize, desiredSize }: Scaling) => ({
  MinSize: minSize,
  MaxSize: maxSize,
  DesiredCapacity: desiredSize,
});

function subnetFacts(context: Context, id: string): SubnetFacts | undefined {
  const subnet = find(context, "subnets", id);
  if (!subnet) return undefined;
  const tables = inVpc(context, "routeTables", subnet.VpcId);
  const table = tables.find((it) => it.Associations.some((one) => one.SubnetId === id)) ?? tables.find(isMain);
  return {
    id,
    vpcId: subnet.VpcId,
    vpcBlocks: blocksOf(context, subnet.VpcId, 4).map((it) => it.cidr),
    zone: subnet.AvailabilityZone,
    zoneId: subnet.AvailabilityZoneId,
    freeAddresses: freeAddresses(context, subnet),
    isPublic: table?.Routes.some((route) => route.GatewayId?.startsWith("igw-")) ?? false,
    hasEndpoints: inVpc(context, "endpoints", subnet.VpcId).some((it) => it.VpcEndpointType === "Interface"),
    assignsPublicIp: subnet.MapPublicIpOnLaunch === true,
    assignsIpv6: subnet.AssignIpv6AddressOnCreation === true,
  };
}

function createFleet(context: Context, { name, cluster, nodegroup, subnetIds, scaling, data }: Fleet): void {
  const subnets = subnetIds.map((id) => find(context, "subnets", id) ?? notFound("subnets", id));
  for (const { VpcId } of subnets) checkLaunch(context, data, VpcId);
  const owner = { "eks:cluster-name": cluster, [NODEGROUP_TAG]: nodegroup };
  const template = { LaunchTemplateName: name, Tags: toTagList(owner) };
  const { LaunchTemplateId } = addTemplate(context, template, { data, createdAt: context.now });
  const tags = toTagList({
    ...owner,
    [clusterTag(cluster)]: "owned",
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${cluster}`]: "owned",
  });
  const group = newGroup(context, {
    AutoScalingGroupName: name,
    ...sizesOf(scaling),
    VPCZoneIdentifier: subnetIds.join(),
    AvailabilityZones: unique(subnets.map((it) => it.AvailabilityZone)),
    LaunchTemplate: { LaunchTemplateId, LaunchTemplateName: name, Version: "$Latest" },
    Tags: tags.map((tag) => groupTag(name, tag)),
    managed: { profileArn: context.arn("iam", `instance-profile/${name}`) },
  });
  addGroup(context, group);
  const failure = group.activities.find((it) => it.failure)?.failure;
  if (failure) invalid(failure);
}

function machineOf(context: Context, instance: Instance): Machine {
  const profileArn = instance.IamInstanceProfile?.Arn;
  const role = profileArn ? findRole(findProfile(profileArn, context)?.role, context) : undefined;
  return {
    id: instance.InstanceId,
    zone: instance.zone,
    instanceType: instance.InstanceType,
    privateDnsName: instance.PrivateDnsName,
    nodegroup: tagValue(instance.Tags, NODEGROUP_TAG),
    roleArn: role && roleArn(role, context),
  };
}

/** Behind an internet gateway with no public address, as an instance with several interfaces is. */
function isStranded(context: Context, { PublicIpAddress, SubnetId = "" }: Instance): boolean {
  if (PublicIpAddress || !find(context, "subnets", SubnetId)?.MapPublicIpOnLaunch) return false;
  const subnet = subnetFacts(context, SubnetId);
  return Boolean(subnet?.isPublic && !subnet.hasEndpoints);
}

/** What EKS reads and does in EC2 and Auto Scaling. EKS keeps its own time, so nothing that it removes lingers. */
export const ec2Surroundings = (context: Context): Omit<OtherServices, "role" | "isKeyUsable" | "ensureLogGroup"> => ({
  subnet: (id) => subnetFacts(context, id),
  vpcOfGroup: (id) => find(context, "securityGroups", id)?.VpcId,

  launchTemplate({ id, name, version }) {
    const template = findTemplate(context, { LaunchTemplateId: id, LaunchTemplateName: name });
    const number = template && versionNumber(template, version);
    const data = number && template.versions[number - 1]?.data;
    return data
      ? { id: template.LaunchTemplateId, name: template.LaunchTemplateName, version: String(number), data }
      : undefined;
  },

  createClusterGroup(cluster, VpcId) {
    const GroupName = `eks-cluster-sg-${cluster}-${Number.parseInt(context.hex(8), 16)}`;
    const { GroupId } = addSecurityGroup(context, {
      GroupName,
      VpcId,
      Description:
        "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes, as well as any managed workloads.",
      Tags: [{ Key: "Name", Value: GroupName }, ...clusterGroupTags(cluster)],
    });
    allowFromItself(context, GroupId);
    return GroupId;
  },

  restoreClusterGroup(cluster, id, after) {
    const group = find(context, "securityGroups", id);
    if (!group) return;
    group.Tags = mergeTags(group.Tags, clusterGroupTags(cluster));
    allowFromItself(context, id);
    if (after === "update") return;
    openEgress(context, group);
    allowFromItself(context, id, true);
  },

  deleteClusterGroup(id) {
    if (!isGroupInUse(context, id)) removeSecurityGroup(context, id);
  },

  placeInterfaces(cluster, subnetIds, groupIds) {
    const holder = `eks ${cluster}`;
    releaseInterfaces(context, holder);
    const present = groupIds.filter((id) => find(context, "securityGroups", id));
    for (const subnet of subnetIds.flatMap((id) => find(context, "subnets", id) ?? []))
      if (freeAddresses(context, subnet) > 0)
        addInterface(context, subnet, {
          holder,
          Description: `Amazon EKS ${cluster}`,
          Groups: groupsFor(context, subnet.VpcId, present),
        });
  },

  createFleet: (fleet) => createFleet(context, fleet),

  rollFleet({ name, data }) {
    const group = findGroup(context, name);
    if (!group) return;
    findTemplate(context, { LaunchTemplateName: name })?.versions.push({ data, createdAt: context.now });
    for (const instance of membersOf(context, group)) retire(context, group, instance, 0);
    attemptCapacity(context, group);
  },

  resizeFleet(name, scaling) {
    const group = findGroup(context, name);
    if (group) attemptCapacity(context, Object.assign(group, sizesOf(scaling)));
  },

  desiredSize: (name) => findGroup(context, name)?.DesiredCapacity,

  deleteFleet(name) {
    const group = findGroup(context, name);
    const template = findTemplate(context, { LaunchTemplateName: name });
    if (group) startDeletion(context, group, 0);
    if (template) remove(context, "launchTemplates", template.LaunchTemplateId);
  },

  machines: (cluster) =>
    all(context, "instances")
      .filter((it) => it.State === "running" && tagValue(it.Tags, clusterTag(cluster)) !== undefined)
      .filter((it) => !isStranded(context, it))
      .map((it) => machineOf(context, it)),

  lacksPrefix(machineId, discovers) {
    const instance = find(context, "instances", machineId);
    const own = find(context, "subnets", instance?.SubnetId);
    if (!instance || !own || typeByName(instance.InstanceType)?.Hypervisor === "xen") return false;
    const tagged = inVpc(context, "subnets", own.VpcId).filter(
      (it) => it.AvailabilityZone === own.AvailabilityZone && tagValue(it.Tags, "kubernetes.io/role/cni") !== undefined,
    );
    return [own, ...(discovers ? tagged : [])].every((it) => !freePrefixes(context, it).length);
  },
});
