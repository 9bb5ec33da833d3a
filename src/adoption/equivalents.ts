// Which differences between the file and another tool's resources are only differences of spelling.

import { compared } from "../blueprint/nodes/live.ts";
import type { ClusterSpec } from "../config/spec.ts";
import { nameInArn } from "../core/arn.ts";
import { same, valueAt, without } from "../core/data.ts";
import { fieldsOf } from "../model/compare.ts";
import { type Facts, settled } from "../model/facts.ts";
import type { AutoScalingGroup, LaunchTemplate, Nodegroup, Volume } from "../model/kinds/nodes.ts";
import { isNodeGroup } from "../model/kinds.ts";
import { hasRef } from "../model/ref.ts";
import { keyOf, type Observed, type Resource } from "../model/resource.ts";
import { sourcesOf, stampOf } from "../model/template-stamps.ts";
import { allowance, fieldAllowance, missingTags, templateAllowance } from "./allowances.ts";
import { hasEfa, unsaidIn, userDataMark } from "./carry.ts";
import { chosen } from "./conventions.ts";
import { TREATMENT } from "./kinds.ts";
import { equivalentInRole, passing } from "./permissions.ts";
import { saysTheSame } from "./user-data/index.ts";
import { isOurs } from "./user-data/ours.ts";

export interface Comparing {
  readonly spec?: ClusterSpec;
  /** With all that is bound taken as ours. */
  readonly facts: Facts;
  readonly wanted: ReadonlyMap<string, Resource>;
  /** The allowances will be stored, and not only shown. */
  readonly adopting?: boolean;
}

/** Of EKS's Linux images, and so of a node whose template names none. */
export const IMAGE_VOLUME_SIZE = 20;

/** What a template leaves unsaid, the image or EC2 decides. */
function volumesAlike(want: readonly Volume[], have: readonly Volume[]): boolean {
  const [main] = want;
  const live = have.length || !main ? have : [{ device: main.device, size: IMAGE_VOLUME_SIZE }];
  const alike = (a: Volume, b: Volume) =>
    a.encrypted === b.encrypted &&
    Object.entries(a === main ? { ...b, snapshotId: undefined } : b).every(
      ([field, it]) => it === undefined || it === fieldsOf({ props: a })[field],
    );
  // Bottlerocket's system volume is listed only to encrypt it, and may be missing on either side.
  const isListed = (it: Volume) => it.size !== undefined || it.device === main?.device;
  const [wanted, found] = [want.filter(isListed), live.filter(isListed)];
  return wanted.length === found.length && wanted.every((a) => found.some((b) => alike(a, b)));
}

const isAllSpot = ({ distribution: it }: AutoScalingGroup) => it?.onDemandBase === 0 && it.onDemandPercentage === 0;

/** The types that stand in the file for a group's `InstanceRequirements`: those of its instances, or its template's. */
export function typesInPlaceOfRequirements(facts: Facts, have: Observed<"autoScalingGroup">): string[] | undefined {
  if (!have.props.distribution || have.props.instanceTypes.length) return undefined;
  const running = (have.details?.instanceTypes ?? []) as string[];
  return running.length ? running : [templateInUse(facts, have)?.instanceType ?? "m5.large"];
}

function inScalingGroup(facts: Facts, want: AutoScalingGroup, have: Observed<"autoScalingGroup">): string[] {
  const template = templateInUse(facts, have);
  const asksForSpot =
    template?.marketType === "spot" &&
    isAllSpot(want) &&
    same(want.instanceTypes, [template.instanceType]) &&
    want.distribution?.maxPrice === spotPriceIn(template)?.toString();
  return passing({
    distribution: asksForSpot,
    instanceTypes: asksForSpot || (want.distribution && typesInPlaceOfRequirements(facts, have)),
  });
}

export const spotPriceIn = ({ otherSettings }: LaunchTemplate): number | undefined =>
  Number(valueAt(otherSettings, "InstanceMarketOptions.SpotOptions.MaxPrice")) || undefined;

