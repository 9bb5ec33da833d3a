import type * as Iam from "@aws-sdk/client-iam";
import { nameInArn, parseArn } from "../../core/arn.ts";
import { authorise } from "../../core/authorise.ts";
import { digest } from "../../core/data.ts";
import { type Policy, policyOf } from "../../core/policy.ts";
import { EPOCH } from "../clock.ts";
import { type Context, lookUp, refuse } from "../service.ts";
import { encoded } from "./documents.ts";
import { iamPage, iamSlice, noSuchEntity, principalOf, roleNamed } from "./state.ts";

const ECR_PULL = "ecr:GetAuthorizationToken ecr:BatchGetImage ecr:GetDownloadUrlForLayer";
const EBS = "ec2:Describe* ec2:*Volume ec2:*Snapshot ec2:CreateTags";

/** AWS's managed policies by path and name, each with an outline of what it allows. The real ones are narrower. */
const MANAGED: Readonly<Record<string, string>> = {
  AdministratorAccess: "*",
  AmazonDynamoDBFullAccess: "dynamodb:*",
  AmazonDynamoDBReadOnlyAccess: "dynamodb:Get* dynamodb:Query dynamodb:Scan",
  AmazonEBSCSIDriverEKSClusterScopedPolicy: EBS,
  AmazonEBSCSIDriverPolicyV2: EBS,
  AmazonEC2ContainerRegistryFullAccess: "ecr:*",
  AmazonEC2ContainerRegistryPowerUser: `${ECR_PULL} ecr:BatchCheckLayerAvailability ecr:PutImage ecr:*Upload*`,
  AmazonEC2ContainerRegistryPullOnly: ECR_PULL,
  AmazonEC2ContainerRegistryReadOnly: `${ECR_PULL} ecr:BatchCheckLayerAvailability ecr:Describe* ecr:List*`,
  AmazonEC2FullAccess: "ec2:* elasticloadbalancing:* autoscaling:*",
  AmazonEC2ReadOnlyAccess: "ec2:Describe*",
  AmazonEKSBlockStoragePolicy: EBS,
  AmazonEKSBlockStoragePolicyV2: EBS,
  AmazonEKSClusterPolicy: "ec2:Describe* ec2:*SecurityGroup* elasticloadbalancing:* kms:DescribeKey",
  AmazonEKSComputePolicy: "ec2:CreateFleet ec2:RunInstances ec2:CreateLaunchTemplate",
  AmazonEKSFargatePodExecutionRolePolicy: `${ECR_PULL} ecr:BatchCheckLayerAvailability`,
  AmazonEKSLoadBalancingPolicy: "elasticloadbalancing:*",
  AmazonEKSNetworkingPolicy: "ec2:*NetworkInterface*",
  AmazonEKSServicePolicy: "ec2:*NetworkInterface* logs:CreateLogGroup",
  AmazonEKSVPCResourceController: "ec2:*NetworkInterface* ec2:AssignPrivateIpAddresses",
  AmazonEKSWorkerNodeMinimalPolicy: "eks-auth:AssumeRoleForPodIdentity",
  AmazonEKSWorkerNodePolicy: "ec2:Describe* eks:DescribeCluster eks-auth:AssumeRoleForPodIdentity",
  AmazonEKS_CNI_Policy: "ec2:Describe* ec2:*NetworkInterface* ec2:*assignPrivateIpAddresses ec2:CreateTags",
  AmazonElasticContainerRegistryPublicReadOnly: "ecr-public:Get* ecr-public:Describe*",
  AmazonElasticFileSystemFullAccess: "elasticfilesystem:*",
  AmazonFSxFullAccess: "fsx:*",
  AmazonPrometheusRemoteWriteAccess: "aps:RemoteWrite",
  AmazonRoute53FullAccess: "route53:*",
  AmazonRoute53ReadOnlyAccess: "route53:Get* route53:List*",
  AmazonS3FullAccess: "s3:*",
  AmazonS3ReadOnlyAccess: "s3:Get* s3:List*",
  AmazonSNSFullAccess: "sns:*",
  AmazonSQSFullAccess: "sqs:*",
  AmazonSQSReadOnlyAccess: "sqs:Get* sqs:List*",
  AmazonSSMManagedInstanceCore: "ssm:UpdateInstanceInformation ssmmessages:* ec2messages:*",
  AmazonSSMReadOnlyAccess: "ssm:Describe* ssm:Get* ssm:List*",
  AmazonVPCFullAccess: "ec2:*Vpc* ec2:*Subnet*",
  AutoScalingFullAccess: "autoscaling:*",
  AWSAppMeshEnvoyAccess: "appmesh:StreamAggregatedResources",
  AWSAppMeshFullAccess: "appmesh:*",
  AWSCloudMapFullAccess: "servicediscovery:*",
  AWSXRayDaemonWriteAccess: "xray:Put* xray:GetSampling*",
  AWSXrayWriteOnlyAccess: "xray:Put* xray:GetSampling*",
  CloudWatchAgentServerPolicy: "cloudwatch:PutMetricData logs:Create* logs:Put*",
  CloudWatchFullAccess: "cloudwatch:* logs:*",
  CloudWatchLogsFullAccess: "logs:*",
  CloudWatchReadOnlyAccess: "cloudwatch:Get* cloudwatch:List*",
  ElasticLoadBalancingFullAccess: "elasticloadbalancing:*",
  IAMFullAccess: "iam:*",
  PowerUserAccess: "ec2:* eks:* s3:* sqs:* logs:*",
  ReadOnlyAccess: "ec2:Describe* eks:Describe* eks:List* iam:Get* iam:List* s3:Get* s3:List*",
  SecretsManagerReadWrite: "secretsmanager:*",
  "service-role/AmazonEBSCSIDriverPolicy": EBS,
  "service-role/AmazonEC2RoleforSSM": "ssm:UpdateInstanceInformation ssmmessages:* ec2messages:*",
  "service-role/AmazonEFSCSIDriverPolicy": "elasticfilesystem:Describe* elasticfilesystem:*AccessPoint",
};

