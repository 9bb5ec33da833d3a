import ipaddr from "ipaddr.js";

/** A block of addresses, as an inclusive range. */
export interface Cidr {
  readonly family: 4 | 6;
  readonly prefix: number;
  readonly first: bigint;
  readonly last: bigint;
}

export const WORLD_V4 = "0.0.0.0/0";
export const WORLD_V6 = "::/0";
export const isWorld = (text: string): boolean => text === WORLD_V4 || text === WORLD_V6;

const widthOf = (family: 4 | 6) => (family === 4 ? 32 : 128);

function blockAt(family: 4 | 6, address: bigint, prefix: number): Cidr {
  const size = 1n << BigInt(widthOf(family) - prefix);
  const first = address - (address % size);
  return { family, prefix, first, last: first + size - 1n };
}

/** Reads `10.0.0.0/16` or `2001:db8::/56`, zeroing host bits as AWS does. Octal and short forms are not CIDRs. */
export function parseCidr(text: string | undefined): Cidr | undefined {
  const [, address = "", bits] = /^([^/%]+)\/(\d{1,3})$/.exec(text ?? "") ?? [];
  const family = ipaddr.IPv4.isValidFourPartDecimal(address) ? 4 : ipaddr.IPv6.isValid(address) ? 6 : undefined;
  if (!family || Number(bits) > widthOf(family)) return undefined;
  const bytes = ipaddr.parse(address).toByteArray();
  return blockAt(family, BigInt(`0x${Buffer.from(bytes).toString("hex")}`), Number(bits));
}

export function formatCidr({ family, first, prefix }: Cidr): string {
  const bytes = Buffer.from(first.toString(16).padStart(widthOf(family) / 4, "0"), "hex");
  return `${ipaddr.fromByteArray([...bytes])}/${prefix}`;
}

/** The cluster's DNS service has the tenth address of the service range. */
export function dnsAddressIn(serviceRange: string | undefined): string | undefined {
  const range = parseCidr(serviceRange);
  return range && formatCidr({ ...range, first: range.first + 10n }).split("/")[0];
}

/** The spelling that AWS reads back. Other text is returned as it is. */
export function normaliseCidr(text: string): string {
  const cidr = parseCidr(text);
  return cidr ? formatCidr(cidr) : text;
}

export const contains = (outer: Cidr, inner: Cidr): boolean =>
  outer.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;

export const overlaps = (a: Cidr, b: Cidr): boolean => a.family === b.family && a.first <= b.last && b.first <= a.last;

/** `contains` or `overlaps`, for blocks as text. It never holds for what is no block. */
export function relates(relation: typeof overlaps, first: string | undefined, second: string | undefined): boolean {
  const [a, b] = [parseCidr(first), parseCidr(second)];
  return a !== undefined && b !== undefined && relation(a, b);
}

/** Block number `index` among the blocks of length `prefix` in `parent`. */
export const subnetOf = (parent: Cidr, prefix: number, index: number): Cidr =>
  blockAt(parent.family, parent.first + (BigInt(index) << BigInt(widthOf(parent.family) - prefix)), prefix);
