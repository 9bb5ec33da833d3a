// What AWS demands of a caller for one call: the action itself, and those that the service checks on the way.
import { partitionOf } from "../../core/arn.ts";
import { type Dict, stringsIn } from "../../core/data.ts";
import type { Kind } from "../../model/kinds.ts";
import { ANYTHING, actionOf, fieldOf, type Intent, type Permission, type PolicyScope, textOf } from "./permission.ts";
import { arnOf, ec2Target, exactly, iamTarget, targetOf } from "./targets.ts";

const TAGGING: Dict = {
  "iam:CreateRole": "iam:TagRole",
  "iam:CreateInstanceProfile": "iam:TagInstanceProfile",
  "iam:CreateOpenIDConnectProvider": "iam:TagOpenIDConnectProvider",
  autoscaling: "autoscaling:CreateOrUpdateTags",
  ec2: "ec2:CreateTags",
  eks: "eks:TagResource",
  events: "events:TagResource",
  logs: "logs:TagResource",
  sqs: "sqs:TagQueue",
};

/** Tags in a call that creates something need the right to tag it. */
function tagOnCreate(intent: Intent, setting: PolicyScope): Permission[] {
  const { call, input } = intent;
  const action = TAGGING[call] ?? TAGGING[call.slice(0, call.indexOf(":"))];
  const hasTags = ["Tags", "tags", "TagSpecifications"].some((name) => stringsIn(fieldOf(input, name)).length);
  if (!action || !hasTags || /Tag/.test(call)) return [];
  // Logs takes an older action too, and EKS may judge the tags of a cluster's part on the cluster.
  const isOpen = /^(logs:|eks:(?!CreateCluster))/.test(call);
  return [{ action, ...targetOf({ ...intent, call: action }, setting), ...(isOpen && { doubtful: true }) }];
}

const EKS = "eks.amazonaws.com";
const PODS = "pods.eks.amazonaws.com";

const EC2 = "ec2.amazonaws.com";

const associationsIn = (holder: unknown, name: string) => [fieldOf(holder, name) ?? []].flat();

/** A pod identity's target role is not among them: the first role assumes it. */
function passedRoles({ call, input, subject, launch }: Intent): [role: string, service: string][] {
  const isNodeEntry = call === "eks:CreateAccessEntry" && (textOf(input, "type") ?? "STANDARD") !== "STANDARD";
  const pairs: [string | undefined, string][] = [
    [textOf(input, "roleArn"), call.includes("PodIdentity") ? PODS : EKS],
    [textOf(input, "nodeRole"), EKS],
    [textOf(input, "podExecutionRoleArn"), EKS],
    [textOf(input, "serviceAccountRoleArn"), EKS],
    [textOf(fieldOf(input, "computeConfig"), "nodeRoleArn"), EKS],
    [isNodeEntry ? textOf(input, "principalArn") : undefined, EKS],
    ...associationsIn(input, "podIdentityAssociations").map((it): [string | undefined, string] => [
      textOf(it, "roleArn"),
      PODS,
    ]),
    [call === "iam:AddRoleToInstanceProfile" ? textOf(subject?.props, "roleArn") : undefined, EC2],
    [launches(input) && call.startsWith("autoscaling:") ? launch?.role : undefined, EC2],
  ];
  return pairs.flatMap(([role, service]) => (role ? [[role, service]] : []));
}

