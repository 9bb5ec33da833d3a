// Whether a group moves to a new version of its launch template, which recycles its nodes.

import { type Facts, settled } from "../../model/facts.ts";
import type { LaunchTemplate, NodeSet } from "../../model/kinds/nodes.ts";
import { ADOPTED_TAG } from "../../model/ownership.ts";
import { ref } from "../../model/ref.ts";
import { type RenderedTemplate, sourcesOf, stampOf, stampsIn, withStamps } from "../../model/template-stamps.ts";
import { clusterRef } from "../context.ts";
import type { Group } from "./group.ts";
import { compared } from "./live.ts";

/** The fields of `have` that a release rendered from what the file says now, whatever this one would render. */
function stillCurrent(facts: Facts, want: RenderedTemplate, have: LaunchTemplate, stamps: readonly string[]): string[] {
  const { unstamped = {} } = want;
  const unlikeFirst = compared(facts, "launchTemplate", unstamped, have).differing;
  // These come from the cluster, not from the file, and nodes cannot join with old ones.
  const joinsAnother = [clusterRef("endpoint"), clusterRef("certificateAuthority")].some(
    (it) => want.props.userData?.includes(it) && !have.userData?.includes(settled(facts, it)),
  );
  return sourcesOf(want).flatMap(([field, source]) => {
    const stamped = stamps.includes(stampOf(source, have[field])) && !(field === "userData" && joinsAnother);
    return stamped || (field in unstamped && !unlikeFirst.includes(field)) ? field : [];
  });
}

/**
 * Points a group at its template. A group stays on its version while that differs only in tags, only in how keelson
 * renders the same settings, or not at all, as after an edit that was taken back. The template then keeps that
 * rendering too. When the nodes are recycled for any reason, they get today's.
 */
export function usingTemplate<P extends NodeSet>(
  group: Pick<Group, "running" | "report"> & { readonly ctx: Pick<Group["ctx"], "facts"> },
  want: RenderedTemplate,
  props: P,
): { readonly template: RenderedTemplate; readonly props: P } {
  const { facts } = group.ctx;
  const latest = { ...props, templateId: ref(want.key), templateVersion: ref(want.key, "version") };
  for (const { have, template } of group.running) {
    const staying = { ...latest, templateVersion: have.props.templateVersion };
    const { differing, replacing } = compared(facts, have.kind, staying, have.props);
    const recycled = replacing.length || differing.includes("version") || differing.includes("releaseVersion");
    if (recycled || !template) continue;

    const changed = compared(facts, "launchTemplate", want.props, template).differing;
    if (!changed.length) return { template: want, props: staying };
    const stamps = stampsIn(template.description);
    // Adoption writes only tags, so its stamps are there.
    const adopted = facts.byId("launchTemplate", have.props.templateId)?.tags[ADOPTED_TAG]?.split(" ") ?? [];
    const current = stillCurrent(facts, want, template, [...stamps, ...adopted]);
    const renews =
      have.kind === "autoScalingGroup" && changed.includes("imageId") && want.renewsImage === template.imageId;
    const harmless = [...current, "instanceTags", ...(renews ? ["imageId"] : [])];
    if (changed.some((field) => !harmless.includes(field))) continue;
    if (changed.includes("instanceTags")) {
      group.report("tags", "node-tags-pending", {
        message: "has new tags. Its instances get them when another change recycles the nodes.",
      });
    }
    const kept = changed.filter((it) => current.includes(it)).map((it) => [it, template[it as keyof LaunchTemplate]]);
    // A later stage of the plan reads the stamps from what this one wants.
    const description = withStamps(want.props.description, stamps);
    return {
      template: { ...want, props: { ...want.props, ...Object.fromEntries(kept), description } },
      props: renews ? { ...latest, keepsNodesOf: have.props.templateVersion } : staying,
    };
  }
  return { template: want, props: latest };
}
