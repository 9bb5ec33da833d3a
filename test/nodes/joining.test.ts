// Groups that AWS accepts, and whose nodes would then not launch, not join or not work.
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { adopt, exportConfig } from "../../src/api/index.ts";
import { MINUTE } from "../../src/core/clock.ts";
import { buildLikeEksctl, EKSCTL_FILE } from "../adoption/eksctl.ts";
import { seedImage, seedVpc } from "../support/existing.ts";
import { clusterFile, configOf, errorsOf, REGION, summary } from "../support/world.ts";
import { drawn, fileWith, ids, instanceIds, managed, nodesWorld, SECTIONS, selfManaged } from "./support.ts";

const imageNames = async (it) => {
  const ImageIds = [...new Set((await it.instances()).map((instance) => instance.ImageId))];
  return (await it.aws("ec2:DescribeImages", { ImageIds })).Images.map((image) => image.Name);
};

const reworded = (it, from, to) =>
  nodesWorld({ seed: 2, state: JSON.parse(JSON.stringify(it.sandbox.state).replace(from, to)) });

describe("accelerators", () => {
  test.each(SECTIONS)("%s: a share of a GPU gets the NVIDIA image", async (section) => {
    const it = nodesWorld();
    await it.apply(fileWith(section, { instanceType: "g6f.xlarge" }));
    expect(await imageNames(it)).toEqual([expect.stringContaining("x86_64-nvidia")]);
  });

  test("a group that runs one on the standard image is told so, and keeps its nodes", async () => {
    const built = nodesWorld();
    await built.apply(managed({ instanceType: "c6i.xlarge" }));
    const plan = await reworded(built, /c6i\.xlarge/g, "g6f.xlarge").plan(managed({ instanceType: "g6f.xlarge" }));
    expect(plan.changes).toEqual([]);
    expect(ids(plan)).toContain("no-accelerator-driver");
  });

  test("a selector that asks for no GPU gets no share of one", async () => {
    const it = nodesWorld();
    await it.apply(managed({ instanceSelector: { vCPUs: 4, memory: "16", allow: "^(g6f|m6i)[.]" } }));
    expect((await it.nodegroups())[0].instanceTypes).toEqual(["m6i.xlarge"]);
  });

  test("one image does not drive both NVIDIA and Neuron devices", () => {
    const withTypes = (...instanceTypes) => ids(drawn(managed({ instanceTypes })));
    expect(withTypes("g5.xlarge", "inf2.xlarge")).toContain("no-accelerator-driver");
    expect(withTypes("g5.xlarge", "g6f.xlarge", "m5.xlarge")).not.toContain("no-accelerator-driver");
  });
});

test.each(SECTIONS)("%s: EFA on several cards needs a private subnet", async (section) => {
  const errors = async (group) => errorsOf(await nodesWorld().plan(fileWith(section, { efaEnabled: true, ...group })));
  const stranded = (await errors({ instanceType: "p4d.24xlarge" })).filter((it) => it.id === "no-way-out");
  expect(stranded).toMatchObject([
    {
      message: expect.stringContaining("4 network interfaces"),
      fix: expect.stringContaining("privateNetworking: true"),
    },
  ]);
  for (const group of [{ instanceType: "p4d.24xlarge", privateNetworking: true }, { instanceType: "hpc6a.48xlarge" }]) {
    expect((await errors(group)).map((it) => it.id)).not.toContain("no-way-out");
  }
});

test("nodes with several interfaces that reach a public subnet all the same do not join", async () => {
  const it = nodesWorld();
  await it.apply(selfManaged({ instanceType: "p4d.24xlarge", efaEnabled: true, privateNetworking: true }));
  const { Subnets } = await it.aws("ec2:DescribeSubnets");
  const { SubnetId } = Subnets.find((subnet) => subnet.MapPublicIpOnLaunch);
  const [{ AutoScalingGroupName }] = await it.scalingGroups();
  await it.aws("autoscaling:UpdateAutoScalingGroup", {
    AutoScalingGroupName,
    VPCZoneIdentifier: SubnetId,
    DesiredCapacity: 3,
  });
  await it.sandbox.clock.sleep(MINUTE);
  expect([(await it.instances()).length, (await it.kubernetes("nodes")).length]).toEqual([3, 2]);
});

