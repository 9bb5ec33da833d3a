import type * as Eks from "@aws-sdk/client-eks";
import { MINUTE, SECOND } from "../../core/clock.ts";
import { ec2Principal } from "../iam/state.ts";
import { groupsInConfigMap } from "../kubernetes/aws-auth.ts";
import { hasNetworkPlugin } from "../kubernetes/nodes.ts";
import { type Context, lookUp, pick } from "../service.ts";
import { admitNodes, dismissNodes, usesEntries } from "./access.ts";
import {
  checkCustomImage,
  checkInstanceTypes,
  checkNodeSettings,
  checkScaling,
  newestImage,
  releaseFor,
  templateAt,
  userDataIssue,
} from "./nodegroup-rules.ts";
import type { Fleet, SubnetFacts, TemplateFacts } from "./other-services.ts";
import { passedRole, subnetsIn, trusts } from "./references.ts";
import { checkChoice, checkName, checkRoom, eksTags, inUse, invalid, need, notFound } from "./refusals.ts";
import { dated, idempotent, listed, seenIn } from "./replies.ts";
import {
  type Cluster,
  childArn,
  clusterNamed,
  type Nodegroup,
  type NodegroupView,
  runningCluster,
  schedule,
  type Transition,
} from "./state.ts";
import { checkIdle, forgetUpdates } from "./updates.ts";

const JOIN_TIMEOUT = 25 * MINUTE;
const NOT_JOINED: Eks.Issue = {
  code: "NodeCreationFailure",
  message: "Instances failed to join the kubernetes cluster",
  resourceIds: [],
};

export const groupOf = (cluster: Pick<Cluster, "nodegroups">, name: string | undefined) =>
  lookUp(cluster.nodegroups, name) ?? notFound(`No node group found for name: ${name}.`);

const seen = (clusterName: string | undefined, context: Context) => ({
  nodegroups: seenIn(clusterNamed(clusterName, context).nodegroups, (it) => it.view.nodegroupArn, context),
});

export const specificationOf = ({ id, name, version }: TemplateFacts) => ({ id, name, version });

export async function fleetOf(cluster: Cluster, { view, fleet }: Nodegroup, context: Context): Promise<Fleet> {
  const { id, version } = view.launchTemplate ?? {};
  const data = (id && (await context.around.launchTemplate({ id, version }))?.data) || {};
  const named = data.SecurityGroupIds?.length ? data.SecurityGroupIds : data.NetworkInterfaces?.[0]?.Groups;
  return {
    name: fleet,
    cluster: cluster.view.name,
    nodegroup: view.nodegroupName,
    roleArn: view.nodeRole,
    subnetIds: view.subnets,
    scaling: view.scalingConfig,
    data: {
      ImageId:
        data.ImageId ?? (view.amiType === "CUSTOM" ? undefined : newestImage(view.amiType, view.version, context).id),
      InstanceType: data.InstanceType ?? (view.instanceTypes?.[0] as typeof data.InstanceType),
      // A template that names groups does not get the cluster's.
      SecurityGroupIds: named?.length ? named : [cluster.view.resourcesVpcConfig.clusterSecurityGroupId],
      ...pick(data, "MetadataOptions", "TagSpecifications", "KeyName", "BlockDeviceMappings", "EbsOptimized"),
      ...pick(data, "Placement", "EnclaveOptions", "CapacityReservationSpecification", "InstanceMarketOptions"),
    },
  };
}

function subnetIssue(subnets: readonly SubnetFacts[], template: TemplateFacts | undefined): Eks.Issue | undefined {
  const asksForAddress = template?.data.NetworkInterfaces?.some((it) => it.AssociatePublicIpAddress);
  const resourceIds = subnets.filter((it) => it.isPublic && !it.assignsPublicIp && !asksForAddress).map(({ id }) => id);
  const message = `One or more Amazon EC2 Subnets of [${resourceIds.join(", ")}] does not automatically assign public IP addresses to instances launched into it.`;
  if (resourceIds.length) return { code: "Ec2SubnetInvalidConfiguration", message, resourceIds };
  // An instance with several interfaces gets no public address, so an internet gateway is no way out for it.
  const isStranded =
    (template?.data.NetworkInterfaces?.length ?? 0) > 1 && subnets.some((it) => it.isPublic && !it.hasEndpoints);
  return isStranded ? NOT_JOINED : undefined;
}

