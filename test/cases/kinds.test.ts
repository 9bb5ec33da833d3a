// Shapes that real files have and the case files do not.
import { expect, test } from "vitest";
import { seedSecurityGroup, seedVpc } from "../support/existing.ts";
import { clusterFile, configOf, errorsOf, REGION, world } from "../support/world.ts";

const workers = { name: "workers", minSize: 1, maxSize: 2 };

test("a new cluster at a version that EKS has dropped is refused, with the versions to choose from", async () => {
  const file = clusterFile({ metadata: { version: "1.21" }, nodeGroups: [{ ...workers, amiFamily: "AmazonLinux2" }] });
  expect(errorsOf(await world().plan(file))).toMatchObject([
    {
      message: "EKS no longer supports Kubernetes 1.21.",
      fix: expect.stringContaining("1.32, 1.33"),
      path: ["metadata", "version"],
    },
  ]);
});

test("a cluster that still runs such a version can be planned", async () => {
  const at = (version, more = {}) =>
    clusterFile({ metadata: { version }, managedNodeGroups: [{ ...workers, ...more }] });
  const built = world();
  await built.apply(at("1.32"));
  const state = JSON.parse(JSON.stringify(built.sandbox.state).replace(/(?<=["v])1\.32(?=[".])/g, "1.29"));
  const it = world({ state });
  expect((await it.aws("eks:DescribeCluster", { name: "demo" })).cluster.version).toBe("1.29");

  await it.expectSettled(at("1.29"));
  const grown = await it.plan(at("1.29", { maxSize: 4 }));
  expect(errorsOf(grown)).toEqual([]);
  expect(grown.changes).toMatchObject([{ action: "update", kind: "nodegroup" }]);
});

test("an existing security group with a new VPC is refused before anything is made", async () => {
  const it = world();
  const vpc = await seedVpc(it.sandbox, { region: REGION });
  const id = await seedSecurityGroup(it.sandbox, { region: REGION, vpcId: vpc.id });
  const ssh = { publicKey: `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`, sourceSecurityGroupIds: [id] };
  const plan = await it.plan(clusterFile({ vpc: { securityGroup: id }, managedNodeGroups: [{ ...workers, ssh }] }));
  const refusals = errorsOf(plan).filter((finding) => finding.message.includes("the file asks for a new VPC"));
  expect(refusals.map((finding) => finding.path.join("."))).toEqual([
    "vpc.securityGroup",
    "managedNodeGroups.0.ssh.sourceSecurityGroupIds.0",
  ]);
});

test("an add-on whose service account the file declares runs with that account's role", async () => {
  const it = world();
  const metadata = { name: "aws-node", namespace: "kube-system" };
  const attachPolicyARNs = ["arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"];
  const file = clusterFile({
    iam: { withOIDC: true, serviceAccounts: [{ metadata, attachPolicyARNs, roleName: "cni" }] },
    managedNodeGroups: [workers],
  });
  await it.apply(file);
  const { addon } = await it.aws("eks:DescribeAddon", { clusterName: "demo", addonName: "vpc-cni" });
  expect(addon.serviceAccountRoleArn).toMatch(/:role\/cni$/);
  await it.expectSettled(file);
});

test("a managed Bottlerocket group may set max-pods among its settings, as in eksctl", async () => {
  const it = world();
  const bottlerocket = { settings: { kubernetes: { "max-pods": 110 } } };
  await it.apply(clusterFile({ managedNodeGroups: [{ ...workers, amiFamily: "Bottlerocket", bottlerocket }] }));
  const { nodegroup } = await it.aws("eks:DescribeNodegroup", { clusterName: "demo", nodegroupName: "workers" });
  const { LaunchTemplateVersions } = await it.aws("ec2:DescribeLaunchTemplateVersions", {
    LaunchTemplateId: nodegroup.launchTemplate.id,
  });
  expect(atob(LaunchTemplateVersions[0].LaunchTemplateData.UserData)).toContain("max-pods = 110");
});

test("a node group beside Auto Mode needs the core add-ons, and then runs", async () => {
  const file = clusterFile({ autoModeConfig: { enabled: true }, managedNodeGroups: [workers] });
  await expect(async () => world().plan(file)).rejects.toMatchObject({ findings: [{ path: ["managedNodeGroups"] }] });
  await world().lifecycle({ ...file, addons: [{ name: "vpc-cni" }] });
});

test("managed nodes in a cluster with no CNI are refused, unless something there may be one", async () => {
  const bare = clusterFile({ addonsConfig: { disableDefaultAddons: true } });
  const withNodes = { ...bare, managedNodeGroups: [workers] };
  const it = world();
  expect(errorsOf(await it.plan(withNodes))).toMatchObject([{ id: "no-pod-network" }]);
  await it.apply(bare);
  expect(errorsOf(await it.plan(withNodes))).toMatchObject([{ id: "no-pod-network" }]);
  const operator = { name: "cni-operator", namespace: "default", replicas: 1, labels: {} };
  await it.sandbox.seed.deployment({ region: "us-west-2", cluster: "demo" }, operator);
  expect(errorsOf(await it.plan(withNodes))).toEqual([]);
});

const EBS_ACCOUNT = { namespace: "kube-system", name: "ebs-csi-controller-sa" };
const wellKnownPolicies = { ebsCSIController: true };

test("an association in the file takes the place of an add-on's default one", async () => {
  const association = { namespace: EBS_ACCOUNT.namespace, serviceAccountName: EBS_ACCOUNT.name, wellKnownPolicies };
  await world().lifecycle(
    clusterFile({
      addonsConfig: { autoApplyPodIdentityAssociations: true },
      addons: [{ name: "eks-pod-identity-agent" }, { name: "aws-ebs-csi-driver" }],
      iam: { podIdentityAssociations: [association] },
    }),
  );
});

test("an add-on may name by its ARN a role that the same file makes", async () => {
  const it = world();
  const account = { metadata: EBS_ACCOUNT, wellKnownPolicies, roleOnly: true, roleName: "ebs" };
  const serviceAccountRoleARN = `arn:aws:iam::${it.sandbox.state.account}:role/ebs`;
  await it.lifecycle(
    clusterFile({
      iam: { withOIDC: true, serviceAccounts: [account] },
      addons: [{ name: "aws-ebs-csi-driver", serviceAccountRoleARN }],
    }),
  );
});

test("tags that IAM would take for one are refused before anything is made", () => {
  const account = { metadata: EBS_ACCOUNT, wellKnownPolicies, tags: { team: "storage" } };
  const file = clusterFile({
    metadata: { tags: { Team: "web" } },
    iam: { withOIDC: true, serviceAccounts: [account] },
  });
  const findings = [expect.objectContaining({ path: ["iam", "serviceAccounts", 0, "tags", "team"] })];
  expect(() => configOf(file)).toThrow(expect.objectContaining({ findings }));
});
