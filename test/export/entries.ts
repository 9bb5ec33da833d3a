import { clusterFile } from "../support/world.ts";

export const entryFor = (principalARN, policy = "ClusterAdmin") => ({
  principalARN,
  accessPolicies: [
    { policyARN: `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${policy}Policy`, accessScope: { type: "cluster" } },
  ],
});

export const withEntries = (...accessEntries) => clusterFile({ accessConfig: { accessEntries } });
