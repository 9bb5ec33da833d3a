import { formatCidr, parseCidr } from "../core/cidr.ts";
import type { FlowEnd, PortRange, Protocol } from "./spec.ts";

/** `problem` completes "TEXT is not ...". */
export type Parsed<T> = { readonly value: T } | { readonly problem: string; readonly fix: string };

const LAST_PORT = 65535;

/** Reads `443`, `8125-8126`, `80,443` or `all`. */
export function parsePorts(text: string): Parsed<PortRange[]> {
  if (text.trim().toLowerCase() === "all") return { value: [{ from: 0, to: LAST_PORT }] };
  const ranges: PortRange[] = [];
  for (const part of text.split(",")) {
    const [, first, last = first] = /^(0|[1-9]\d*)(?: ?- ?(0|[1-9]\d*))?$/.exec(part.trim()) ?? [];
    if (first === undefined) return { problem: "a port or a range", fix: "Write 443, 8000-8080 or all." };
    const [from, to] = [Number(first), Number(last)];
    if (Math.max(from, to) > LAST_PORT) return { problem: "a valid port", fix: `Use ports up to ${LAST_PORT}.` };
    if (from > to) return { problem: "a range from low to high", fix: `Write ${to}-${from}.` };
    ranges.push({ from, to });
  }
  return { value: ranges };
}

const PROTOCOL_NUMBERS = { all: "-1", icmp: "1", tcp: "6", udp: "17", icmpv6: "58" } as const;

/** Reads a name or an IP protocol number. A number that has a name gives the name, as EC2 does. */
export function parseProtocol(text: string): Parsed<Protocol> {
  const word = text.trim().toLowerCase();
  const named = Object.entries(PROTOCOL_NUMBERS).find((spellings) => spellings.some((it) => it === word));
  if (named) return { value: named[0] as keyof typeof PROTOCOL_NUMBERS };
  if (/^(0|[1-9]\d*)$/.test(word) && Number(word) <= 255) return { value: Number(word) };
  return { problem: "a protocol", fix: "Use tcp, udp, icmp, icmpv6, all, or a number from 0 to 255." };
}

/** Reads one end of a flow. Whether a group of that name exists is for the caller to check. */
export function parseEnd(text: string): Parsed<FlowEnd> {
  const value = text.trim();
  const cidr = parseCidr(value);
  if (cidr) return { value: { kind: "cidr", value: formatCidr(cidr) } };
  if (/^sg-[0-9a-f]+$/.test(value)) return { value: { kind: "securityGroup", value } };
  if (/^pl-[0-9a-f]+$/.test(value)) return { value: { kind: "prefixList", value } };
  if (/^[a-z0-9][\w-]*$/i.test(value)) return { value: { kind: "group", value } };
  return {
    problem: "a role, a node group, a CIDR, a group id or a prefix list",
    fix: "Write an address as a CIDR, such as 10.8.0.0/16, or 10.8.0.1/32 for one host.",
  };
}
