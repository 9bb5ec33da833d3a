import type * as Sdk from "@aws-sdk/client-ec2";
import { formatCidr } from "../../core/cidr.ts";
import { groupBy } from "../../core/data.ts";
import { lookUp } from "../service.ts";
import { readCidr } from "./blocks.ts";
import { invalid, type Records, required } from "./state.ts";

/** What a rule allows, in the spelling that EC2 reads back. */
export type Permission = Pick<
  Records["rules"],
  | "IpProtocol"
  | "FromPort"
  | "ToPort"
  | "CidrIpv4"
  | "CidrIpv6"
  | "PrefixListId"
  | "ReferencedGroupInfo"
  | "Description"
>;

const PROTOCOL_NAMES: Readonly<Record<string, string>> = { 1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6" };
const NAMED = Object.values(PROTOCOL_NAMES);
const TEXT = /^[a-zA-Z0-9 ._\-:/()#,@[\]+=&;{}!$*]{0,255}$/;

export const isAllowedText = (text: string): boolean => TEXT.test(text);

const peerOf = (it: Permission) => it.CidrIpv4 ?? it.CidrIpv6 ?? it.PrefixListId ?? it.ReferencedGroupInfo?.GroupId;

/** Equal for two rules of one group and direction that EC2 counts as the same. */
export const identityOf = (it: Permission): string =>
  `peer: ${peerOf(it)}, ${it.IpProtocol.toUpperCase()}, from port: ${it.FromPort}, to port: ${it.ToPort}`;

function readProtocol(given: string | undefined): string {
  const text = required(given, "ipProtocol").toLowerCase();
  const protocol = lookUp(PROTOCOL_NAMES, text) ?? text;
  const isNumber = /^(-1|\d{1,3})$/.test(protocol) && Number(protocol) <= 255;
  return isNumber || NAMED.includes(protocol)
    ? protocol
    : invalid(`Invalid value '${given}' for IP protocol. Unknown protocol.`);
}

function readPorts(protocol: string, from: number | undefined, to: number | undefined) {
  if (!NAMED.includes(protocol)) return { FromPort: -1, ToPort: -1 };
  const isIcmp = protocol.startsWith("icmp");
  if (protocol !== "icmpv6" && (from === undefined || to === undefined))
    invalid(`Invalid value for portRange. Must specify both from and to ports with ${isIcmp ? "ICMP" : "TCP/UDP"}.`);
  const [FromPort, ToPort] = [from ?? -1, to ?? -1];
  const [least, most] = isIcmp ? [-1, 255] : [0, 65535];
  for (const port of [FromPort, ToPort])
    if (!Number.isInteger(port) || port < least || port > most)
      invalid(`${isIcmp ? "ICMP type or code" : "TCP/UDP port"} (${port}) out of range`);
  if (isIcmp && FromPort === -1 && ToPort !== -1) invalid("ICMP code must be -1 when the ICMP type is -1.");
  if (!isIcmp && FromPort > ToPort) invalid(`Invalid TCP/UDP port range (${FromPort}:${ToPort})`);
  return { FromPort, ToPort };
}

export function readPermission(request: Sdk.SecurityGroupRuleRequest, UserId: string): Permission {
  const { CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupId, Description } = request;
  if ([CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupId].filter((it) => it !== undefined).length !== 1)
    invalid("A rule must have exactly one of CidrIpv4, CidrIpv6, PrefixListId and ReferencedGroupId.");
  if (Description && (!isAllowedText(Description) || (ReferencedGroupId && Description.includes("&"))))
    invalid(
      "Invalid rule description. Valid descriptions are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*",
    );
  const IpProtocol = readProtocol(request.IpProtocol);
  const permission: Permission = { IpProtocol, ...readPorts(IpProtocol, request.FromPort, request.ToPort) };
  if (CidrIpv4 !== undefined) permission.CidrIpv4 = formatCidr(readCidr(CidrIpv4, 4, "cidrIp"));
  if (CidrIpv6 !== undefined) permission.CidrIpv6 = formatCidr(readCidr(CidrIpv6, 6, "cidrIpv6"));
  if (PrefixListId !== undefined) permission.PrefixListId = PrefixListId;
  if (ReferencedGroupId !== undefined) permission.ReferencedGroupInfo = { GroupId: ReferencedGroupId, UserId };
  if (Description) permission.Description = Description;
  return permission;
}

/** One permission for each peer. */
export const readPermissions = (given: readonly Sdk.IpPermission[], account: string): Permission[] =>
  given.flatMap(
    ({ IpProtocol, FromPort, ToPort, IpRanges = [], Ipv6Ranges = [], PrefixListIds = [], UserIdGroupPairs = [] }) => {
      const read = (peer: Sdk.SecurityGroupRuleRequest, userId = account) =>
        readPermission({ IpProtocol, FromPort, ToPort, ...peer }, userId);
      return [
        ...IpRanges.map(({ CidrIp, Description }) => read({ CidrIpv4: CidrIp, Description })),
        ...Ipv6Ranges.map((range) => read(range)),
        ...PrefixListIds.map((list) => read(list)),
        ...UserIdGroupPairs.map(({ GroupId, Description, UserId }) =>
          read({ ReferencedGroupId: GroupId, Description }, UserId),
        ),
      ];
    },
  );

/** As `DescribeSecurityGroups` gives them: gathered by protocol and ports, with no ports where none apply. */
export const showPermissions = (permissions: readonly Permission[]): Sdk.IpPermission[] =>
  [...groupBy(permissions, (it) => `${it.IpProtocol} ${it.FromPort} ${it.ToPort}`).values()].map((peers) => {
    const { IpProtocol = "", FromPort, ToPort } = peers[0] ?? {};
    const pick = <T extends object>(peer: (it: Permission) => T | "" | undefined) =>
      peers.flatMap((it) => {
        const found = peer(it);
        return found ? [it.Description ? { ...found, Description: it.Description } : found] : [];
      });
    return {
      IpProtocol,
      ...(NAMED.includes(IpProtocol) ? { FromPort, ToPort } : {}),
      IpRanges: pick(({ CidrIpv4 }) => CidrIpv4 && { CidrIp: CidrIpv4 }),
      Ipv6Ranges: pick(({ CidrIpv6 }) => CidrIpv6 && { CidrIpv6 }),
      PrefixListIds: pick(({ PrefixListId }) => PrefixListId && { PrefixListId }),
      UserIdGroupPairs: pick((it) => it.ReferencedGroupInfo),
    };
  });