describe("the DNS address of Bottlerocket nodes that join by themselves", () => {
  const file = (more, group = {}) => ({ ...selfManaged({ amiFamily: "Bottlerocket", ...group }), ...more });
  const ipv6 = {
    kubernetesNetworkConfig: { ipFamily: "IPv6" },
    iam: { withOIDC: true },
    addons: ["vpc-cni", "coredns", "kube-proxy"].map((name) => ({ name })),
    nodeGroups: [],
    managedNodeGroups: [{ name: "web", amiFamily: "Bottlerocket", ami: "ami-0eeeeeeeeeeeeee01" }],
  };

  test.each([
    [{}, /^172\.20\.0\.10$/],
    [{ kubernetesNetworkConfig: { serviceIPv4CIDR: "10.77.16.0/20" } }, /^10\.77\.16\.10$/],
    [ipv6, /^fd[\da-f:]+::a$/],
  ])("with %j is %s", async (more, address) => {
    const it = nodesWorld();
    await seedImage(it.sandbox, { region: REGION, id: ipv6.managedNodeGroups[0].ami });
    await it.apply(file(more));
    const asked = { LaunchTemplateName: "keelson.demo.web", Versions: ["$Latest"] };
    const [{ LaunchTemplateData }] = (await it.aws("ec2:DescribeLaunchTemplateVersions", asked)).LaunchTemplateVersions;
    expect(parseToml(atob(LaunchTemplateData.UserData)).settings.kubernetes["cluster-dns-ip"]).toMatch(address);
  });

  test.each([
    { clusterDNS: "169.254.20.10" },
    { bottlerocket: { settings: { kubernetes: { "cluster-dns-ip": "169.254.20.10" } } } },
  ])("gives way to %j", (group) => {
    const { settings } = parseToml(drawn(file({}, group)).launchTemplate.userData);
    expect(settings.kubernetes["cluster-dns-ip"]).toBe("169.254.20.10");
  });

  test.each([
    ["terraform", {}, /cidrhost\(aws_eks_cluster\S+service_ipv4_cidr, 10\)/],
    ["terraform", ipv6, /cidrhost\(aws_eks_cluster\S+service_ipv6_cidr, 10\)/],
    ["cloudformation", {}, /10\.100\.0\.10/],
    ["cloudformation", ipv6, /ServiceIpv6Cidr/],
  ])("is in the %s export with %j", async (format, more, address) => {
    expect(Object.values((await exportConfig(configOf(file(more)), { format })).files).join()).toMatch(address);
  });
});

describe("an image that is withdrawn", () => {
  const windows = (more = {}) => ({
    ...selfManaged({ amiFamily: "WindowsServer2022CoreContainer", ...more }),
    managedNodeGroups: [{ name: "linux", desiredCapacity: 1 }],
  });

  async function afterFiveMonths() {
    const it = nodesWorld();
    await it.apply(windows());
    await it.sandbox.clock.sleep(150 * 24 * 60 * MINUTE);
    return it;
  }

  test("a Windows group launches from the newest, and keeps the nodes that it has", async () => {
    const it = await afterFiveMonths();
    const before = await instanceIds(it);
    const { AutoScalingGroupName } = (await it.scalingGroups()).find((one) =>
      one.AutoScalingGroupName.endsWith(".web"),
    );
    await it.aws("autoscaling:SetDesiredCapacity", { AutoScalingGroupName, DesiredCapacity: 3 });
    expect(await instanceIds(it)).toEqual(before);

    expect(summary(await it.apply(windows()))).toEqual(["update autoScalingGroup web", "update launchTemplate web"]);
    await it.sandbox.clock.sleep(10 * MINUTE);
    const after = await instanceIds(it);
    expect(after).toEqual(expect.arrayContaining(before));
    expect(after).toHaveLength(before.length + 1);
    await it.expectSettled(windows());
  });

  test("an upgrade ends with nodes of the new version", async () => {
    const it = await afterFiveMonths();
    await it.replace({ ...windows(), metadata: { ...windows().metadata, version: "1.35" } });
    expect(await imageNames(it)).toEqual([expect.stringContaining("-1.35-"), expect.stringContaining("-1.35-")]);
  });

  test("an edit at the same time still replaces the group", async () => {
    const it = await afterFiveMonths();
    expect(summary(await it.replace(windows({ volumeSize: 120 })))).toContain("replace autoScalingGroup web");
  });

  describe("from an adopted group", () => {
    const upgraded = (file) => file.replace('"1.33"', '"1.34"');

    async function adopted(fileFor) {
      const built = nodesWorld();
      await buildLikeEksctl(built.aws, () => built.sandbox.clock.sleep(3 * MINUTE));
      const ImageId = await seedImage(built.sandbox, { region: REGION });
      const { ImageId: published } = (await built.instances()).find((one) => one.InstanceType === "c5.large");
      const it = reworded(built, new RegExp(`${published}(?=","InstanceType":"c5)`, "g"), ImageId);
      await it.aws("ec2:DeregisterImage", { ImageId });
      const file = fileFor(ImageId);
      await adopt(configOf(file), it.options());
      const plan = await it.plan(file);
      expect(plan.changes).toEqual([]);
      expect(ids(plan)).toContain("image-withdrawn");
      return { it, file };
    }

    test("an upgrade takes the group along", async () => {
      const { it, file } = await adopted(() => EKSCTL_FILE);
      await it.replace(upgraded(file));
      expect(await imageNames(it)).toEqual([expect.stringContaining("-1.34-")]);
    });

    test("an upgrade says that ami holds it back", async () => {
      const { it, file } = await adopted((id) => `${EKSCTL_FILE}    ami: ${id}\n    amiFamily: AmazonLinux2023\n`);
      expect(ids(await it.plan(upgraded(file)))).toContain("nodes-held-back");
    });
  });
});

