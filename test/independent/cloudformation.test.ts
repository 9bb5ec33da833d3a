import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { EC2 } from "@aws-sdk/client-ec2";
import { IAM } from "@aws-sdk/client-iam";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { stackOutputs } from "../../src/api/index.ts";
import { nameInArn } from "../../src/core/arn.ts";
import { executionRole } from "../../src/export/cloudformation/resource-type.ts";
import { allTemplates, exported } from "../export/cloudformation-support.ts";
import { entryFor, withEntries } from "../export/entries.ts";
import { launch } from "../support/cli.ts";
import { caseText, clusterFile, configOf, firewallFile, REGION } from "../support/world.ts";
import { startMoto } from "./support/moto.ts";

test("cfn-lint has no error or warning for any template", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "keelson-templates-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const files = (await allTemplates()).map(({ owner, text }, index) => [`${index}-${owner.name}.json`, text]);
  files.push(["role.json", JSON.stringify(executionRole("Acme::EKS::Cluster"))]);
  const pinned = clusterFile({ metadata: { annotations: { "keelson/account": "012345678901" } } });
  files.push(["pinned.json", (await exported(pinned)).text]);
  const administered = withEntries(entryFor("arn:aws:iam::111122223333:role/deploy"));
  files.push(["administered.json", (await exported(administered)).text]);
  // One bad template shows that the linter really ran.
  files.push([
    "control.json",
    JSON.stringify({ Resources: { Vpc: { Type: "AWS::EC2::VPC", Properties: { Cdir: "x" } } } }),
  ]);
  for (const [name, text] of files) await writeFile(join(cwd, name), text);
  // conda-forge's launcher imports a module that cfn-lint no longer has. This is the entry point that it declares.
  const cfnLint = [
    join(process.env.KEELSON_TOOLS, "checks/bin/python"),
    "-c",
    "from cfnlint.runner import main; main()",
  ];
  const command = [...cfnLint, "--format", "parseable", "--regions", REGION, "--", ...files.map(([name]) => name)];
  const { stdout, stderr } = await launch(command, { cwd }).ended;
  expect(stdout, stderr).toMatch(/^control\.json:.*Cdir/m);
  expect(stdout.split("\n").filter((line) => line && !line.startsWith("control.json:"))).toEqual([]);
});

