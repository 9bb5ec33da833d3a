import type * as Eks from "@aws-sdk/client-eks";
import { MINUTE } from "../../core/clock.ts";
import type { Context } from "../service.ts";
import { idleCluster } from "./cluster-updates.ts";
import { checkName, eksTags, inUse, invalid, need, notFound } from "./refusals.ts";
import { idempotent, listed } from "./replies.ts";
import { type Cluster, childArn, clusterNamed, type Update } from "./state.ts";
import { startUpdate } from "./updates.ts";

const providerOf = ({ identityProvider }: Cluster, asked: Eks.IdentityProviderConfig | undefined) =>
  identityProvider && asked?.type === "oidc" && identityProvider.identityProviderConfigName === asked.name
    ? identityProvider
    : notFound(`No identity provider config found for name: ${asked?.name}.`);

export function settleIdentityProvider(cluster: Cluster, { view: { type }, failure }: Update): void {
  const associating = type === "AssociateIdentityProviderConfig";
  if (!cluster.identityProvider || (!associating && type !== "DisassociateIdentityProviderConfig")) return;
  if (failure ? !associating : associating) cluster.identityProvider.status = "ACTIVE";
  else delete cluster.identityProvider;
}

const start = (cluster: Cluster, type: Eks.UpdateType, context: Context) =>
  startUpdate(cluster, {}, { type, ms: 10 * MINUTE, patch: {} }, context);

function associate(input: Eks.AssociateIdentityProviderConfigRequest, context: Context) {
  const cluster = idleCluster(input.clusterName, context);
  const oidc = need(input.oidc, "oidc");
  const name = checkName(oidc.identityProviderConfigName, "identityProviderConfigName", 100);
  need(oidc.clientId, "clientId");
  if (!oidc.issuerUrl?.startsWith("https://")) invalid("The issuerUrl must begin with https://");
  if ([oidc.usernamePrefix, oidc.groupsPrefix].some((it) => it?.includes("system:")))
    invalid("A prefix can't contain system:");
  if (cluster.identityProvider) inUse("The cluster already has an OIDC identity provider config associated");
  cluster.identityProvider = {
    ...oidc,
    identityProviderConfigName: name,
    identityProviderConfigArn: childArn("identityproviderconfig", cluster, `oidc/${name}`, context),
    clusterName: cluster.view.name,
    status: "CREATING",
    tags: eksTags(input.tags),
  };
  return start(cluster, "AssociateIdentityProviderConfig", context);
}

function disassociate(input: Eks.DisassociateIdentityProviderConfigRequest, context: Context) {
  const cluster = idleCluster(input.clusterName, context);
  providerOf(cluster, input.identityProviderConfig).status = "DELETING";
  return start(cluster, "DisassociateIdentityProviderConfig", context);
}

export const identityProviderOperations = {
  AssociateIdentityProviderConfig: idempotent("update", associate),
  DisassociateIdentityProviderConfig: idempotent("update", disassociate),

  DescribeIdentityProviderConfig: (input: Eks.DescribeIdentityProviderConfigRequest, context: Context) => ({
    identityProviderConfig: {
      oidc: providerOf(clusterNamed(input.clusterName, context), input.identityProviderConfig),
    },
  }),

  ListIdentityProviderConfigs(input: Eks.ListIdentityProviderConfigsRequest, context: Context) {
    const name = clusterNamed(input.clusterName, context).identityProvider?.identityProviderConfigName;
    return listed("identityProviderConfigs", name ? [{ type: "oidc", name }] : [], input, context);
  },
};
