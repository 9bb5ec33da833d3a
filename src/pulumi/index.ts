export { Cluster, type ClusterArgs, Firewall, type FirewallArgs } from "./components.ts";
export {
  createNodeGroupSecurityGroup,
  NodeGroupSecurityGroup,
  type NodeGroupSecurityGroupArgs,
  type NodeGroupSecurityGroupResult,
} from "./node-security-group.ts";
