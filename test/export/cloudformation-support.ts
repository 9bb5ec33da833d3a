import { exportConfig } from "../../src/api/export.ts";
import { CAPABILITIES } from "../support/capabilities.ts";
import { caseText, clusterFile, configOf } from "../support/world.ts";
import { BUSY_CLUSTER, CASES, firewalls, PUBLIC_KEY } from "./terraform-files.ts";

export async function exported(file, only?, options = {}) {
  const result = await exportConfig(configOf(file), { format: "cloudformation", only, ...options });
  const [text] = Object.values(result.files);
  return { ...result, text, template: JSON.parse(text) };
}

/** The logical ids and the resources of one type, without its `AWS::`. */
export const ofType = ({ Resources }, type) =>
  Object.entries(Resources).flatMap(([id, it]) => (it.Type === `AWS::${type}` ? [{ id, ...it }] : []));

/** Every file, and every part of the richer ones. */
export async function allTemplates() {
  const withKey = (name) => {
    const config = configOf(caseText(name));
    for (const { ssh } of [...config.cluster.nodeGroups, ...config.cluster.managedNodeGroups]) {
      if (ssh.publicKeyPath) ssh.publicKey = PUBLIC_KEY;
    }
    return config;
  };
  const more = clusterFile({
    metadata: { region: "us-east-1" },
    iam: { withOIDC: true },
    karpenter: { version: "1.8.0", withSpotInterruptionQueue: true },
    capabilities: CAPABILITIES,
    identityProviders: [{ name: "sso", type: "oidc", issuerURL: "https://sso.example.com", clientID: "k8s" }],
    nodeGroups: [{ name: "old", iam: { instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/old" } }],
  });
  const [busy, rules] = [BUSY_CLUSTER, firewalls("vpc-0123456789abcdef0", "sg-0123456789abcdef0")];
  const rich = [busy, more, withKey("configs/fully-private-extra-endpoints.yaml")];
  return Promise.all([
    ...[...CASES.map(withKey), busy, more, ...rules].map((file) => exported(file)),
    ...rich.flatMap((file) =>
      ["network", "security-groups", "iam", "cluster-role"].map((only) => exported(file, only)),
    ),
  ]);
}
