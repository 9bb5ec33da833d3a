// What other EKS clusters name. EKS has no way to ask who uses a role, so each cluster is read, once for each look.
import type { Cluster } from "@aws-sdk/client-eks";
import { groupBy, unique } from "../../core/data.ts";
import { principalId } from "../../model/kinds/iam.ts";
import { infoOf } from "../../model/kinds.ts";
import { isRemovable } from "../../model/resource.ts";
import type { Aws } from "../aws.ts";
import type { Survey } from "../driver.ts";
import { listAssociations } from "../drivers/access/pod-identity.ts";
import { capabilitiesOf } from "../drivers/cluster/capability.ts";
import { profilesOf } from "../drivers/cluster/fargate-profile.ts";
import { present } from "../drivers/network/filters.ts";
import { describeNodegroup } from "../drivers/nodes/nodegroup-state.ts";

/** Something in a cluster, and the roles and launch templates that it names. */
interface ClusterPart {
  readonly label: string;
  readonly names: readonly (string | undefined)[];
}

const readEach = async <N, T>(names: readonly N[], read: (name: N) => Promise<T | undefined>): Promise<T[]> =>
  (await Promise.all(names.map(read))).filter((it) => it !== undefined);

const PARTS = {
  nodegroup: async (aws: Aws, clusterName: string) =>
    readEach(await aws.list("eks:ListNodegroups", { clusterName }, (page) => page.nodegroups), async (name) => {
      const it = await describeNodegroup(aws, clusterName, name);
      return it && { label: name, names: [it.nodeRole, it.launchTemplate?.id] };
    }),
  fargateProfile: async (aws: Aws, cluster: string) =>
    (await profilesOf(aws, cluster)).map(({ name, props }) => ({ label: name, names: [props.roleArn] })),
  capability: async (aws: Aws, cluster: string) =>
    (await capabilitiesOf(aws, cluster)).map(({ name, props }) => ({ label: name, names: [props.roleArn] })),
  addon: async (aws: Aws, clusterName: string) =>
    readEach(await aws.list("eks:ListAddons", { clusterName }, (page) => page.addons), async (addonName) => {
      const it = (await aws.find("eks:DescribeAddon", { clusterName, addonName }))?.addon;
      return it && { label: addonName, names: [it.serviceAccountRoleArn] };
    }),
  podIdentity: async (aws: Aws, clusterName: string) =>
    readEach(await listAssociations(aws, clusterName), async ({ associationId }) => {
      const it = (await aws.find("eks:DescribePodIdentityAssociation", { clusterName, associationId }))?.association;
      return it && { label: `${it.namespace}/${it.serviceAccount}`, names: [it.roleArn, it.targetRoleArn] };
    }),
} satisfies Record<string, (aws: Aws, cluster: string) => Promise<ClusterPart[]>>;

export type PartKind = keyof typeof PARTS;

async function readClusters({ aws, owner }: Survey, region: string): Promise<Cluster[]> {
  const there = aws.inRegion(region);
  const all = await there.list("eks:ListClusters", {}, (page) => page.clusters);
  const names = all.filter((name) => region !== owner.region || name !== owner.name);
  return readEach(names, async (name) => (await there.find("eks:DescribeCluster", { name }))?.cluster);
}

export const otherClusters = (survey: Survey, region = survey.owner.region): Promise<Cluster[]> =>
  survey.once(readClusters, region);

/** By `principalId`, which leaves an id as it is. */
type Index = ReadonlyMap<string, readonly { readonly label: string }[]>;

function indexOf(parts: readonly ClusterPart[]): Index {
  const uses = parts.flatMap(({ label, names }) =>
    unique(present(names).map(principalId)).map((id) => ({ id, label })),
  );
  return groupBy(uses, (it) => it.id);
}

/** What was added to our own cluster with another tool. A destroy takes that with it. */
async function guestParts(survey: Survey, kind: PartKind): Promise<ClusterPart[]> {
  if (survey.destroying) return [];
  return (await survey.get(kind))
    .filter((it) => !isRemovable(it) && !it.details?.ownerArn)
    .map(({ name, props }) => ({
      label: `${infoOf(kind).noun} ${name}`,
      names: [props.roleArn, "templateId" in props ? props.templateId : undefined],
    }));
}

async function readIndex(survey: Survey, kind: PartKind | "cluster", region: string): Promise<Index> {
  const isHome = region === survey.owner.region;
  const parts = (await otherClusters(survey, region)).map(async (it): Promise<ClusterPart[]> => {
    const cluster = `cluster ${it.name}${isHome ? "" : ` in ${region}`}`;
    if (kind === "cluster") return [{ label: cluster, names: [it.roleArn, it.computeConfig?.nodeRoleArn] }];
    // EKS refuses these calls until a cluster is up, and it has no parts until then.
    if (it.status === "CREATING" || it.status === "FAILED" || it.status === "DELETING") return [];
    const inside = await PARTS[kind](survey.aws.inRegion(region), it.name ?? "");
    return inside.map(({ label, names }) => ({ label: `${infoOf(kind).noun} ${label} of ${cluster}`, names }));
  });
  const guests = isHome && kind !== "cluster" ? guestParts(survey, kind) : [];
  return indexOf((await Promise.all([...parts, guests])).flat());
}

/** The clusters, or their parts of these kinds, that name a role's ARN or a launch template's id. */
export async function eksUsers(
  survey: Survey,
  id: string,
  kinds: readonly (PartKind | "cluster")[],
  regions: readonly string[] = [survey.owner.region],
): Promise<string[]> {
  const indexes = regions.flatMap((region) => kinds.map((kind) => survey.once(readIndex, kind, region)));
  return (await Promise.all(indexes)).flatMap((index) => index.get(principalId(id))?.map((it) => it.label) ?? []);
}
