import { nameInArn, parseArn } from "../core/arn.ts";
import type { Dict } from "../core/data.ts";
import { must } from "../core/error.ts";
import { type Policy, policyOf } from "../core/policy.ts";
import { clusterNamed } from "./eks/common.ts";
import type { Insight } from "./eks/state.ts";
import { iamSlice, newEntity, roleArn } from "./iam/state.ts";
import { type Key, kmsSlice } from "./kms.ts";
import { syncNodes } from "./kubernetes/nodes.ts";
import { type Budget, save } from "./kubernetes/store.ts";
import type { Context } from "./service.ts";

interface InCluster {
  readonly region: string;
  readonly cluster: string;
}

interface Pod {
  readonly name: string;
  readonly namespace?: string;
  readonly node: string;
  readonly labels?: Dict;
  readonly annotations?: Dict;
  /** The kind of its controller, by default `ReplicaSet`. With null it has none. */
  readonly owner?: string | null;
  readonly phase?: string;
}

type Within = <T>(region: string, act: (context: Context) => T | Promise<T>) => Promise<T>;

const REGIONS: Dict = { "aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1", "aws-eusc": "eusc-de-east-1" };

function regionOf(arn: string): string {
  const { region, partition } = must(parseArn(arn), `an ARN in ${arn}`);
  return region || (REGIONS[partition] ?? "us-east-1");
}

const rootOf = (context: Context) => ({ AWS: context.arn("iam", "root") });

/** Makes what keelson never makes, or what a file expects to exist. No fault or policy applies, and nothing is logged. */
export const seeder = (within: Within) => ({
  /** A role that trusts `services`, or else its account. */
  role: (
    arn: string,
    { services, policies = [] }: { services?: readonly string[]; policies?: readonly string[] } = {},
  ) =>
    within(regionOf(arn), (context) => {
      const name = nameInArn(arn);
      const Principal = services ? { Service: services } : rootOf(context);
      const role = {
        ...newEntity("AROA", name, arn.slice(arn.indexOf("/"), -name.length), {}, context),
        trust: policyOf({ Effect: "Allow", Principal, Action: ["sts:AssumeRole", "sts:TagSession"] }),
        maxSessionDuration: 3600,
        attached: [...policies],
        inline: {},
      };
      context.state(iamSlice).roles[name.toLowerCase()] = role;
      return roleArn(role, context);
    }),

  /** A customer-managed policy. */
  policy: (
    arn: string,
    document: Policy = policyOf({ Effect: "Allow", Action: "s3:ListAllMyBuckets", Resource: "*" }),
  ) =>
    within(regionOf(arn), (context) => {
      context.state(iamSlice).policies[arn] = document;
    }),

  /** A key, by default enabled, symmetric and with the default key policy. */
  key: (arn: string, fields: Partial<Omit<Key, "id">> = {}) =>
    within(regionOf(arn), (context) => {
      const policy = policyOf({ Effect: "Allow", Principal: rootOf(context), Action: "kms:*", Resource: "*" });
      context
        .state(kmsSlice)
        .push({ id: nameInArn(arn), state: "Enabled", spec: "SYMMETRIC_DEFAULT", policy, ...fields });
    }),

  /** Replaces the cluster's insights. */
  insights: ({ region, cluster }: InCluster, insights: readonly Insight[]) =>
    within(region, (context) => {
      clusterNamed(cluster, context).insights = [...insights];
    }),

  pod: ({ region, cluster: clusterName }: InCluster, { node, owner = "ReplicaSet", phase = "Running", ...pod }: Pod) =>
    within(region, async (context) => {
      const cluster = clusterNamed(clusterName, context);
      await syncNodes(cluster, context);
      const ownerReferences = owner
        ? [{ apiVersion: "apps/v1", kind: owner, name: pod.name, controller: true }]
        : undefined;
      const metadata = { namespace: "default", ...pod, ownerReferences };
      save(cluster.kubernetes, "pods", { metadata, spec: { nodeName: node }, status: { phase } }, context);
    }),

  /** Adds a disruption budget, or replaces the one of that name. */
  budget: ({ region, cluster }: InCluster, budget: Budget) =>
    within(region, (context) => {
      const { budgets } = clusterNamed(cluster, context).kubernetes;
      const index = budgets.findIndex(({ name, namespace }) => name === budget.name && namespace === budget.namespace);
      budgets[index < 0 ? budgets.length : index] = { ...budget, evictedAt: [] };
    }),
});

export type Seeder = ReturnType<typeof seeder>;
