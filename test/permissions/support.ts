import { readdirSync } from "node:fs";
import { permissions } from "../../src/api/permissions.ts";
import { statementsOf } from "../../src/core/policy.ts";
import { CAPABILITIES } from "../support/capabilities.ts";
import { CASE_ACCOUNT, seedCase, seedRole } from "../support/existing.ts";
import { caseText, clusterFile, configOf, world } from "../support/world.ts";

export const CASES = [
  "reference.yaml",
  "large.yaml",
  ...readdirSync(new URL("../fixtures/cases/configs", import.meta.url))
    .filter((name) => /\.(yaml|json)$/.test(name))
    .map((name) => `configs/${name}`),
];

export const KARPENTER = clusterFile({
  iam: { withOIDC: true },
  karpenter: { version: "1.6.0", withSpotInterruptionQueue: true },
  managedNodeGroups: [{ name: "system" }],
});

/** What no case file has. */
const RARITIES = [
  clusterFile({
    iam: { serviceRolePermissionsBoundary: "arn:aws:iam::123456789012:policy/limit" },
    capabilities: CAPABILITIES,
    identityProviders: [{ name: "sso", type: "oidc", issuerURL: "https://sso.example.com", clientID: "k8s" }],
    nodeGroups: [
      {
        name: "a",
        targetGroupARNs: ["arn:aws:elasticloadbalancing:us-west-2:123456789012:targetgroup/web/0123456789abcdef"],
        classicLoadBalancerNames: ["web"],
        asgMetricsCollection: [{ granularity: "1Minute", metrics: ["GroupMinSize"] }],
      },
    ],
  }),
  ...["tgw", "vgw"].map((gateway) =>
    clusterFile({
      remoteNetworkConfig: {
        vpcGatewayID: `${gateway}-0123456789abcdef0`,
        remoteNodeNetworks: [{ cidrs: ["10.80.0.0/16"] }],
        iam: { roleARN: "arn:aws:iam::123456789012:role/hybrid" },
      },
    }),
  ),
  clusterFile({
    nodeGroups: [{ name: "a", instanceType: "c5n.18xlarge", efaEnabled: true, availabilityZones: ["us-west-2a"] }],
    availabilityZones: ["us-west-2a", "us-west-2b"],
  }),
];

/** Between them, these make every kind of call. */
export const everyFile = () => [...CASES.map(caseText), KARPENTER, ...RARITIES].map(configOf);

export async function caseWorld(name) {
  const account = world({ account: CASE_ACCOUNT, insideVpc: true });
  await seedCase(account.sandbox, name);
  const file = caseText(name);
  for (const team of new Set(file.match(/(?<=:role\/)team\d+/g))) await seedRole(account.sandbox, { name: team });
  return { account, file };
}

export const policyFor = async (file, command?) => (await permissions(configOf(file), { for: command })).policy;

export const actionsIn = (policy) => statementsOf(policy).flatMap((it) => it.Action ?? []);

/** Some reads are optional, and a run would get by without them. */
export const denials = (sandbox) => sandbox.calls.filter((it) => /AccessDenied|Unauthorized/.test(it.error ?? ""));

export const aboutPermissions = ({ findings }) => findings.filter((it) => it.id.startsWith("permissions-"));