function inTemplate({ spec, facts, wanted }: Comparing, name: string, want: LaunchTemplate, have: LaunchTemplate) {
  const managed = spec?.managedNodeGroups.find((it) => it.name === name);
  const group = managed ?? spec?.nodeGroups.find((it) => it.name === name);
  const set = wanted.get(keyOf(managed ? "nodegroup" : "autoScalingGroup", name));
  const types = set?.kind === "nodegroup" || set?.kind === "autoScalingGroup" ? set.props.instanceTypes : [];
  return passing({
    userData: group && saysTheSame(group, managed !== undefined, have.userData),
    volumes: volumesAlike(want.volumes, have.volumes),
    instanceTags: true,
    // A mixed group overrides its template's type.
    instanceType: !managed && types.length,
    profileArn: nameInArn(settled(facts, want.profileArn ?? "")) === nameInArn(have.profileArn ?? ""),
    keyName: hasRef(want.keyName) && have.keyName,
    placementGroup: hasRef(want.placementGroup) && have.placementGroup,
    interfaces: want.interfaces.length ? have.interfaces.length : !hasEfa(have.interfaces),
    // A managed group has no field for these.
    cpuCredits: managed,
    enclave: managed,
    // The file can ask for Spot only in a mixed instances policy.
    marketType: have.marketType === "spot" && set?.kind === "autoScalingGroup" && isAllSpot(set.props),
    imdsTokens: !have.imdsTokens,
    imdsHopLimit: (have.imdsHopLimit ?? 2) >= 2 && want.imdsHopLimit === 2,
  });
}

function inNodegroup(want: Nodegroup, have: Nodegroup): string[] {
  return passing({
    labels: same(chosen(want.labels), chosen(have.labels)),
    scalingGroupTags: Object.keys(chosen(want.scalingGroupTags)).every(
      (key) => key in have.scalingGroupTags || key.includes("eksctl.io/"),
    ),
  });
}

function equivalentFields(comparing: Comparing, want: Resource, have: Observed): string[] {
  if (want.kind === "rule") return ["description"];
  if (want.kind === "launchTemplate" && have.kind === want.kind) {
    return inTemplate(comparing, want.name, want.props, have.props);
  }
  if (want.kind === "nodegroup" && have.kind === want.kind) return inNodegroup(want.props, have.props);
  if (want.kind === "autoScalingGroup" && have.kind === want.kind)
    return inScalingGroup(comparing.facts, want.props, have);
  return want.kind === "role" ? equivalentInRole(want, have, comparing.facts) : [];
}

/** Of the tags on a managed group's Auto Scaling group, only those that keelson wrote are seen once it is ours. */
export function seenOnceOurs(want: Resource, have: Observed): Observed {
  if (want.kind !== "nodegroup" || have.kind !== want.kind) return have;
  const alike = inNodegroup(want.props, have.props).includes("scalingGroupTags");
  return alike ? { ...have, props: { ...have.props, scalingGroupTags: {} } } : have;
}

/** The template that a group runs, or that EKS made up for a managed group which names none. */
export function templateInUse(
  facts: Facts,
  have: Observed<"nodegroup" | "autoScalingGroup">,
): LaunchTemplate | undefined {
  if (have.props.templateId || have.kind !== "nodegroup")
    return facts.byId("launchTemplate", have.props.templateId)?.props;
  const { diskSize = IMAGE_VOLUME_SIZE, keyName } = (have.details ?? {}) as { diskSize?: number; keyName?: string };
  const device = have.props.amiType?.startsWith("BOTTLEROCKET")
    ? "/dev/xvdb"
    : have.props.amiType?.startsWith("WINDOWS")
      ? "/dev/sda1"
      : "/dev/xvda";
  return {
    name: "",
    keyName,
    securityGroupIds: [],
    interfaces: [],
    volumes: [{ device, size: diskSize }],
    instanceTags: {},
  };
}