function passRole(intent: Intent, setting: PolicyScope): Permission[] {
  const inChina = partitionOf(setting.owner.region).id === "aws-cn";
  const isForNodes = !/PodIdentity|Addon|Capability|Fargate|eks:CreateCluster/.test(intent.call);
  return passedRoles(intent).flatMap(([role, service]) => {
    const target = iamTarget(setting, "role", role);
    // A node role is often written without its path, as aws-auth wants it. Its name is unique all the same.
    const withPath = isForNodes && /:role\/[^/*]+$/.test(target.resource) && target.resource.replace("/", "/*/");
    const scope = withPath ? [...target.scope, withPath] : target.scope;
    // In China some calls name the one principal and some the other, and AWS does not say which.
    const services = service === EC2 && inChina ? [EC2, `${EC2}.cn`] : [service];
    const passes = services.map((it) => ({
      action: "iam:PassRole",
      ...target,
      scope,
      context: { "iam:PassedToService": it },
      doubtful: target.doubtful || services.length > 1,
    }));
    // EKS looks the role over with the caller's rights. That it must is known only of a node group's.
    const doubtful = target.doubtful || intent.call !== "eks:CreateNodegroup";
    const reads = service === EC2 ? [] : ["iam:GetRole", ...(service === EKS ? ["iam:ListAttachedRolePolicies"] : [])];
    return [...passes, ...reads.map((action) => ({ action, ...target, scope: ANYTHING.scope, doubtful }))];
  });
}

/** What EKS does to a cluster's other parts in the caller's name. */
function eksParts({ call, input, subject }: Intent, setting: PolicyScope): Permission[] {
  const on = (kind: Kind, action: string, doubtful: boolean): Permission => ({
    action,
    ...targetOf({ call: action, subject: { kind, props: {} } }, setting),
    doubtful,
  });
  const association = (verb: string, doubtful = false) =>
    on("podIdentity", `eks:${verb}PodIdentityAssociation`, doubtful);
  // The creator's access entry.
  if (call === "eks:CreateCluster") return [on("cluster", "eks:CreateAccessEntry", true)];
  if (call === "eks:CreateAddon" && fieldOf(input, "podIdentityAssociations")) return [association("Create")];
  if (call === "eks:DeleteAddon" && associationsIn(subject?.props, "podIdentities").length)
    return [association("Delete")];
  // Which of them an update takes is for EKS to say.
  const updates = call === "eks:UpdateAddon" && fieldOf(input, "podIdentityAssociations");
  return updates ? ["Create", "Update", "Delete"].map((verb) => association(verb, true)) : [];
}

const launches = (input: unknown) =>
  ["launchTemplate", "LaunchTemplate", "MixedInstancesPolicy"].some((name) => fieldOf(input, name));

/** The service makes its own role at the first such call in an account, with the caller's rights. */
const LINKED_ROLES: Dict = {
  "eks:CreateCluster": EKS,
  "eks:CreateNodegroup": "eks-nodegroup.amazonaws.com",
  "eks:CreateFargateProfile": "eks-fargate.amazonaws.com",
  "autoscaling:CreateAutoScalingGroup": "autoscaling.amazonaws.com",
  "ec2:CreateTransitGatewayVpcAttachment": "transitgateway.amazonaws.com",
};

function linkedRole({ call }: Intent, setting: PolicyScope): Permission[] {
  const service = LINKED_ROLES[call];
  if (!service) return [];
  return [
    {
      action: "iam:CreateServiceLinkedRole",
      scope: [arnOf(setting, "iam", "role/aws-service-role/*")],
      resource: arnOf(setting, "iam", `role/aws-service-role/${service}/AWSServiceRoleFor`),
      context: { "iam:AWSServiceName": service },
      doubtful: true,
    },
  ];
}

/** Both services try the launch template with the caller's rights. That EKS does so for an update is not documented. */
function trialLaunch({ call, input, launch }: Intent, setting: PolicyScope): Permission[] {
  if (!launches(input)) return [];
  const instance = { ...ec2Target(setting, "instance/*"), doubtful: call === "eks:UpdateNodegroupVersion" };
  // A capacity reservation group is the one resource of a launch that is not EC2's.
  const group = launch?.reservationGroup;
  const anyGroup = { ...exactly(arnOf(setting, "resource-groups", "group/*")), doubtful: true };
  const groups = group
    ? [group.startsWith("arn:") ? { ...exactly(group), doubtful: instance.doubtful } : anyGroup]
    : [];
  return [
    ...[instance, ...groups].map((target) => ({ action: "ec2:RunInstances", ...target })),
    // Only if the template tags its instances.
    { action: "ec2:CreateTags", ...instance, doubtful: true },
  ];
}

function others({ call, input }: Intent, setting: PolicyScope): Permission[] {
  const needs: Permission[] = [];
  // A key's own policy can grant these, and a simulation does not read it.
  for (const key of stringsIn(fieldOf(input, "encryptionConfig")).filter((it) => it.startsWith("arn:"))) {
    const target = key.includes(":alias/") ? exactly(key.replace(/:alias\/.*/, ":key/*")) : exactly(key);
    const context = key.includes(":alias/")
      ? { "kms:ResourceAliases": key.replace(/.*:alias\//, "alias/") }
      : undefined;
    for (const action of ["kms:DescribeKey", "kms:CreateGrant"])
      needs.push({ action, ...target, context, doubtful: true });
  }
  // CloudFormation's handler for a node group asks for these, and AWS does not say when they are used.
  for (const action of call === "eks:CreateNodegroup" ? ["ec2:CreateTags", "ec2:DeleteTags"] : [])
    needs.push({ action, ...ec2Target(setting, "subnet/*"), doubtful: true });
  // Private DNS is a hosted zone of AWS's that is associated with the VPC.
  if (call.startsWith("ec2:") && fieldOf(input, "PrivateDnsEnabled")) {
    const zones = exactly(`arn:${partitionOf(setting.owner.region).id}:route53:::hostedzone/*`);
    needs.push({ action: "route53:AssociateVPCWithHostedZone", ...zones, doubtful: true });
  }
  return needs;
}

export function demandsOf(intent: Intent, setting: PolicyScope): Permission[] {
  // Kubernetes has its own authorisation, and anybody may ask STS who they are.
  if (/^(kubernetes|sts):/.test(intent.call)) return [];
  return [
    { action: actionOf(intent.call), ...targetOf(intent, setting) },
    ...[tagOnCreate, passRole, eksParts, linkedRole, trialLaunch, others].flatMap((it) => it(intent, setting)),
  ];
}
