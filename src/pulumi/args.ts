import type * as pulumi from "@pulumi/pulumi";

export interface NodeGroupSecurityGroupArgs {
  readonly vpcId: pulumi.Input<string>;
  /** The control plane's group, such as an `aws.ec2.SecurityGroup`. It gets one rule, and is otherwise not changed. */
  readonly clusterSecurityGroup: pulumi.Input<{ readonly id: pulumi.Input<string> }>;
  /** Such as an `aws.eks.Cluster`. */
  readonly eksCluster: pulumi.Input<{ readonly name: pulumi.Input<string> }>;
  /** They win over `Name` and the cluster's tag. */
  readonly tags?: pulumi.Input<Readonly<Record<string, pulumi.Input<string>>>>;
}
