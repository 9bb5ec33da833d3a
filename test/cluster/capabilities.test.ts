import { expect, test } from "vitest";
import { adopt } from "../../src/api/adopt.ts";
import { importFile } from "../../src/api/import.ts";
import { clusterFile, configOf, errorsOf, REGION, summary, world } from "../support/world.ts";

const clusterName = "demo";
const SERVICE = "capabilities.eks.amazonaws.com";
const policy = (name) => `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${name}Policy`;
const ADMIN = { policyARN: policy("ClusterAdmin"), accessScope: { type: "cluster" } };
const awsIdc = { idcInstanceArn: "arn:aws:sso:::instance/ssoins-1234567890abcdef" };
const mapping = (role, ...ids) => ({ role, identities: ids.map((id) => ({ id, type: "SSO_USER" })) });
const argo = (more = {}) => ({ name: "argo", type: "ARGOCD", configuration: { argocd: { awsIdc, ...more } } });
const KRO = { name: "kro", type: "KRO", accessPolicies: [ADMIN] };
const fileOf = (...capabilities) => clusterFile({ capabilities });

const AGREED = { allowDestructive: true };

const live = async (w, capabilityName) =>
  (await w.aws("eks:DescribeCapability", { clusterName, capabilityName })).capability;
const entries = async (w) => (await w.aws("eks:ListAccessEntries", { clusterName })).accessEntries;
async function granted(w, principalArn) {
  const reply = await w.aws("eks:ListAssociatedAccessPolicies", { clusterName, principalArn });
  return reply.associatedAccessPolicies.map((it) => it.policyArn).sort();
}
async function ownRole(w, name = "mine", service = SERVICE) {
  const arn = `arn:aws:iam::${(await w.aws("sts:GetCallerIdentity")).Account}:role/${name}`;
  await w.sandbox.seed.role(arn, { services: [service] });
  return arn;
}
async function byHand(w) {
  const roleArn = await ownRole(w);
  const input = { clusterName, capabilityName: "kro", type: "KRO", roleArn, deletePropagationPolicy: "RETAIN" };
  await w.aws("eks:CreateCapability", input);
  await w.sandbox.clock.sleep(600_000);
  return roleArn;
}
const harms = (plan) => plan.changes.flatMap((it) => it.harms ?? []).map((it) => `${it.kind}: ${it.message}`);

test("all three are built, changed, removed and destroyed", async () => {
  const ack = { name: "ack", type: "ACK", attachPolicyARNs: ["arn:aws:iam::aws:policy/AdministratorAccess"] };
  await world().lifecycle(
    fileOf(ack, KRO, argo({ rbacRoleMappings: [mapping("ADMIN", "a", "b")] })),
    fileOf({ ...KRO, name: "renamed" }, argo({ rbacRoleMappings: [mapping("ADMIN", "a"), mapping("VIEWER", "b")] })),
    fileOf(argo({ namespace: "gitops" })),
  );
});

test("a supplied role gets its access, drift is repaired, and both go when the file drops the capability", async () => {
  const w = world();
  const roleArn = await ownRole(w);
  await w.apply(fileOf({ ...KRO, roleArn }));
  await w.aws("eks:DeleteAccessEntry", { clusterName, principalArn: roleArn });
  await w.apply(fileOf({ ...KRO, roleArn }));
  expect(await granted(w, roleArn)).toEqual([policy("ClusterAdmin"), policy("KRO")]);
  expect(harms(await w.plan(clusterFile())).join()).toMatch(/deletion: .*capability kro/);
  await w.apply(clusterFile(), AGREED);
  expect((await w.aws("eks:ListCapabilities", { clusterName })).capabilities).toEqual([]);
  expect(await entries(w)).not.toContain(roleArn);
  const calls = await w.callsDuring(() => w.plan(clusterFile()));
  expect(JSON.stringify(calls)).not.toMatch(/Capabilit/);
});

test("a new role takes over, with the groups that accessEntries gives it", async () => {
  const w = world();
  await w.apply(fileOf(KRO));
  const [old, roleArn] = [(await live(w, "kro")).roleArn, await ownRole(w)];
  const accessConfig = { accessEntries: [{ principalARN: roleArn, kubernetesGroups: ["kro"] }] };
  const file = clusterFile({ capabilities: [{ name: "kro", type: "KRO", roleArn }], accessConfig });
  await w.apply(file, AGREED);
  await w.expectSettled(file);
  const { accessEntry } = await w.aws("eks:DescribeAccessEntry", { clusterName, principalArn: roleArn });
  expect([(await live(w, "kro")).roleArn, accessEntry.kubernetesGroups]).toEqual([roleArn, ["kro"]]);
  expect(await granted(w, roleArn)).toEqual([policy("KRO")]);
  expect(await entries(w)).not.toContain(old);
});

