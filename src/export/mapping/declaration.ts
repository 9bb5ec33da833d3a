// The resources of the AWS provider, which Pulumi and Terraform share, in Pulumi's spelling.

import type * as autoscaling from "@pulumi/aws/autoscaling/index.js";
import type * as cloudwatch from "@pulumi/aws/cloudwatch/index.js";
import type * as ec2 from "@pulumi/aws/ec2/index.js";
import type * as transit from "@pulumi/aws/ec2transitgateway/index.js";
import type * as eks from "@pulumi/aws/eks/index.js";
import type { GetAvailabilityZonesArgs } from "@pulumi/aws/getAvailabilityZones.js";
import type * as iam from "@pulumi/aws/iam/index.js";
import type * as sqs from "@pulumi/aws/sqs/index.js";
import type { GetParameterArgs } from "@pulumi/aws/ssm/getParameter.js";
import type * as vpc from "@pulumi/aws/vpc/index.js";
import { isRecord, type Json } from "../../core/data.ts";
import type { FindingId } from "../../core/diagnostic.ts";
import type { Kind } from "../../model/kinds.ts";
import type { Found, Resource, Wanted } from "../../model/resource.ts";

/** By the path to the class, or to the function of a lookup, in `@pulumi/aws`. */
interface Args {
  "autoscaling.Group": autoscaling.GroupArgs;
  "autoscaling.Tag": autoscaling.TagArgs;
  "cloudwatch.EventRule": cloudwatch.EventRuleArgs;
  "cloudwatch.EventTarget": cloudwatch.EventTargetArgs;
  "cloudwatch.LogGroup": cloudwatch.LogGroupArgs;
  "ec2.EgressOnlyInternetGateway": ec2.EgressOnlyInternetGatewayArgs;
  "ec2.Eip": ec2.EipArgs;
  "ec2.InternetGateway": ec2.InternetGatewayArgs;
  "ec2.KeyPair": ec2.KeyPairArgs;
  "ec2.LaunchTemplate": ec2.LaunchTemplateArgs;
  "ec2.NatGateway": ec2.NatGatewayArgs;
  "ec2.PlacementGroup": ec2.PlacementGroupArgs;
  "ec2.Route": ec2.RouteArgs;
  "ec2.RouteTable": ec2.RouteTableArgs;
  "ec2.RouteTableAssociation": ec2.RouteTableAssociationArgs;
  "ec2.SecurityGroup": ec2.SecurityGroupArgs;
  "ec2.Subnet": ec2.SubnetArgs;
  "ec2.Vpc": ec2.VpcArgs;
  "ec2.VpcEndpoint": ec2.VpcEndpointArgs;
  "ec2.VpnGatewayAttachment": ec2.VpnGatewayAttachmentArgs;
  "ec2.getRouteTable": ec2.GetRouteTableArgs;
  "ec2.getSubnet": ec2.GetSubnetArgs;
  "ec2.getVpc": ec2.GetVpcArgs;
  "ec2transitgateway.VpcAttachment": transit.VpcAttachmentArgs;
  "eks.AccessEntry": eks.AccessEntryArgs;
  "eks.AccessPolicyAssociation": eks.AccessPolicyAssociationArgs;
  "eks.Addon": eks.AddonArgs;
  "eks.Capability": eks.CapabilityArgs;
  "eks.Cluster": eks.ClusterArgs;
  "eks.FargateProfile": eks.FargateProfileArgs;
  "eks.IdentityProviderConfig": eks.IdentityProviderConfigArgs;
  "eks.NodeGroup": eks.NodeGroupArgs;
  "eks.PodIdentityAssociation": eks.PodIdentityAssociationArgs;
  "eks.getAddonVersion": eks.GetAddonVersionArgs;
  "iam.InstanceProfile": iam.InstanceProfileArgs;
  "iam.OpenIdConnectProvider": iam.OpenIdConnectProviderArgs;
  "iam.Role": iam.RoleArgs;
  "iam.RolePolicy": iam.RolePolicyArgs;
  "iam.RolePolicyAttachment": iam.RolePolicyAttachmentArgs;
  "iam.getInstanceProfile": iam.GetInstanceProfileArgs;
  "sqs.Queue": sqs.QueueArgs;
  "ssm.getParameter": GetParameterArgs;
  "vpc.SecurityGroupEgressRule": vpc.SecurityGroupEgressRuleArgs;
  "vpc.SecurityGroupIngressRule": vpc.SecurityGroupIngressRuleArgs;
  getAvailabilityZones: GetAvailabilityZonesArgs;
  getCallerIdentity: Record<string, never>;
  getPartition: Record<string, never>;
  /** Not the provider's: a value that the user must give. */
  variable: { description: string };
}

export type Type = keyof Args;

export const isLookup = (type: Type): boolean => /(^|\.)get[A-Z]/.test(type);

export interface Ignored {
  /** Such as `scalingConfig.desiredSize`. */
  readonly paths: readonly string[];
  readonly why: string;
}

/** One resource of the provider. */
export interface Piece {
  readonly type: Type;
  readonly args: Readonly<Record<string, unknown>>;
  /** Tells it from the other pieces of its resource. The main piece has none. */
  readonly suffix?: string;
  /** It may hold references to what exists. By default, the main piece's is the resource's id. */
  readonly importId?: string;
  /** What uses the main piece does not work without this one, as with a role's policies. */
  readonly essential?: true;
  readonly ignore?: readonly (Ignored | false | undefined)[];
  /** Arguments that AWS does not read back, so that right after an import they would count as a change. */
  readonly unread?: readonly string[];
}

// A reserved character, so that no user's map can be taken for a call.
const CALL = "\uFDD1";

/** A value that the engine must compute, since it may hold references. */
export type FunctionCall =
  | { readonly name: "json"; readonly value: Json }
  | { readonly name: "base64"; readonly value: string }
  | { readonly name: "lacks"; readonly value: string; readonly pattern: string }
  | { readonly name: "ipv6Subnet"; readonly value: string; readonly index: number };

export const call = (it: FunctionCall): string => ({ [CALL]: it }) as unknown as string;
export const callIn = (value: unknown) => (isRecord(value) ? (value[CALL] as FunctionCall | undefined) : undefined);
export const json = (value: Json): string => call({ name: "json", value });

/** True unless `value`, in lower case, matches the regular expression. */
export const lacks = (value: string, pattern: string) => call({ name: "lacks", value, pattern }) as unknown as boolean;

export function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.length ? value.map(pruned) : undefined;
  if (!isRecord(value) || callIn(value)) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, pruned(item)]);
  const kept = entries.filter(([, item]) => item !== undefined);
  return kept.length ? Object.fromEntries(kept) : undefined;
}

/** Arguments that are absent or empty are left out. */
export const piece = <T extends Type>(type: T, args: Args[T], more: Omit<Piece, "type" | "args"> = {}): Piece => ({
  type,
  args: (pruned(args) ?? {}) as Piece["args"],
  ...more,
});

export interface MapperContext<K extends Kind> {
  readonly have?: Found<K>;
  readonly resources: readonly Resource[];
  /** Says that the export falls short of the file here. */
  warn(id: FindingId, message: string, fix: string): void;
}

/** The main piece comes first. It gets the resource's tags, unless it has its own. */
export type Mapper<K extends Kind> = (want: Wanted<K>, ctx: MapperContext<K>) => readonly Piece[];
