import type { Dict } from "../../../core/data.ts";
import { clusterTag } from "../../../model/kinds/security.ts";

/** Tags whose value is the name of the cluster that made the resource. */
const NAMING_TAGS = [
  "elbv2.k8s.aws/cluster", // the load balancer controller
  "ingress.k8s.aws/cluster", // its first version
  "eks:eks-cluster-name", // Auto Mode
  "cluster.k8s.amazonaws.com/name", // the VPC CNI
  "KubernetesCluster", // the in-tree provider, before it used the prefix
];

/** For each tag that ties a resource to a cluster, whether it says that `cluster` alone owns it. */
const claims = (cluster: string, tags: Dict): boolean[] =>
  Object.entries(tags).flatMap(([key, value]) => {
    if (key.startsWith(clusterTag(""))) return [key === clusterTag(cluster) && value === "owned"];
    return NAMING_TAGS.includes(key) ? [value === cluster] : [];
  });

/** It is marked as shared, or as another cluster's. */
export const isContested = (cluster: string, tags: Dict): boolean => claims(cluster, tags).includes(false);

export const isMadeFor = (cluster: string, tags: Dict): boolean =>
  claims(cluster, tags).includes(true) && !isContested(cluster, tags);
