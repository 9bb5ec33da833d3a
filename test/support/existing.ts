/** Things that are in an account before keelson runs, under the ids that a cluster file names. */
import { basename } from "node:path";
import type { IpPermission, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { partitionOf } from "../../src/core/arn.ts";
import { formatCidr, parseCidr, subnetOf } from "../../src/core/cidr.ts";
import { MINUTE } from "../../src/core/clock.ts";
import type { Dict } from "../../src/core/data.ts";
import { must } from "../../src/core/error.ts";
import { type Policy, policyOf } from "../../src/core/policy.ts";
import type { Sandbox } from "../../src/sandbox/index.ts";
import { toTagList } from "../../src/sandbox/tags.ts";

/** The account in the ARNs of test/fixtures/cases. Pass it to `createSandbox` as `account`. */
export const CASE_ACCOUNT = "111122223333";
const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)} example`;

interface Existing {
  readonly region: string;
  /** Without one, the sandbox picks it. */
  readonly id?: string;
  readonly tags?: Dict;
}

// biome-ignore lint/suspicious/noExplicitAny: each operation has its own reply
type Reply = any;

const ec2In =
  (sandbox: Sandbox, region: string) =>
  (operation: string, input: object): Promise<Reply> =>
    sandbox.aws("ec2", operation, input, region);

const iam = (sandbox: Sandbox, operation: string, input: object): Promise<Reply> =>
  sandbox.aws("iam", operation, input, "us-east-1");

async function create(
  sandbox: Sandbox,
  { region, id, tags = {} }: Existing,
  operation: string,
  type: string,
  input: object,
) {
  const ec2 = ec2In(sandbox, region);
  if (id) await ec2("ChooseNextId", { Id: id });
  const Tags = toTagList(tags);
  return ec2(operation, { ...input, TagSpecifications: Tags.length ? [{ ResourceType: type, Tags }] : undefined });
}

export interface ExistingSubnet {
  readonly id?: string;
  readonly zone: string;
  readonly cidr: string;
  readonly public?: boolean;
  readonly tags?: Dict;
}

export interface ExistingVpc extends Existing {
  readonly cidr?: string;
  readonly subnets?: readonly ExistingSubnet[];
  /** Whether private subnets reach the internet, as they do by default. With no public subnet, one is added at the end of the range. */
  readonly nat?: boolean;
}

/** A VPC in which a cluster works: DNS on, public subnets routed to a gateway, private ones to a NAT gateway. */
export async function seedVpc(sandbox: Sandbox, vpc: ExistingVpc) {
  const { region, cidr = "10.0.0.0/16", subnets = [], nat = true } = vpc;
  const ec2 = ec2In(sandbox, region);
  const VpcId: string = (await create(sandbox, vpc, "CreateVpc", "vpc", { CidrBlock: cidr })).Vpc.VpcId;
  await ec2("ModifyVpcAttribute", { VpcId, EnableDnsHostnames: { Value: true } });

  const made: { id: string; isPublic: boolean }[] = [];
  async function addSubnet(subnet: ExistingSubnet) {
    const input = { VpcId, AvailabilityZone: subnet.zone, CidrBlock: subnet.cidr };
    const SubnetId = (await create(sandbox, { region, ...subnet }, "CreateSubnet", "subnet", input)).Subnet.SubnetId;
    if (subnet.public) await ec2("ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: true } });
    made.push({ id: SubnetId, isPublic: subnet.public === true });
  }
  async function addRoutes(isPublic: boolean, target?: object) {
    const { RouteTableId } = (await ec2("CreateRouteTable", { VpcId })).RouteTable;
    if (target) await ec2("CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", ...target });
    for (const { id } of made.filter((it) => it.isPublic === isPublic))
      await ec2("AssociateRouteTable", { RouteTableId, SubnetId: id });
  }

  for (const subnet of subnets) await addSubnet(subnet);
  const subnetIds = made.map((it) => it.id);
  const firstPrivate = subnets.find((it) => !it.public);
  if (firstPrivate && nat && !made.some((it) => it.isPublic))
    await addSubnet({ zone: firstPrivate.zone, cidr: lastBlockOf(cidr), public: true });
  const firstPublic = made.find((it) => it.isPublic);
  if (firstPublic) {
    const { InternetGatewayId } = (await ec2("CreateInternetGateway", {})).InternetGateway;
    await ec2("AttachInternetGateway", { InternetGatewayId, VpcId });
    await addRoutes(true, { GatewayId: InternetGatewayId });
  }
  if (firstPrivate)
    await addRoutes(false, firstPublic && nat ? await addNatGateway(sandbox, region, firstPublic.id) : undefined);
  return { id: VpcId, subnetIds };
}

function lastBlockOf(text: string): string {
  const cidr = must(parseCidr(text), "the VPC's block");
  return formatCidr(subnetOf(cidr, 28, 2 ** (28 - cidr.prefix) - 1));
}

async function addNatGateway(sandbox: Sandbox, region: string, SubnetId: string) {
  const ec2 = ec2In(sandbox, region);
  const { AllocationId } = await ec2("AllocateAddress", { Domain: "vpc" });
  const { NatGatewayId } = (await ec2("CreateNatGateway", { SubnetId, AllocationId })).NatGateway;
  await sandbox.clock.sleep(2 * MINUTE);
  return { NatGatewayId };
}

export async function seedSecurityGroup(
  sandbox: Sandbox,
  group: Existing & { readonly vpcId: string; readonly name?: string; readonly ingress?: IpPermission[] },
): Promise<string> {
  const input = {
    VpcId: group.vpcId,
    GroupName: group.name ?? `existing-${group.id ?? "group"}`,
    Description: "Made by someone else",
  };
  const { GroupId } = await create(sandbox, group, "CreateSecurityGroup", "security-group", input);
  if (group.ingress?.length)
    await ec2In(sandbox, group.region)("AuthorizeSecurityGroupIngress", { GroupId, IpPermissions: group.ingress });
  return GroupId;
}

export async function seedImage(
  sandbox: Sandbox,
  image: Existing & {
    readonly architecture?: "x86_64" | "arm64";
    readonly rootDevice?: string;
    readonly size?: number;
  },
): Promise<string> {
  const { architecture = "x86_64", rootDevice = "/dev/xvda", size = 20 } = image;
  const { ImageId } = await create(sandbox, image, "RegisterImage", "image", {
    Name: `baked-${image.id ?? architecture}`,
    Architecture: architecture,
    RootDeviceName: rootDevice,
    BlockDeviceMappings: [{ DeviceName: rootDevice, Ebs: { VolumeSize: size, VolumeType: "gp3", Encrypted: false } }],
  });
  return ImageId;
}

export async function seedKeyPair(sandbox: Sandbox, pair: Existing & { readonly name: string }): Promise<string> {
  const input = { KeyName: pair.name, PublicKeyMaterial: new TextEncoder().encode(PUBLIC_KEY) };
  return (await create(sandbox, pair, "ImportKeyPair", "key-pair", input)).KeyPairId;
}

export async function seedLaunchTemplate(
  sandbox: Sandbox,
  template: Existing & { readonly name?: string; readonly data?: RequestLaunchTemplateData },
): Promise<string> {
  const { name = `existing-${template.id ?? "template"}`, data = { InstanceType: "m5.large" } } = template;
  const input = { LaunchTemplateName: name, LaunchTemplateData: data };
  return (await create(sandbox, template, "CreateLaunchTemplate", "launch-template", input)).LaunchTemplate
    .LaunchTemplateId;
}

export async function seedPlacementGroup(
  sandbox: Sandbox,
  group: Existing & { readonly name: string; readonly strategy?: string },
): Promise<string> {
  const input = { GroupName: group.name, Strategy: group.strategy ?? "cluster" };
  return (await create(sandbox, group, "CreatePlacementGroup", "placement-group", input)).PlacementGroup.GroupId;
}

/** A transit gateway or a virtual private gateway, as its id says. */
export const seedGateway = (sandbox: Sandbox, gateway: Existing & { readonly id: string }) =>
  create(sandbox, gateway, gateway.id.startsWith("tgw-") ? "CreateTransitGateway" : "CreateVpnGateway", "", {});

export const seedSnapshot = (sandbox: Sandbox, snapshot: Existing & { readonly size?: number }) =>
  create(sandbox, snapshot, "CreateSnapshot", "snapshot", { VolumeSize: snapshot.size ?? 8 });

export const seedReservation = (
  sandbox: Sandbox,
  it: Existing & { readonly type: string; readonly zone: string; readonly count?: number; readonly block?: boolean },
) =>
  create(sandbox, it, "CreateCapacityReservation", "capacity-reservation", {
    InstanceType: it.type,
    AvailabilityZone: it.zone,
    InstanceCount: it.count ?? 10,
    ReservationType: it.block ? "capacity-block" : undefined,
  });

export interface ExistingRole {
  readonly name: string;
  readonly path?: string;
  /** The service that may assume it, such as `eks.amazonaws.com`, or a whole trust policy. By default, the account may. */
  readonly trust?: string | Policy;
  /** ARNs, or the names of AWS's own policies. */
  readonly policies?: readonly string[];
  readonly tags?: Dict;
}

export const CLUSTER_ROLE = {
  trust: "eks.amazonaws.com",
  policies: ["AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"],
};
export const NODE_ROLE = {
  trust: "ec2.amazonaws.com",
  policies: ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"],
};

/** Returns its ARN. */
export async function seedRole(
  sandbox: Sandbox,
  { name, path, trust, policies = [], tags = {} }: ExistingRole,
): Promise<string> {
  const Principal =
    typeof trust === "string" ? { Service: trust } : { AWS: `arn:aws:iam::${sandbox.state.account}:root` };
  const document =
    typeof trust === "object"
      ? trust
      : policyOf({ Effect: "Allow", Principal, Action: ["sts:AssumeRole", "sts:TagSession"] });
  const { Role } = await iam(sandbox, "CreateRole", {
    RoleName: name,
    Path: path,
    AssumeRolePolicyDocument: JSON.stringify(document),
    Tags: toTagList(tags),
  });
  for (const policy of policies)
    await iam(sandbox, "AttachRolePolicy", {
      RoleName: name,
      PolicyArn: policy.startsWith("arn:") ? policy : `arn:aws:iam::aws:policy/${policy}`,
    });
  return Role.Arn;
}

/** `role` is the name of a role that exists. Returns the profile's ARN. */
export async function seedInstanceProfile(
  sandbox: Sandbox,
  { name, path, role }: { name: string; path?: string; role?: string },
): Promise<string> {
  const { InstanceProfile } = await iam(sandbox, "CreateInstanceProfile", { InstanceProfileName: name, Path: path });
  if (role) await iam(sandbox, "AddRoleToInstanceProfile", { InstanceProfileName: name, RoleName: role });
  return InstanceProfile.Arn;
}

/** An enabled symmetric key. Returns its ARN. */
export async function seedKmsKey(
  sandbox: Sandbox,
  { region, id, alias }: { region: string; id: string; alias?: string },
): Promise<string> {
  const arn = `arn:${partitionOf(region).id}:kms:${region}:${sandbox.state.account}:key/${id}`;
  await sandbox.seed.key(arn, { alias });
  return arn;
}

const allTrafficFrom = (GroupId: string): IpPermission => ({ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] });

const privatePair = (region: string, prefix: string): ExistingSubnet[] => [
  { id: `${prefix}01`, zone: `${region}a`, cidr: "10.0.0.0/20" },
  { id: `${prefix}02`, zone: `${region}b`, cidr: "10.0.16.0/20" },
];

const CASES: Readonly<Record<string, (sandbox: Sandbox) => Promise<unknown>>> = {
  async "access-entries-api-mode.yaml"(sandbox) {
    await seedRole(sandbox, { name: "example-admin" });
    await seedRole(sandbox, { name: "example-developer" });
  },

  "al2-custom-ami-shell-variables.yaml": (sandbox) =>
    seedImage(sandbox, { region: "us-east-1", id: "ami-0eeeeeeeeeeeeee01" }),

  async "existing-roles-and-security-groups.yaml"(sandbox) {
    const [region, vpcId] = ["us-east-2", "vpc-0ccccccccccccccc1"];
    const [controlPlane, nodes] = ["sg-0cccccccccccccc01", "sg-0cccccccccccccc02"];
    await seedRole(sandbox, { name: "example-control-plane", ...CLUSTER_ROLE });
    await seedRole(sandbox, { name: "example-node", ...NODE_ROLE });
    await seedInstanceProfile(sandbox, { name: "example-node", role: "example-node" });
    await seedVpc(sandbox, { region, id: vpcId, subnets: privatePair(region, "subnet-0cccccccccccccc") });
    await seedSecurityGroup(sandbox, { region, vpcId, id: controlPlane });
    await seedSecurityGroup(sandbox, {
      region,
      vpcId,
      id: nodes,
      ingress: [allTrafficFrom(nodes), allTrafficFrom(controlPlane)],
    });
    const api = { IpProtocol: "tcp", FromPort: 443, ToPort: 443, UserIdGroupPairs: [{ GroupId: nodes }] };
    await ec2In(sandbox, region)("AuthorizeSecurityGroupIngress", { GroupId: controlPlane, IpPermissions: [api] });
  },

  async "existing-subnets-by-alias-no-vpc-id.yaml"(sandbox) {
    const region = "ap-northeast-2";
    const vpc = await seedVpc(sandbox, { region, subnets: privatePair(region, "subnet-0bbbbbbbbbbbbbb") });
    await seedSecurityGroup(sandbox, { region, vpcId: vpc.id, id: "sg-0bbbbbbbbbbbbbb01" });
    await seedKeyPair(sandbox, { region, name: "example-key" });
  },

  "existing-vpc-subnets-by-zone.yaml": (sandbox) =>
    seedVpc(sandbox, {
      region: "eu-west-1",
      id: "vpc-0aaaaaaaaaaaaaaa1",
      cidr: "10.40.0.0/16",
      subnets: [
        { id: "subnet-0aaaaaaaaaaaaaa01", zone: "eu-west-1a", cidr: "10.40.0.0/24", public: true },
        { id: "subnet-0aaaaaaaaaaaaaa02", zone: "eu-west-1b", cidr: "10.40.1.0/24", public: true },
        { id: "subnet-0aaaaaaaaaaaaaa03", zone: "eu-west-1a", cidr: "10.40.16.0/20" },
        { id: "subnet-0aaaaaaaaaaaaaa04", zone: "eu-west-1b", cidr: "10.40.32.0/20" },
      ],
    }),

  async "gpu-efa-capacity-block.yaml"(sandbox) {
    const region = "us-east-2";
    await seedPlacementGroup(sandbox, { region, name: "example-placement" });
    await seedReservation(sandbox, {
      region,
      id: "cr-0dddddddddddddd01",
      type: "p5.48xlarge",
      zone: `${region}a`,
      block: true,
    });
  },

  "logging-wildcard-kms-secrets.yaml": (sandbox) =>
    seedKmsKey(sandbox, { region: "eu-central-1", id: "00000000-0000-4000-8000-000000000001" }),

  "windows-with-linux-identity-mappings.yaml": (sandbox) => seedRole(sandbox, { name: "example-operator" }),
};

/** Makes what a file of test/fixtures/cases/configs names. Most files name nothing. */
export async function seedCase(sandbox: Sandbox, fileName: string): Promise<void> {
  await CASES[basename(fileName)]?.(sandbox);
}
