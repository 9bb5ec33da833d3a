import type { KindInfo } from "./kind-info.ts";
import * as access from "./kinds/access.ts";
import { capability } from "./kinds/capability.ts";
import * as cluster from "./kinds/cluster.ts";
import * as iam from "./kinds/iam.ts";
import * as kubernetes from "./kinds/kubernetes.ts";
import * as leftovers from "./kinds/leftovers.ts";
import * as messaging from "./kinds/messaging.ts";
import * as network from "./kinds/network.ts";
import * as nodes from "./kinds/nodes.ts";
import * as security from "./kinds/security.ts";
import * as software from "./kinds/software.ts";
import { showRefs } from "./ref.ts";

const KINDS = {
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
  capability,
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
  helmRelease: software.helmRelease,
  kubeObject: software.kubeObject,
  queue: messaging.queue,
  eventRule: messaging.eventRule,
  loadBalancer: leftovers.loadBalancer,
  targetGroup: leftovers.targetGroup,
  networkInterface: leftovers.networkInterface,
  instance: leftovers.instance,
};

export type Kind = keyof typeof KINDS;

/** The shape of each kind of resource: the same for wanted and observed. */
export interface Props extends Shapes {}
type Shapes = { [K in Kind]: (typeof KINDS)[K] extends KindInfo<infer P> ? P : never };

export const ALL_KINDS = Object.keys(KINDS) as Kind[];

/** A kind's table, for code that treats all kinds alike. */
export const infoOf = (kind: Kind) => KINDS[kind] as unknown as KindInfo<Record<string, unknown>>;

/** What people call it, such as `add-on coredns`. */
export const titleOf = ({ kind, name }: { readonly kind: Kind; readonly name: string }): string =>
  `${infoOf(kind).noun} ${showRefs(name)}`;

export type GroupKind = { [K in Kind]: Props[K] extends nodes.NodeSet ? K : never }[Kind];

export const isNodeGroup = <T extends { readonly kind: Kind }>(it?: T): it is T & { readonly kind: GroupKind } =>
  Boolean(it && infoOf(it.kind).holdsNodes);
