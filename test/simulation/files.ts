import { configFromObject } from "../../src/api/index.ts";

export const REGION = "us-west-2";
export const NAME = "sim";
export const ADMIN = "arn:aws:iam::444455556666:role/admin";
const ADMIN_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";

/** The things that a user edits between runs. */
export const START = {
  minor: 33,
  managedType: "m6i.large",
  ownType: "m6i.large",
  nat: "Single",
  logs: ["audit"],
  label: "one",
  extraGroup: false,
  serviceAccount: true,
  port: 8125,
};

export const EDITS = {
  upgrade: (it) => ({ ...it, minor: Math.min(36, it.minor + 1) }),
  "upgrade twice": (it) => ({ ...it, minor: Math.min(36, it.minor + 2) }),
  "replace managed nodes": (it) => ({ ...it, managedType: it.managedType === "m6i.large" ? "m5.large" : "m6i.large" }),
  "replace self-managed nodes": (it) => ({ ...it, ownType: it.ownType === "m6i.large" ? "m5.large" : "m6i.large" }),
  "change NAT": (it) => ({ ...it, nat: it.nat === "Single" ? "HighlyAvailable" : "Single" }),
  "change logs": (it) => ({ ...it, logs: it.logs.length === 1 ? ["api", "audit"] : ["audit"] }),
  "change a label": (it) => ({ ...it, label: `${it.label}x` }),
  "add or remove a group": (it) => ({ ...it, extraGroup: !it.extraGroup }),
  "add or remove a service account": (it) => ({ ...it, serviceAccount: !it.serviceAccount }),
  "move a port": (it) => ({ ...it, port: it.port + 1 }),
};

/** A small cluster that still has one of nearly every kind. */
export function fileOf(it, name = NAME) {
  const size = { desiredCapacity: 2, privateNetworking: true };
  const serviceAccount = {
    metadata: { name: "reader", namespace: "shop" },
    attachPolicyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
  };
  return configFromObject([
    {
      apiVersion: "eksctl.io/v1alpha5",
      kind: "ClusterConfig",
      metadata: { name, region: REGION, version: `1.${it.minor}` },
      availabilityZones: [`${REGION}a`, `${REGION}b`],
      vpc: { nat: { gateway: it.nat } },
      cloudWatch: { clusterLogging: { enableTypes: it.logs, logRetentionInDays: 7 } },
      iam: { withOIDC: true, serviceAccounts: it.serviceAccount ? [serviceAccount] : [] },
      accessConfig: {
        accessEntries: [
          { principalARN: ADMIN, accessPolicies: [{ policyARN: ADMIN_POLICY, accessScope: { type: "cluster" } }] },
        ],
      },
      managedNodeGroups: [
        { name: "managed", instanceType: it.managedType, labels: { tier: it.label }, ...size },
        ...(it.extraGroup ? [{ name: "extra", ...size }] : []),
      ],
      nodeGroups: [{ name: "own", instanceType: it.ownType, ...size }],
    },
    {
      apiVersion: "keelson/v1",
      kind: "ClusterFirewall",
      metadata: { name, region: REGION },
      allow: [{ from: "10.9.0.0/16", to: "node", ports: it.port, protocol: "udp", why: "metrics" }],
    },
  ]);
}
