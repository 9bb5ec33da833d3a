import type * as Eks from "@aws-sdk/client-eks";
import { parseDocument } from "yaml";
import { SECOND } from "../../core/clock.ts";
import { isRecord, unique, without } from "../../core/data.ts";
import { type Context, lookUp } from "../service.ts";
import { canRunPods } from "./addon-health.ts";
import { schemaBreaches } from "./addon-schemas.ts";
import { defaultVersion, findOffer, isCompatible, originOf } from "./catalogue.ts";
import { addPodIdentity, checkPodRole, findPodIdentity } from "./pod-identities.ts";
import { passedRole } from "./references.ts";
import { checkChoice, eksTags, inUse, invalid, need, notFound } from "./refusals.ts";
import { dated, idempotent, listed, seenIn } from "./replies.ts";
import {
  type Addon,
  type Cluster,
  childArn,
  clusterNamed,
  runningCluster,
  schedule,
  type Transition,
} from "./state.ts";
import { checkIdle, forgetUpdates, startUpdate } from "./updates.ts";

const addonOf = (cluster: Cluster, name: string | undefined, among = cluster.addons) =>
  lookUp(among, name) ?? notFound(`No addon: ${name} found in cluster: ${cluster.view.name}`);

const namespaceOf = (addon: Addon) => addon.namespaceConfig?.namespace ?? "";

const seen = ({ addons }: Cluster, context: Context) => seenIn(addons, (it) => it.addonArn, context);

async function checkRequest(input: Eks.UpdateAddonRequest, namespace: string, cluster: Cluster, context: Context) {
  const name = need(input.addonName, "addonName");
  const { addonVersion, configurationValues, serviceAccountRoleArn: roleArn, podIdentityAssociations = [] } = input;
  checkChoice(input.resolveConflicts, "resolveConflicts", ["NONE", "OVERWRITE", "PRESERVE"]);
  if (addonVersion !== undefined && !isCompatible(name, addonVersion, cluster.view.version, context))
    invalid("Addon version specified is not supported");
  const values = configurationValues ? parseDocument(configurationValues) : undefined;
  if (values && (values.errors.length || !isRecord(values.toJS())))
    invalid("ConfigurationValue provided in request is not supported: it must be a JSON or YAML object");
  const breaches = values ? schemaBreaches(name, values.toJS()).join(", ") : "";
  if (breaches)
    invalid(
      `ConfigurationValue provided in request is not supported: Json schema validation failed with error: [${breaches}]`,
    );
  if (roleArn && !(await passedRole(roleArn, context))) invalid(`Role ${roleArn} does not exist`);
  const [known] = findOffer(name, context)?.identity ?? [];
  for (const { serviceAccount, roleArn } of podIdentityAssociations) {
    if (!known) invalid("Pod Identity feature is not supported for addon version");
    if (serviceAccount !== known)
      invalid(`Service account ${serviceAccount} in pod identity configuration is not supported for addon ${name}`);
    await checkPodRole(roleArn, context);
    const existing = findPodIdentity(cluster, namespace, serviceAccount);
    if (existing && (!existing.ownerArn || existing.ownerArn !== lookUp(cluster.addons, name)?.addonArn))
      inUse(`Association already exists: ${existing.associationId}`);
  }
}

const ownedBy = (cluster: Cluster, addon: Addon) =>
  Object.values(cluster.podIdentities).filter((it) => it.ownerArn === addon.addonArn);

function setIdentities(cluster: Cluster, addon: Addon, wanted: Eks.AddonPodIdentityAssociations[], context: Context) {
  const namespace = namespaceOf(addon);
  const kept = wanted.map(({ serviceAccount = "", roleArn }) =>
    Object.assign(
      findPodIdentity(cluster, namespace, serviceAccount) ??
        addPodIdentity(cluster, { namespace, serviceAccount, ownerArn: addon.addonArn, tags: {} }, context),
      { roleArn },
    ),
  );
  for (const { associationId } of without(ownedBy(cluster, addon), kept)) delete cluster.podIdentities[associationId];
}

function shown(cluster: Cluster, addon: Addon): Addon {
  const arns = ownedBy(cluster, addon).map((it) => it.associationArn);
  return { ...addon, podIdentityAssociations: arns.length ? arns : undefined };
}

/** The sandbox renders no chart, so a release or any object of that name stands for it. */
const hasCertManager = ({ addons, selfManaged, kubernetes }: Cluster) =>
  [
    ...Object.keys(addons),
    ...selfManaged,
    ...Object.values(kubernetes.others ?? {}).flatMap(Object.keys),
    ...(kubernetes.deployments ?? []).map((it) => it.name),
  ].some((it) => it.includes("cert-manager"));

function issueOf(cluster: Cluster, name: string, doomed: boolean | undefined): Eks.AddonIssue | undefined {
  if (doomed) return { code: "AdmissionRequestDenied", message: "An admission webhook denied the request." };
  if (cluster.selfManaged.includes(name))
    return {
      code: "ConfigurationConflict",
      message: "Conflicts found when trying to apply. Will not continue due to resolve conflicts mode.",
    };
  return ["adot", "amazon-sagemaker-hyperpod-training-operator"].includes(name) && !hasCertManager(cluster)
    ? { code: "K8sResourceNotFound", message: "cert-manager is not installed on this cluster." }
    : undefined;
}

