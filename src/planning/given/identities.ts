// The roles, users and profiles that a file names.

import type { ClusterSpec } from "../../config/spec.ts";
import { nameInArn, partitionOf } from "../../core/arn.ts";
import type { Existing, GivenPrincipal } from "../../core/given.ts";
import { CAPABILITY_SERVICE } from "../../model/kinds/capability.ts";

const CLUSTER = ["AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"];
const AUTO_MODE = ["Compute", "BlockStorage", "LoadBalancing", "Networking"].map((it) => `AmazonEKS${it}Policy`);
const NODE = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];

const used = (arn: string | undefined, use: Omit<GivenPrincipal, "arn"> = {}) => (arn ? [{ arn, ...use }] : []);

export function identitiesIn(spec: ClusterSpec): Pick<Existing, "principals" | "profiles"> {
  const { iam, addons, autoModeConfig: autoMode, capabilities = [] } = spec;
  const groups = [...spec.managedNodeGroups, ...spec.nodeGroups].map((it) => it.iam);
  const pods = [iam, ...addons].flatMap((it) => it.podIdentityAssociations);
  const ec2 = `ec2.amazonaws.com${partitionOf(spec.metadata.region).id === "aws-cn" ? ".cn" : ""}`;
  const node = { service: ec2, policies: NODE };
  const fargate = { service: "eks-fargate-pods.amazonaws.com", policies: ["AmazonEKSFargatePodExecutionRolePolicy"] };
  const profiles = groups.flatMap(({ instanceProfileARN: arn, instanceRoleARN }) =>
    arn
      ? {
          arn,
          roleArn: instanceRoleARN ?? arn.replace(/:instance-profile\/.*/, `:role/${nameInArn(arn).slice(0, 64)}`),
        }
      : [],
  );
  const principals = [
    used(iam.serviceRoleARN, {
      service: "eks.amazonaws.com",
      policies: [...CLUSTER, ...(autoMode.enabled ? AUTO_MODE : [])],
    }),
    used(autoMode.nodeRoleARN, node),
    used(spec.remoteNetworkConfig?.iam.roleARN, { ...node, service: "ssm.amazonaws.com" }),
    used(iam.fargatePodExecutionRoleARN, fargate),
    ...spec.fargateProfiles.map((it) => used(it.podExecutionRoleARN, fargate)),
    ...groups.map((it) => used(it.instanceRoleARN, node)),
    ...profiles.map((it) => used(it.roleArn, node)),
    ...pods.flatMap((it) => [used(it.roleARN, { service: "pods.eks.amazonaws.com" }), used(it.targetRoleARN)]),
    ...iam.serviceAccounts.map(({ attachRoleARN, metadata: { name, namespace } }) =>
      used(attachRoleARN, { pods: { namespace, serviceAccount: name } }),
    ),
    ...addons.map((it) => used(it.serviceAccountRoleARN, { pods: { addon: it.name, ...it.namespaceConfig } })),
    ...capabilities.map((it) => used(it.roleArn, { service: CAPABILITY_SERVICE })),
    ...spec.accessConfig.accessEntries.map((it) => used(it.principalARN, it.type.startsWith("EC2") ? node : {})),
    ...spec.iamIdentityMappings.map((it) => used(it.arn)),
  ].flat();
  return { principals, profiles };
}
