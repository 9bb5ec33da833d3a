import { must } from "../../core/error.ts";
import { settled } from "../../model/facts.ts";
import { isSameRole } from "../../model/kinds/iam.ts";
import { keyOf, type Part, resource } from "../../model/resource.ts";
import { type Context, clusterRef, type Network } from "../context.ts";
import { arnForEks, fargateRole, nodeAccess, type RolePart, suppliedNodeRole } from "../iam/index.ts";
import { inRegion, subnetsFor } from "../network/index.ts";

/** Other subnets would replace the profile and end its pods, so it stays in those it has while it may. */
function whereItRuns({ facts }: Context, name: string, allowed: readonly string[]): readonly string[] {
  const have = facts.keyed("fargateProfile", keyOf("fargateProfile", name)).find((it) => it.status === "ready");
  const live = have?.props.subnetIds ?? [];
  const used = allowed.filter((id) => live.includes(settled(facts, id)));
  return used.length && used.length === live.length ? used : allowed;
}

/** Another spelling of the same role would replace the profile, and end its pods. */
function roleArnOf(ctx: Context, name: string, role: RolePart): string {
  const live = ctx.facts.keyed("fargateProfile", keyOf("fargateProfile", name)).find((it) => it.status === "ready");
  const arn = settled(ctx.facts, role.arn);
  if (!live || !isSameRole(arn, live.props.roleArn)) return arnForEks(ctx, role);
  return arn === live.props.roleArn ? role.arn : live.props.roleArn;
}

export function fargateProfiles(ctx: Context, network: Network): Part {
  const { fargateProfiles: profiles, metadata } = ctx.spec;
  const role = profiles.some((it) => !it.podExecutionRoleARN) ? fargateRole(ctx) : undefined;
  const resources = profiles.flatMap(({ name, subnets, selectors, podExecutionRoleARN, tags }, index) => {
    const path = ["fargateProfiles", index];
    const chosen = subnetsFor(ctx, network, { subnets, availabilityZones: [], privateNetworking: true }, path);
    const ids = inRegion(ctx, "Fargate", chosen, subnets.length ? [...path, "subnets"] : undefined).map((it) => it.id);
    const props = {
      cluster: clusterRef("name"),
      name,
      subnetIds: subnets.length ? ids : whereItRuns(ctx, name, ids),
      selectors,
    };
    const podRole = podExecutionRoleARN ? suppliedNodeRole(ctx, podExecutionRoleARN) : must(role, "the Fargate role");
    const access = nodeAccess(ctx, podRole, { type: "FARGATE_LINUX", managed: true, path });
    const more = { tags: { ...metadata.tags, ...tags }, after: network.wayOut, path };
    return [
      resource("fargateProfile", name, { ...props, roleArn: roleArnOf(ctx, name, podRole) }, more),
      ...access.resources,
    ];
  });
  return { resources: [...(role?.resources ?? []), ...resources], outputs: role?.outputs };
}
