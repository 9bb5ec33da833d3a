// AWS publishes what CloudFormation's handler for each type of resource must be allowed. keelson makes the same calls.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needsFor } from "../../src/aws/permissions/index.ts";
import { policyFor } from "../../src/aws/permissions/policy.ts";
import { blueprint } from "../../src/blueprint/index.ts";
import { matchesWildcard } from "../../src/core/authorise.ts";
import { groupBy, unique } from "../../src/core/data.ts";
import { mappingOf } from "../../src/export/cloudformation/table.ts";
import { factsOf } from "../../src/model/facts.ts";
import { actionsIn, everyFile } from "../permissions/support.ts";
import { REGION } from "../support/world.ts";

const SCHEMAS = join(process.env.KEELSON_TOOLS, "handlers/cfnlint/data/schemas/providers/us_east_1");
const COMMANDS = { create: "apply", update: "apply", delete: "destroy", read: "plan", list: "plan" } as const;

/** By reason: a type, the handlers if not all of them, and patterns of the actions that keelson is not granted. */
const NOT_NEEDED = {
  "It is for a property that keelson never sets": [
    "EKS::Cluster iam:*InstanceProfile", // OutpostConfig
    "EC2::VPC ec2:ModifyVpcTenancy",
    "EC2::VPCCidrBlock ec2:AllocateIpamPoolCidr",
    "EC2::EIP ec2:AcceptAddressTransfer ec2:AssociateAddress ec2:DisassociateAddress", // TransferAddress, InstanceId
    "EC2::NatGateway ec2:*NatGatewayAddress", // Secondary addresses
    "EC2::KeyPair ec2:CreateKeyPair ssm:*Parameter", // A key that AWS generates
    "IAM::OIDCProvider iam:UpdateOpenIDConnectProviderThumbprint",
    "AutoScaling::AutoScalingGroup autoscaling:*NotificationConfiguration autoscaling:*TrafficSources",
    "AutoScaling::AutoScalingGroup autoscaling:*LifecycleHook cloudwatch:PutMetricAlarm managed-fleets:*",
    "Logs::LogGroup logs:*KmsKey logs:*DataProtectionPolicy logs:CreateLogDelivery logs:*ResourcePolic* s3:* firehose:*",
    "Events::Rule iam:PassRole", // RoleArn
  ],
  "keelson never changes that in place, or never takes it away": [
    "IAM::Role iam:UpdateRole iam:UpdateRoleDescription",
    "IAM::OIDCProvider iam:RemoveClientIDFromOpenIDConnectProvider",
    "EC2::Subnet ec2:DisassociateSubnetCidrBlock",
    "EC2::TransitGatewayAttachment ec2:ModifyTransitGatewayVpcAttachment",
    "Logs::LogGroup logs:DeleteRetentionPolicy",
  ],
  "It goes with what holds it": [
    "EC2::VPCCidrBlock delete ec2:DisassociateVpcCidrBlock",
    "EC2::Route delete ec2:DeleteRoute",
    "SQS::QueuePolicy delete sqs:SetQueueAttributes",
    "IAM::Role delete iam:TagRole iam:UntagRole",
    "EC2::LaunchTemplate delete ec2:DeleteTags",
    "AutoScaling::AutoScalingGroup delete autoscaling:UpdateAutoScalingGroup", // Instances, with ForceDelete
  ],
  "keelson does the same with another call": [
    "EC2::SecurityGroupIngress ec2:UpdateSecurityGroupRuleDescriptionsIngress",
    "EC2::SecurityGroupEgress ec2:UpdateSecurityGroupRuleDescriptionsEgress",
    "EC2::LaunchTemplate read list ec2:DescribeLaunchTemplates",
    "EC2::TransitGatewayAttachment ec2:DescribeTransitGatewayAttachments",
    "EKS::Addon eks:ListTagsForResource",
    "EKS::FargateProfile eks:ListTagsForResource",
    "IAM::OIDCProvider iam:ListOpenIDConnectProvider iam:ListOpenIDConnectProviderTags",
    "SQS::Queue list sqs:ListQueues",
    "Events::Rule events:DescribeRule",
  ],
  "The schema gives every handler the same list": [
    "EC2::TransitGatewayAttachment read list delete ec2:Create* ec2:DeleteTags",
    "EC2::TransitGatewayAttachment read list ec2:DeleteTransitGatewayVpcAttachment",
  ],
};

const excuses = Object.values(NOT_NEEDED)
  .flat()
  .flatMap((row) => {
    const [type, ...words] = row.split(" ");
    const handlers = words.filter((it) => it in COMMANDS);
    return words.filter((it) => !(it in COMMANDS)).map((pattern) => ({ type, handlers, pattern }));
  });

const covers = ({ type, handlers, pattern }, gap) =>
  type === gap.type && (!handlers.length || handlers.includes(gap.handler)) && matchesWildcard(pattern, gap.action);

const handlersOf = (type) =>
  JSON.parse(readFileSync(join(SCHEMAS, `aws-${type.toLowerCase().replace("::", "-")}.json`), "utf8")).handlers;

const around = { region: REGION, resources: [], published: [], leaveOut() {} };
const setting = { owner: { type: "cluster", name: "demo", region: REGION }, account: "*" } as const;

test("each permission of each handler is granted, or is listed with its reason", async () => {
  const all = everyFile().flatMap((config) => blueprint(config, factsOf()).resources);
  const typesOf = (want) => mappingOf(want.kind)(want, around).map(({ type }) => ({ type, want }));
  const byType = groupBy(all.flatMap(typesOf), (it) => it.type);
  expect(byType.size).toBeGreaterThan(30);

  const gaps = [];
  // One type at a time, so that no other type's grant can hide a gap.
  for (const [type, uses] of byType) {
    // It is newer than the last cfn-lint that ships the permissions.
    if (type === "EKS::Capability") continue;
    const wanted = unique(uses.map((it) => it.want));
    const granted = {};
    for (const command of unique(Object.values(COMMANDS)))
      granted[command] = actionsIn(policyFor(await needsFor(command, wanted, setting)));
    for (const [handler, { permissions }] of Object.entries(handlersOf(type))) {
      const isGranted = (action) => granted[COMMANDS[handler]].some((it) => matchesWildcard(action, it));
      gaps.push(...permissions.filter((it) => !isGranted(it)).map((action) => ({ type, handler, action })));
    }
  }
  expect
    .soft(
      gaps.filter((gap) => !excuses.some((it) => covers(it, gap))),
      "not granted",
    )
    .toEqual([]);
  expect(
    excuses.filter((it) => !gaps.some((gap) => covers(it, gap))),
    "stale",
  ).toEqual([]);
});
