export type { NodeGroupSecurityGroupArgs } from "./args.ts";
export { Cluster, type ClusterArgs, Firewall, type FirewallArgs } from "./components.ts";
export {
  createNodeGroupSecurityGroup,
  NodeGroupSecurityGroup,
  type NodeGroupSecurityGroupResult,
} from "./node-security-group.ts";
export { PulumiEksNodeGroupSecurityGroup } from "./pulumi-eks.ts";
