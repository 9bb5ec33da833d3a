import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { nameInArn } from "../../src/core/arn.ts";
import type { Fleet, OtherServices, Scaling } from "../../src/sandbox/eks/other-services.ts";
import { fromTagList, toTagList } from "../../src/sandbox/tags.ts";

/** Takes the refusals that `expected` matches for an empty answer. */
const unless = <T>(expected: RegExp, call: Promise<T>): Promise<T | undefined> =>
  call.catch((error) => {
    if (!expected.test(error.name)) throw error;
    return undefined;
  });

const ABSENT = /NotFound|NoSuchEntity|Malformed/;
const filter = (Name: string, value: string) => ({ Filters: [{ Name, Values: [value] }] });
const clusterTag = (cluster: string) => `kubernetes.io/cluster/${cluster}`;
const sizesOf = (it: Scaling) => ({ MinSize: it.minSize, MaxSize: it.maxSize, DesiredCapacity: it.desiredSize });

function inRegion(endpoint: string, region: string): OtherServices {
  const settings = { endpoint, region, credentials: { accessKeyId: "testing", secretAccessKey: "testing" } };
  const [ec2, iam, kms] = [new EC2(settings), new IAM(settings), new KMS(settings)] as const;
  const [scaling, logs] = [new AutoScaling(settings), new CloudWatchLogs(settings)] as const;

  const allowItself = (GroupId: string) =>
    unless(
      /Duplicate/,
      ec2.authorizeSecurityGroupIngress({
        GroupId,
        IpPermissions: [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] }],
      }),
    );

  async function createFleet({ name, cluster, nodegroup, subnetIds, scaling: sizes, data }: Fleet) {
    await ec2.createLaunchTemplate({ LaunchTemplateName: name, LaunchTemplateData: data });
    const tags = { "eks:cluster-name": cluster, "eks:nodegroup-name": nodegroup, [clusterTag(cluster)]: "owned" };
    await scaling.createAutoScalingGroup({
      AutoScalingGroupName: name,
      ...sizesOf(sizes),
      VPCZoneIdentifier: subnetIds.join(),
      LaunchTemplate: { LaunchTemplateName: name, Version: "$Latest" },
      Tags: toTagList(tags).map((tag) => ({ ...tag, PropagateAtLaunch: true })),
    });
  }

  async function deleteFleet(name: string) {
    await unless(/Validation/, scaling.deleteAutoScalingGroup({ AutoScalingGroupName: name, ForceDelete: true }));
    await unless(ABSENT, ec2.deleteLaunchTemplate({ LaunchTemplateName: name }));
  }

  async function roleOfProfile(arn: string | undefined) {
    const found = arn && (await unless(ABSENT, iam.getInstanceProfile({ InstanceProfileName: nameInArn(arn) })));
    return found ? found.InstanceProfile.Roles[0]?.Arn : undefined;
  }

  /** moto gives a scaling group's instances no instance profile. */
  async function profileInTemplate({ Tags }): Promise<string | undefined> {
    const { "aws:autoscaling:groupName": name, "eks:nodegroup-name": managed } = fromTagList(Tags);
    if (!name || managed) return undefined;
    const [group] = (await scaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups;
    const { LaunchTemplateId, Version = "$Default" } =
      group?.LaunchTemplate ?? group?.MixedInstancesPolicy?.LaunchTemplate.LaunchTemplateSpecification ?? {};
    if (!LaunchTemplateId) return undefined;
    const found = await unless(ABSENT, ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: [Version] }));
    return found?.LaunchTemplateVersions[0]?.LaunchTemplateData.IamInstanceProfile?.Arn;
  }

  return {
    createFleet,
    deleteFleet,

    async subnet(id) {
      const subnet = (await unless(ABSENT, ec2.describeSubnets({ SubnetIds: [id] })))?.Subnets[0];
      if (!subnet) return undefined;
      const { RouteTables } = await ec2.describeRouteTables(filter("association.subnet-id", id));
      return {
        id,
        vpcId: subnet.VpcId,
        zone: subnet.AvailabilityZone,
        zoneId: subnet.AvailabilityZoneId,
        freeAddresses: subnet.AvailableIpAddressCount,
        isPublic: RouteTables.some(({ Routes }) => Routes.some((it) => it.GatewayId?.startsWith("igw-"))),
        assignsPublicIp: subnet.MapPublicIpOnLaunch,
        assignsIpv6: subnet.AssignIpv6AddressOnCreation,
      };
    },

    vpcOfGroup: async (id) =>
      (await unless(ABSENT, ec2.describeSecurityGroups({ GroupIds: [id] })))?.SecurityGroups[0]?.VpcId,

    async launchTemplate({ id, name, version = "$Default" }) {
      const address = { LaunchTemplateId: id, LaunchTemplateName: name, Versions: [version] };
      const found = (await unless(ABSENT, ec2.describeLaunchTemplateVersions(address)))?.LaunchTemplateVersions[0];
      return (
        found && {
          id: found.LaunchTemplateId,
          name: found.LaunchTemplateName,
          version: String(found.VersionNumber),
          data: found.LaunchTemplateData,
        }
      );
    },

    async role(arn) {
      const role = (await unless(ABSENT, iam.getRole({ RoleName: nameInArn(arn) })))?.Role;
      return (
        role && { id: role.RoleId, arn: role.Arn, trust: JSON.parse(decodeURIComponent(role.AssumeRolePolicyDocument)) }
      );
    },

    isKeyUsable: async (KeyId) => (await unless(ABSENT, kms.describeKey({ KeyId })))?.KeyMetadata.Enabled ?? false,

    async ensureLogGroup(logGroupName) {
      await unless(/AlreadyExists/, logs.createLogGroup({ logGroupName }));
      await unless(/AlreadyExists/, logs.createLogStream({ logGroupName, logStreamName: "kube-apiserver" }));
    },

    async createClusterGroup(cluster, VpcId) {
      const GroupName = `eks-cluster-sg-${cluster}-${Date.now()}`;
      const Tags = toTagList({ Name: GroupName, "aws:eks:cluster-name": cluster, [clusterTag(cluster)]: "owned" });
      const { GroupId } = await ec2.createSecurityGroup({
        GroupName,
        VpcId,
        Description: "EKS created security group",
        TagSpecifications: [{ ResourceType: "security-group", Tags }],
      });
      await allowItself(GroupId);
      return GroupId;
    },

    async restoreClusterGroup(_cluster, id) {
      await unless(ABSENT, allowItself(id));
    },

    async deleteClusterGroup(GroupId) {
      await unless(/NotFound|Dependency|InUse/, ec2.deleteSecurityGroup({ GroupId }));
    },

    async placeInterfaces(cluster, subnetIds, Groups) {
      const Description = `Amazon EKS ${cluster}`;
      const { NetworkInterfaces } = await ec2.describeNetworkInterfaces(filter("description", Description));
      for (const { NetworkInterfaceId } of NetworkInterfaces) await ec2.deleteNetworkInterface({ NetworkInterfaceId });
      for (const SubnetId of subnetIds)
        await ec2.createNetworkInterface({ SubnetId, Description, Groups: [...Groups] });
    },

    async rollFleet(fleet) {
      await deleteFleet(fleet.name);
      await createFleet(fleet);
    },

    async resizeFleet(AutoScalingGroupName, sizes) {
      await scaling.updateAutoScalingGroup({ AutoScalingGroupName, ...sizesOf(sizes) });
    },

    desiredSize: async (name) =>
      (await scaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups[0]
        ?.DesiredCapacity,

    async machines(cluster) {
      const { Reservations } = await ec2.describeInstances(filter("tag-key", clusterTag(cluster)));
      const running = Reservations.flatMap((it) => it.Instances).filter((it) => it.State.Name === "running");
      return Promise.all(
        running.map(async (it) => ({
          id: it.InstanceId,
          zone: it.Placement.AvailabilityZone,
          instanceType: it.InstanceType,
          privateDnsName: it.PrivateDnsName,
          nodegroup: fromTagList(it.Tags)["eks:nodegroup-name"],
          roleArn: await roleOfProfile(it.IamInstanceProfile?.Arn ?? (await profileInTemplate(it))),
        })),
      );
    },
  };
}

/** Has the sandbox's EKS find and make its subnets, groups, roles and machines in moto. */
export function motoServices(endpoint: string) {
  const regions = new Map<string, OtherServices>();
  return ({ region }): OtherServices => {
    if (!regions.has(region)) regions.set(region, inRegion(endpoint, region));
    return regions.get(region);
  };
}
