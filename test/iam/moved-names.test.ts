// A name that AWS keeps unique moves from one thing to another in one edit.
import { expect, test } from "vitest";
import { clusterFile, errorsOf, world } from "../support/world.ts";

const group = (name, instanceRoleName?) => ({ name, desiredCapacity: 1, iam: { instanceRoleName } });
const groups = (managedNodeGroups, nodeGroups = []) => clusterFile({ managedNodeGroups, nodeGroups });
const attachPolicyARNs = ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"];
const account = (name, roleName?) => ({ metadata: { name }, roleName, roleOnly: true, attachPolicyARNs });
const pod = (serviceAccountName, roleName?) => ({
  namespace: "kube-system",
  serviceAccountName,
  roleName,
  permissionPolicyARNs: attachPolicyARNs,
});
const AGENT = { name: "eks-pod-identity-agent" };
const workloads = (serviceAccounts, podIdentityAssociations = [], addons = []) =>
  clusterFile({ iam: { withOIDC: true, serviceAccounts, podIdentityAssociations }, addons: [AGENT, ...addons] });
const EBS = "ebs-csi-controller-sa";
const driver = (...podIdentityAssociations) => ({ name: "aws-ebs-csi-driver", podIdentityAssociations });

const MOVES = {
  "between managed groups": [groups([group("a", "x"), group("b")]), groups([group("a"), group("b", "x")])],
  "between self-managed groups": [groups([], [group("a", "x"), group("b")]), groups([], [group("a"), group("b", "x")])],
  "to the other kind of group and back": [
    groups([group("a", "x")], [group("b")]),
    groups([group("a")], [group("b", "x")]),
    groups([group("a", "X")], [group("b")]),
  ],
  "in a swap": [groups([group("a", "x")], [group("b", "y")]), groups([group("a", "y")], [group("b", "x")])],
  "with a group that is renamed": [
    groups([group("a", "x")], [group("c", "y")]),
    groups([group("b", "x")], [group("d", "y")]),
  ],
  "between service accounts, and on to a pod identity": [
    workloads([account("a", "x"), account("b")]),
    workloads([account("a"), account("b", "x")]),
    workloads([account("a"), account("b")], [pod("c", "x")]),
  ],
};

test.each(Object.entries(MOVES))("a role's name moves %s", async (_, files) => {
  const w = world();
  const before = w.sandbox.inventory();
  for (const file of files) {
    await w.apply(file, { allowDestructive: true });
    await w.expectSettled(file);
  }
  await w.destroy(files.at(-1));
  expect(w.sandbox.inventory()).toEqual(before);
});

test("a pod identity that moves into an add-on, or out of one, is refused in the plan", async () => {
  const files = [workloads([], [pod(EBS, "x")]), workloads([], [], [driver(pod(EBS, "x"))])];
  for (const [from, to] of [files, files.toReversed()]) {
    const w = world();
    await w.apply(from);
    expect(errorsOf(await w.plan(to))).toMatchObject([{ message: expect.stringContaining(EBS) }]);
  }
});
