// What another tool may have set in a launch template or a group, and no field of a file says. It is read in the shape
// of the API and sent back as it is.
import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { RequestLaunchTemplateData, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Nodegroup } from "@aws-sdk/client-eks";
import { canonical, filterKeys, isRecord, type JsonObject, same, uniqueBy, when } from "../../../core/data.ts";

const words = (text: string) => text.split(/\s+/);

/** Without the `known` members, those that are unset, and those that hold what AWS means by unset. */
function beyond(members: object | undefined, known: string, usual: JsonObject = {}): JsonObject | undefined {
  const rest = Object.entries(members ?? {}).filter(
    ([name, it]) => !words(known).includes(name) && canonical(it) && it !== "" && !same(it, usual[name]),
  );
  return when(rest.length, Object.fromEntries(rest));
}

const IN_TEMPLATE = `ImageId InstanceType IamInstanceProfile KeyName SecurityGroupIds UserData EbsOptimized Monitoring
  EnclaveOptions CreditSpecification CapacityReservationSpecification Operator`;

type Template = ResponseLaunchTemplateData;

const placeOf = (it: { DeviceIndex?: number; NetworkCardIndex?: number }) =>
  `${it.NetworkCardIndex ?? 0} ${it.DeviceIndex ?? 0}`;

export function otherInTemplate(data: Template): JsonObject | undefined {
  const instanceTags = data.TagSpecifications?.find((it) => it.ResourceType === "instance")?.Tags ?? [];
  const each = <T>(items: T[] | undefined, rest: (it: T) => JsonObject | undefined, id: (it: T) => object) =>
    items?.flatMap((it) => (rest(it) ? { ...id(it), ...rest(it) } : []));
  const differ = data.NetworkInterfaces?.some((it, _, [first]) => !same(it.Groups, first?.Groups));
  const nested = {
    MetadataOptions: beyond(data.MetadataOptions, "State HttpTokens HttpPutResponseHopLimit", {
      HttpEndpoint: "enabled",
      HttpProtocolIpv6: "disabled",
      InstanceMetadataTags: "disabled",
    }),
    Placement: beyond(data.Placement, "GroupName", { Tenancy: "default" }),
    InstanceMarketOptions: beyond(data.InstanceMarketOptions, "MarketType"),
    NetworkInterfaces: each(
      data.NetworkInterfaces,
      (it) => {
        const rest = beyond(it, "NetworkCardIndex DeviceIndex InterfaceType Groups", { DeleteOnTermination: true });
        return differ ? { ...rest, Groups: it.Groups ?? [] } : rest;
      },
      ({ NetworkCardIndex, DeviceIndex = 0 }) => ({ NetworkCardIndex, DeviceIndex }),
    ),
    BlockDeviceMappings: each(
      data.BlockDeviceMappings,
      (it) =>
        it.NoDevice === undefined
          ? beyond(
              { ...it, Ebs: beyond(it.Ebs, "VolumeSize VolumeType Iops Throughput Encrypted KmsKeyId SnapshotId") },
              "DeviceName",
            )
          : { NoDevice: it.NoDevice },
      ({ DeviceName }) => ({ DeviceName }),
    ),
    TagSpecifications: each(
      data.TagSpecifications,
      ({ Tags }) => beyond({ Tags: Tags?.filter(({ Key }) => !instanceTags.some((it) => it.Key === Key)) }, ""),
      ({ ResourceType }) => ({ ResourceType }),
    ),
  };
  return beyond({ ...data, ...nested }, IN_TEMPLATE, { DisableApiStop: false, DisableApiTermination: false });
}

type Interfaces = NonNullable<RequestLaunchTemplateData["NetworkInterfaces"]>;

/** Where interfaces differed in their security groups, each keeps its own. A new group goes on the primary and on EFA. */
function withOwnGroups(interfaces: Interfaces, theirs: Interfaces = []): Interfaces {
  const ownOf = (it: Interfaces[number]) => theirs.find((one) => placeOf(one) === placeOf(it))?.Groups;
  const placed = new Set(interfaces.flatMap((it) => ownOf(it) ?? []));
  return interfaces.map((it) => {
    const own = ownOf(it);
    const takesNew = placeOf(it) === placeOf({}) || it.InterfaceType?.startsWith("efa");
    const groups = own && it.Groups?.filter((id) => own.includes(id) || (takesNew && !placed.has(id)));
    return groups ? { ...it, Groups: groups } : it;
  });
}

