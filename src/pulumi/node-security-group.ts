import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { eksNodeSecurity } from "../blueprint/security/standalone.ts";
import { type Dict, fitName } from "../core/data.ts";
import { programOf } from "../export/mapping/index.ts";
import { variableRef } from "../model/ref.ts";
import type { NodeGroupSecurityGroupArgs } from "./args.ts";
import { deploy } from "./deploy.ts";
import { asPulumiEks, type GroupAndRule, type PulumiEksArgs } from "./pulumi-eks.ts";

export interface NodeGroupSecurityGroupResult {
  readonly securityGroup: aws.ec2.SecurityGroup;
  /** The rule in the cluster's group that lets pods reach the API server. */
  readonly securityGroupRule: aws.vpc.SecurityGroupIngressRule;
}

/** Leaves room in EC2's 255 characters for the words around the name, and for Pulumi's suffix. */
const LONGEST_NAME = 220;

/** A Pulumi name may hold anything, but EC2 takes only some of ASCII in a group's name and description. */
const forEc2 = (name: string) =>
  fitName(
    name
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .replace(/[^A-Za-z0-9 ._:/()#,@[\]+=&;{}!$*-]/gu, "-"),
    LONGEST_NAME,
  );

function create(
  name: string,
  args: NodeGroupSecurityGroupArgs,
  options: pulumi.CustomResourceOptions = {},
): NodeGroupSecurityGroupResult {
  const draw = (name: string, clusterName: string, tags?: Dict) =>
    eksNodeSecurity({
      name,
      clusterName,
      tags,
      vpcId: variableRef("vpc"),
      clusterSecurityGroupId: variableRef("group"),
    });
  const plain = forEc2(name);
  const { group, rules, clusterIngressRule } = draw(plain, "");
  const clusterName = pulumi.output(args.eksCluster).apply((it) => it.name);
  // Which tags there are is not known until these two are.
  const tags = pulumi
    .all([clusterName, args.tags ?? {}])
    .apply(([cluster, given]) => draw(name, cluster, given).group.tags);

  const program = programOf({
    owner: { type: "firewall", name, region: "" },
    resources: [{ ...group, tags: variableRef("tags") as never }, ...rules],
    outputs: {},
    existing: new Map(),
  });
  // Pulumi names the group, so that two stacks can share a VPC. Kubernetes adds rules that would block its deletion.
  const prefix = plain.replace(/^sg-/, "sg_");
  const settings = {
    name: undefined,
    ...(prefix !== name && { namePrefix: `${prefix}-node-` }),
    revokeRulesOnDelete: true,
  };
  const declarations = program.declarations.map((it) =>
    it.id === group.key ? { ...it, args: { ...it.args, ...settings } } : it,
  );
  const variables = { vpc: args.vpcId, group: pulumi.output(args.clusterSecurityGroup).apply((it) => it.id), tags };
  const { resources } = deploy({ ...program, declarations }, { name, variables, options });
  return {
    securityGroup: resources[group.key] as aws.ec2.SecurityGroup,
    securityGroupRule: resources[clusterIngressRule.key] as aws.vpc.SecurityGroupIngressRule,
  };
}

/** A security group for an EKS cluster's nodes, and the rules between it and the control plane. */
export function createNodeGroupSecurityGroup(
  name: string,
  args: NodeGroupSecurityGroupArgs,
  options?: pulumi.CustomResourceOptions,
): NodeGroupSecurityGroupResult;
/** pulumi-eks's form, which registers the same resources as pulumi-eks does. */
export function createNodeGroupSecurityGroup(
  name: string,
  args: PulumiEksArgs,
  parent: pulumi.Resource,
  provider?: pulumi.ProviderResource,
): GroupAndRule;
export function createNodeGroupSecurityGroup(
  name: string,
  args: PulumiEksArgs,
  third?: pulumi.Resource | pulumi.CustomResourceOptions,
  provider?: pulumi.ProviderResource,
): NodeGroupSecurityGroupResult | GroupAndRule {
  if (pulumi.Resource.isInstance(third)) return asPulumiEks(name, args, { parent: third, provider });
  // Plain JavaScript may pass a provider and no parent.
  if (!third && provider) return asPulumiEks(name, args, { provider });
  return create(name, args as NodeGroupSecurityGroupArgs, third);
}

/** `createNodeGroupSecurityGroup` as a component. */
export class NodeGroupSecurityGroup extends pulumi.ComponentResource implements NodeGroupSecurityGroupResult {
  readonly securityGroup: aws.ec2.SecurityGroup;
  readonly securityGroupRule: aws.vpc.SecurityGroupIngressRule;

  constructor(name: string, args: NodeGroupSecurityGroupArgs, options?: pulumi.ComponentResourceOptions) {
    super("keelson:index:NodeGroupSecurityGroup", name, {}, options);
    const { securityGroup, securityGroupRule } = createNodeGroupSecurityGroup(name, args, { parent: this });
    this.securityGroup = securityGroup;
    this.securityGroupRule = securityGroupRule;
    this.registerOutputs({ securityGroupId: securityGroup.id, securityGroupRuleId: securityGroupRule.id });
  }
}
