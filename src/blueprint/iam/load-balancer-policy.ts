import type { JsonObject } from "../../core/data.ts";
import { actions, allow } from "./statements.ts";

// The controller tags all that it makes, and may change only what has that tag.
const IN_REQUEST = "aws:RequestTag/elbv2.k8s.aws/cluster";
const ON_RESOURCE = "aws:ResourceTag/elbv2.k8s.aws/cluster";
const whileTagging = { Null: { [IN_REQUEST]: "false" } };
const ifTagged = { Null: { [ON_RESOURCE]: "false" } };
const keepingTheTag = { Null: { [IN_REQUEST]: "true", [ON_RESOURCE]: "false" } };

const elb = (...names: string[]) => actions("elasticloadbalancing", ...names);

const ANYWHERE = [
  ...actions(
    "ec2",
    "DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances",
    "DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups",
    "DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs GetCoipPoolUsage GetSecurityGroupsForVpc",
    "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress",
  ),
  ...elb(
    "DescribeCapacityReservation DescribeListenerAttributes DescribeListenerCertificates DescribeListeners",
    "DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules DescribeSSLPolicies DescribeTags",
    "DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth DescribeTrustStores",
    "AddListenerCertificates CreateListener DeleteListener ModifyListener RemoveListenerCertificates",
    "CreateRule DeleteRule ModifyRule SetRulePriorities SetWebAcl",
  ),
  ...actions("acm", "DescribeCertificate ListCertificates"),
  ...actions("cognito-idp", "DescribeUserPoolClient"),
  ...actions("iam", "GetServerCertificate ListServerCertificates"),
  ...actions("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
  ...["waf-regional", "wafv2"].flatMap((service) =>
    actions(service, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource"),
  ),
];

/** What the AWS Load Balancer Controller needs. */
export function loadBalancerStatements(partition: string): JsonObject[] {
  const arns = (...resources: string[]) => resources.map((it) => `arn:${partition}:elasticloadbalancing:*:*:${it}`);
  const securityGroups = `arn:${partition}:ec2:*:*:security-group/*`;
  const balancers = arns("loadbalancer/app/*/*", "loadbalancer/net/*/*", "targetgroup/*/*");
  const listeners = arns(
    ...["listener", "listener-rule"].flatMap((type) => [`${type}/app/*/*/*`, `${type}/net/*/*/*`]),
  );
  const changes = elb(
    "DeleteLoadBalancer ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes ModifyLoadBalancerAttributes",
    "SetIpAddressType SetSecurityGroups SetSubnets DeleteTargetGroup ModifyTargetGroup ModifyTargetGroupAttributes",
  );
  return [
    allow(ANYWHERE),
    allow(["iam:CreateServiceLinkedRole"], "*", {
      StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" },
    }),
    allow(elb("CreateLoadBalancer CreateTargetGroup"), "*", whileTagging),
    allow([...changes, "ec2:DeleteSecurityGroup"], "*", ifTagged),
    allow(elb("DeregisterTargets RegisterTargets"), arns("targetgroup/*/*")),
    allow(["ec2:CreateTags"], securityGroups, {
      ...whileTagging,
      StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" },
    }),
    allow(actions("ec2", "CreateTags DeleteTags"), securityGroups, keepingTheTag),
    allow(elb("AddTags"), balancers, {
      ...whileTagging,
      StringEquals: { "elasticloadbalancing:CreateAction": ["CreateLoadBalancer", "CreateTargetGroup"] },
    }),
    allow(elb("AddTags RemoveTags"), balancers, keepingTheTag),
    allow(elb("AddTags RemoveTags"), listeners),
  ];
}
