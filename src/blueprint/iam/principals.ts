import type { AuthenticationMode } from "../../model/kinds/cluster.ts";
import { principalId } from "../../model/kinds/iam.ts";
import { keyOf } from "../../model/resource.ts";
import type { Context } from "../context.ts";

/** The mode that the cluster ends in. */
export const modeOf = ({ spec, liveCluster }: Context): AuthenticationMode =>
  spec.accessConfig.authenticationMode ?? liveCluster?.props.authenticationMode ?? "API_AND_CONFIG_MAP";

/** The same for every spelling of a principal, so that one that is asked for twice is made once. */
export const accessKey = (kind: "accessEntry" | "authMapping", principal: string): string =>
  keyOf(kind, principalId(principal).replace(/^arn:[^:]+:iam::/, ""));

/** The entry that the file declares for whoever is running keelson. */
export function callersEntry({ spec, facts }: Context) {
  const entries = spec.accessConfig.accessEntries;
  const caller = entries.length ? facts.get("identity", null) : undefined;
  return caller && entries.find((it) => principalId(it.principalARN) === principalId(caller.arn));
}

export const isAdminPolicy = (arn: string): boolean => /\/AmazonEKS(Cluster)?AdminPolicy$/.test(arn);

/** The keys of the entries without which the Kubernetes API may refuse whoever applies the file. */
export function apiAccessKeys(ctx: Context): string[] {
  const own = callersEntry(ctx);
  const admins = ctx.facts.online
    ? []
    : ctx.spec.accessConfig.accessEntries.filter((it) => it.accessPolicies.some((it) => isAdminPolicy(it.policyARN)));
  return (own ? [own] : admins).map((it) => accessKey("accessEntry", it.principalARN));
}
