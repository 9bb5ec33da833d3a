// Without an `ID_TAG`, a resource still shows a copy of our tags by having a name that does not fit its key.
import { nameInArn } from "../core/arn.ts";
import { groupBy } from "../core/data.ts";
import { accessKey } from "../model/access-key.ts";
import { principalId } from "../model/kinds/iam.ts";
import { ADOPTED_TAG, ID_TAG, iamPath, KEY_TAG } from "../model/ownership.ts";
import { keyOf, nameInKey, type Observed, ofKind } from "../model/resource.ts";
import type { Scope } from "./driver.ts";

/** A name gains a digest, and may lose its end, when it is too long or its resource is replaced. */
function derivesFrom(name: string, base: string): boolean {
  const stem = name.replace(/(-[0-9a-f]{6,8}){1,2}$/, "");
  return name === base || (stem !== name && base.startsWith(stem));
}

/** Those of `ours` that keelson would not have made under their key. */
export function misnamed({ owner, mentions }: Scope, ours: readonly Observed[]): Observed[] {
  const isGenerated = (name: string) => name.startsWith(`${owner.name.slice(0, 24)}-`) && /-[0-9a-f]{10}$/.test(name);
  const written = new Set([...mentions].map((it) => it.toLowerCase()));
  const isGiven = (name: string) => isGenerated(name) || written.has(name.toLowerCase());
  const roles = ofKind(ours, "role");
  const rolesByKey = groupBy(roles, (it) => it.key);
  const roleKeys = new Map(roles.map((it) => [principalId(it.id), it.key]));

  /** The entry of a role that we make is keyed by the role, and any other by its principal. */
  function entryFits({ key, props: { principalArn }, tags }: Observed<"accessEntry">): boolean {
    if (/^accessEntry\/\d{12}:/.test(key)) return key === accessKey("accessEntry", principalArn);
    if (!key.startsWith("accessEntry/role/") || ADOPTED_TAG in tags) return true;
    const roleKey = roleKeys.get(principalId(principalArn));
    return roleKey ? key === keyOf("accessEntry", roleKey) : isGiven(nameInArn(principalArn));
  }

  /** A role that the user named has the path `/`, and its name may have left the file. So only a rival exposes it. */
  const roleFits = ({ key, props: { name, path } }: Observed<"role">) =>
    path === iamPath(owner)
      ? isGenerated(name)
      : isGiven(name) || !rolesByKey.get(key)?.some((it) => !(ID_TAG in it.tags) && isGiven(it.props.name));

  function fits(it: Observed): boolean {
    if (it.kind === "addon") return it.key === keyOf(it.kind, it.props.name);
    if (it.kind === "capability") return it.key === keyOf(it.kind, it.props.type);
    if (it.kind === "podIdentity") return it.key === keyOf(it.kind, `${it.props.namespace}/${it.props.serviceAccount}`);
    if (it.kind === "accessEntry") return entryFits(it);
    if (ID_TAG in it.tags || ADOPTED_TAG in it.tags) return true;
    const label = nameInKey(it);
    switch (it.kind) {
      case "role":
        return roleFits(it);
      case "instanceProfile":
        return it.props.path !== iamPath(owner) || isGenerated(it.props.name);
      case "nodegroup":
      case "fargateProfile":
        return derivesFrom(it.props.name, label);
      case "autoScalingGroup":
      case "keyPair":
      case "placementGroup":
        return derivesFrom(it.props.name, `keelson.${owner.name}.${label}`);
      default:
        return true;
    }
  }
  return ours.filter((it) => KEY_TAG in it.tags && !fits(it));
}