export function advanceAddon(cluster: Cluster, { name, from, doomed }: Transition, context: Context): void {
  const addon = lookUp(cluster.addons, name);
  if (!addon || addon.status !== from) return;
  if (from === "DELETING") {
    setIdentities(cluster, addon, [], context);
    forgetUpdates(cluster, { addonName: name });
    delete cluster.addons[name];
  } else {
    const issue = issueOf(cluster, name, doomed);
    addon.status = issue ? "CREATE_FAILED" : "ACTIVE";
    if (issue) addon.health = { issues: [issue] };
  }
}

export const addonOperations = {
  CreateAddon: idempotent("addon", async (input: Eks.CreateAddonRequest, context) => {
    const cluster = runningCluster(input.clusterName, context);
    const name = need(input.addonName, "addonName");
    const offer =
      findOffer(name, context) ??
      invalid(`Addon ${name} specified is not supported in ${cluster.view.version} kubernetes version`);
    if (input.resolveConflicts === "PRESERVE")
      invalid("Resolve conflicts option PRESERVE is not supported for operation CreateAddon");
    checkIdle(cluster, "create an addon");
    if (lookUp(cluster.addons, name)) inUse("Addon already exists.");
    const namespace = input.namespaceConfig?.namespace ?? offer.namespace ?? "kube-system";
    await checkRequest(input, namespace, cluster, context);
    const addon: Addon = {
      addonName: name,
      clusterName: cluster.view.name,
      addonArn: childArn("addon", cluster, name, context),
      addonVersion: input.addonVersion ?? need(defaultVersion(name, cluster.view.version, context), "addonVersion"),
      status: "CREATING",
      health: { issues: [] },
      serviceAccountRoleArn: input.serviceAccountRoleArn,
      configurationValues: input.configurationValues || undefined,
      namespaceConfig: { namespace },
      tags: eksTags(input.tags),
      createdAt: context.now,
      modifiedAt: context.now,
      ...originOf(offer),
    };
    cluster.addons[name] = addon;
    context.fresh(addon.addonArn);
    if (input.resolveConflicts === "OVERWRITE") cluster.selfManaged = without(cluster.selfManaged, [name]);
    setIdentities(cluster, addon, input.podIdentityAssociations ?? [], context);
    schedule(context, 30 * SECOND, cluster, { step: "addon", name, from: "CREATING", doomed: context.doomed() });
    return shown(cluster, addon);
  }),

  UpdateAddon: idempotent("update", async (input: Eks.UpdateAddonRequest, context) => {
    const cluster = runningCluster(input.clusterName, context);
    const addon = addonOf(cluster, input.addonName);
    const { addonName } = addon;
    checkIdle(cluster, "update", { addonName });
    if (["CREATING", "CREATE_FAILED", "DELETING"].includes(addon.status))
      inUse(`Addon ${addonName} cannot be updated as it is currently in ${addon.status} state`);
    await checkRequest(input, namespaceOf(addon), cluster, context);
    if (input.podIdentityAssociations) setIdentities(cluster, addon, input.podIdentityAssociations, context);
    // A role that is not sent again is dropped.
    const patch = {
      addonVersion: input.addonVersion ?? addon.addonVersion,
      serviceAccountRoleArn: input.serviceAccountRoleArn || null,
      configurationValues: (input.configurationValues ?? addon.configurationValues) || null,
    };
    return startUpdate(cluster, { addonName }, { type: "AddonUpdate", ms: 45 * SECOND, patch }, context);
  }),

  async DescribeAddon(input: Eks.DescribeAddonRequest, context: Context) {
    const cluster = clusterNamed(input.clusterName, context);
    const addon = shown(cluster, addonOf(cluster, input.addonName, seen(cluster, context)));
    if (
      addon.status === "ACTIVE" &&
      findOffer(addon.addonName, context)?.needsNodes &&
      !(await canRunPods(cluster, addon, context))
    ) {
      const message =
        "The add-on is unhealthy because all deployments have all pods unscheduled no nodes available to schedule pods";
      addon.status = "DEGRADED";
      addon.health = { issues: [{ code: "InsufficientNumberOfReplicas", message }] };
    }
    return { addon: dated(addon) };
  },

  ListAddons: (input: Eks.ListAddonsRequest, context: Context) =>
    listed("addons", Object.keys(seen(clusterNamed(input.clusterName, context), context)).sort(), input, context),

  DeleteAddon(input: Eks.DeleteAddonRequest, context: Context) {
    const cluster = clusterNamed(input.clusterName, context);
    const addon = addonOf(cluster, input.addonName);
    const name = addon.addonName;
    checkIdle(cluster, "delete", { addonName: name });
    if (addon.status !== "DELETING") schedule(context, 20 * SECOND, cluster, { step: "addon", name, from: "DELETING" });
    if (input.preserve) cluster.selfManaged = unique([...cluster.selfManaged, name]);
    addon.status = "DELETING";
    return { addon: dated(shown(cluster, addon)) };
  },
};
