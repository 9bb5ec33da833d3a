import { tagSpecs } from "../../src/aws/tags.ts";
import { clusterFile } from "../support/world.ts";

export const smallCluster = (more = {}) =>
  clusterFile({ availabilityZones: ["us-west-2a", "us-west-2b"], vpc: { nat: { gateway: "Disable" } }, ...more });

export const withKarpenter = (version = "1.8.0", more = {}) =>
  smallCluster({ iam: { withOIDC: true }, karpenter: { version, createServiceAccount: true }, ...more });

export const endpointOf = async (it, name = "demo") => (await it.aws("eks:DescribeCluster", { name })).cluster.endpoint;

/** A request as somebody with kubectl would make it. */
export const kube = async (it, method, path, body?) =>
  (await it.sandbox.kubernetes(await endpointOf(it), { method, path, body })).body;

/** Options under which `answer` stands between keelson and the Kubernetes API. */
export const through = (it, answer) => ({
  backend: {
    ...it.sandbox,
    kubernetes: async (endpoint, request) => answer(request, () => it.sandbox.kubernetes(endpoint, request)),
  },
});

export const outOfReach = (it) =>
  through(it, () => {
    throw Object.assign(new Error("connect ETIMEDOUT"), { code: "ETIMEDOUT" });
  });

/** As Karpenter would, in the cluster's subnet and group. */
export async function launchNode(it, tags = { "kubernetes.io/cluster/demo": "owned" }) {
  const { subnetIds, securityGroupIds } = (await it.aws("eks:DescribeCluster", { name: "demo" })).cluster
    .resourcesVpcConfig;
  const Name = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id";
  const { Instances } = await it.aws("ec2:RunInstances", {
    ImageId: (await it.aws("ssm:GetParameter", { Name })).Parameter.Value,
    SubnetId: subnetIds[0],
    SecurityGroupIds: securityGroupIds,
    InstanceType: "m5.large",
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications: tagSpecs("instance", { "karpenter.sh/nodepool": "default", ...tags }),
  });
  return Instances[0].InstanceId;
}
