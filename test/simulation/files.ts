import { stringify } from "yaml";
import { configFromObject, parseConfig } from "../../src/api/index.ts";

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
  maxSize: 6,
  retention: 365,
  admitted: ["8.8.8.0/24"],
};

/** These take nothing from a cluster at the size that it is built with. */
export const HARMLESS_EDITS = {
  "lower the bounds": (it) => ({ ...it, maxSize: 3 }),
  "change a label": (it) => ({ ...it, label: `${it.label}x` }),
  upgrade: (it) => ({ ...it, minor: Math.min(36, it.minor + 1) }),
};

export const EDITS = {
  ...HARMLESS_EDITS,
  "upgrade twice": (it) => ({ ...it, minor: Math.min(36, it.minor + 2) }),
  "upgrade three times": (it) => ({ ...it, minor: Math.min(36, it.minor + 3) }),
  "replace managed nodes": (it) => ({ ...it, managedType: it.managedType === "m6i.large" ? "m5.large" : "m6i.large" }),
  "replace self-managed nodes": (it) => ({ ...it, ownType: it.ownType === "m6i.large" ? "m5.large" : "m6i.large" }),
  "change NAT": (it) => ({ ...it, nat: it.nat === "Single" ? "HighlyAvailable" : "Single" }),
  "change logs": (it) => ({ ...it, logs: it.logs.length === 1 ? ["api", "audit"] : ["audit"] }),
  "shorten retention": (it) => ({ ...it, retention: 7 }),
  "open the endpoint": (it) => ({ ...it, admitted: ["0.0.0.0/0"] }),
  "add or remove a group": (it) => ({ ...it, extraGroup: !it.extraGroup }),
  "add or remove a service account": (it) => ({ ...it, serviceAccount: !it.serviceAccount }),
  "move a port": (it) => ({ ...it, port: it.port + 1 }),
};

/** A small cluster that still has one of nearly every kind. */
function documentsOf(it, name) {
  const size = { privateNetworking: true, minSize: 2, maxSize: it.maxSize };
  const serviceAccount = {
    metadata: { name: "reader", namespace: "shop" },
    attachPolicyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
  };
  return [
    {
      apiVersion: "eksctl.io/v1alpha5",
      kind: "ClusterConfig",
      metadata: { name, region: REGION, version: `1.${it.minor}` },
      availabilityZones: [`${REGION}a`, `${REGION}b`],
      vpc: {
        nat: { gateway: it.nat },
        clusterEndpoints: { privateAccess: true, publicAccess: true },
        publicAccessCIDRs: it.admitted,
      },
      cloudWatch: { clusterLogging: { enableTypes: it.logs, logRetentionInDays: it.retention } },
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
  ];
}

export const fileOf = (it, name = NAME) => configFromObject(documentsOf(it, name));

/** A file that has lost its tail and is still valid. Any of its sections may have been the last. */
export function cutFile(it, random) {
  const [{ apiVersion, kind, metadata, ...sections }, firewall] = documentsOf(it, NAME);
  const entries = Object.entries(sections);
  const [last] = entries.splice(Math.floor(random() * entries.length), 1);
  const [head, tail] = [{ apiVersion, kind, metadata, ...Object.fromEntries(entries) }, Object.fromEntries([last])].map(
    (part) => stringify(part, { aliasDuplicateObjects: false }),
  );
  // Mostly within that section, and sometimes within the document that follows it.
  const whole = random() < 0.8 ? tail : `${tail}---\n${stringify(firewall)}`;
  for (let end = Math.floor(random() * whole.length); ; end -= 1) {
    try {
      return { config: parseConfig(head + whole.slice(0, end)), ending: whole.slice(Math.max(0, end - 40), end) };
    } catch (error) {
      if (end === 0) throw error;
    }
  }
}
