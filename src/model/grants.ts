// Whether a role may do what something needs, as far as that can be told without reading managed policies.
import { nameInArn, parseArn } from "../core/arn.ts";
import { authorise } from "../core/authorise.ts";
import type { Role } from "./kinds/iam.ts";

export interface Need {
  readonly action: string;
  /** The policy to attach, and the others of AWS's own that grant the action. */
  readonly policy: string;
  readonly also: RegExp;
}

/** Those of AWS's own policies that are known to grant none of these actions, but where a need names them. */
const FAMILIAR =
  /^Amazon(EKS|SSM|EBS|EFS|S3|Route53|EC2ContainerRegistry|ElasticContainerRegistry)|^(CloudWatchAgent|AWSXRay)/;

/** `undefined`: it has some other managed policy, and those are not read. */
export function grants(
  { managedPolicies, inlinePolicies }: Pick<Role, "managedPolicies" | "inlinePolicies">,
  { action, policy, also }: Need,
): boolean | undefined {
  const names = managedPolicies.map(nameInArn);
  if (names.some((it) => it === policy || also.test(it) || /^(Administrator|PowerUser)Access$/.test(it))) return true;
  if (authorise(Object.values(inlinePolicies), { action }).verdict !== "deny") return true;
  return managedPolicies.every((arn) => parseArn(arn)?.account === "aws" && FAMILIAR.test(nameInArn(arn)))
    ? false
    : undefined;
}

export interface AddonNeed extends Need {
  readonly serviceAccount: string;
  readonly loss: string;
  /** Its pods share the node's network, so no hop limit keeps them from the node's role. */
  readonly hostNetwork?: true;
}

/** Add-ons that do nothing useful without AWS. Nodes get what the CNI needs by default, so it is not here. */
const ADDON_NEEDS: ReadonlyMap<string, AddonNeed> = new Map(
  Object.entries<AddonNeed>({
    "aws-ebs-csi-driver": {
      serviceAccount: "ebs-csi-controller-sa",
      action: "ec2:CreateVolume",
      policy: "AmazonEBSCSIDriverPolicy",
      also: /^AmazonEBSCSIDriver|^AmazonEKSBlockStorage/,
      loss: "no volume is ever bound",
    },
    "aws-efs-csi-driver": {
      serviceAccount: "efs-csi-controller-sa",
      action: "elasticfilesystem:CreateAccessPoint",
      policy: "AmazonEFSCSIDriverPolicy",
      also: /^AmazonElasticFileSystemFullAccess$/,
      loss: "it cannot provision volumes",
    },
    "aws-fsx-csi-driver": {
      serviceAccount: "fsx-csi-controller-sa",
      action: "fsx:CreateFileSystem",
      policy: "AmazonFSxFullAccess",
      also: /^AmazonFSxConsoleFullAccess$/,
      loss: "it cannot provision volumes",
    },
    "amazon-cloudwatch-observability": {
      serviceAccount: "cloudwatch-agent",
      action: "logs:PutLogEvents",
      policy: "CloudWatchAgentServerPolicy",
      also: /^CloudWatchAgent/,
      loss: "no metric or log reaches CloudWatch",
      hostNetwork: true,
    },
    "aws-network-flow-monitoring-agent": {
      serviceAccount: "aws-network-flow-monitor-agent-service-account",
      action: "networkflowmonitor:Publish",
      policy: "CloudWatchNetworkFlowMonitorAgentPublishPolicy",
      also: /^CloudWatchFullAccess/,
      loss: "no flow reaches CloudWatch",
      hostNetwork: true,
    },
    "external-dns": {
      serviceAccount: "external-dns",
      action: "route53:ChangeResourceRecordSets",
      policy: "AmazonRoute53FullAccess",
      also: /^AmazonRoute53AutoNaming/,
      loss: "it writes no record",
    },
  }),
);

/** What the add-on needs of AWS, unless its values give it a role or point it at another provider. */
export function needOf(name: string, values: object = {}): AddonNeed | undefined {
  const text = JSON.stringify(values);
  const isElsewhere = name === "external-dns" && /"provider":(?!(\{"name":)?"aws)/.test(text);
  return isElsewhere || /role-arn|AWS_ACCESS_KEY_ID/.test(text) ? undefined : ADDON_NEEDS.get(name);
}
