import { generatedName } from "../../blueprint/iam/role.ts";
import { KARPENTER_NODE_ROLE } from "../../model/kinds/messaging.ts";
import { keyOf, type Observed } from "../../model/resource.ts";
import { karpenterAmong, UNKNOWN_VERSION } from "../../model/workloads.ts";
import type { Reading } from "./reading.ts";

/** The role that keelson made for Karpenter's controller or nodes, even if it has lost our tags since. */
export const karpenterRole = (
  { facts, owner }: Pick<Reading, "facts" | "owner">,
  purpose: "karpenter" | typeof KARPENTER_NODE_ROLE,
): Observed<"role"> | undefined =>
  facts.all("role").find((it) => it.key === keyOf("role", purpose) || it.props.name === generatedName(owner, purpose));

export function karpenterFields(reading: Reading) {
  const { facts, owner } = reading;
  const [nodes, controller] = [karpenterRole(reading, KARPENTER_NODE_ROLE), karpenterRole(reading, "karpenter")];
  if (!nodes) return undefined;
  const version = karpenterAmong(facts.get("programs", { cluster: owner.name, release: "karpenter" }))?.version;
  if (!version) reading.note("Karpenter's version, since no release was found. Put it in karpenter.version.");
  const profile = facts.all("instanceProfile").find((it) => it.props.roleArn === nodes.id)?.props.name;
  const account = facts.all("serviceAccount").find((it) => it.name === "karpenter/karpenter");
  const isCharts = account
    ? account.ownership !== controller?.ownership && nodes.ownership === "ours"
    : reading.readKubernetes;
  return {
    version: version ?? UNKNOWN_VERSION,
    createServiceAccount: isCharts || undefined,
    defaultInstanceProfile:
      profile === generatedName(owner, KARPENTER_NODE_ROLE, nodes.props.name) ? undefined : profile,
    withSpotInterruptionQueue: facts.all("queue").length > 0 || undefined,
  };
}
