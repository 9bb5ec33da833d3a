// What resources name that keelson does not make. Subnets, VPCs, roles, instance profiles, launch templates and KMS
// keys are not here: the blueprint and other checks read those. test/analysis/references.test.ts lists every field.
import type { Kind, Props } from "./kinds.ts";
import { hasRef } from "./ref.ts";

/** Each sort of thing that can be named, and what people call it. */
export const NOUNS = {
  policy: "IAM policy",
  principal: "role or user",
  accessPolicy: "access policy",
  securityGroup: "security group",
  prefixList: "prefix list",
  transitGateway: "transit gateway",
  vpnGateway: "virtual private gateway",
  vpcEndpoint: "VPC endpoint",
  targetGroup: "target group",
  classicLoadBalancer: "classic load balancer",
  image: "image",
  snapshot: "snapshot",
  keyPair: "key pair",
  placementGroup: "placement group",
  capacityReservation: "capacity reservation",
  reservationGroup: "capacity reservation group",
} as const;

export type Sort = keyof typeof NOUNS;

export interface Reference<S extends Sort = Sort> {
  readonly sort: S;
  /** An id, a name or an ARN, as AWS takes it. */
  readonly id: string;
}

/** What AWS says of the thing that a reference names. Each sort has a few of these. */
export interface Referent {
  readonly state?: string;
  /** A target type, a placement strategy, a reservation type or an architecture. */
  readonly type?: string;
  readonly vpcId?: string;
  readonly zone?: string;
  readonly instanceType?: string;
  /** A snapshot's GiB, or the instances that a reservation still has room for. */
  readonly size?: number;
  /** An image's. */
  readonly disks?: readonly Disk[];
}

export interface Disk {
  readonly device: string;
  readonly size: number;
  readonly root: boolean;
  readonly snapshotId?: string;
}

type Named = { readonly [S in Sort]?: string | readonly (string | undefined)[] };

const NAMED: { readonly [K in Kind]?: (props: Props[K]) => Named } = {
  role: (it) => ({ policy: [it.boundary, ...it.managedPolicies] }),
  accessEntry: (it) => ({ principal: it.principalArn, accessPolicy: it.policies.map(({ arn }) => arn) }),
  authMapping: (it) => (it.list === "mapAccounts" ? {} : { principal: it.principal }),
  podIdentity: (it) => ({ principal: it.targetRoleArn }),
  capability: (it) => ({ vpcEndpoint: it.endpointIds }),
  cluster: (it) => ({ securityGroup: it.securityGroupIds }),
  rule: ({ peer: { type, value } }) =>
    type === "group" ? { securityGroup: value } : type === "prefixList" ? { prefixList: value } : {},
  vpc: (it) => ({ vpnGateway: it.vpnGatewayId }),
  transitAttachment: (it) => ({ transitGateway: it.gatewayId }),
  autoScalingGroup: (it) => ({ targetGroup: it.targetGroupArns, classicLoadBalancer: it.loadBalancerNames }),
  launchTemplate: (it) => ({
    // A template may also name a parameter that holds the id.
    image: it.imageId?.startsWith("ami-") ? it.imageId : undefined,
    snapshot: it.volumes.map(({ snapshotId }) => snapshotId),
    keyPair: it.keyName,
    securityGroup: it.securityGroupIds,
    placementGroup: it.placementGroup,
    capacityReservation: it.capacityReservation?.id,
    reservationGroup: it.capacityReservation?.groupArn,
  }),
};

/** Without what has yet to be made, and so has no id. */
export const referencesOf = <K extends Kind>({ kind, props }: { kind: K; props: Props[K] }): Reference[] =>
  Object.entries(NAMED[kind]?.(props) ?? {}).flatMap(([sort, ids]) =>
    [ids].flat().flatMap((id) => (id && !hasRef(id) ? { sort: sort as Sort, id } : [])),
  );
