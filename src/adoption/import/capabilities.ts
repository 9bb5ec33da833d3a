import { same } from "../../core/data.ts";
import type { AccessEntry } from "../../model/kinds/access.ts";
import { argoSettings, basePolicies, isCapabilityRole } from "../../model/kinds/capability.ts";
import { isSameRole } from "../../model/kinds/iam.ts";
import { ownTags, type Reading } from "./reading.ts";
import { described, grantsOf } from "./roles.ts";

export const accessPolicies = (policies: AccessEntry["policies"]) =>
  policies.map(({ arn, namespaces }) => ({
    policyARN: arn,
    accessScope: { type: namespaces.length ? "namespace" : "cluster", namespaces },
  }));

/** Whether a capability's `accessPolicies` can say all that there is to this entry. */
export const isPartOfCapability = ({ facts }: Reading, { principalArn, groups, username }: AccessEntry): boolean =>
  isCapabilityRole(facts.all("capability"), principalArn) && !groups.length && (username?.startsWith("arn:") ?? true);

export function capabilities(reading: Reading) {
  const all = reading.facts.all("capability");
  return all.map((have) => {
    const { name, type, roleArn } = have.props;
    const sharing = all.filter((it) => isSameRole(it.props.roleArn, roleArn));
    const own = described(reading, roleArn, `capability/${type}`);
    const role = own?.ownership === "ours" || sharing.length === 1 ? own : undefined;
    const grants = role && grantsOf(reading, role, []);
    const base = sharing.flatMap((it) => basePolicies(it.props, reading.partition));
    const granted = reading.facts
      .all("accessEntry")
      .filter(({ props }) => isSameRole(props.principalArn, roleArn) && isPartOfCapability(reading, props))
      .flatMap(({ props }) => props.policies.filter((policy) => !base.some((it) => same(it, policy))));
    return {
      name,
      type,
      roleArn: role ? undefined : roleArn,
      attachPolicyARNs: grants?.arns,
      attachPolicy: grants?.policy,
      permissionsBoundary: grants?.boundary,
      accessPolicies: accessPolicies(granted),
      configuration: { argocd: argoSettings(have.props) },
      tags: ownTags(reading, have),
    };
  });
}
