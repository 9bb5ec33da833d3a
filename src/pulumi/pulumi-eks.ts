// The node security group as pulumi-eks registers it. Every type, name and input here is in its users' state, so a
// change would update or replace their resources.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { NodeGroupSecurityGroupArgs } from "./args.ts";

/** pulumi-eks's SDK takes the cluster's group, and its provider's source takes the id. */
export type PulumiEksArgs =
  | NodeGroupSecurityGroupArgs
  | (Omit<NodeGroupSecurityGroupArgs, "clusterSecurityGroup"> & {
      readonly clusterSecurityGroupId: pulumi.Input<string>;
    });

/** The group, and the rule in the cluster's group that lets pods reach the API server. */
export type GroupAndRule = [aws.ec2.SecurityGroup, aws.ec2.SecurityGroupRule];

const ALL = { protocol: "-1", fromPort: 0, toPort: 0 };
const tcp = (fromPort: number, toPort = fromPort) => ({ protocol: "tcp", fromPort, toPort });

export function asPulumiEks(name: string, args: PulumiEksArgs, options: pulumi.CustomResourceOptions): GroupAndRule {
  const Name = `${name}-nodeSecurityGroup`;
  const tags = pulumi
    .all([pulumi.output(args.eksCluster).apply((it) => it.name), args.tags ?? {}])
    .apply(([cluster, given]) => ({ Name, [`kubernetes.io/cluster/${cluster}`]: "owned", ...given }));
  const group = new aws.ec2.SecurityGroup(Name, { vpcId: args.vpcId, revokeRulesOnDelete: true, tags }, options);
  const clusterGroupId =
    "clusterSecurityGroupId" in args
      ? args.clusterSecurityGroupId
      : pulumi.output(args.clusterSecurityGroup).apply((it) => it.id);

  const rule = (label: string, description: string, more: typeof ALL & Partial<aws.ec2.SecurityGroupRuleArgs>) =>
    new aws.ec2.SecurityGroupRule(
      `${name}-eks${label}Rule`,
      { type: "ingress", securityGroupId: group.id, description, ...more },
      options,
    );
  rule("NodeIngress", "Allow nodes to communicate with each other", { ...ALL, self: true });
  rule("NodeClusterIngress", "Allow worker Kubelets and pods to receive communication from the cluster control plane", {
    ...tcp(1025, 65_535),
    sourceSecurityGroupId: clusterGroupId,
  });
  rule(
    "ExtApiServerClusterIngress",
    "Allow pods running extension API servers on port 443 to receive communication from cluster control plane",
    { ...tcp(443), sourceSecurityGroupId: clusterGroupId },
  );
  rule("NodeInternetEgress", "Allow internet access.", { ...ALL, type: "egress", cidrBlocks: ["0.0.0.0/0"] });
  const toApi = { ...tcp(443), securityGroupId: clusterGroupId, sourceSecurityGroupId: group.id };
  return [group, rule("ClusterIngress", "Allow pods to communicate with the cluster API Server", toApi)];
}

/** Takes over the resources of pulumi-eks's `NodeGroupSecurityGroup` of the same name and parent, unchanged. */
export class PulumiEksNodeGroupSecurityGroup extends pulumi.ComponentResource {
  readonly securityGroup: pulumi.Output<aws.ec2.SecurityGroup>;
  readonly securityGroupRule: pulumi.Output<aws.ec2.SecurityGroupRule>;

  constructor(name: string, args: NodeGroupSecurityGroupArgs, options?: pulumi.ComponentResourceOptions) {
    const aliases = [{ type: "eks:index:NodeGroupSecurityGroup" }];
    super("keelson:index:PulumiEksNodeGroupSecurityGroup", name, args, pulumi.mergeOptions(options, { aliases }));
    const [group, rule] = asPulumiEks(name, args, { parent: this });
    this.securityGroup = pulumi.output(group);
    this.securityGroupRule = pulumi.output(rule);
    this.registerOutputs();
  }
}
