import type { Traffic } from "../../model/kinds/security.ts";
import type { PacketAddress, Truth } from "./address.ts";
import type { Party } from "./parties.ts";

export type Reachability = "yes" | "no" | "unknown";

/** One thing that the traffic must pass. */
export interface Hop {
  readonly type: "security-group" | "network-acl" | "route" | "public-address" | "api-endpoint" | "placement";
  readonly verdict: Reachability;
  /** The rule that allows it, or why it stops there. */
  readonly text: string;
  /** For a hop that blocks. */
  readonly fix?: string;
  /** For security groups that block: the one that the fix would change. */
  readonly groupId?: string;
}

/** Where one end of a packet is. */
export interface Spot {
  readonly party: Party;
  readonly address: PacketAddress;
  /** `private`: a network outside the VPC. `nowhere`: within the VPC's range, but in no subnet. */
  readonly place: "vpc" | "public" | "private" | "nowhere";
  /** Absent outside the VPC, and where the subnet is not known. */
  readonly subnetId?: string;
}

/** A connection's first packet. Every rule covers either all of its ports or none. */
export interface Packet {
  readonly from: Spot;
  readonly to: Spot;
  readonly traffic: Traffic;
}

const verdictOf = (truth: Truth): Reachability => (truth === undefined ? "unknown" : truth ? "yes" : "no");

export const hop = (type: Hop["type"], truth: Truth, text: string, fix?: string): Hop => ({
  type,
  verdict: verdictOf(truth),
  text,
  ...(truth === false && fix && { fix }),
});

/** Of things that must all hold. */
export const weakest = (all: readonly { readonly verdict: Reachability }[]): Reachability =>
  all.some((it) => it.verdict === "no") ? "no" : all.some((it) => it.verdict === "unknown") ? "unknown" : "yes";

export const hasPorts = ({ protocol }: Traffic): boolean => protocol === "tcp" || protocol === "udp";

/** Whether a rule or an ACL entry is about this traffic. */
export function covers(rule: Traffic, { protocol, fromPort = 0, toPort = 0 }: Traffic): boolean {
  if (rule.protocol !== protocol) return rule.protocol === "all";
  if (rule.fromPort === undefined || rule.toPort === undefined) return true;
  if (hasPorts(rule)) return rule.fromPort <= fromPort && toPort <= rule.toPort;
  return [-1, fromPort].includes(rule.fromPort) && [-1, toPort].includes(rule.toPort);
}
