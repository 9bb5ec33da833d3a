// The region's instances and Auto Scaling groups that are not ours. A group counts even while it has no instance.
import type { AutoScalingGroup, LaunchTemplateSpecification } from "@aws-sdk/client-auto-scaling";
import type { Instance } from "@aws-sdk/client-ec2";
import { type Dict, groupBy } from "../../core/data.ts";
import { clusterTag } from "../../model/kinds/security.ts";
import { isRemovable } from "../../model/resource.ts";
import type { Survey } from "../driver.ts";
import { isMadeFor } from "../drivers/leftovers/marks.ts";
import { present } from "../drivers/network/filters.ts";
import { describeScalingGroups } from "../drivers/nodes/scaling.ts";
import { describeInstances } from "../instances.ts";
import { tagMap } from "../tags.ts";

interface Machine {
  readonly label: string;
  /** An instance's. */
  readonly id?: string;
  /** Ids as they are, and names as `handle` spells them. */
  readonly uses: readonly string[];
  /** It is a node of our cluster, although keelson did not make it. */
  readonly inCluster: boolean;
  /** It is an instance that is a node of any cluster. */
  readonly isNode?: boolean;
}

/** Names are unique only within a kind. */
export const handle = (kind: "instanceProfile" | "keyPair" | "placementGroup", name: string | undefined) =>
  name && `${kind} ${kind === "instanceProfile" ? name.slice(name.lastIndexOf("/") + 1).toLowerCase() : name}`;

function templatesOf({ LaunchTemplate, MixedInstancesPolicy }: AutoScalingGroup): LaunchTemplateSpecification[] {
  const { LaunchTemplateSpecification: main, Overrides = [] } = MixedInstancesPolicy?.LaunchTemplate ?? {};
  return [LaunchTemplate, main, ...Overrides.map((it) => it.LaunchTemplateSpecification)].flatMap((it) => it ?? []);
}

async function templateUses({ aws }: Survey, id: string, name: string, version: string): Promise<string[]> {
  const which = id ? { LaunchTemplateId: id } : { LaunchTemplateName: name };
  const reply = await aws.find("ec2:DescribeLaunchTemplateVersions", { ...which, Versions: [version] });
  const { LaunchTemplateId = id, LaunchTemplateData: data = {} } = reply?.LaunchTemplateVersions?.[0] ?? {};
  return present([
    LaunchTemplateId,
    ...(data.SecurityGroupIds ?? []),
    ...(data.NetworkInterfaces ?? []).flatMap((it) => it.Groups ?? []),
    handle("instanceProfile", data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name),
    handle("keyPair", data.KeyName),
    handle("placementGroup", data.Placement?.GroupName),
  ]);
}

async function othersGroups(survey: Survey): Promise<AutoScalingGroup[]> {
  if (survey.owner.type !== "cluster") return (await describeScalingGroups(survey.aws, {})).filter((it) => !it.Status);
  const [all, managed, selfManaged] = await Promise.all([
    describeScalingGroups(survey.aws, {}),
    survey.get("nodegroup"),
    survey.get("autoScalingGroup"),
  ]);
  const ours = new Set(selfManaged.filter(isRemovable).map((it) => it.props.name));
  const guests = new Set(managed.filter((it) => !isRemovable(it)).map((it) => it.props.name));
  return all.filter(({ AutoScalingGroupName = "", Status, Tags }) => {
    const tags = tagMap(Tags);
    const nodegroup = tags["eks:cluster-name"] === survey.owner.name ? tags["eks:nodegroup-name"] : undefined;
    return !Status && !ours.has(AutoScalingGroupName) && (!nodegroup || guests.has(nodegroup));
  });
}

const groupLabel = (name: string | undefined, tags: Dict) =>
  tags["eks:nodegroup-name"]
    ? `managed node group ${tags["eks:nodegroup-name"]} of cluster ${tags["eks:cluster-name"]}`
    : `Auto Scaling group ${name}`;

async function fromGroup(survey: Survey, group: AutoScalingGroup): Promise<Machine> {
  const tags = tagMap(group.Tags);
  const launches = await Promise.all(
    templatesOf(group).map(({ LaunchTemplateId = "", LaunchTemplateName = "", Version = "$Default" }) =>
      survey.once(templateUses, LaunchTemplateId, LaunchTemplateName, Version),
    ),
  );
  const subnetIds = group.VPCZoneIdentifier?.match(/[^,\s]+/g) ?? [];
  return {
    label: groupLabel(group.AutoScalingGroupName, tags),
    uses: present([...launches.flat(), ...subnetIds, handle("placementGroup", group.PlacementGroup)]),
    inCluster: isMadeFor(survey.owner.name, tags),
  };
}

function fromInstance({ owner, destroying }: Survey, it: Instance, groups: ReadonlyMap<string, string>): Machine[] {
  const tags = tagMap(it.Tags);
  const group = tags["aws:autoscaling:groupName"];
  // Auto Mode's nodes end with the cluster.
  const goes = group
    ? !groups.has(group)
    : destroying && owner.type === "cluster" && tags["eks:eks-cluster-name"] === owner.name;
  if (goes) return [];
  const uses = present([
    handle("instanceProfile", it.IamInstanceProfile?.Arn),
    handle("keyPair", it.KeyName),
    handle("placementGroup", it.Placement?.GroupName),
  ]);
  const label = groups.get(group ?? "") ?? `instance ${it.InstanceId}`;
  const isNode = Object.keys(tags).some((key) => key.startsWith(clusterTag("")));
  return [{ label, id: it.InstanceId, uses, isNode, inCluster: isMadeFor(owner.name, tags) }];
}

async function readMachines(survey: Survey) {
  const [groups, instances, leftovers] = await Promise.all([
    othersGroups(survey),
    describeInstances(survey.aws),
    survey.get("instance"),
  ]);
  const doomed = new Set<string | undefined>(leftovers.map((it) => it.id));
  const labels = new Map(
    groups.map(({ AutoScalingGroupName: name = "", Tags }) => [name, groupLabel(name, tagMap(Tags))]),
  );
  const all = [
    ...(await Promise.all(groups.map((it) => fromGroup(survey, it)))),
    ...instances.flatMap((it) => (doomed.has(it.InstanceId) ? [] : fromInstance(survey, it, labels))),
  ];
  const uses = all.flatMap((machine) => present([machine.id, ...machine.uses]).map((used) => ({ used, machine })));
  return groupBy(uses, (it) => it.used);
}

/** Those that use it. For an instance's id: that instance, unless it is ours or is ending. */
export const machinesWith = async (survey: Survey, used = ""): Promise<Machine[]> =>
  ((await survey.once(readMachines)).get(used) ?? []).map((it) => it.machine);

export const labelsOf = (users: readonly { readonly label: string }[]): string[] => users.map((it) => it.label);

export const machineUsers = async (survey: Survey, used: string | undefined): Promise<string[]> =>
  labelsOf(await machinesWith(survey, used));
