import { KARPENTER_NODE_ROLE } from "../../../model/kinds/messaging.ts";
import { iamPath } from "../../../model/ownership.ts";
import { keyOf } from "../../../model/resource.ts";
import type { Survey } from "../../driver.ts";

/** `undefined` when there can be no queue and no rules, so that other clusters need no SQS or EventBridge permissions. */
export async function signOfKarpenter(survey: Survey): Promise<{ readonly foundBy?: string } | undefined> {
  const roles = await survey.get("role");
  const role = roles.find((it) => it.ownership === "ours" && it.key === keyOf("role", KARPENTER_NODE_ROLE));
  // After `adopt --undo`, it has only the name that keelson gave it.
  const wasOurs = roles.some(
    ({ props }) => props.path === iamPath(survey.owner) && props.name.includes(KARPENTER_NODE_ROLE),
  );
  return role || wasOurs || survey.kinds.has("queue") ? { foundBy: role?.attrs.arn } : undefined;
}
