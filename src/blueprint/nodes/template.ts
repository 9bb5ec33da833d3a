import type { LaunchTemplate, NodeSet } from "../../model/kinds/nodes.ts";
import { infoOf } from "../../model/kinds.ts";
import { ref } from "../../model/ref.ts";
import { type Part, resource, type Wanted } from "../../model/resource.ts";
import { clusterRef, type Security } from "../context.ts";
import { fabricInterfaces, placementOf } from "./efa.ts";
import { type Group, regionalName } from "./group.ts";
import { describeImage, type Image } from "./image.ts";
import { differences } from "./live.ts";
import { sshKey } from "./ssh.ts";
import { groupTags, instanceTags } from "./tags.ts";
import { userDataFor } from "./user-data/index.ts";
import { volumesOf } from "./volumes.ts";

export interface Template extends Part {
  readonly want: Wanted<"launchTemplate">;
}

interface Launch extends Pick<LaunchTemplate, "instanceType" | "profileArn"> {
  readonly image: Image;
  readonly types: readonly string[];
}

/** A group's launch template, with the key pair and the placement group that it names. */
export function templateFor(group: Group, security: Security, { image, types, ...launch }: Launch): Template {
  const { ctx, spec, path } = group;
  const key = sshKey(group);
  const placement = placementOf(group);
  const groupIds = security.groupIdsOf(spec.name);
  const { capacityReservationPreference: preference, capacityReservationTarget: target } =
    spec.capacityReservation ?? {};
  const props: LaunchTemplate = {
    ...launch,
    name: regionalName(ctx, spec.name),
    description: image.id && describeImage(image),
    imageId: image.id,
    keyName: key.keyName,
    securityGroupIds: spec.efaEnabled && !groupIds.length ? [clusterRef("securityGroupId")] : groupIds,
    interfaces: fabricInterfaces(group, types),
    userData: userDataFor(group, image),
    volumes: volumesOf(spec, image),
    imdsTokens: spec.disableIMDSv1 || spec.disablePodIMDS ? "required" : "optional",
    // A pod is one hop further away than its node.
    imdsHopLimit: spec.disablePodIMDS ? 1 : 2,
    ebsOptimized: spec.ebsOptimized || undefined,
    monitoring: spec.enableDetailedMonitoring || undefined,
    enclave: spec.enclaveEnabled || undefined,
    cpuCredits: spec.cpuCredits,
    placementGroup: placement.groupName,
    marketType: spec.instanceMarketOptions.marketType,
    capacityReservation: spec.capacityReservation && {
      preference,
      id: target?.capacityReservationID,
      groupArn: target?.capacityReservationResourceGroupARN,
    },
    instanceTags: instanceTags(group),
  };
  const want = resource("launchTemplate", spec.name, props, { tags: groupTags(group), path });
  return { want, resources: [...key.resources, ...placement.resources, want] };
}

/**
 * Points a group at its template. Every move to another version recycles the nodes, so a group stays where it is while
 * the two versions differ only in tags, or not at all, as after an edit that was taken back.
 */
export function usingTemplate<P extends NodeSet>(
  group: Pick<Group, "running" | "report"> & { readonly ctx: Pick<Group["ctx"], "facts"> },
  { want }: Pick<Template, "want">,
  props: P,
): P {
  const { facts } = group.ctx;
  const latest = { ...props, templateId: ref(want.key), templateVersion: ref(want.key, "version") };
  for (const { have, template } of group.running) {
    const staying = { ...latest, templateVersion: have.props.templateVersion };
    const recycled = differences(facts, have.kind, staying, have.props).some(
      (field) => infoOf(have.kind).fields[field] === "replace" || field === "version" || field === "releaseVersion",
    );
    if (recycled || !template) continue;
    const changed = differences(facts, "launchTemplate", want.props, template);
    if (changed.some((field) => field !== "instanceTags")) continue;
    if (changed.length) {
      group.report("tags", {
        id: "node-tags-pending",
        severity: "info",
        message: "has new tags. Its instances get them when another change recycles the nodes.",
      });
    }
    return staying;
  }
  return latest;
}