/** The image and machines that a new group gets from the request and its launch template together. */
function machinesOf(
  input: Eks.CreateNodegroupRequest,
  template: TemplateFacts | undefined,
  { view }: Cluster,
  context: Context,
) {
  const { ImageId, InstanceType } = template?.data ?? {};
  if (template && input.diskSize) invalid("Disk size must be specified within the launch template.");
  if (template && input.remoteAccess)
    invalid("Remote access configuration cannot be specified with a launch template.");
  if (InstanceType && input.instanceTypes?.length)
    invalid("Cannot specify instance types in both the launch template and the API request.");
  if (ImageId) checkCustomImage(input);
  else if (input.amiType === "CUSTOM") invalid("The AMI type CUSTOM needs a launch template with an image id.");
  if (input.version && input.version !== view.version)
    invalid(
      `Requested Nodegroup Kubernetes version ${input.version} is not equal to cluster Kubernetes version ${view.version}`,
    );
  const amiType = ImageId ? "CUSTOM" : (input.amiType ?? "AL2023_x86_64_STANDARD");
  const types = input.instanceTypes?.length ? input.instanceTypes : [InstanceType ?? "t3.medium"];
  checkInstanceTypes(types, amiType, view.kubernetesNetworkConfig?.ipFamily === "ipv6", context);
  return {
    amiType,
    version: view.version,
    releaseVersion: ImageId ?? releaseFor(amiType, view.version, input.releaseVersion, context),
    instanceTypes: InstanceType ? undefined : types,
    diskSize: template ? undefined : (input.diskSize ?? (amiType.startsWith("WINDOWS") ? 50 : 20)),
    launchTemplate: template && specificationOf(template),
  };
}

async function create(input: Eks.CreateNodegroupRequest, context: Context) {
  const cluster = runningCluster(input.clusterName, context);
  const name = checkName(input.nodegroupName, "nodegroupName", 63);
  if (lookUp(cluster.nodegroups, name))
    inUse(`NodeGroup already exists with name ${name} and cluster name ${input.clusterName}`);
  checkRoom(cluster.nodegroups, context.quotas.nodegroups, "managed node groups");
  const { clientRequestToken: _token, ...rest } = input;
  const { labels = {}, taints = [], capacityType = "ON_DEMAND", subnets = [] } = input;
  const { minSize, maxSize, desiredSize } = input.scalingConfig ?? { minSize: 1, maxSize: 2, desiredSize: 2 };
  if (minSize === undefined || maxSize === undefined || desiredSize === undefined)
    return invalid("You must specify all or none of minSize, maxSize and desiredSize when creating a node group");
  checkScaling({ minSize, maxSize, desiredSize }, context);
  checkNodeSettings(labels, taints, input);
  checkChoice(capacityType, "capacityType", ["ON_DEMAND", "SPOT", "CAPACITY_BLOCK"]);
  need(subnets.length, "subnets");
  const found = await subnetsIn(subnets, cluster.view.resourcesVpcConfig.vpcId, context);
  const nodeRole = need(input.nodeRole, "nodeRole");
  const role = await passedRole(nodeRole, context);
  const principal = ec2Principal(context);
  if (!trusts(role, principal))
    invalid(
      `Following required service principals [${principal}] were not found in the trust relationships of nodeRole ${nodeRole}`,
    );
  const template = input.launchTemplate && (await templateAt(input.launchTemplate, context));
  const fleet = `eks-${name}-${context.uuid()}`;
  const view: NodegroupView = {
    ...rest,
    ...machinesOf(input, template, cluster, context),
    nodegroupName: name,
    nodegroupArn: childArn("nodegroup", cluster, name, context),
    status: "CREATING",
    nodeRole,
    subnets,
    capacityType,
    labels,
    taints: taints.length ? taints : undefined,
    scalingConfig: { minSize, maxSize, desiredSize },
    updateConfig: input.updateConfig ?? { maxUnavailable: 1 },
    health: { issues: [] },
    tags: eksTags(input.tags),
    createdAt: context.now,
    modifiedAt: context.now,
  };
  const issue =
    subnetIssue(found, template) ??
    userDataIssue(view.amiType, template) ??
    (context.doomed() ? NOT_JOINED : undefined);
  cluster.nodegroups[name] = { view, fleet, issue };
  context.fresh(view.nodegroupArn);
  await admitNodes(cluster, nodeRole, context);
  schedule(context, 20 * SECOND, cluster, { step: "nodegroup", name, from: "CREATING" });
  return view;
}

