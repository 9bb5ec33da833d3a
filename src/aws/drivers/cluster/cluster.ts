import { must } from "../../../core/error.ts";
import { CLUSTER_KEY } from "../../../model/resource.ts";
import type { Aws } from "../../aws.ts";
import { type Driver, found, inEks, step } from "../../driver.ts";
import { progressOf, updateProgress } from "../../progress.ts";
import { EKS_STATUS, problemOf } from "../eks-status.ts";
import { attrsOf, creationOf, propsOf } from "./cluster-shape.ts";
import { updateSteps } from "./cluster-updates.ts";

async function describe(aws: Aws, name: string) {
  const it = (await aws.find("eks:DescribeCluster", { name }))?.cluster;
  if (!it) return undefined;
  return {
    id: must(it.arn, "the cluster's ARN"),
    key: CLUSTER_KEY,
    name,
    props: propsOf(it),
    attrs: attrsOf(it),
    tags: it.tags,
    status: EKS_STATUS[it.status ?? "PENDING"],
    state: it.status,
    problem: problemOf(it.health),
  };
}

export const cluster: Driver<"cluster"> = {
  ...inEks("cluster"),
  reads: ["eks:DescribeCluster", "eks:DescribeUpdate", "eks:ListClusters"],
  essential: true,

  async observe(survey) {
    const it = await describe(survey.aws, survey.owner.name);
    return it ? [found(survey, "cluster", it)] : [];
  },

  create: ({ props, tags }) => [
    step(
      "create the control plane",
      "eks:CreateCluster",
      { ...creationOf(props), tags },
      {
        yields: ({ cluster = {} }) => ({ ...attrsOf(cluster), id: cluster.arn }),
        until: "ready",
        lane: "cluster",
        seconds: 540,
      },
    ),
  ],

  update: (want, have, changed) => updateSteps(want.props, have.props, changed),

  remove: ({ props: { name } }) => [
    step("delete the control plane", "eks:DeleteCluster", { name }, { until: "gone", lane: "cluster", seconds: 180 }),
  ],

  poll: async (aws, { props: { name }, attrs: { updateId } }, until) =>
    until === "updated" ? updateProgress(aws, { name, updateId }) : progressOf(await describe(aws, name), until),
};
