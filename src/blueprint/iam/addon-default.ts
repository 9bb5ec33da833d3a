// An add-on that the file gives no credentials gets a role of its own, unless something else serves it.
import type { AddonSpec, NodeGroupSpec } from "../../config/spec.ts";
import { matchesWildcard } from "../../core/authorise.ts";
import { parseAddonValues } from "../../model/addon-settings.ts";
import { type AddonNeed, grants, needOf } from "../../model/grants.ts";
import { isAlive, keyOf } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { knownAddon } from "./addon-accounts.ts";
import { askedFor, awsManaged, combine, FLAGS, type RolePolicies } from "./policies.ts";

interface DefaultRole {
  readonly serviceAccount: string;
  readonly permissions: RolePolicies;
  readonly byPodIdentity: boolean;
}

export const runsPodIdentity = ({ spec }: Context): boolean =>
  spec.autoModeConfig.enabled || spec.addons.some((it) => it.name === "eks-pod-identity-agent");

/** A supplied role, or a policy that is not read, may grant more than the default would, such as the use of a key. */
function mayServe({ iam, disablePodIMDS }: NodeGroupSpec, need: AddonNeed): boolean {
  if (disablePodIMDS && !need.hostNetwork) return false;
  if (iam.instanceRoleARN || iam.instanceProfileARN) return true;
  const asked = { arns: iam.attachPolicyARNs, policy: iam.attachPolicy, flags: iam.withAddonPolicies };
  const { managed, inline } = combine(askedFor("aws", asked));
  return grants({ managedPolicies: managed, inlinePolicies: inline }, need) !== false;
}

export function defaultRole(ctx: Context, addon: AddonSpec, namespace: string | undefined): DefaultRole | undefined {
  const { spec, facts, partition } = ctx;
  const need = needOf(addon.name, parseAddonValues(addon.configurationValues));
  if (!need) return undefined;
  const { serviceAccount } = need;
  const isIts = (where: string, name: string) => where === namespace && name === serviceAccount;
  const isDeclared =
    spec.iam.serviceAccounts.some(({ metadata, roleOnly }) => !roleOnly && isIts(metadata.namespace, metadata.name)) ||
    spec.iam.podIdentityAssociations.some((it) => isIts(it.namespace, it.serviceAccountName));
  if (isDeclared) return undefined;

  const onFargate = spec.fargateProfiles.some(({ selectors }) =>
    selectors.some((it) => matchesWildcard(it.namespace, namespace ?? "")),
  );
  const live = facts.keyed("addon", keyOf("addon", addon.name)).find(isAlive)?.props;
  const groups = [...spec.managedNodeGroups, ...spec.nodeGroups].filter((it) => !it.amiFamily?.startsWith("Windows"));
  const onGroupsOnly = groups.length > 0 && !onFargate && !spec.autoModeConfig.enabled;
  // One that runs with no role may have credentials that keelson cannot see, and a role would take their place.
  const isServed = live
    ? !live.roleArn && !live.podIdentities.length
    : (onGroupsOnly && groups.every((it) => mayServe(it, need))) ||
      facts
        .all("podIdentity")
        .some((it) => it.ownership !== "ours" && isIts(it.props.namespace, it.props.serviceAccount));
  if (isServed) return undefined;

  // EKS recommends all of Route 53 for external-dns.
  const least = addon.name === "external-dns" ? FLAGS.externalDNS(partition) : awsManaged(partition, need.policy);
  return {
    serviceAccount,
    permissions: knownAddon(addon.name)?.needs?.(ctx) ?? least,
    byPodIdentity: runsPodIdentity(ctx) && (live ? !live.roleArn : !onFargate),
  };
}
