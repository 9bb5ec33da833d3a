import type { KindInfo } from "./kind-info.ts";
import * as access from "./kinds/access.ts";
import * as cluster from "./kinds/cluster.ts";
import * as iam from "./kinds/iam.ts";
import * as kubernetes from "./kinds/kubernetes.ts";
import * as leftovers from "./kinds/leftovers.ts";
import * as messaging from "./kinds/messaging.ts";
import * as network from "./kinds/network.ts";
import * as nodes from "./kinds/nodes.ts";
import * as security from "./kinds/security.ts";

/** The shape of each kind of resource: the same for wanted and observed. */
export interface Props {
  vpc: network.Vpc;
  subnet: network.Subnet;
  internetGateway: network.Gateway;
  egressOnlyGateway: network.Gateway;
  address: network.Address;
  natGateway: network.NatGateway;
  routeTable: network.RouteTable;
  transitAttachment: network.TransitAttachment;
  vpcEndpoint: network.VpcEndpoint;
  networkAcl: network.NetworkAcl;
  securityGroup: security.SecurityGroup;
  rule: security.Rule;
  role: iam.Role;
  instanceProfile: iam.InstanceProfile;
  oidcProvider: iam.OidcProvider;
  cluster: cluster.Cluster;
  logGroup: cluster.LogGroup;
  addon: cluster.Addon;
  fargateProfile: cluster.FargateProfile;
  keyPair: nodes.KeyPair;
  placementGroup: nodes.PlacementGroup;
  launchTemplate: nodes.LaunchTemplate;
  nodegroup: nodes.Nodegroup;
  autoScalingGroup: nodes.AutoScalingGroup;
  accessEntry: access.AccessEntry;
  podIdentity: access.PodIdentity;
  identityProvider: access.IdentityProvider;
  namespace: kubernetes.Namespace;
  serviceAccount: kubernetes.ServiceAccount;
  authMapping: kubernetes.AuthMapping;
  queue: messaging.Queue;
  eventRule: messaging.EventRule;
  loadBalancer: leftovers.Leftover;
  targetGroup: leftovers.Leftover;
  networkInterface: leftovers.Leftover;
}

export type Kind = keyof Props;

export const KINDS: { readonly [K in Kind]: KindInfo<Props[K]> } = {
  vpc: network.vpc,
  subnet: network.subnet,
  internetGateway: network.internetGateway,
  egressOnlyGateway: network.egressOnlyGateway,
  address: network.address,
  natGateway: network.natGateway,
  routeTable: network.routeTable,
  transitAttachment: network.transitAttachment,
  vpcEndpoint: network.vpcEndpoint,
  networkAcl: network.networkAcl,
  securityGroup: security.securityGroup,
  rule: security.rule,
  role: iam.role,
  instanceProfile: iam.instanceProfile,
  oidcProvider: iam.oidcProvider,
  cluster: cluster.cluster,
  logGroup: cluster.logGroup,
  addon: cluster.addon,
  fargateProfile: cluster.fargateProfile,
  keyPair: nodes.keyPair,
  placementGroup: nodes.placementGroup,
  launchTemplate: nodes.launchTemplate,
  nodegroup: nodes.nodegroup,
  autoScalingGroup: nodes.autoScalingGroup,
  accessEntry: access.accessEntry,
  podIdentity: access.podIdentity,
  identityProvider: access.identityProvider,
  namespace: kubernetes.namespace,
  serviceAccount: kubernetes.serviceAccount,
  authMapping: kubernetes.authMapping,
  queue: messaging.queue,
  eventRule: messaging.eventRule,
  loadBalancer: leftovers.loadBalancer,
  targetGroup: leftovers.targetGroup,
  networkInterface: leftovers.networkInterface,
};

export const ALL_KINDS = Object.keys(KINDS) as Kind[];

/** A kind's table, for code that treats all kinds alike. */
export const infoOf = (kind: Kind) => KINDS[kind] as unknown as KindInfo<Record<string, unknown>>;

export const holdsNodes = (kind: Kind): boolean => kind === "nodegroup" || kind === "autoScalingGroup";