/** `data`, with the other settings back in their places. */
export function withOtherSettings(data: RequestLaunchTemplateData, settings: JsonObject | undefined) {
  if (!settings) return data;
  const other = settings as RequestLaunchTemplateData;
  const both = <T>(theirs: T | undefined, ours: T | undefined) =>
    (theirs ? { ...theirs, ...(isRecord(ours) && filterKeys(ours, (key) => ours[key] !== undefined)) } : ours) as T;
  // EC2 takes security groups on the instance or on its interfaces, not on both.
  const primary = other.NetworkInterfaces?.some((it) => placeOf(it) === placeOf({}));
  const interfaces = data.NetworkInterfaces ?? when(primary, [{ DeviceIndex: 0, Groups: data.SecurityGroupIds }]);
  const [volumes = [], tagged = []] = [data.BlockDeviceMappings, data.TagSpecifications];
  const theirVolumes = other.BlockDeviceMappings ?? [];
  const tags = [...tagged, ...(other.TagSpecifications ?? [])];
  return {
    ...both(other, data),
    MetadataOptions: both(other.MetadataOptions, data.MetadataOptions),
    Placement: both(other.Placement, data.Placement),
    InstanceMarketOptions: data.InstanceMarketOptions && both(other.InstanceMarketOptions, data.InstanceMarketOptions),
    SecurityGroupIds: interfaces ? undefined : data.SecurityGroupIds,
    NetworkInterfaces: (interfaces && withOwnGroups(interfaces, other.NetworkInterfaces))?.map((it) =>
      both(
        other.NetworkInterfaces?.find((one) => placeOf(one) === placeOf(it)),
        it,
      ),
    ),
    BlockDeviceMappings: uniqueBy(
      [
        ...theirVolumes.filter(
          ({ Ebs, DeviceName }) => !Ebs && !canonical(volumes.find((it) => it.DeviceName === DeviceName)?.Ebs),
        ),
        ...volumes.map((it) => ({
          ...it,
          Ebs: both(theirVolumes.find((one) => one.DeviceName === it.DeviceName)?.Ebs, it.Ebs),
        })),
      ],
      (it) => it.DeviceName,
    ),
    TagSpecifications: uniqueBy(tags, (it) => it.ResourceType).map(({ ResourceType }) => ({
      ResourceType,
      Tags: uniqueBy(
        tags.flatMap((it) => (it.ResourceType === ResourceType && it.Tags) || []),
        (it) => it.Key,
      ),
    })),
  };
}

/** The members that both describe a group and create one. The last is one of its mixed instances policy. */
const IN_SCALING_GROUP = words(`DefaultCooldown DefaultInstanceWarmup HealthCheckType HealthCheckGracePeriod
  TerminationPolicies NewInstancesProtectedFromScaleIn ServiceLinkedRoleARN PlacementGroup Context DeletionProtection
  InstanceMaintenancePolicy AvailabilityZoneDistribution AvailabilityZoneImpairmentPolicy TrafficSources
  CapacityReservationSpecification InstanceLifecyclePolicy OnDemandAllocationStrategy`);

export function otherInScalingGroup(group: AutoScalingGroup): JsonObject | undefined {
  const members = {
    ...group,
    OnDemandAllocationStrategy: group.MixedInstancesPolicy?.InstancesDistribution?.OnDemandAllocationStrategy,
    // Load balancers and their target groups are listed here too.
    TrafficSources: group.TrafficSources?.filter((it) => !it.Type?.startsWith("elb")),
    ServiceLinkedRoleARN: when(!group.ServiceLinkedRoleARN?.endsWith("ForAutoScaling"), group.ServiceLinkedRoleARN),
  };
  return beyond(
    filterKeys(members, (name) => IN_SCALING_GROUP.includes(name)),
    "",
    {
      DefaultCooldown: 300,
      OnDemandAllocationStrategy: "prioritized",
      HealthCheckType: "EC2",
      HealthCheckGracePeriod: 0,
      TerminationPolicies: ["Default"],
      NewInstancesProtectedFromScaleIn: false,
      DeletionProtection: "none",
      AvailabilityZoneDistribution: { CapacityDistributionStrategy: "balanced-best-effort" },
      CapacityReservationSpecification: { CapacityReservationPreference: "default" },
      InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: "terminate" } },
    },
  );
}

/** What a group that replaces this one, or a new mixed instances policy, would not have. */
export function unkeptInScalingGroup({ MixedInstancesPolicy: mix, ...group }: AutoScalingGroup): string[] {
  const overrides = mix?.LaunchTemplate?.Overrides ?? [];
  return Object.entries({
    InstanceRequirements: overrides.some((it) => it.InstanceRequirements),
    "the weights of its instance types": overrides.some((it) => it.WeightedCapacity),
    "the launch templates of single instance types": overrides.some((it) => it.LaunchTemplateSpecification),
    "its warm pool": group.WarmPoolConfiguration,
  }).flatMap(([what, present]) => (present ? what : []));
}

export const otherInNodegroup = ({ updateConfig, warmPoolConfig }: Nodegroup): JsonObject | undefined =>
  beyond({ updateStrategy: updateConfig?.updateStrategy, warmPoolConfig }, "", { updateStrategy: "DEFAULT" });
