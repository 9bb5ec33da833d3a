import { must } from "../../../core/error.ts";
import type { FargateProfile } from "../../../model/kinds/cluster.ts";
import { keyOf } from "../../../model/resource.ts";
import type { Aws } from "../../aws.ts";
import { type Driver, found, inEks, step } from "../../driver.ts";
import { progressOf } from "../../progress.ts";
import { EKS_STATUS, problemOf } from "../eks-status.ts";

// EKS creates and deletes one profile of a cluster at a time.
const SERIAL = { lane: "fargate", seconds: 120 };

type Address = Pick<FargateProfile, "cluster" | "name">;
const address = (it: Address) => ({ clusterName: it.cluster, fargateProfileName: it.name });

async function describe(aws: Aws, { cluster, name }: Address) {
  const it = (await aws.find("eks:DescribeFargateProfile", address({ cluster, name })))?.fargateProfile;
  if (!it) return undefined;
  const arn = must(it.fargateProfileArn, "a Fargate profile's ARN");
  const selectors = (it.selectors ?? []).map(({ namespace = "", labels = {} }) => ({ namespace, labels }));
  return {
    id: arn,
    key: keyOf("fargateProfile", name),
    name,
    props: { cluster, name, roleArn: it.podExecutionRoleArn ?? "", subnetIds: it.subnets ?? [], selectors },
    attrs: { arn, name },
    tags: it.tags,
    status: EKS_STATUS[it.status ?? "CREATING"],
    state: it.status,
    problem: problemOf(it.health),
    details: { deleteFailed: it.status === "DELETE_FAILED" },
  };
}

export async function profilesOf(aws: Aws, cluster: string) {
  const names = await aws.list("eks:ListFargateProfiles", { clusterName: cluster }, (it) => it.fargateProfileNames);
  return (await Promise.all(names.map((name) => describe(aws, { cluster, name })))).flatMap((it) => it ?? []);
}

export const fargateProfile: Driver<"fargateProfile"> = {
  ...inEks("fargateprofile"),
  markedBy: "name",
  reads: [],
  readsOnceMade: ["eks:ListFargateProfiles", "eks:DescribeFargateProfile"],

  observe: async (survey) =>
    (await profilesOf(survey.aws, survey.owner.name)).map((it) => found(survey, "fargateProfile", it)),

  create: ({ props, tags }) => [
    step(
      `create ${props.name}`,
      "eks:CreateFargateProfile",
      {
        ...address(props),
        podExecutionRoleArn: props.roleArn,
        subnets: [...props.subnetIds],
        selectors: props.selectors.map(({ namespace, labels }) => ({
          namespace,
          labels: Object.keys(labels).length ? labels : undefined,
        })),
        tags,
      },
      {
        ...SERIAL,
        yields: ({ fargateProfile: it }) => ({
          id: it?.fargateProfileArn,
          arn: it?.fargateProfileArn,
          name: props.name,
        }),
        until: "ready",
      },
    ),
  ],

  remove: ({ props }) => [
    step(`delete ${props.name} and its pods`, "eks:DeleteFargateProfile", address(props), { ...SERIAL, until: "gone" }),
  ],

  async poll(aws, { props }, until) {
    const have = await describe(aws, props);
    return progressOf(have, have?.details.deleteFailed ? "ready" : until);
  },
};
