// What keelson built imports to a file that says the same. test/simulation/generated tries many more files.
import { expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { disown, importFile } from "../../src/api/index.ts";
import { seedImage, seedVpc } from "../support/existing.ts";
import { clusterFile, configOf, firewallFile, REGION as region, world } from "../support/world.ts";
import { expectEmpty } from "./support.ts";

const subnets = ["a", "b"].map((zone, at) => ({ id: `subnet-${at}`, zone: region + zone, cidr: `10.0.${at}.0/24` }));
const supplied = {
  id: "vpc-1",
  subnets: { private: Object.fromEntries(subnets.map(({ id, zone }) => [zone, { id }])) },
};
const LISTED = ["EKSWorkerNodePolicy", "EKS_CNI_Policy", "EC2ContainerRegistryReadOnly", "SSMManagedInstanceCore"].map(
  (it) => `arn:aws:iam::aws:policy/Amazon${it}`,
);
const OFFICE = "198.51.100.0/24";
const ebs = { name: "ebs-csi-controller-sa", namespace: "kube-system" };
const MAX_PODS = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: { kubelet: { flags: [--max-pods=99] } }";
const autoscaled = {
  "k8s.io/cluster-autoscaler/enabled": "true",
  "k8s.io/cluster-autoscaler/node-template/label/a": "b",
};

/** A file's fields, those that the import gives if they differ, and a firewall's. */
const CASES = {
  "a node role with both of ECR's policies for pulling": {
    fields: { nodeGroups: [{ name: "a", iam: { attachPolicyARNs: LISTED } }] },
    imported: { nodeGroups: [{ iam: { attachPolicyARNs: expect.arrayContaining(LISTED) } }] },
  },
  "a private cluster in a supplied VPC": {
    fields: { vpc: supplied, privateCluster: { enabled: true, additionalEndpointServices: ["logs"] } },
    imported: { privateCluster: { enabled: true, additionalEndpointServices: ["logs"] } },
  },
  Karpenter: {
    fields: { iam: { withOIDC: true }, karpenter: { version: "1.5.0", withSpotInterruptionQueue: true } },
    imported: { karpenter: { version: "1.5.0", withSpotInterruptionQueue: true } },
  },
  "a firewall after the cluster": {
    fields: { managedNodeGroups: [{ name: "web" }], nodeGroups: [{ name: "batch" }] },
    firewall: {
      allow: expect.arrayContaining([
        { from: OFFICE, to: "web", ports: 8080, why: "office" },
        { from: OFFICE, to: "node", protocol: "udp", ports: 53 },
        { from: OFFICE, to: "controlplane", ports: 443, why: "kubectl" },
      ]),
    },
  },
  "the autoscaler's tags and kubelet settings": {
    fields: {
      nodeGroups: [
        { name: "a", tags: autoscaled, labels: { "node-lifecycle": "spot" }, kubeletExtraConfig: { evictionHard: {} } },
      ],
    },
  },
  "node policies that are nearly the usual ones": {
    fields: {
      managedNodeGroups: [
        {
          name: "a",
          iam: {
            attachPolicyARNs: [
              "AmazonEC2ContainerRegistryReadOnly",
              "AmazonEKSWorkerNodePolicy",
              "AmazonEKS_CNI_Policy",
              "AmazonSSMManagedInstanceCore",
            ].map((it) => `arn:aws:iam::aws:policy/${it}`),
          },
        },
      ],
    },
  },
  "the EBS driver's declared account": {
    fields: {
      iam: { withOIDC: true, serviceAccounts: [{ metadata: ebs, wellKnownPolicies: { ebsCSIController: true } }] },
      addons: [{ name: "aws-ebs-csi-driver" }],
    },
  },
  "Auto Mode with a node group on its own image": {
    fields: {
      autoModeConfig: { enabled: true },
      addons: [{ name: "vpc-cni" }],
      managedNodeGroups: [
        { name: "a", ami: "ami-1", amiFamily: "AmazonLinux2023", overrideBootstrapCommand: MAX_PODS },
      ],
    },
  },
};

it.each(Object.entries(CASES))("%s", async (_, { fields, imported = fields, firewall }) => {
  const w = world({ insideVpc: true });
  if (fields.vpc) await seedVpc(w.sandbox, { region, id: "vpc-1", subnets, nat: false });
  await seedImage(w.sandbox, { region, id: "ami-1" });
  const file = [clusterFile(fields), ...(firewall ? [firewallFile({ allow: firewall.allow.sample })] : [])];
  await w.apply(file);
  for (const owned of [true, false]) {
    if (!owned) await disown(configOf(file), w.options());
    const { text } = await importFile({ name: "demo", region }, w.options());
    expect(parseAllDocuments(text).map((it) => it.toJS())).toMatchObject(firewall ? [imported, firewall] : [imported]);
    expectEmpty(await w.plan(text));
  }
});

it("gives no file that would delete the service accounts which it could not read", async () => {
  const w = world({ insideVpc: true });
  const vpc = { clusterEndpoints: { publicAccess: false, privateAccess: true } };
  const imported = () => importFile({ name: "demo", region }, w.options());
  await w.apply(clusterFile({ vpc }));
  w.sandbox.insideVpc = false;
  expect((await imported()).text).toContain("privateAccess: true");

  w.sandbox.insideVpc = true;
  const serviceAccounts = [{ metadata: { name: "app" }, wellKnownPolicies: { externalDNS: true } }];
  await w.apply(clusterFile({ vpc, iam: { withOIDC: true, serviceAccounts } }));
  w.sandbox.insideVpc = false;
  await expect(imported()).rejects.toMatchObject({ code: "unreachable", message: expect.stringContaining("delete") });
});
