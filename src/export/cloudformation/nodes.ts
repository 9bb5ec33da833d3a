import type { JsonObject } from "../../core/data.ts";
import {
  type AutoScalingGroup,
  CUSTOM_AMI_TYPE,
  type LaunchTemplate,
  NODE_TEMPLATE_TAG,
} from "../../model/kinds/nodes.ts";
import { hasRef } from "../../model/ref.ts";
import { filled, type Mapping, pairs, some, when, withCapitals } from "./piece.ts";

const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

export const keyPair: Mapping<"keyPair"> = {
  pieces: ({ props, tags }) => [
    {
      type: "EC2::KeyPair",
      properties: { KeyName: props.name, PublicKeyMaterial: props.publicKey, Tags: pairs(tags) },
    },
  ],
};

export const placementGroup: Mapping<"placementGroup"> = {
  pieces: ({ props, tags }) => [
    { type: "EC2::PlacementGroup", properties: { Strategy: props.strategy, Tags: pairs(tags) } },
  ],
};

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
    TagSpecifications:
      Tags && ["instance", "volume", "network-interface"].map((ResourceType) => ({ ResourceType, Tags })),
  };
}

export const launchTemplate: Mapping<"launchTemplate"> = {
  pieces: ({ props, tags }) => [
    {
      type: "EC2::LaunchTemplate",
      properties: {
        LaunchTemplateData: templateData(props),
        TagSpecifications: pairs(tags) && [{ ResourceType: "launch-template", Tags: pairs(tags) }],
      },
    },
  ],
  attrs: { version: "LatestVersionNumber" },
};

const SUSPEND = "Run `aws autoscaling suspend-processes` once it is deployed.";

export const nodegroup: Mapping<"nodegroup"> = {
  pieces({ props, tags }, { leaveOut }) {
    if (props.suspendedProcesses.length) leaveOut("asgSuspendProcesses", SUSPEND);
    if (pairs(props.scalingGroupTags)) leaveOut("propagateASGTags", "Tag its Auto Scaling group once it is deployed.");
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
      Taints: some(props.taints.map((it) => ({ Key: it.key, Value: it.value, Effect: EFFECTS[it.effect] }))),
      UpdateConfig: withCapitals(props.updateConfig),
      NodeRepairConfig: withCapitals(props.repairConfig),
      Tags: filled(tags),
    };
    return [{ type: "EKS::Nodegroup", properties }];
  },
  attrs: { id: "Arn", arn: "Arn" },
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

export const autoScalingGroup: Mapping<"autoScalingGroup"> = {
  pieces({ props, tags }, { leaveOut }) {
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
      Tags: pairs(tags)?.map((it) => ({ ...it, PropagateAtLaunch: !it.Key.startsWith(NODE_TEMPLATE_TAG) })),
    };
    return [{ type: "AutoScaling::AutoScalingGroup", properties }];
  },
};
