import type { FargateProfileSpec } from "../../config/spec.ts";
import type { Dict } from "../../core/data.ts";
import { type Part, resource } from "../../model/resource.ts";
import { type Context, clusterRef, type Network } from "../context.ts";
import { fargateRole } from "../iam/index.ts";
import { subnetsFor } from "../network/index.ts";

/** Selectors take `*` and `?` as wildcards. */
const matches = (pattern: string, text: string) =>
  new RegExp(
    `^${pattern
      .replace(/[^\w*?]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", ".")}$`,
  ).test(text);

/** Whether a pod with these labels would run on Fargate. */
export const selects = (profiles: readonly FargateProfileSpec[], namespace: string, labels: Dict = {}): boolean =>
  profiles
    .flatMap((it) => it.selectors)
    .some(
      (selector) =>
        matches(selector.namespace, namespace) &&
        Object.entries(selector.labels).every(([key, value]) =>
          Object.entries(labels).some((label) => matches(key, label[0]) && matches(value, label[1])),
        ),
    );

export function fargateProfiles(ctx: Context, network: Network): Part {
  const { fargateProfiles: profiles, metadata } = ctx.spec;
  const role = profiles.some((it) => !it.podExecutionRoleARN) ? fargateRole(ctx) : undefined;
  const resources = profiles.map(({ name, subnets, selectors, podExecutionRoleARN, tags }, index) => {
    const path = ["fargateProfiles", index];
    const chosen = subnetsFor(ctx, network, { subnets, availabilityZones: [], privateNetworking: true }, path);
    const props = {
      cluster: clusterRef("name"),
      name,
      roleArn: podExecutionRoleARN ?? role?.arn ?? "",
      subnetIds: chosen.map((it) => it.id),
      selectors,
    };
    return resource("fargateProfile", name, props, {
      tags: { ...metadata.tags, ...tags },
      after: network.wayOut,
      path,
    });
  });
  return { resources: [...(role?.resources ?? []), ...resources], outputs: role?.outputs };
}