/** The wanted template of a group that runs none of its own: it shares one, or EKS made it up. */
export function borrowedTemplate(
  facts: Facts,
  wanted: Comparing["wanted"],
  want: Resource,
): Resource<"launchTemplate"> | undefined {
  const template = isNodeGroup(want) ? wanted.get(keyOf("launchTemplate", want.name)) : undefined;
  return template?.kind === "launchTemplate" && !facts.keyed(template.kind, template.key).length ? template : undefined;
}

function forBorrowedTemplate(comparing: Comparing, want: Resource, have: Observed): string[] {
  const { facts, wanted } = comparing;
  const template = borrowedTemplate(facts, wanted, want);
  const live = (have.kind === "nodegroup" || have.kind === "autoScalingGroup") && templateInUse(facts, have);
  if (!template || !live) return [];
  const tolerated = [...inTemplate(comparing, want.name, template.props, live), "securityGroupIds"];
  const lacksGroup = template.props.securityGroupIds.some((id) => !hasRef(id) && !live.securityGroupIds.includes(id));
  const differs = without(compared(facts, "launchTemplate", template.props, live).differing, tolerated).length > 0;
  return differs || lacksGroup ? [] : [templateAllowance(template)];
}

/** Each tool lays out security groups in its own way. Only a group that the file names by id has to be there. */
function forGroups({ facts }: Comparing, want: Resource, have: Observed): string[] {
  if (!("securityGroupIds" in want.props) || !("securityGroupIds" in have.props)) return [];
  const [wanted, live] = [want.props.securityGroupIds, have.props.securityGroupIds];
  return [
    ...without(live, settled(facts, wanted)).map((id) => allowance("group", undefined, id)),
    ...wanted.filter((id) => hasRef(id) && !live.includes(settled(facts, id))).map((id) => allowance("group", id)),
  ];
}

function forTags(want: Resource, have: Observed): string[] {
  const missing = missingTags(want, have);
  const counts = TREATMENT[want.kind].tagsCount && Object.keys(chosen(missing)).length > 0;
  return counts || !Object.keys(missing).length ? [] : [allowance("tags", missing)];
}

/** What matches today's rendering needs no allowance, but a later release must be able to tell that it did. */
function forMatching(want: Resource, have: Observed, differing: readonly string[]): string[] {
  if (want.kind !== "launchTemplate" || have.kind !== want.kind) return [];
  return sourcesOf(want).flatMap(([field, it]) => (differing.includes(field) ? [] : stampOf(it, have.props[field])));
}

/** Another tool's user data, and what the file lacks of it. A group answers for a template that is not its own. */
export function unsaidUserData({ facts, wanted }: Comparing, want: Resource, have: Observed) {
  const template = want.kind === "launchTemplate" ? want : borrowedTemplate(facts, wanted, want);
  const live = have.kind === "launchTemplate" ? have.props : isNodeGroup(have) ? templateInUse(facts, have) : undefined;
  const text = live?.userData;
  if (!template || !text || isOurs(text)) return undefined;
  return { text, lost: unsaidIn(text, template, wanted.get(keyOf("nodegroup", want.name)), true) };
}

/** All that `have` may keep. `seen` is how it will be observed from now on. */
export function allowancesFor(comparing: Comparing, want: Resource, have: Observed, seen: Observed): string[] {
  const { differing } = compared(comparing.facts, want.kind, want.props, seen.props);
  const fields = equivalentFields(comparing, want, have).filter((field) => differing.includes(field));
  // Once it is ours, a template is read at its latest version, which its group may not have moved to.
  const latest =
    comparing.adopting && have.kind === "launchTemplate"
      ? comparing.facts.get("templateVersion", { id: have.id, version: "$Latest" })
      : null;
  const userData = unsaidUserData(comparing, want, have);
  return [
    ...(userData ? [userDataMark(userData.text, !userData.lost.length)] : []),
    ...fields.map((field) => fieldAllowance(want, seen, field)),
    ...(latest && latest.version !== have.attrs.version ? [allowance("unused version", latest.version)] : []),
    ...forTags(want, have),
    ...forBorrowedTemplate(comparing, want, have),
    ...forGroups(comparing, want, have),
    ...forMatching(want, have, differing),
  ];
}
