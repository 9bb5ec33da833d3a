import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { apply, check, destroy, fleet, importFile, plan } from "../../src/api/index.ts";
import { createSandbox } from "../../src/api/sandbox.ts";
import { createAssumer } from "../../src/sandbox/assume/index.ts";
import { openSandbox } from "../../src/sandbox/store.ts";
import { clusterFile, configOf, errorsOf, firewallFile, REGION, world } from "../support/world.ts";

const ACCOUNT = "111122223333";
const iam = (resource) => `arn:aws:iam::${ACCOUNT}:${resource}`;
const byId = (...ids) => Object.fromEntries(ids.map((id) => [`in-${id}`, { id }]));
const vpc = { id: "vpc-1", subnets: { private: byId("subnet-1", "subnet-2") } };
const group = (more) => ({ managedNodeGroups: [{ name: "web", minSize: 1, privateNetworking: true, ...more }] });

function assuming(options = {}) {
  const made = [];
  const assumer = createAssumer((some) => made.push(...some.map(({ type, name }) => `${type} ${name}`)));
  return { ...world({ ...options, assumer }), made };
}

const errorsIn = async (file) => errorsOf(await assuming().plan(clusterFile(file)));

test("the library's sandbox is strict unless it is asked to assume", async () => {
  const config = configOf(clusterFile({ vpc }));
  const ids = async (options) => errorsOf(await plan(config, { backend: createSandbox(options) })).map((it) => it.id);
  expect(await ids({})).toContain("vpc-not-found");
  expect(await ids({ assume: true })).toEqual([]);
});

test("a file in its owner's VPC, roles and keys applies, in their account, and destroy leaves those", async () => {
  const it = assuming();
  const file = clusterFile({
    vpc: { ...vpc, securityGroup: "sg-1" },
    iam: { serviceRoleARN: iam("role/teams/eks") },
    secretsEncryption: { keyARN: `arn:aws:kms:${REGION}:${ACCOUNT}:key/1` },
    accessConfig: { accessEntries: [{ principalARN: iam("user/ops") }] },
    ...group({ ssh: { allow: true, publicKeyPath: "/no/such/key.pub" }, iam: { instanceRoleARN: iam("role/nodes") } }),
  });
  const { plan: first } = await it.apply(file);
  expect(first.account).toBe(ACCOUNT);
  expect(it.made).toEqual([
    `account ${ACCOUNT}`,
    ...["VPC vpc-1", "subnet subnet-1", "subnet subnet-2", "security group sg-1"],
    ...["role eks", "role nodes", "user ops", "KMS key 1", "public key file /no/such/key.pub"],
  ]);
  expect((await it.plan(file)).changes).toEqual([]);
  await it.destroy(file);
  expect(it.sandbox.inventory().map(({ id }) => id)).toEqual(expect.arrayContaining(["vpc-1", "subnet-1", "sg-1"]));
});

const inZones = (more) => ({ [`${REGION}a`]: more(0), [`${REGION}c`]: more(1) });

test.each([
  ["subnets by zone alone", { vpc: { id: "vpc-1", subnets: { private: inZones(() => ({})) } } }],
  [
    "subnets by block",
    { vpc: { id: "vpc-1", subnets: { private: inZones((n) => ({ cidr: `172.${20 + n}.4.0/22` })) } } },
  ],
  ["subnets with no VPC id", { vpc: { subnets: vpc.subnets } }],
  ["a small VPC", { vpc: { ...vpc, cidr: "10.1.0.0/24" } }],
  ["a service range where a VPC usually is", { vpc, kubernetesNetworkConfig: { serviceIPv4CIDR: "10.0.0.0/16" } }],
  ["IPv6", { vpc, kubernetesNetworkConfig: { ipFamily: "IPv6" } }],
  ["a fully private cluster", { vpc, privateCluster: { enabled: true } }],
  ["a group's own zone", { vpc, ...group({ availabilityZones: [`${REGION}d`] }) }],
  ["a group's own subnet", { vpc, ...group({ subnets: ["subnet-3"] }) }],
  ["another account's zones", { metadata: { region: "us-west-1" }, availabilityZones: ["us-west-1a", "us-west-1c"] }],
  [
    "a subnet in a Local Zone",
    {
      vpc: {
        subnets: { ...vpc.subnets, public: { edge: { id: "subnet-3", az: `${REGION}-phx-2a` } } },
        controlPlaneSubnetIDs: ["subnet-1", "subnet-2"],
      },
      nodeGroups: [{ name: "edge", instanceType: "t3.medium", subnets: ["edge"] }],
    },
  ],
  [
    "keys for Windows",
    {
      managedNodeGroups: [
        { name: "linux" },
        { name: "a", amiFamily: "WindowsServer2022CoreContainer", ssh: { allow: true, publicKeyName: "ops" } },
        { name: "b", amiFamily: "WindowsServer2022CoreContainer", ssh: { allow: true, publicKeyPath: "/no/key.pub" } },
      ],
    },
  ],
  [
    "subnets for pods",
    {
      vpc: { subnets: { private: inZones((n) => ({ id: `subnet-${n}` })) } },
      addons: [
        {
          name: "vpc-cni",
          configurationValues: JSON.stringify({
            env: { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: "topology.kubernetes.io/zone" },
            eniConfig: { create: true, region: REGION, subnets: inZones((n) => ({ id: `subnet-a${n}` })) },
          }),
        },
      ],
    },
  ],
  [
    "a reservation for a group in one zone",
    {
      vpc,
      ...group({
        instanceType: "p5.48xlarge",
        efaEnabled: true,
        capacityReservation: { capacityReservationTarget: { capacityReservationID: "cr-1" } },
      }),
    },
  ],
  ["an Arm image", group({ ami: "ami-1", amiFamily: "AmazonLinux2023", instanceType: "m7g.large" })],
  ["a new instance type", group({ instanceTypes: ["c8gn.2xlarge", "x2gd.medium"] })],
  [
    "a policy of AWS's",
    { iam: { serviceRolePermissionsBoundary: "arn:aws:iam::aws:policy/job-function/ViewOnlyAccess" } },
  ],
  [
    "a rarer access policy",
    {
      accessConfig: {
        accessEntries: [
          {
            principalARN: iam("role/jobs"),
            accessPolicies: [
              {
                policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEMRJobPolicy",
                accessScope: { type: "cluster" },
              },
            ],
          },
        ],
      },
    },
  ],
  ["a Marketplace add-on", { addons: [{ name: "kubecost_kubecost" }] }],
])("%s applies", async (_, more) => {
  const { changes } = await assuming().apply(clusterFile({ ...group(), ...more }));
  expect(changes.map((it) => it.kind)).toContain("nodegroup");
});

