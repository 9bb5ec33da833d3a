// Their settings, states and access entries. No controller runs.
import type * as Eks from "@aws-sdk/client-eks";
import { MINUTE } from "../../core/clock.ts";
import { same, without } from "../../core/data.ts";
import { type Context, lookUp } from "../service.ts";
import { addCapabilityEntry, withEntries } from "./access.ts";
import { passedRole, trusts } from "./references.ts";
import { checkChoice, checkName, eksTags, inUse, invalid, need, notFound } from "./refusals.ts";
import { dated, idempotent, listed } from "./replies.ts";
import {
  type Capability,
  type Cluster,
  childArn,
  clusterNamed,
  runningCluster,
  schedule,
  type Transition,
} from "./state.ts";
import { checkIdle, forgetUpdates, startUpdate } from "./updates.ts";

const SERVICE = "capabilities.eks.amazonaws.com";

/** With those of an older sandbox file, which kept only their names. */
export const capabilitiesIn = (cluster: Cluster): Capability[] => [
  ...Object.values(cluster.capabilityViews ?? {}),
  ...(cluster.capabilities ?? []).map(
    (capabilityName): Capability => ({
      capabilityName,
      arn: `${cluster.view.arn.replace(":cluster/", ":capability/")}/kro/${capabilityName}/${cluster.id}`,
      type: "KRO",
      roleArn: cluster.view.roleArn,
      status: "ACTIVE",
      tags: {},
      createdAt: cluster.view.createdAt,
    }),
  ),
];

function capabilityOf({ clusterName, capabilityName }: Eks.DescribeCapabilityRequest, context: Context) {
  const cluster = clusterNamed(clusterName, context);
  const it = capabilitiesIn(cluster).find((one) => one.capabilityName === capabilityName);
  return { cluster, it: it ?? notFound(`No capability found for name: ${capabilityName}.`) };
}

async function checkRole(arn: string, context: Context) {
  const role = await passedRole(arn, context);
  if (trusts(role, SERVICE) && trusts(role, SERVICE, "sts:TagSession")) return;
  invalid(
    `The trust policy for the provided role is invalid. The policy must include sts:AssumeRole and sts:TagSession actions granting access to the AWS service ${SERVICE}`,
  );
}

async function create(input: Eks.CreateCapabilityRequest, context: Context) {
  const cluster = withEntries(runningCluster(input.clusterName, context));
  const capabilityName = checkName(input.capabilityName, "capabilityName", 100);
  const [type, roleArn] = [need(input.type, "type"), need(input.roleArn, "roleArn")];
  checkChoice(type, "type", ["ACK", "ARGOCD", "KRO"]);
  checkChoice(input.deletePropagationPolicy ?? "", "deletePropagationPolicy", ["RETAIN"]);
  const asked = input.configuration?.argoCd;
  if ((type === "ARGOCD") !== Boolean(asked?.awsIdc?.idcInstanceArn))
    invalid("A capability of type ARGOCD needs an IAM Identity Center instance, and no other takes one.");
  await checkRole(roleArn, context);
  const rival = capabilitiesIn(cluster).find((it) => it.capabilityName === capabilityName || it.type === type);
  if (rival) inUse(`Capability ${rival.capabilityName} of type ${rival.type} already exists`);
  const argoCd = asked && {
    ...asked,
    namespace: asked.namespace ?? "argocd",
    awsIdc: { ...asked.awsIdc, idcRegion: asked.awsIdc?.idcRegion ?? context.region },
  };
  const it: Capability = {
    capabilityName,
    clusterName: cluster.view.name,
    arn: childArn("capability", cluster, `${type.toLowerCase()}/${capabilityName}`, context),
    type,
    roleArn,
    configuration: argoCd && { argoCd },
    deletePropagationPolicy: "RETAIN",
    status: "CREATING",
    tags: eksTags(input.tags),
    createdAt: context.now,
  };
  cluster.capabilityViews = { ...cluster.capabilityViews, [capabilityName]: it };
  const next = { step: "capability", name: capabilityName, from: it.status, doomed: context.doomed() } as const;
  schedule(context, 5 * MINUTE, cluster, next);
  return it;
}

function remapped(live: readonly Eks.ArgoCdRoleMapping[], change: Eks.UpdateRoleMappings): Eks.ArgoCdRoleMapping[] {
  const { addOrUpdateRoleMappings: set = [], removeRoleMappings: removed = [] } = change;
  return [...live.filter(({ role }) => !set.some((it) => it.role === role)), ...set].flatMap(
    ({ role, identities = [] }) => {
      const gone = removed.flatMap((it) => (it.role === role && it.identities) || []);
      const kept = identities.filter((identity) => !gone.some((it) => same(it, identity)));
      return kept.length ? { role, identities: kept } : [];
    },
  );
}

async function update(input: Eks.UpdateCapabilityRequest, context: Context) {
  const { cluster, it } = capabilityOf(input, context);
  const target = { capabilityName: it.capabilityName };
  if (it.status !== "ACTIVE") inUse(`Capability ${it.capabilityName} is currently in ${it.status} state`);
  checkIdle(cluster, "update the capability", target);
  const [live, asked] = [it.configuration?.argoCd, input.configuration?.argoCd];
  if (asked && !live) invalid(`A capability of type ${it.type} takes no Argo CD configuration.`);
  if (input.roleArn) await checkRole(input.roleArn, context);
  const argoCd = live && {
    ...live,
    networkAccess: asked?.networkAccess ?? live.networkAccess,
    rbacRoleMappings: remapped(live.rbacRoleMappings ?? [], asked?.rbacRoleMappings ?? {}),
  };
  const patch = { roleArn: input.roleArn ?? it.roleArn, ...(argoCd && { configuration: { argoCd } }) };
  return startUpdate(cluster, target, { type: "CapabilityUpdate", ms: MINUTE, patch }, context);
}

/** The access entry stays when the capability goes. */
export async function advanceCapability(cluster: Cluster, { name, from, doomed }: Transition, context: Context) {
  const it = lookUp(cluster.capabilityViews ?? {}, name);
  if (!it || it.status !== from) return;
  if (from === "DELETING") {
    delete cluster.capabilityViews?.[name];
    forgetUpdates(cluster, { capabilityName: name });
  } else if (doomed) {
    it.status = "CREATE_FAILED";
    it.health = { issues: [{ code: "ClusterUnreachable", message: "The capability cannot reach the cluster." }] };
  } else {
    it.status = "ACTIVE";
    await addCapabilityEntry(cluster, it, context);
  }
}

export const capabilityOperations = {
  CreateCapability: idempotent("capability", create),
  UpdateCapability: idempotent("update", update),

  DescribeCapability: (input: Eks.DescribeCapabilityRequest, context: Context) => ({
    capability: dated(capabilityOf(input, context).it),
  }),

  DeleteCapability(input: Eks.DeleteCapabilityRequest, context: Context) {
    const { cluster, it } = capabilityOf(input, context);
    checkIdle(cluster, "delete the capability", { capabilityName: it.capabilityName });
    cluster.capabilities &&= without(cluster.capabilities, [it.capabilityName]);
    it.status = "DELETING";
    schedule(context, MINUTE, cluster, { step: "capability", name: it.capabilityName, from: it.status });
    return { capability: dated(it) };
  },

  ListCapabilities(input: Eks.ListCapabilitiesRequest, context: Context) {
    const all = capabilitiesIn(clusterNamed(input.clusterName, context));
    const summaries = all.map(({ capabilityName, arn, type, status }) => ({ capabilityName, arn, type, status }));
    return listed("capabilities", summaries, input, context);
  },
};
