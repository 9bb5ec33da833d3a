import { describe, expect, test } from "vitest";
import { checkFile } from "../../src/analysis/index.ts";
import { check } from "../../src/api/index.ts";
import { blueprint } from "../../src/blueprint/index.ts";
import { factsOf } from "../../src/model/facts.ts";
import { clusterFile, configOf, errorsOf, world } from "../support/world.ts";
import { liveAddon } from "./support.ts";

const EBS = { name: "aws-ebs-csi-driver" };
const AGENT = { name: "eks-pod-identity-agent" };
const groups = (...all) => ({
  managedNodeGroups: all.map((it, at) => ({ name: `g${at}`, desiredCapacity: 1, ...it })),
});
const fargate = (namespace, labels?) => ({ fargateProfiles: [{ name: "f", selectors: [{ namespace, labels }] }] });
const withEbsPolicy = { iam: { withAddonPolicies: { ebs: true } } };
const found = async (more, id) => (await check(configOf(clusterFile(more)))).findings.filter((it) => it.id === id);

describe("credentials", () => {
  const EBS_POLICY = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy";
  const association = {
    namespace: "kube-system",
    serviceAccountName: "ebs-csi-controller-sa",
    permissionPolicyARNs: [EBS_POLICY],
  };
  test.each([
    ["nothing else gives it any", { addons: [EBS], ...groups({}) }, "irsa"],
    ["it is the EFS driver", { addons: [{ name: "aws-efs-csi-driver" }] }, "irsa"],
    ["it is CloudWatch's", { addons: [{ name: "amazon-cloudwatch-observability" }] }, "irsa"],
    ["the agent runs", { addons: [EBS, AGENT], ...groups({}) }, "pod identity"],
    ["the agent runs, but it is on Fargate", { addons: [EBS, AGENT], ...fargate("kube-system") }, "irsa"],
    ["every node role has the policy", { addons: [EBS], ...groups(withEbsPolicy) }, "none"],
    ["only some have", { addons: [EBS], ...groups(withEbsPolicy, {}) }, "irsa"],
    [
      "pods cannot reach the node role",
      { addons: [EBS], ...groups({ disablePodIMDS: true, iam: { attachPolicyARNs: [EBS_POLICY] } }) },
      "irsa",
    ],
    ["the file has an association", { addons: [EBS, AGENT], iam: { podIdentityAssociations: [association] } }, "none"],
    [
      "it uses another provider",
      { addons: [{ name: "external-dns", configurationValues: "provider: { name: cloudflare }" }] },
      "none",
    ],
  ])("of an add-on where %s", (_, more, expected) => {
    const { resources } = blueprint(configOf(clusterFile(more)), factsOf());
    const { props } = resources.find((it) => it.key === `addon/${more.addons[0].name}`);
    expect(props.roleArn ? "irsa" : props.podIdentities.length ? "pod identity" : "none").toBe(expected);
    expect(resources.some((it) => it.kind === "oidcProvider")).toBe(expected === "irsa");
  });

  test("the EBS driver gets a role that may make volumes, and keeps it when the agent comes", async () => {
    const it = world();
    await it.apply(clusterFile({ addons: [EBS] }));
    const RoleName = (await liveAddon(it, EBS.name)).serviceAccountRoleArn.split("/").at(-1);
    expect((await it.aws("iam:ListAttachedRolePolicies", { RoleName })).AttachedPolicies).toMatchObject([
      { PolicyArn: EBS_POLICY },
    ]);
    expect((await it.plan(clusterFile({ addons: [EBS, AGENT] }))).changes.map((it) => it.name)).toEqual([AGENT.name]);
  });

  test("one that runs without a role is left as it is, with a warning", async () => {
    const it = world();
    await it.apply(clusterFile({ addons: [EBS], ...groups(withEbsPolicy) }));
    const { changes, findings } = await it.plan(clusterFile({ addons: [EBS], ...groups({}) }));
    expect(changes.map((it) => it.key)).toEqual(["role/node/g0"]);
    expect(findings.filter((it) => it.id === "addon-no-credentials")).toMatchObject([{ severity: "warning" }]);
  });

  test("a supplied node role without the policy is an error, and an add-on that only EKS knows of a warning", async () => {
    const it = world();
    const trust = {
      Statement: [{ Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" }],
    };
    const { Role } = await it.aws("iam:CreateRole", {
      RoleName: "nodes",
      AssumeRolePolicyDocument: JSON.stringify(trust),
    });
    const addons = [EBS, { name: "aws-mountpoint-s3-csi-driver" }];
    const { findings } = await it.plan(clusterFile({ addons, ...groups({ iam: { instanceRoleARN: Role.Arn } }) }));
    expect(findings.filter((it) => it.id === "addon-no-credentials")).toMatchObject([
      { severity: "error", message: expect.stringContaining("does not allow ec2:CreateVolume") },
      { severity: "warning", message: expect.stringContaining("aws-mountpoint-s3-csi-driver") },
    ]);
  });

  test.each([
    ["sts", [EBS]],
    ["eks-auth", [EBS, AGENT]],
  ])("a private cluster needs the endpoint of %s", (service, addons) => {
    const file = clusterFile({ addons, privateCluster: { enabled: true }, ...groups({ privateNetworking: true }) });
    const { resources } = blueprint(configOf(file), factsOf());
    const errors = (wanted) =>
      checkFile({ wanted, facts: factsOf(), placeOf: () => undefined, region: "us-west-2", now: 0 }).filter(
        (it) => it.severity === "error",
      );
    expect(errors(resources)).toEqual([]);
    const without = resources.filter((it) => it.kind !== "vpcEndpoint" || !it.props.service.endsWith(`.${service}`));
    expect(errors(without)).toMatchObject([{ id: "credentials-unreachable", fix: expect.stringContaining(service) }]);
  });

  test("a supplied role brings the OIDC provider", () => {
    const addons = [{ ...EBS, serviceAccountRoleARN: "arn:aws:iam::123456789012:role/ebs" }];
    expect(blueprint(configOf(clusterFile({ addons })), factsOf()).resources.map((it) => it.kind)).toContain(
      "oidcProvider",
    );
  });

  test.each([
    [{ ...groups({}), ...fargate("shop") }, ["error"]],
    [fargate("kube-system"), ["warning"]],
    [{ ...groups({}), ...fargate("shop", { on: "fargate" }) }, []],
  ])("a pod identity with %j", async (more, severities) => {
    const iam = { podIdentityAssociations: [{ ...association, namespace: "shop" }] };
    expect((await found({ addons: [AGENT], iam, ...more }, "pod-identity-unserved")).map((it) => it.severity)).toEqual(
      severities,
    );
  });
});

describe("somewhere to run", () => {
  const taints = [{ key: "team", value: "a", effect: "NoSchedule" }];
  const tolerating = (value) => ({
    addons: ["coredns", "metrics-server"].map((name) => ({
      name,
      configurationValues: `tolerations: [{ key: team, value: ${value} }]`,
    })),
  });
  const own = (amiFamily) => ({ nodeGroups: [{ name: "g0", amiFamily, taints }] });
  test.each([
    ["every group is tainted", groups({ taints }), "g0 has the taint team"],
    ["a self-managed group is", own("AmazonLinux2023"), "g0 has the taint team"],
    ["a Bottlerocket group is", own("Bottlerocket"), "g0 has the taint team"],
    ["another value is tolerated", { ...groups({ taints }), ...tolerating("b") }, "g0 has the taint team"],
    [
      "the others are Windows or empty",
      groups({ amiFamily: "WindowsServer2022CoreContainer" }, { desiredCapacity: 0, minSize: 0 }),
      "g0 runs Windows and g1 has no nodes",
    ],
    ["Fargate selects other pods", fargate("kube-system", { app: "x" }), "Fargate profile f does not select it"],
  ])("CoreDNS has none where %s", async (_, more, why) => {
    expect((await found(more, "addon-unscheduled"))[0].message).toMatch(new RegExp(`coredns.*: ${why}\\.$`));
  });

  test.each([
    {},
    groups({ taints }, {}),
    groups({ taints: [{ key: "CriticalAddonsOnly", value: "true", effect: "NoSchedule" }] }),
    { ...groups({ taints }), ...tolerating("a") },
    { ...own("AmazonLinux2023"), ...tolerating("a") },
    { ...own("Bottlerocket"), ...tolerating("a") },
    fargate("kube-system", { "k8s-app": "kube-dns" }),
  ])("nothing is said of %j", async (more) => expect(await found(more, "addon-unscheduled")).toEqual([]));

  test("the EBS driver does not support Auto Mode's nodes", async () => {
    const { findings } = await world().plan(clusterFile({ addons: [EBS], autoModeConfig: { enabled: true } }));
    expect(findings.find((it) => it.id === "addon-unsupported").message).toMatch(/has only auto/);
  });

  test.each([
    ["m7g.large", ["addon-unsupported"]],
    ["m5.large", []],
  ])("an add-on that is built only for x86, on %s", async (instanceType, ids) => {
    const it = world();
    const aws = async (...call) => {
      const reply = await it.sandbox.aws(...call);
      for (const version of reply.addons?.[0]?.addonVersions ?? []) version.architecture = ["amd64"];
      return reply;
    };
    const file = clusterFile({ addons: [{ name: "snapshot-controller" }], ...groups({ instanceType }) });
    expect(errorsOf(await it.plan(file, { backend: { ...it.sandbox, aws } })).map((it) => it.id)).toEqual(ids);
  });

  test("apply fails while CoreDNS stays degraded beside running nodes, again on a rerun, and not once that is fixed", async () => {
    const it = world();
    const file = (group) =>
      clusterFile({
        ...groups({}),
        addons: [{ name: "coredns", configurationValues: `nodeSelector: { eks.amazonaws.com/nodegroup: ${group} }` }],
      });
    for (const _run of [1, 2]) {
      await expect(it.apply(file("gone"))).rejects.toThrow(/coredns is DEGRADED: InsufficientNumberOfReplicas/);
    }
    expect(it.events.some(({ type }) => type === "health-wait")).toBe(true);
    await it.apply(file("gone"), { target: ["kube-proxy"] });
    // An urgent change elsewhere is not held up, but one to the nodes may be the fix.
    const vpc = { clusterEndpoints: { privateAccess: true } };
    const { plan } = await it.apply({ ...file("gone"), vpc });
    expect(plan.findings).toContainEqual(expect.objectContaining({ id: "unhealthy", severity: "warning" }));
    await expect(it.apply({ ...file("gone"), vpc, ...groups({ maxSize: 3 }) })).rejects.toThrow(/coredns is DEGRADED/);
    await it.apply({ ...file("g0"), vpc, ...groups({ maxSize: 3 }) });
  });

  test("where the plan has said that no node can run it, apply does not wait", async () => {
    const it = world();
    await it.apply(clusterFile(groups({ taints })));
    await it.sandbox.clock.sleep(60_000);
    expect((await liveAddon(it, "coredns")).status).toBe("DEGRADED");
  });
});