function fail(view: NodegroupView, issue: Eks.Issue) {
  view.status = "CREATE_FAILED";
  view.health = { issues: [issue] };
}

async function launch(cluster: Cluster, group: Nodegroup, context: Context) {
  try {
    await context.around.createFleet(await fleetOf(cluster, group, context));
    group.view.resources = { autoScalingGroups: [{ name: group.fleet }] };
  } catch (error) {
    // What EC2 refuses after EKS accepted the group, its caller sees as a health issue.
    if (!(error instanceof Error && "$metadata" in error)) throw error;
    fail(group.view, { code: "AsgInstanceLaunchFailures", message: error.message, resourceIds: [group.fleet] });
  }
}

export async function advanceNodegroup(cluster: Cluster, { name, from }: Transition, context: Context): Promise<void> {
  const group = lookUp(cluster.nodegroups, name);
  if (!group || group.view.status !== from) return;
  const { view } = group;
  const checkAgain = (ms: number) => schedule(context, ms, cluster, { step: "nodegroup", name, from });
  if (from === "DELETING") {
    await context.around.deleteFleet(group.fleet);
    delete cluster.nodegroups[name];
    forgetUpdates(cluster, { nodegroupName: name });
    dismissNodes(cluster, view.nodeRole, context);
  } else if (!view.resources) {
    await launch(cluster, group, context);
    checkAgain(100 * SECOND);
  } else if (group.issue) fail(view, group.issue);
  else if (view.scalingConfig.desiredSize === 0) view.status = "ACTIVE";
  else if (!usesEntries(cluster) && !groupsInConfigMap(cluster.kubernetes, view.nodeRole)) fail(view, NOT_JOINED);
  else if (hasNetworkPlugin(cluster)) view.status = "ACTIVE";
  else if (context.now - view.createdAt < JOIN_TIMEOUT) checkAgain(MINUTE);
  else fail(view, { ...NOT_JOINED, message: "Unhealthy nodes in the kubernetes cluster" });
}

/** Takes over the size that an autoscaler may have given the scaling group. */
export async function refreshed({ view, fleet }: Nodegroup, context: Context): Promise<NodegroupView> {
  const desiredSize =
    view.resources && view.status !== "DELETING" ? await context.around.desiredSize(fleet) : undefined;
  return desiredSize === undefined ? view : { ...view, scalingConfig: { ...view.scalingConfig, desiredSize } };
}

export const nodegroupOperations = {
  CreateNodegroup: idempotent("nodegroup", create),

  DescribeNodegroup: async (input: Eks.DescribeNodegroupRequest, context: Context) => ({
    nodegroup: dated(await refreshed(groupOf(seen(input.clusterName, context), input.nodegroupName), context)),
  }),

  ListNodegroups: (input: Eks.ListNodegroupsRequest, context: Context) =>
    listed("nodegroups", Object.keys(seen(input.clusterName, context).nodegroups).sort(), input, context),

  DeleteNodegroup(input: Eks.DeleteNodegroupRequest, context: Context) {
    const cluster = clusterNamed(input.clusterName, context);
    const { view } = groupOf(cluster, input.nodegroupName);
    const name = view.nodegroupName;
    checkIdle(cluster, "delete", { nodegroupName: name });
    if (view.status !== "DELETING")
      schedule(context, 3 * MINUTE, cluster, { step: "nodegroup", name, from: "DELETING" });
    view.status = "DELETING";
    return { nodegroup: dated(view) };
  },
};
