import { inUse } from "../../config/rules/common.ts";
import { needingAccessEntries } from "../../config/rules/identity.ts";
import type { AccessEntrySpec, IdentityMappingSpec } from "../../config/spec.ts";
import type { Path } from "../../core/diagnostic.ts";
import { must } from "../../core/error.ts";
import { accessKey } from "../../model/access-key.ts";
import { IDENTITY_PROVIDER_KEY } from "../../model/kinds/access.ts";
import { principalId, withoutPath } from "../../model/kinds/iam.ts";
import type { AuthMapping } from "../../model/kinds/kubernetes.ts";
import { type Part, type Resource, resource } from "../../model/resource.ts";
import { type Context, clusterRef } from "../context.ts";
import { modeOf, realArn } from "./principals.ts";

/** Where the file has an entry for the creator, that entry alone says what the creator may do. */
export function creatorAdmin({ spec, facts }: Context): boolean {
  const { bootstrapClusterCreatorAdminPermissions: bootstrap, accessEntries } = spec.accessConfig;
  const caller = facts.get("identity", null)?.arn;
  return bootstrap && !(caller && accessEntries.some((it) => principalId(it.principalARN) === principalId(caller)));
}

function refuseWithoutEntries({ spec, report }: Context): void {
  for (const field of inUse(needingAccessEntries(spec))) {
    report("needs-access-entries", {
      message: `${field} needs access entries, and the cluster's authentication mode, CONFIG_MAP, has none.`,
      fix: "Set accessConfig.authenticationMode to API_AND_CONFIG_MAP or API.",
      path: field.split("."),
    });
  }
}

export const policiesOf = (asked: AccessEntrySpec["accessPolicies"]) =>
  asked.map((it) => ({ arn: it.policyARN, namespaces: it.accessScope.namespaces }));

function entries(ctx: Context): Resource[] {
  const declared = ctx.spec.accessConfig.accessEntries;
  if (modeOf(ctx) === "CONFIG_MAP") {
    refuseWithoutEntries(ctx);
    return [];
  }
  return declared.map((it, index) => {
    const props = {
      cluster: clusterRef("name"),
      principalArn: realArn(ctx, it.principalARN),
      type: it.type,
      username: it.kubernetesUsername,
      groups: it.kubernetesGroups,
      policies: policiesOf(it.accessPolicies),
    };
    return resource("accessEntry", it.principalARN, props, {
      key: accessKey("accessEntry", it.principalARN),
      tags: ctx.spec.metadata.tags,
      path: ["accessConfig", "accessEntries", index],
    });
  });
}

function mapping({ arn, account, username, groups }: IdentityMappingSpec, path: Path): Resource<"authMapping"> {
  const principal = arn ? withoutPath(arn) : must(account, "an ARN or an account");
  const list: AuthMapping["list"] = arn ? (arn.includes(":role/") ? "mapRoles" : "mapUsers") : "mapAccounts";
  const props = { cluster: clusterRef("name"), list, principal, username, groups };
  return resource("authMapping", principal, props, { key: accessKey("authMapping", principal), path });
}

function mappings(ctx: Context): Resource[] {
  const declared = ctx.spec.iamIdentityMappings;
  if (declared.length && modeOf(ctx) === "API") {
    ctx.report("aws-auth-off", {
      message:
        "In the authentication mode API the cluster does not read aws-auth, so iamIdentityMappings grant nothing.",
      fix: "Move them to accessConfig.accessEntries.",
      path: ["iamIdentityMappings"],
    });
  }
  const rows = new Map<string, Resource<"authMapping">>();
  for (const [index, it] of declared.entries()) {
    const row = mapping(it, ["iamIdentityMappings", index]);
    const repeated = rows.has(row.key);
    if (repeated) {
      ctx.report("mapping-repeated", {
        message: `${row.name} is mapped twice. Only the ${it.noDuplicateARNs ? "earlier" : "later"} mapping counts.`,
        fix: "Merge the two.",
        path: row.path,
      });
    }
    if (!(repeated && it.noDuplicateARNs)) rows.set(row.key, row);
  }
  if (modeOf(ctx) !== "API") return [...rows.values()];
  // A row that is written stays as it is while the file has it, which tells the lock-out guard that it is still meant.
  const written = ctx.facts.all("authMapping").filter((it) => it.ownership === "ours");
  const live = new Map(written.map(({ props }) => [accessKey("authMapping", props.principal), props]));
  return [...rows.values()].flatMap((row) => {
    const props = live.get(row.key);
    return props ? { ...row, props: { ...props, cluster: row.props.cluster } } : [];
  });
}

function identityProviders(ctx: Context): Resource[] {
  const [first, second] = ctx.spec.identityProviders;
  if (second) {
    ctx.report("identity-providers-too-many", {
      message: "EKS allows one OIDC identity provider for each cluster.",
      fix: `Remove ${second.name}.`,
      path: ["identityProviders", 1],
    });
  }
  if (!first) return [];
  const { type: _, issuerURL, clientID, tags, ...settings } = first;
  const props = { ...settings, cluster: clusterRef("name"), issuerUrl: issuerURL, clientId: clientID };
  return [
    resource("identityProvider", first.name, props, {
      key: IDENTITY_PROVIDER_KEY,
      tags: { ...ctx.spec.metadata.tags, ...tags },
      path: ["identityProviders", 0],
    }),
  ];
}

/** The people and tools that the file lets into the cluster. */
export const access = (ctx: Context): Part => ({
  resources: [...entries(ctx), ...mappings(ctx), ...identityProviders(ctx)],
});
