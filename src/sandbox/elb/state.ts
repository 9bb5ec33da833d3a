import type { LoadBalancerDescription } from "@aws-sdk/client-elastic-load-balancing";
import type { LoadBalancer, Tag, TargetGroup } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Slice } from "../service.ts";

export interface Entry<T> {
  readonly description: Omit<T, "CreatedTime">;
  readonly tags: Tag[];
  readonly createdAt: number;
}

interface ElbState {
  /** By name. */
  readonly classic: Record<string, Entry<LoadBalancerDescription>>;
  /** By ARN. */
  readonly balancers: Record<string, Entry<LoadBalancer>>;
  readonly targetGroups: Record<string, Entry<TargetGroup>>;
}

/** A deleted balancer lets go of its target groups. */
interface Released {
  readonly balancerArn: string;
}

export const elbSlice: Slice<ElbState, Released> = {
  name: "elb",
  initial: () => ({ classic: {}, balancers: {}, targetGroups: {} }),
  inventory: ({ classic, balancers, targetGroups }) => [
    ...Object.keys(classic).map((name) => ({ type: "elb:load-balancer", id: name, name })),
    ...Object.entries(balancers).map(([id, it]) => ({
      type: "elbv2:load-balancer",
      id,
      name: it.description.LoadBalancerName ?? "",
    })),
    ...Object.entries(targetGroups).map(([id, it]) => ({
      type: "elbv2:target-group",
      id,
      name: it.description.TargetGroupName ?? "",
    })),
  ],
  happen({ balancerArn }, context) {
    for (const { description } of Object.values(context.state(elbSlice).targetGroups))
      description.LoadBalancerArns = description.LoadBalancerArns?.filter((arn) => arn !== balancerArn);
  },
};
