import type { KindInfo } from "../kind-info.ts";

/** Something that Kubernetes made for the cluster. It is never wanted, and is observed only to be destroyed. */
export interface Leftover {
  /** The ids of the VPC, subnets, security groups and target groups that it holds. */
  readonly holds: readonly string[];
}

const leftover = (noun: string): KindInfo<Leftover> => ({
  noun,
  area: "network",
  supplied: "no",
  fields: { holds: "ignore" },
});

// Argo CD would put back the Service or Ingress that asks for it.
export const loadBalancer: KindInfo<Leftover> = { ...leftover("load balancer"), outlives: ["capability"] };
export const targetGroup: KindInfo<Leftover> = { ...leftover("target group"), outlives: ["loadBalancer"] };
export const networkInterface = leftover("network interface");
/** Karpenter would replace it, so it ends after the nodes that Karpenter runs on. */
export const instance: KindInfo<Leftover> = {
  ...leftover("instance"),
  area: "nodes",
  outlives: ["nodes", "fargateProfile"],
};
