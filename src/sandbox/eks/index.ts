import type * as Eks from "@aws-sdk/client-eks";
import { parseArn } from "../../core/arn.ts";
import type { Dict } from "../../core/data.ts";
import { type Context, type Handler, lookUp, refuse, type Service, type Slice } from "../service.ts";
import { withoutKeys } from "../tags.ts";
import { accessOperations } from "./access.ts";
import { addonOperations, advanceAddon } from "./addons.ts";
import { advanceCapability, capabilityOperations } from "./capabilities.ts";
import { catalogueOperations } from "./catalogue.ts";
import { afterClusterUpdate, clusterUpdateOperations } from "./cluster-updates.ts";
import { advanceCluster, clusterOperations } from "./clusters.ts";
import { advanceFargateProfile, fargateOperations } from "./fargate.ts";
import { identityProviderOperations, settleIdentityProvider } from "./identity-providers.ts";
import { afterNodegroupUpdate, nodegroupUpdateOperations } from "./nodegroup-updates.ts";
import { advanceNodegroup, nodegroupOperations } from "./nodegroups.ts";
import { podIdentityOperations } from "./pod-identities.ts";
import { eksTags } from "./refusals.ts";
import { type Cluster, type Clusters, clustersSlice, type Step, type Target, type Transition } from "./state.ts";
import { updateOperations } from "./updates.ts";
import { DescribeClusterVersions } from "./versions.ts";

const viewOf = (cluster: Cluster, { nodegroupName, addonName, capabilityName }: Target) =>
  lookUp(cluster.nodegroups, nodegroupName)?.view ??
  lookUp(cluster.addons, addonName) ??
  lookUp(cluster.capabilityViews ?? {}, capabilityName) ??
  cluster.view;

function showUpdate(cluster: Cluster, { name }: Transition) {
  const update = cluster.updates[name];
  if (update && cluster.view.status !== "DELETING") viewOf(cluster, update).status = "UPDATING";
}

async function endUpdate(cluster: Cluster, { name }: Transition, context: Context) {
  const update = cluster.updates[name];
  if (!update || cluster.view.status === "DELETING") return;
  const { failure, addonName, nodegroupName } = update;
  const view = viewOf(cluster, update);
  update.view.status = failure ? "Failed" : "Successful";
  update.view.errors = failure ? [failure] : [];
  // Only an add-on's own status tells of a failure.
  view.status = failure && addonName ? "UPDATE_FAILED" : "ACTIVE";
  if (addonName)
    view.health = { issues: failure ? [{ code: "AdmissionRequestDenied", message: failure.errorMessage }] : [] };
  settleIdentityProvider(cluster, update);
  if (failure) return;
  // In a patch, null clears a field, because undefined would not survive being saved.
  for (const [field, value] of Object.entries(update.patch)) Object.assign(view, { [field]: value ?? undefined });
  if (view.modifiedAt) view.modifiedAt = context.now;
  if (nodegroupName) await afterNodegroupUpdate(cluster, update, context);
  else if (!addonName && !update.capabilityName) await afterClusterUpdate(cluster, update, context);
}

const STEPS: Readonly<
  Record<Step, (cluster: Cluster, transition: Transition, context: Context) => void | Promise<void>>
> = {
  cluster: advanceCluster,
  nodegroup: advanceNodegroup,
  addon: advanceAddon,
  fargateProfile: advanceFargateProfile,
  capability: advanceCapability,
  updateShows: showUpdate,
  updateEnds: endUpdate,
};

const slice: Slice<Clusters, Transition> = {
  ...clustersSlice,
  async happen(transition, context: Context) {
    const cluster = lookUp(context.state(clustersSlice), transition.cluster);
    if (cluster?.id === transition.clusterId) await STEPS[transition.step](cluster, transition, context);
  },
};

/** Everything in a cluster that has an ARN and tags. */
function taggablesOf(cluster: Cluster): (readonly [arn: string | undefined, holder: { tags: Dict }])[] {
  const { view, identityProvider } = cluster;
  return [
    [view.arn, view],
    ...Object.values(cluster.nodegroups).map((it) => [it.view.nodegroupArn, it.view] as const),
    ...Object.values(cluster.addons).map((it) => [it.addonArn, it] as const),
    ...Object.values(cluster.fargateProfiles).map((it) => [it.fargateProfileArn, it] as const),
    ...Object.values(cluster.capabilityViews ?? {}).map((it) => [it.arn, it] as const),
    ...Object.values(cluster.accessEntries).map((it) => [it.view.accessEntryArn, it.view] as const),
    ...Object.values(cluster.podIdentities).map((it) => [it.associationArn, it] as const),
    ...(identityProvider ? [[identityProvider.identityProviderConfigArn, identityProvider] as const] : []),
  ];
}

export function findTaggable(arn: string, context: Context): { tags: Dict } | undefined {
  const cluster = lookUp(context.state(clustersSlice), parseArn(arn)?.resource.split("/")[1]);
  return cluster && taggablesOf(cluster).find(([own]) => own === arn)?.[1];
}

const taggable = ({ resourceArn = "" }: Eks.ListTagsForResourceRequest, context: Context) =>
  findTaggable(resourceArn, context) ?? refuse("NotFoundException", `Resource ${resourceArn} was not found.`, 404);

const tagOperations: Readonly<Record<string, Handler>> = {
  ListTagsForResource: (input: Eks.ListTagsForResourceRequest, context: Context) => ({
    tags: taggable(input, context).tags,
  }),

  TagResource(input: Eks.TagResourceRequest, context: Context) {
    const holder = taggable(input, context);
    if (!Object.keys(input.tags ?? {}).length) refuse("BadRequestException", "At least one tag is required.");
    holder.tags = eksTags(input.tags, holder.tags);
  },

  UntagResource(input: Eks.UntagResourceRequest, context: Context) {
    const holder = taggable(input, context);
    if (!input.tagKeys?.length) refuse("BadRequestException", "At least one tag key is required.");
    holder.tags = withoutKeys(holder.tags, input.tagKeys);
  },
};

export const eks: Service = {
  name: "eks",
  slices: [slice],
  operations: {
    DescribeClusterVersions,
    ...clusterOperations,
    ...clusterUpdateOperations,
    ...updateOperations,
    ...nodegroupOperations,
    ...nodegroupUpdateOperations,
    ...catalogueOperations,
    ...addonOperations,
    ...fargateOperations,
    ...accessOperations,
    ...podIdentityOperations,
    ...identityProviderOperations,
    ...capabilityOperations,
    ...tagOperations,
  },
};
