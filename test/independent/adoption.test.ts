// The bundled command line takes over a cluster that plain SDK calls built on moto, in the shape of eksctl's stacks.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { buildLikeEksctl, EKSCTL_FILE } from "../adoption/eksctl.ts";
import { useCli } from "../support/cli.ts";
import { startEksFront } from "../support/eks-front.ts";
import { REGION } from "../support/world.ts";
import { callerAt } from "./support/caller.ts";
import { startMoto } from "./support/moto.ts";

const folder = useCli();

test("a cluster in eksctl's shape is reported on, imported, adopted, upgraded and destroyed", async () => {
  const moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true" });
  onTestFinished(() => moto.stop());
  const front = await startEksFront({ moto: moto.url, timeScale: 0.005 });
  onTestFinished(() => front.close());
  const aws = callerAt(front.url);
  await buildLikeEksctl(aws, () => sleep(300));
  const network = async () => [
    (await aws("ec2:DescribeRouteTables")).RouteTables,
    (await aws("ec2:DescribeNatGateways")).NatGateways,
    (await aws("ec2:DescribeSubnets")).Subnets.map((it) => [it.SubnetId, it.Tags]),
    (await aws("ec2:DescribeVpcs")).Vpcs,
  ];
  const before = await network();

  // The self-managed group keeps its image: moto fails to launch from a later version of a template that has user data.
  const Name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id";
  const { Value: image } = (await aws("ssm:GetParameter", { Name })).Parameter;
  const pinned = `${EKSCTL_FILE}    ami: ${image}\n    amiFamily: AmazonLinux2023\n`;
  const later = pinned
    .replace('"1.33"', '"1.34"')
    .replace("managedNodeGroups:", "$&\n  - { name: api, privateNetworking: true }");
  const cli = folder({ "c.yaml": EKSCTL_FILE, "later.yaml": later }, { AWS_ENDPOINT_URL: front.url });
  async function run(line, code = 0) {
    const result = await cli.run(line);
    expect(result.code, result.stdout + result.stderr).toBe(code);
    return result;
  }

  expect((await run(`list --region ${REGION}`)).stdout).toMatch(/shop +ACTIVE +1\.33 .* eksctl/);
  expect((await run("plan -f c.yaml --detailed-exitcode")).stdout).toContain("drift report");
  await run("plan -f later.yaml --detailed-exitcode", 2);
  expect((await run("apply -f later.yaml --yes", 1)).stderr).toContain("keelson adopt");
  await cli.write("imported.yaml", (await run(`import --name shop --region ${REGION}`)).stdout);
  await run("plan -f imported.yaml --detailed-exitcode");

  const { stderr } = await run("adopt -f c.yaml --yes --debug");
  const writes = stderr.match(/(?<=debug: \w+:)(?!Describe|List|Get|Simulate)\w+/g);
  expect([...new Set(writes)].sort()).toEqual([
    "CreateLaunchTemplate",
    "CreateOrUpdateTags",
    "CreateTags",
    "DeleteLaunchTemplate",
    "TagResource",
  ]);
  await run("plan -f c.yaml --detailed-exitcode");

  await run("apply -f later.yaml --yes --allow-destructive");
  expect((await aws("eks:DescribeNodegroup", { clusterName: "shop", nodegroupName: "web" })).nodegroup.version).toBe(
    "1.34",
  );
  expect((await aws("eks:ListNodegroups", { clusterName: "shop" })).nodegroups.sort()).toEqual(["api", "web"]);

  await run("destroy -f later.yaml --yes");
  expect((await aws("eks:ListClusters")).clusters).toEqual([]);
  expect(await network()).toEqual(before);
});
