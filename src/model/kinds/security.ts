import type { KindInfo } from "../kind-info.ts";

export interface SecurityGroup {
  readonly vpcId: string;
  readonly name: string;
  readonly description: string;
}

export interface Peer {
  readonly type: "cidr" | "cidr6" | "group" | "prefixList";
  readonly value: string;
}

export interface Traffic {
  /** `tcp`, `udp`, `icmp`, `icmpv6`, `all`, or the number of any other protocol. */
  readonly protocol: string;
  /** For ICMP, the type and the code, where -1 is any. Absent for protocols that have no ports. */
  readonly fromPort?: number;
  readonly toPort?: number;
}

export interface Rule extends Traffic {
  readonly groupId: string;
  readonly direction: "ingress" | "egress";
  readonly peer: Peer;
  /** The reason that it exists. */
  readonly description?: string;
}

export const ruleIdentity = (it: Rule): string =>
  `${it.groupId} ${it.direction} ${it.protocol} ${it.fromPort} ${it.toPort} ${it.peer.value}`;

export const securityGroup: KindInfo<SecurityGroup> = {
  noun: "security group",
  area: "security",
  fields: { vpcId: "replace", name: "ignore", description: "ignore" },
  deletedLast: true,
};

export const rule: KindInfo<Rule> = {
  noun: "rule",
  area: "security",
  fields: {
    groupId: "ignore",
    direction: "ignore",
    protocol: "ignore",
    fromPort: "ignore",
    toPort: "ignore",
    peer: "ignore",
    description: "update",
  },
  identity: ruleIdentity,
  shareable: true,
  harmless: true,
  tagging: "owner",
  outlives: ["nodegroup", "autoScalingGroup"],
};