test("losing a role in Argo CD, or making its server public, is a harm, and a promotion is not", async () => {
  const w = world();
  const networkAccess = { vpceIds: ["vpce-0123456789abcdef0"] };
  const first = fileOf(argo({ networkAccess, rbacRoleMappings: [mapping("EDITOR", "a", "b")] }));
  expect((await w.plan(first)).findings.map((it) => it.id)).toContain("reference-not-found");
  await w.apply(first);
  const next = fileOf(argo({ rbacRoleMappings: [mapping("ADMIN", "a")] }));
  expect(harms(await w.plan(next)).sort()).toEqual([
    "access: Argo CD no longer has the role EDITOR for b.",
    "exposure: Argo CD's server becomes reachable from the internet.",
  ]);
  await w.apply(next, AGREED);
  expect((await live(w, "argo")).configuration.argoCd).toMatchObject({
    rbacRoleMappings: [mapping("ADMIN", "a")],
    networkAccess: { vpceIds: [] },
  });
});

test("a role that EKS cannot take is refused by the plan", async () => {
  const w = world();
  const roleArn = await ownRole(w, "mine", "ec2.amazonaws.com");
  expect(errorsOf(await w.plan(fileOf({ ...KRO, roleArn })))).toMatchObject([
    { message: expect.stringContaining(SERVICE) },
  ]);
});

test("a capability does not count as an administrator", async () => {
  const file = clusterFile({ capabilities: [KRO], accessConfig: { bootstrapClusterCreatorAdminPermissions: false } });
  expect(errorsOf(await world().plan(file)).map((it) => it.id)).toEqual(["lockout-admin"]);
});

test("somebody else's stops apply and destroy, until it is imported and adopted", async () => {
  const w = world();
  await w.apply(clusterFile());
  const roleArn = await byHand(w);
  const named = { name: clusterName, region: REGION };
  const calls = await w.callsDuring(async () => {
    await expect(w.destroy(named)).rejects.toThrow(/capability kro/);
    await expect(w.apply(fileOf({ ...KRO, name: "other" }))).rejects.toThrow(/capability/);
  });
  expect(calls.filter((it) => it.write)).toEqual([]);

  await w.aws("eks:AssociateAccessPolicy", {
    clusterName,
    principalArn: roleArn,
    policyArn: ADMIN.policyARN,
    ...ADMIN,
  });
  const { text } = await importFile(named, w.options());
  expect(configOf(text).cluster).toMatchObject({ capabilities: [KRO], accessConfig: { accessEntries: [] } });
  await adopt(configOf(text), w.options());
  expect(summary(await w.plan(text))).toEqual([]);
  await w.destroy(named);
  await w.aws("iam:GetRole", { RoleName: "mine" });
});

test.each([
  [{ capabilities: [KRO, { ...KRO, name: "two" }] }, /capabilities\[1\].type repeats/],
  [{ capabilities: [{ name: "a", type: "ARGOCD" }] }, /configuration is required/],
  [{ capabilities: [{ ...argo(), type: "ACK" }] }, /cannot be set for type ACK/],
  [{ capabilities: [{ ...KRO, deletePropagationPolicy: "DELETE" }] }, /deletePropagationPolicy/],
  [{ capabilities: [KRO], accessConfig: { authenticationMode: "CONFIG_MAP" } }, /capabilities cannot be set/],
])("refuses %j", (more, message) => {
  const findings = [expect.objectContaining({ message: expect.stringMatching(message) })];
  expect(() => configOf(clusterFile(more))).toThrow(expect.objectContaining({ findings }));
});

test("Auto Mode without built-in pools asks for an EC2 entry, which the file can declare", async () => {
  const w = world();
  const principalARN = await ownRole(w, "nodes", "ec2.amazonaws.com");
  const withEntries = (...accessEntries) =>
    clusterFile({ autoModeConfig: { enabled: true, nodePools: [] }, accessConfig: { accessEntries } });
  const warnings = async (file) =>
    (await w.plan(file)).findings.filter((it) => it.id === "node-class-access").map((it) => it.message);
  const entry = { principalARN, type: "EC2" };
  const right = withEntries({ ...entry, accessPolicies: [{ ...ADMIN, policyARN: policy("AutoNode") }] });
  expect(await warnings(withEntries())).toEqual([expect.stringContaining("no built-in node pools")]);
  expect(await warnings(withEntries(entry))).toEqual([expect.stringContaining("lacks AmazonEKSAutoNodePolicy")]);
  expect(await warnings(clusterFile({ autoModeConfig: { enabled: true } }))).toEqual([]);
  expect(await warnings(right)).toEqual([]);
  await w.apply(right);
  expect(await granted(w, principalARN)).toEqual([policy("AutoNode")]);
});
