import type { NetworkInterfaceType } from "@aws-sdk/client-ec2";
import { MINUTE } from "../../core/clock.ts";
import { unique } from "../../core/data.ts";
import { hasInternetGateway } from "../ec2/gateways.ts";
import { addInterface, freeAddresses, groupsFor, publicAddress } from "../ec2/interfaces.ts";
import { find } from "../ec2/state.ts";
import { type Context, refuse } from "../service.ts";
import type { Entry } from "./state.ts";

/** A deleted balancer is unlisted at once, but its interfaces hold its subnets and groups for this long. */
export const LINGERS = 1.5 * MINUTE;
const MAX_PAGE = 400;
const MAX_TAGGED = 20;

export const invalid = (message: string): never => refuse("ValidationError", message);

export const readName = (name = ""): string =>
  /^(?!-|internal-)[a-zA-Z0-9-]{1,32}(?<!-)$/.test(name)
    ? name
    : invalid(`The name '${name}' must be 1 to 32 letters, digits and inner hyphens.`);

interface Placement {
  /** What EC2 shows as each interface's description, after `ELB `. */
  readonly label: string;
  readonly holder: string;
  readonly subnetIds: readonly string[] | undefined;
  readonly groupIds: readonly string[] | undefined;
  readonly isPublic: boolean;
  readonly type: NetworkInterfaceType;
}

/** Gives a balancer an interface in each of its subnets. */
export function place(context: Context, { label, holder, subnetIds = [], groupIds = [], isPublic, type }: Placement) {
  const subnets = subnetIds.map(
    (id) => find(context, "subnets", id) ?? refuse("SubnetNotFoundException", `The subnet ID '${id}' is not valid`),
  );
  const vpcId = subnets[0]?.VpcId ?? invalid("At least one subnet must be specified");
  if (
    subnets.some((it) => it.VpcId !== vpcId) ||
    unique(subnets.map((it) => it.AvailabilityZone)).length < subnets.length
  )
    refuse(
      "InvalidConfigurationRequestException",
      "The subnets must be in one VPC, and each in a different Availability Zone",
    );
  if (isPublic && !hasInternetGateway(context, vpcId))
    refuse("InvalidSubnetException", `VPC ${vpcId} has no internet gateway`);
  if (subnets.some((it) => freeAddresses(context, it) < 8))
    refuse("InvalidSubnetException", "ELB requires at least 8 free IP addresses in each subnet.");
  if (groupIds.some((id) => find(context, "securityGroups", id)?.VpcId !== vpcId))
    refuse("InvalidSecurityGroupException", "One or more security groups are invalid");
  const Groups = type === "interface" || groupIds.length ? groupsFor(context, vpcId, groupIds) : [];
  for (const subnet of subnets)
    addInterface(context, subnet, {
      holder,
      Groups,
      InterfaceType: type,
      Description: `ELB ${label}`,
      RequesterId: "amazon-elb",
      Association: isPublic ? { PublicIp: publicAddress(context), IpOwnerId: "amazon-elb" } : undefined,
    });
  return { vpcId, subnets, groupIds: Groups.flatMap((it) => it.GroupId ?? []) };
}

export const show = <T>({ description, createdAt }: Entry<T>) => ({ ...description, CreatedTime: new Date(createdAt) });

export function paged<T>(
  context: Context,
  items: readonly T[],
  { Marker, PageSize = MAX_PAGE }: { Marker?: string; PageSize?: number },
) {
  if (PageSize < 1 || PageSize > MAX_PAGE) invalid(`PageSize must be from 1 to ${MAX_PAGE}.`);
  return context.page(items, { token: Marker, size: PageSize, invalidToken: "ValidationError" });
}

export const tagBatch = (names: readonly string[] = []): readonly string[] =>
  names.length >= 1 && names.length <= MAX_TAGGED
    ? names
    : invalid(`Tags are described for 1 to ${MAX_TAGGED} resources at a time.`);
