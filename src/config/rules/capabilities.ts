import type { Field } from "../read/field.ts";
import type { ClusterSpec } from "../spec.ts";
import { distinct, forbid, ignored, placed } from "./common.ts";
import { checkAccessPolicies } from "./identity.ts";

export function checkCapabilities({ capabilities = [] }: ClusterSpec, field: Field): void {
  const all = placed(capabilities, field.at("capabilities"));
  for (const name of ["name", "type"] as const) distinct(all.map(([it, place]) => [it[name], place.at(name)]));
  for (const [it, place] of all) {
    const { attachPolicyARNs, attachPolicy, permissionsBoundary, configuration } = it;
    if (it.roleArn) ignored(place, { attachPolicyARNs, attachPolicy, permissionsBoundary }, "with roleArn");
    checkAccessPolicies(it.accessPolicies, place);
    if (it.type !== "ARGOCD") forbid(place, { configuration }, `for type ${it.type}`, "Remove it.", place.at("type"));
    else if (!configuration.argocd) {
      const fix = "Name an IAM Identity Center instance in configuration.argocd.awsIdc.idcInstanceArn.";
      place.at("configuration").conflict("is required for type ARGOCD", fix);
    }
  }
}
