import { readdirSync } from "node:fs";
import { clusterFile, firewallFile } from "../support/world.ts";

export const CASES = [
  "reference.yaml",
  "large.yaml",
  ...readdirSync(new URL("../fixtures/cases/configs", import.meta.url))
    .filter((name) => /\.(yaml|json)$/.test(name))
    .map((name) => `configs/${name}`),
];

export const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGfuJ3mKz0SPb0TLY0vQ7uq0oQ0Zr0nq3cQ8p7m1xk5T";

const READ_BUCKETS = {
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "s3:GetObject", Resource: "arn:aws:s3:::home/${aws:username}/*" }],
};

/** Uses what the case files do not, and needs nothing that exists already. */
export const BUSY_CLUSTER = clusterFile({
  metadata: { name: "busy", tags: { team: "platform" } },
  iam: {
    withOIDC: true,
    podIdentityAssociations: [{ namespace: "app", serviceAccountName: "web", permissionPolicy: READ_BUCKETS }],
  },
  cloudWatch: { clusterLogging: { enableTypes: ["api"], logRetentionInDays: 30 } },
  karpenter: { version: "1.5.0", withSpotInterruptionQueue: true, createServiceAccount: true },
  addons: [
    { name: "eks-pod-identity-agent" },
    {
      name: "coredns",
      resolveConflicts: "overwrite",
      configurationValues: '{"replicaCount": 3, "autoScaling": {"enabled": false}}',
    },
  ],
  fargateProfiles: [{ name: "batch", selectors: [{ namespace: "batch", labels: { tier: "night" } }] }],
  managedNodeGroups: [
    {
      name: "web",
      labels: { tier: "web" },
      taints: [{ key: "web", value: "only", effect: "PreferNoSchedule" }],
      propagateASGTags: true,
      preBootstrapCommands: ['echo "${HOME}"'],
      nodeRepairConfig: { enabled: true },
    },
  ],
  nodeGroups: [
    { name: "plain", ssh: { allow: true, publicKey: PUBLIC_KEY }, privateNetworking: true },
    { name: "mixed", instancesDistribution: { instanceTypes: ["m5.large", "m6i.large"], onDemandBaseCapacity: 1 } },
  ],
});

const sources = { ssh: ["10.8.0.0/16"], api: ["10.8.0.0/16", "2001:db8::/32"], icmp: ["10.0.0.0/8"] };

/** One of each profile. */
export const firewalls = (vpcId, securityGroupId, suffix = "") => [
  firewallFile({ metadata: { name: `eks${suffix}` }, vpcId, profile: "eks", cluster: { securityGroupId } }),
  firewallFile({
    metadata: { name: `kubeadm${suffix}` },
    vpcId,
    profile: "kubeadm",
    sources: { ssh: sources.ssh, api: sources.api },
  }),
  firewallFile({
    metadata: { name: `tectonic${suffix}`, tags: { team: "platform" } },
    vpcId,
    profile: "tectonic",
    sources,
  }),
];