describe("on moto's CloudFormation", () => {
  let moto;
  let stacks = 0;
  const client = <T>(Client: new (settings) => T) => new Client({ endpoint: moto.url, region: REGION });

  beforeAll(async () => {
    moto = await startMoto();
    vi.stubEnv("AWS_ENDPOINT_URL", moto.url);
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await moto?.stop();
  });

  async function deployed(file, only?, parameters = {}) {
    const { text, capability } = await exported(file, only);
    const stack = `stack${stacks++}`;
    await client(CloudFormation).createStack({
      StackName: stack,
      TemplateBody: text,
      Capabilities: capability === "none" ? [] : [capability],
      Parameters: Object.entries(parameters).map(([ParameterKey, ParameterValue]) => ({
        ParameterKey,
        ParameterValue,
      })),
    });
    return { stack, outputs: await stackOutputs(configOf(file), { stack, only }) };
  }

  async function vpcWithGroup() {
    const { VpcId } = (await client(EC2).createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
    const { GroupId } = await client(EC2).createSecurityGroup({ VpcId, GroupName: "eks", Description: "eks" });
    return { VpcId, GroupId };
  }
  const groupOf = async (id) => (await client(EC2).describeSecurityGroups({ GroupIds: [id] })).SecurityGroups[0];
  const peersOf = async (id) =>
    (await groupOf(id)).IpPermissions.flatMap((it) => it.UserIdGroupPairs.map((pair) => pair.GroupId));

  test("a cluster's security groups deploy, and let the cluster's own group in", async () => {
    const { VpcId, GroupId } = await vpcWithGroup();
    const parameters = { VPC: VpcId, ClusterSecurityGroupId: GroupId };
    const { outputs } = await deployed(caseText("reference.yaml"), "security-groups", parameters);
    const shared = outputs.SharedNodeSecurityGroup;
    expect(outputs.SecurityGroups).toEqual({ controlplane: outputs.SecurityGroup, shared });
    expect(await peersOf(shared)).toEqual(expect.arrayContaining([shared, GroupId]));
    expect(await peersOf(GroupId)).toEqual([shared]);
  });

  // Not with Calico: moto wants ports for IP-in-IP, which has none.
  test.each(["kubeadm", "tectonic"])("the %s firewall deploys", async (profile) => {
    const { VpcId } = await vpcWithGroup();
    const { outputs } = await deployed(firewallFile({ vpcId: VpcId, profile, cni: "flannel" }));
    const groups = await Promise.all(Object.values(outputs.SecurityGroups).map(groupOf));
    expect(groups.length).toBeGreaterThan(1);
    expect(groups.every((it) => it.VpcId === VpcId)).toBe(true);
    expect(groups.flatMap((it) => it.IpPermissions.map((rule) => rule.FromPort))).toContain(10250);
  });

  test("another stack imports a node role under eksctl's name", async () => {
    const { stack, outputs } = await deployed(clusterFile({ nodeGroups: [{ name: "ng-1" }] }), "node-identity:ng-1");
    const names = ["InstanceRoleARN", "InstanceProfileARN"];
    const { Exports } = await client(CloudFormation).listExports({});
    expect(Exports).toEqual(
      expect.arrayContaining(
        names.map((it) => expect.objectContaining({ Name: `${stack}::${it}`, Value: outputs[it] })),
      ),
    );
  });

  test("the IAM part deploys, and a missing output is an error", async () => {
    const file = clusterFile({ nodeGroups: [{ name: "ng-1" }] });
    const { stack, outputs } = await deployed(file, "iam");
    const { Role } = await client(IAM).getRole({ RoleName: nameInArn(outputs.ServiceRoleARN) });
    expect(decodeURIComponent(Role.AssumeRolePolicyDocument)).toContain("eks.amazonaws.com");
    const { InstanceRoleARN, InstanceProfileARN } = outputs.nodeIdentities["ng-1"];
    const { InstanceProfile } = await client(IAM).getInstanceProfile({
      InstanceProfileName: nameInArn(InstanceProfileARN),
    });
    expect(InstanceProfile.Roles.map((it) => it.Arn)).toEqual([InstanceRoleARN]);

    const grown = configOf(clusterFile({ nodeGroups: [{ name: "ng-1" }, { name: "more" }] }));
    await expect(stackOutputs(grown, { stack, only: "iam" })).rejects.toThrow(
      /no output NodeIdentitiesMoreInstanceRoleARN/,
    );
  });

  test("the issuer reaches the keys of a service account's trust policy", async () => {
    const host = "oidc.eks.us-west-2.amazonaws.com/id/0123ABCD";
    const provider = `arn:aws:iam::123456789012:oidc-provider/${host}`;
    const account = { metadata: { namespace: "web", name: "app" }, wellKnownPolicies: { autoScaler: true } };
    const file = clusterFile({ iam: { withOIDC: true, serviceAccounts: [account] } });
    const parameters = { OIDCIssuer: `https://${host}`, OIDCProviderARN: provider };
    const { outputs } = await deployed(file, "service-account:web/app", parameters);
    const { Role } = await client(IAM).getRole({ RoleName: nameInArn(outputs.RoleARN) });
    expect(JSON.parse(decodeURIComponent(Role.AssumeRolePolicyDocument)).Statement).toMatchObject([
      {
        Principal: { Federated: provider },
        Condition: {
          StringEquals: { [`${host}:aud`]: "sts.amazonaws.com", [`${host}:sub`]: "system:serviceaccount:web:app" },
        },
      },
    ]);
  });
});