test("an add-on gets the version that the file pins", async () => {
  const it = assuming();
  const addons = [
    { name: "vpc-cni", version: "v1.21.1-eksbuild.3" },
    { name: "kube-proxy", version: "1.30" },
  ];
  await it.apply(clusterFile({ addons }));
  const versionOf = async (addonName) =>
    (await it.aws("eks:DescribeAddon", { clusterName: "demo", addonName })).addon.addonVersion;
  expect([await versionOf("vpc-cni"), await versionOf("kube-proxy")]).toEqual([
    "v1.21.1-eksbuild.3",
    "v1.30.0-eksbuild.1",
  ]);
});

test.each(["kubeadm", "eks"])("a firewall of profile %s that stands alone gets its VPC and peers", async (profile) => {
  const cluster = profile === "eks" ? { securityGroupId: "sg-2" } : undefined;
  const it = assuming();
  await it.apply(firewallFile({ vpcId: "vpc-1", profile, cluster, sources: { ssh: ["sg-1", "pl-1"] } }));
  expect(it.made).toEqual(expect.arrayContaining(["VPC vpc-1", "security group sg-1", "prefix list pl-1"]));
});

test("a role for a service account trusts the cluster once that exists", async () => {
  const it = assuming();
  const serviceAccounts = [{ metadata: { name: "reader" }, attachRoleARN: iam("role/reader") }];
  const file = clusterFile({ iam: { withOIDC: true, serviceAccounts } });
  await it.apply(file);
  const { findings } = await check(configOf(file), it.options({ live: true }));
  expect(findings.filter(({ id }) => id.startsWith("role-"))).toEqual([]);
});

test("what exists is left as it is", async () => {
  const it = assuming({ account: ACCOUNT });
  await it.sandbox.seed.role(iam("role/eks"), { services: ["lambda.amazonaws.com"] });
  const planned = await it.plan(clusterFile({ iam: { serviceRoleARN: iam("role/eks") } }));
  expect(errorsOf(planned).map(({ id }) => id)).toEqual(["role-trust"]);
  expect(it.made).not.toContain("role eks");
});

test("what the file, or another of its folder, creates is not assumed", async () => {
  const it = assuming();
  const mapping = { iamIdentityMappings: [{ arn: iam("role/web"), username: "web", groups: ["a"] }] };
  const files = [
    clusterFile({ ...mapping, metadata: { name: "other" } }),
    clusterFile({ ...mapping, ...group({ iam: { instanceRoleName: "web" } }) }),
  ];
  const results = await fleet(files.map(configOf), plan, it.options());
  expect(results.flatMap(({ value }) => errorsOf(value))).toEqual([]);
  expect(it.made).toEqual([`account ${ACCOUNT}`]);
});

test.each([
  ["a size that its family lacks", group({ instanceType: "m5.medium" }), "unknown-instance-type"],
  ["a slip in a size", group({ instanceType: "m8a.lrage" }), "unknown-instance-type"],
  ["a name that no add-on has", { addons: [{ name: "ebs" }] }, "addon-unavailable"],
  ["a word for a version", { addons: [{ name: "coredns", version: "newest" }] }, "addon-version-unavailable"],
])("%s is refused, with the sandbox's limit and no invented version", async (_, file, id) => {
  const errors = await errorsIn(file);
  expect(errors).toMatchObject([{ id, fix: expect.stringContaining("The sandbox") }]);
  expect(errors[0].fix).not.toMatch(/v\d+\.\d+/);
});

describe("in a file", () => {
  const folder = mkdtempSync(join(tmpdir(), "keelson-assume-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  async function command(name, run, target) {
    const backend = openSandbox(join(folder, name), { speed: 3000, assumer: createAssumer(() => {}) });
    return run(target.kind ? configOf(target) : target, { backend }).finally(backend.close);
  }

  test("a plan saves nothing, and a cluster is found in the account that its file named", async () => {
    await command("a", apply, firewallFile({ vpcId: "vpc-9", profile: "kubeadm" }));
    const before = readFileSync(join(folder, "a"), "utf8");
    const file = clusterFile({ vpc, iam: { serviceRoleARN: iam("role/eks") } });
    expect(errorsOf(await command("a", plan, file))).toEqual([]);
    expect(readFileSync(join(folder, "a"), "utf8")).toBe(before);

    await command("a", apply, file);
    const named = { name: "demo", region: REGION };
    expect((await command("a", importFile, named)).text).toContain(iam("role/eks"));
    expect((await command("a", destroy, named)).plan.account).toBe(ACCOUNT);
  });
});