export function findPolicy(arn: string | undefined, context: Context): Policy | undefined {
  const parts = parseArn(arn ?? "") ?? refuse("InvalidInputException", `ARN ${arn} is not valid.`);
  if (parts.account !== "aws") return lookUp(context.state(iamSlice).policies, arn);
  const actions = parts.partition === context.partition && lookUp(MANAGED, parts.resource.slice("policy/".length));
  return actions ? policyOf({ Effect: "Allow", Action: actions.split(" "), Resource: "*" }) : undefined;
}

const policyAt = (arn: string | undefined, context: Context) =>
  findPolicy(arn, context) ?? noSuchEntity(`Policy ${arn} was not found.`);

function policiesOf(principal: string, context: Context): Policy[] {
  if (principal === principalOf(context.callerArn, context))
    return [context.policy ?? policyAt(`arn:${context.partition}:iam::aws:policy/AdministratorAccess`, context)];
  const role = roleNamed(nameInArn(principal), context);
  return [...Object.values(role.inline), ...role.attached.map((arn) => policyAt(arn, context))];
}

export const policyOperations = {
  GetPolicy({ PolicyArn: Arn = "" }: Iam.GetPolicyRequest, context: Context): Iam.GetPolicyResponse {
    policyAt(Arn, context);
    const PolicyName = nameInArn(Arn);
    const Path = Arn.slice(Arn.indexOf("/"), -PolicyName.length);
    const PolicyId = `ANPA${digest(Arn, 17).toUpperCase()}`;
    return {
      Policy: {
        Arn,
        PolicyName,
        PolicyId,
        Path,
        DefaultVersionId: "v1",
        IsAttachable: true,
        CreateDate: new Date(EPOCH),
      },
    };
  },

  GetPolicyVersion({ PolicyArn, VersionId }: Iam.GetPolicyVersionRequest, context: Context) {
    const Document = encoded(policyAt(PolicyArn, context));
    if (VersionId !== "v1")
      noSuchEntity(`Policy ${PolicyArn} version ${VersionId} does not exist or is not attachable.`);
    return { PolicyVersion: { Document, VersionId, IsDefaultVersion: true } };
  },

  SimulatePrincipalPolicy(input: Iam.SimulatePrincipalPolicyRequest, context: Context): Iam.SimulatePolicyResponse {
    const source = input.PolicySourceArn ?? "";
    if (!/:iam::\d{12}:(role|user|group)\//.test(source))
      refuse("InvalidInputException", `Invalid Entity Arn: ${source} does not clearly define entity type and name.`);
    const policies = policiesOf(source, context);
    const keys = Object.fromEntries(
      (input.ContextEntries ?? []).map((it) => [it.ContextKeyName, it.ContextKeyValues ?? []]),
    );
    const resources = input.ResourceArns?.length ? input.ResourceArns : ["*"];
    const pairs = (input.ActionNames ?? []).flatMap((action) => resources.map((resource) => ({ action, resource })));
    const { items, more } = iamPage(pairs, input, context);
    const EvaluationResults = items.map((pair): Iam.EvaluationResult => {
      const { verdict, explicit } = authorise(policies, { ...pair, context: keys, complete: true });
      const doubt = authorise(policies, { ...pair, context: keys });
      const missing = doubt.verdict === "unknown" ? doubt.condition?.replace(/^\S+ /, "") : undefined;
      return {
        EvalActionName: pair.action,
        EvalResourceName: pair.resource,
        EvalDecision: verdict === "allow" ? "allowed" : explicit ? "explicitDeny" : "implicitDeny",
        MissingContextValues: missing ? [missing] : [],
      };
    });
    return { EvaluationResults, ...more };
  },
};
