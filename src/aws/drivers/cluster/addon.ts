import type { Addon as EksAddon } from "@aws-sdk/client-eks";
import { nameInArn } from "../../../core/arn.ts";
import { some, when } from "../../../core/data.ts";
import { must } from "../../../core/error.ts";
import { exactValues, parseAddonValues } from "../../../model/addon-settings.ts";
import type { Addon } from "../../../model/kinds/cluster.ts";
import { ADOPTED_TAG } from "../../../model/ownership.ts";
import { keyOf } from "../../../model/resource.ts";
import type { Aws } from "../../aws.ts";
import { type Driver, found, inEks, type Survey, step } from "../../driver.ts";
import { progressOf, startsUpdate, updateProgress } from "../../progress.ts";
import { EKS_STATUS, problemOf } from "../eks-status.ts";

const address = (it: Pick<Addon, "cluster" | "name">) => ({ clusterName: it.cluster, addonName: it.name });

/** Unless told not to, EKS puts self-managed copies of these in every new cluster. */
const PREINSTALLED = ["vpc-cni", "kube-proxy", "coredns"];
const CONFLICT_FIX = "To have EKS replace what is in the cluster, set resolveConflicts: overwrite on the add-on.";

const hasConflict = (it: EksAddon) => Boolean(it.health?.issues?.some(({ code }) => code === "ConfigurationConflict"));

const issuesOf = (it: EksAddon) => problemOf(it.health) ?? when(it.status === "DEGRADED", "AWS gave no reason.");

const stateOf = (it: EksAddon) => ({
  status: EKS_STATUS[it.status ?? "CREATING"],
  state: it.status,
  problem: hasConflict(it) ? `${problemOf(it.health)} ${CONFLICT_FIX}` : issuesOf(it),
  attrs: { arn: it.addonArn },
});

async function podIdentitiesOf(aws: Aws, { clusterName, podIdentityAssociations = [] }: EksAddon) {
  const replies = await Promise.all(
    podIdentityAssociations.map((arn) =>
      aws.find("eks:DescribePodIdentityAssociation", { clusterName, associationId: nameInArn(arn) }),
    ),
  );
  return replies
    .flatMap((reply) => reply?.association ?? [])
    .map(({ serviceAccount = "", roleArn = "" }) => ({ serviceAccount, roleArn }));
}

/** keelson's own clusters start with none. */
async function hadOwnCopy(survey: Survey, it: EksAddon): Promise<boolean> {
  const adopted = (await survey.get("cluster")).some(({ tags }) => ADOPTED_TAG in tags);
  return hasConflict(it) || (adopted && PREINSTALLED.includes(it.addonName ?? ""));
}

async function describe(survey: Survey, name: string) {
  const cluster = survey.owner.name;
  const it = (await survey.aws.find("eks:DescribeAddon", address({ cluster, name })))?.addon;
  if (!it) return [];
  const text = it.configurationValues;
  const configuration = parseAddonValues(text);
  const props: Addon = {
    cluster,
    name,
    version: it.addonVersion,
    namespace: it.namespaceConfig?.namespace,
    roleArn: it.serviceAccountRoleArn || undefined,
    podIdentities: await podIdentitiesOf(survey.aws, it),
    configuration,
    // Numbers that were sent rounded are no reason to restart an add-on. Its next update corrects them.
    exactValues: text === JSON.stringify(configuration) ? undefined : exactValues(text),
    updateFailed: it.status === "UPDATE_FAILED" || undefined,
  };
  const details = {
    failedTakeover: it.status === "CREATE_FAILED" && (await hadOwnCopy(survey, it)),
    modifiedAt: Number(it.modifiedAt) || undefined,
  };
  const id = must(it.addonArn, "an add-on's ARN");
  return found(survey, "addon", { ...stateOf(it), id, key: keyOf("addon", name), name, props, details, tags: it.tags });
}

/** Its status and EKS's health issues, unless it is active. */
export async function addonTrouble(aws: Aws, props: Addon): Promise<string | undefined> {
  const it = (await aws.find("eks:DescribeAddon", address(props)))?.addon;
  return !it || it.status === "ACTIVE" ? undefined : [it.status, problemOf(it.health)].filter(Boolean).join(": ");
}

// An update that leaves out the role takes it away. EKS refuses an empty one as a cross-account role.
const settingsOf = (it: Addon) => ({
  ...address(it),
  addonVersion: it.version,
  serviceAccountRoleArn: it.roleArn,
  resolveConflicts: it.resolveConflicts,
  configurationValues: it.exactValues ?? (it.configuration && JSON.stringify(it.configuration)),
});

export const addon: Driver<"addon"> = {
  ...inEks("addon"),
  reads: [],
  readsOnceMade: ["eks:ListAddons", "eks:DescribeAddon"],

  async observe(survey) {
    const names = await survey.aws.list("eks:ListAddons", { clusterName: survey.owner.name }, (page) => page.addons);
    return (await Promise.all(names.map((name) => describe(survey, name)))).flat();
  },

  create: ({ props, tags }) => [
    step(
      ["install", props.name, props.version].filter(Boolean).join(" "),
      "eks:CreateAddon",
      {
        ...settingsOf(props),
        // EKS has refused PRESERVE here. For a new add-on it means what NONE does.
        resolveConflicts: props.resolveConflicts === "PRESERVE" ? "NONE" : props.resolveConflicts,
        podIdentityAssociations: some(props.podIdentities),
        namespaceConfig: props.namespace ? { namespace: props.namespace } : undefined,
        tags,
      },
      { yields: ({ addon }) => ({ id: addon?.addonArn, arn: addon?.addonArn }), until: "ready", seconds: 30 },
    ),
  ],

  update: ({ props }, _have, changed) => [
    step(
      changed("version") ? `move ${props.name} to ${props.version}` : `update ${props.name}`,
      "eks:UpdateAddon",
      {
        ...settingsOf(props),
        // Leaving these two out would keep what is there.
        ...(changed("configuration") && !props.configuration && { configurationValues: "{}" }),
        ...(changed("podIdentities") && { podIdentityAssociations: [...props.podIdentities] }),
      },
      { ...startsUpdate, seconds: 45 },
    ),
  ],

  remove: ({ props, details }) => [
    step(
      `remove ${props.name}`,
      "eks:DeleteAddon",
      // After a failed takeover, what runs in the cluster is the self-managed copy, which must stay.
      { ...address(props), preserve: details?.failedTakeover === true },
      { until: "gone", seconds: 15 },
    ),
  ],

  async poll(aws, { props, attrs: { updateId } }, until) {
    if (until === "updated") return updateProgress(aws, { name: props.cluster, addonName: props.name, updateId });
    const it = (await aws.find("eks:DescribeAddon", address(props)))?.addon;
    const broken =
      until === "gone"
        ? it?.status === "DELETE_FAILED"
        : it?.status === "DEGRADED" && it.health?.issues?.some(({ code }) => code !== "InsufficientNumberOfReplicas");
    if (broken) return { state: "failed", cause: problemOf(it?.health) ?? "AWS gave no reason." };
    return progressOf(it && stateOf(it), until);
  },
};
