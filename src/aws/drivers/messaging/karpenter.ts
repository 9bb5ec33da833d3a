import { KARPENTER_NODE_ROLE } from "../../../model/kinds/messaging.ts";
import { keyOf } from "../../../model/resource.ts";
import type { Survey } from "../../driver.ts";

/** `undefined` when there can be no queue and no rules, so that other clusters need no SQS or EventBridge permissions. */
export async function signOfKarpenter(survey: Survey): Promise<{ readonly foundBy?: string } | undefined> {
  const roles = await survey.get("role");
  const role = roles.find((it) => it.ownership === "ours" && it.key === keyOf("role", KARPENTER_NODE_ROLE));
  return role || survey.kinds.has("queue") ? { foundBy: role?.attrs.arn } : undefined;
}
