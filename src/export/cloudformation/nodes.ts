import { type JsonObject, some, when } from "../../core/data.ts";
import { type AutoScalingGroup, CUSTOM_AMI_TYPE, eksTaints, type LaunchTemplate } from "../../model/kinds/nodes.ts";
import { hasRef } from "../../model/ref.ts";
import { scalingTags, TAGGED_AT_LAUNCH } from "../shared.ts";
import { filled, type Mapping, pairs, piece, withCapitals } from "./piece.ts";

export const keyPair: Mapping<"keyPair"> = ({ props }) => [
  piece("EC2::KeyPair", { KeyName: props.name, PublicKeyMaterial: props.publicKey }),
];

export const placementGroup: Mapping<"placementGroup"> = ({ props }) => [
  piece("EC2::PlacementGroup", { Strategy: props.strategy }),
];

/** Readable where that is safe. Once encoded, nothing in it can be taken for a dynamic reference. */
const userData = (text: string) =>
  /\{\{resolve:/i.test(text) && !hasRef(text) ? Buffer.from(text).toString("base64") : { "Fn::Base64": text };

function templateData(it: LaunchTemplate): JsonObject {
  const { preference, id, groupArn } = it.capacityReservation ?? {};
  const Tags = pairs(it.instanceTags);
  return {
    ImageId: it.imageId,
    InstanceType: it.instanceType,
    IamInstanceProfile: filled({ Arn: it.profileArn }),
    KeyName: it.keyName,
    SecurityGroupIds: when(!it.interfaces.length, some(it.securityGroupIds)),
    NetworkInterfaces: some(
      it.interfaces.map(({ card, device, type }) => ({
        NetworkCardIndex: card,
        DeviceIndex: device,
        InterfaceType: type,
        Groups: some(it.securityGroupIds),
        DeleteOnTermination: true,
      })),
    ),
    UserData: it.userData ? userData(it.userData) : undefined,
    BlockDeviceMappings: some(
      it.volumes.map(({ device, size, type, ...others }) => ({
        DeviceName: device,
        Ebs: withCapitals({ volumeSize: size, volumeType: type, ...others }),
      })),
    ),
    MetadataOptions: filled({ HttpTokens: it.imdsTokens, HttpPutResponseHopLimit: it.imdsHopLimit }),
    EbsOptimized: it.ebsOptimized,
    Monitoring: filled({ Enabled: it.monitoring }),
    EnclaveOptions: filled({ Enabled: it.enclave }),
    CreditSpecification: filled({ CpuCredits: it.cpuCredits }),
    Placement: filled({ GroupName: it.placementGroup }),
    InstanceMarketOptions: filled({ MarketType: it.marketType }),
    CapacityReservationSpecification: filled({
      CapacityReservationPreference: preference,
      CapacityReservationTarget: filled({ CapacityReservationId: id, CapacityReservationResourceGroupArn: groupArn }),
    }),
    TagSpecifications: Tags && TAGGED_AT_LAUNCH.map((ResourceType) => ({ ResourceType, Tags })),
  };
}

export const launchTemplate: Mapping<"launchTemplate"> = ({ props, tags }) => [
  piece("EC2::LaunchTemplate", {
    LaunchTemplateData: templateData(props),
    Tags: undefined,
    TagSpecifications: pairs(tags) && [{ ResourceType: "launch-template", Tags: pairs(tags) }],
  }),
];

const SUSPEND = "Run `aws autoscaling suspend-processes` once it is deployed.";

export const nodegroup: Mapping<"nodegroup"> = ({ props, tags }, { leaveOut }) => {
  if (props.suspendedProcesses.length) leaveOut("asgSuspendProcesses", SUSPEND);
  if (pairs(props.scalingGroupTags)) leaveOut("propagateASGTags", "Tag its Auto Scaling group once it is deployed.");
  // Instance tags are in the launch template, and CloudFormation refuses a new version of that beside any other change.
  const sharesTags = hasRef(props.templateVersion);
  if (sharesTags && filled(tags))
    leaveOut("the tags", "Its nodes have them. To tag the group too, deploy with --tags.");
  const image = { AmiType: props.amiType, Version: props.version, ReleaseVersion: props.releaseVersion };
  const properties = {
    ClusterName: props.cluster,
    NodegroupName: props.name,
    NodeRole: props.roleArn,
    Subnets: props.subnetIds,
    ScalingConfig: { MinSize: props.minSize, MaxSize: props.maxSize, DesiredSize: props.desiredSize },
    InstanceTypes: some(props.instanceTypes),
    CapacityType: props.capacityType,
    ...when(props.amiType !== CUSTOM_AMI_TYPE, image),
    LaunchTemplate: filled({ Id: props.templateId, Version: props.templateVersion }),
    Labels: filled(props.labels),
    Taints: withCapitals(some(eksTaints(props.taints))),
    UpdateConfig: withCapitals(props.updateConfig),
    NodeRepairConfig: withCapitals(props.repairConfig),
    Tags: when(!sharesTags, filled(tags)),
  };
  return [piece("EKS::Nodegroup", properties)];
};

function launching({ templateId, templateVersion, distribution, instanceTypes }: AutoScalingGroup): JsonObject {
  const LaunchTemplate = { LaunchTemplateId: templateId, Version: templateVersion };
  if (!distribution) return { LaunchTemplate };
  return {
    MixedInstancesPolicy: {
      InstancesDistribution: {
        OnDemandBaseCapacity: distribution.onDemandBase,
        OnDemandPercentageAboveBaseCapacity: distribution.onDemandPercentage,
        SpotAllocationStrategy: distribution.spotStrategy,
        SpotInstancePools: distribution.spotPools,
        SpotMaxPrice: distribution.maxPrice,
      },
      LaunchTemplate: {
        LaunchTemplateSpecification: LaunchTemplate,
        Overrides: instanceTypes.map((InstanceType) => ({ InstanceType })),
      },
    },
  };
}

export const autoScalingGroup: Mapping<"autoScalingGroup"> = ({ props, tags }, { leaveOut }) => {
  if (props.suspendedProcesses.length) leaveOut("asgSuspendProcesses", SUSPEND);
  const properties = {
    VPCZoneIdentifier: props.subnetIds,
    MinSize: String(props.minSize),
    MaxSize: String(props.maxSize),
    DesiredCapacity: String(props.desiredSize),
    ...launching(props),
    CapacityRebalance: when(props.capacityRebalance, true),
    MaxInstanceLifetime: props.maxInstanceLifetime,
    TargetGroupARNs: some(props.targetGroupArns),
    LoadBalancerNames: some(props.loadBalancerNames),
    MetricsCollection: when(props.metrics.length, [{ Granularity: "1Minute", Metrics: props.metrics }]),
    Tags: withCapitals(some(scalingTags(tags))),
  };
  return [piece("AutoScaling::AutoScalingGroup", properties)];
};
