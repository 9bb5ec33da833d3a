// What the mappings of CloudFormation and of the AWS provider have in common.
import { nameInArn } from "../core/arn.ts";
import type { Dict } from "../core/data.ts";
import { KeelsonError } from "../core/error.ts";
import { NODE_TEMPLATE_TAG } from "../model/kinds/nodes.ts";
import { ref, splitRefs } from "../model/ref.ts";
import { keyOf } from "../model/resource.ts";

export const ROLLBACK_FIX = "Give it to `aws eks update-cluster-version` when you roll back.";

export const IDLE_ADDON_FIX =
  "Add a node group that it can run on and export again, or run `aws eks create-addon` once there are nodes.";

/** EKS cannot change Auto Mode's node role, so no export may give cause to replace it. */
export const AUTO_MODE_ROLE = keyOf("role", "auto-mode");

export const TAGGED_AT_LAUNCH = ["instance", "volume", "network-interface"];

/** Instances carry all of their group's tags but those that describe the group itself. */
export const scalingTags = (tags: Dict) =>
  Object.entries(tags).map(([key, value]) => ({ key, value, propagateAtLaunch: !key.startsWith(NODE_TEMPLATE_TAG) }));

/** A profile takes its role by name. */
export function roleName(arn: string): string {
  const [first, more] = splitRefs(arn);
  return typeof first === "object" && !more ? ref(first.key, "name") : nameInArn(arn);
}

function never({ key }: { readonly key: string }): never {
  throw new KeelsonError("internal", `No file can ask for ${key}.`);
}

export const OBSERVED_ONLY = {
  networkAcl: never,
  loadBalancer: never,
  targetGroup: never,
  networkInterface: never,
  instance: never,
};