describe("node roles and their paths", () => {
  const policies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"].map(
    (name) => `arn:aws:iam::aws:policy/${name}`,
  );

  async function withRole() {
    const it = nodesWorld();
    const { Account } = await it.aws("sts:GetCallerIdentity");
    const at = (path) => `arn:aws:iam::${Account}:role${path}nodes`;
    await it.sandbox.seed.role(at("/team/"), { services: ["ec2.amazonaws.com"], policies });
    return { it, at };
  }

  test.each([
    ["nodeGroups", "API", "/"],
    ["nodeGroups", "API_AND_CONFIG_MAP", "/other/"],
    ["managedNodeGroups", "API", "/"],
    ["managedNodeGroups", "CONFIG_MAP", "/team/"],
  ])("%s in mode %s join with a role that is written with the path %s", async (section, authenticationMode, path) => {
    const { it, at } = await withRole();
    const file = { ...fileWith(section, { iam: { instanceRoleARN: at(path) } }), accessConfig: { authenticationMode } };
    await it.apply(file);
    expect(await it.kubernetes("nodes")).toHaveLength(2);
    await it.expectSettled(file);
  });

  test("EKS fails a managed group whose role reaches aws-auth with its path", async () => {
    const { it, at } = await withRole();
    await it.apply({ ...managed(), accessConfig: { authenticationMode: "CONFIG_MAP" } });
    const [{ subnets }] = await it.nodegroups();
    await it.aws("eks:CreateNodegroup", { clusterName: "demo", nodegroupName: "x", nodeRole: at("/team/"), subnets });
    await it.sandbox.clock.sleep(30 * MINUTE);
    expect((await it.nodegroups()).map((group) => group.status)).toEqual(["ACTIVE", "CREATE_FAILED"]);
  });

  const auto = clusterFile({ autoModeConfig: { enabled: true } });
  const autoRole = async (it) =>
    (await it.aws("eks:DescribeCluster", { name: "demo" })).cluster.computeConfig.nodeRoleArn;

  test("Auto Mode's role has none, and one that has keeps it until it is destroyed", async () => {
    const built = nodesWorld();
    const before = built.sandbox.inventory();
    await built.apply(auto);
    const [, name] = /:role\/([^/]+)$/.exec(await autoRole(built));
    const path = `/keelson/${REGION}/demo/`;
    const moved = reworded(built, new RegExp(`:role/${name}`, "g"), `:role${path}${name}`);
    const older = reworded(moved, new RegExp(`("name":"${name}","path":)"/"`), `$1"${path}"`);
    expect((await older.aws("iam:GetRole", { RoleName: name })).Role.Arn).toBe(await autoRole(older));
    for (const it of [built, older]) {
      await it.expectSettled(auto);
      await it.destroy({ region: REGION, name: "demo" });
      expect(it.sandbox.inventory()).toEqual(before);
    }
  });
});

describe("CUSTOMER_ROUTED", () => {
  const routed = (vpc = {}) => clusterFile({ vpc: { controlPlaneEgressMode: "CUSTOMER_ROUTED", ...vpc } });
  const egress = ({ findings }) => findings.filter((it) => it.id === "control-plane-egress").map((it) => it.severity);

  test.each([[[]], [[clusterFile()]]])("puts the control plane in private subnets only", async (earlier) => {
    const it = nodesWorld();
    for (const file of [...earlier, routed()]) await it.apply(file);
    const SubnetIds = (await it.aws("eks:DescribeCluster", { name: "demo" })).cluster.resourcesVpcConfig.subnetIds;
    const { Subnets } = await it.aws("ec2:DescribeSubnets", { SubnetIds });
    expect(Subnets.map((subnet) => subnet.MapPublicIpOnLaunch)).toEqual([false, false, false]);
    await it.expectSettled(routed());
  });

  test("refuses public subnets, and warns where there is no NAT gateway", async () => {
    const it = nodesWorld();
    const subnets = ["a", "b"].map((zone, at) => ({
      id: `subnet-0${zone.repeat(16)}`,
      zone: REGION + zone,
      cidr: `10.0.${at}.0/24`,
      public: true,
    }));
    await seedVpc(it.sandbox, { region: REGION, subnets, nat: false });
    const listed = Object.fromEntries(subnets.map(({ zone, id }) => [zone, { id }]));
    expect(egress(await it.plan(routed({ subnets: { public: listed } })))).toEqual(["error"]);
    expect(egress(drawn(routed({ nat: { gateway: "Disable" } })))).toEqual(["warning"]);
    expect(egress(drawn(routed()))).toEqual([]);
  });
});
