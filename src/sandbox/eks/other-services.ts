import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { LaunchTemplateSpecification } from "@aws-sdk/client-eks";
import type { Policy } from "../../core/policy.ts";

export interface SubnetFacts {
  readonly id: string;
  readonly vpcId: string;
  readonly vpcBlocks?: readonly string[];
  readonly zone: string;
  readonly zoneId: string;
  readonly freeAddresses: number;
  /** Whether it has a route to an internet gateway. */
  readonly isPublic: boolean;
  /** Whether its VPC has interface endpoints. */
  readonly hasEndpoints?: boolean;
  readonly assignsPublicIp: boolean;
  readonly assignsIpv6: boolean;
}

export interface TemplateFacts {
  readonly id: string;
  readonly name: string;
  /** A number, even where `$Latest` was asked for. */
  readonly version: string;
  readonly data: RequestLaunchTemplateData;
}

export interface RoleFacts {
  readonly id: string;
  readonly arn: string;
  readonly trust: Policy;
}

export interface Scaling {
  readonly minSize: number;
  readonly maxSize: number;
  readonly desiredSize: number;
}

/** The machines of one managed node group. */
export interface Fleet {
  /** Of the scaling group, and of the launch template that EKS makes for it. */
  readonly name: string;
  readonly cluster: string;
  readonly nodegroup: string;
  readonly roleArn: string;
  readonly subnetIds: readonly string[];
  readonly scaling: Scaling;
  readonly data: RequestLaunchTemplateData;
}

export interface Machine {
  readonly id: string;
  readonly zone: string;
  readonly instanceType: string;
  readonly privateDnsName: string;
  /** Set for a machine of a managed group, whose role EKS knows. */
  readonly nodegroup: string | undefined;
  readonly roleArn: string | undefined;
}

type Answer<T> = T | Promise<T>;

/** All that EKS needs from other services, so that they can be the sandbox's own or another emulator's. */
export interface OtherServices {
  subnet(id: string): Answer<SubnetFacts | undefined>;
  vpcOfGroup(id: string): Answer<string | undefined>;
  launchTemplate(specification: LaunchTemplateSpecification): Answer<TemplateFacts | undefined>;
  role(arn: string): Answer<RoleFacts | undefined>;
  hasUser?(name: string): Answer<boolean>;
  isKeyUsable(arn: string): Answer<boolean>;
  ensureLogGroup(name: string): Answer<void>;

  createClusterGroup(cluster: string, vpcId: string): Answer<string>;
  /** Puts back the tags and the rule from itself, and after an upgrade the egress too. */
  restoreClusterGroup(cluster: string, id: string, after: "update" | "upgrade"): Answer<void>;
  /** A group that something still refers to is left behind. */
  deleteClusterGroup(id: string): Answer<void>;
  /** Replaces the control plane's interfaces with one in each subnet. */
  placeInterfaces(cluster: string, subnetIds: readonly string[], groupIds: readonly string[]): Answer<void>;

  createFleet(fleet: Fleet): Answer<void>;
  /** Replaces every machine. */
  rollFleet(fleet: Fleet): Answer<void>;
  resizeFleet(name: string, scaling: Scaling): Answer<void>;
  /** As an autoscaler may have set it. */
  desiredSize(name: string): Answer<number | undefined>;
  deleteFleet(name: string): Answer<void>;
  /** The running machines that carry the cluster's tag. */
  machines(cluster: string): Answer<Machine[]>;
  /** Whether the machine takes /28 prefixes, and finds none in its subnet or, with `discovers`, a tagged one of its zone. */
  lacksPrefix?(machineId: string, discovers: boolean): Answer<boolean>;
}
