// What the lock-out guard reads, from moto and from a real Kubernetes API server.

import { EC2 } from "@aws-sdk/client-ec2";
import { IAM } from "@aws-sdk/client-iam";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { tagSpecs } from "../../src/aws/tags.ts";
import { entry } from "../iam/support.ts";
import { useCli } from "../support/cli.ts";
import { startEksFront } from "../support/eks-front.ts";
import { seedGateway } from "../support/existing.ts";
import { clusterFile, errorsOf, REGION, world } from "../support/world.ts";
import { startKubernetes } from "./support/kubernetes.ts";
import { startMoto } from "./support/moto.ts";

const folder = useCli();

test("Karpenter's instances, and a user who has been deleted, each stop a plan", async () => {
  const moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true" });
  onTestFinished(() => moto.stop());
  const front = await startEksFront({ moto: moto.url, timeScale: 0.005 });
  onTestFinished(() => front.close());
  const [ec2, iam] = [EC2, IAM].map((Client) => new Client({ endpoint: front.url, region: REGION }));
  const users = [];
  for (const UserName of ["ann", "bob"]) users.push((await iam.createUser({ UserName })).User.Arn);
  const file = (admins, more = {}) =>
    JSON.stringify(
      clusterFile({
        iam: { withOIDC: true },
        managedNodeGroups: [{ name: "system" }],
        accessConfig: {
          authenticationMode: "API",
          bootstrapClusterCreatorAdminPermissions: false,
          accessEntries: admins.map((it) => entry(it)),
        },
        ...more,
      }),
    );
  const karpenter = { version: "1.8.0", defaultInstanceProfile: "nodes", createServiceAccount: true };
  const cli = folder(
    {
      "all.json": file(users, { karpenter, metadata: { annotations: { "keelson/skip-install": "karpenter" } } }),
      "less.json": file(users.slice(1)),
    },
    { AWS_ENDPOINT_URL: front.url },
  );
  const errors = async () =>
    errorsOf(JSON.parse((await cli.run("plan -f less.json --json")).stdout)).map((it) => it.id);
  const applied = await cli.run("apply -f all.json --yes");
  expect(applied.code, applied.stdout + applied.stderr).toBe(0);
  expect(await errors()).toEqual([]);

  const [{ ImageId, SubnetId }] = (await ec2.describeInstances({})).Reservations[0].Instances;
  const TagSpecifications = tagSpecs("instance", {
    "karpenter.sh/nodepool": "a",
    "kubernetes.io/cluster/demo": "owned",
  });
  const launch = {
    ImageId,
    SubnetId,
    MinCount: 1,
    MaxCount: 1,
    IamInstanceProfile: { Name: "nodes" },
    TagSpecifications,
  };
  const { Instances } = await ec2.runInstances(launch);
  expect(await errors()).toEqual(["lockout-nodes"]);
  await ec2.terminateInstances({ InstanceIds: [Instances[0].InstanceId] });
  await iam.deleteUser({ UserName: "bob" });
  expect(await errors()).toEqual(["lockout-admin"]);
});

test("a registered hybrid node stops a plan, and a lost aws-auth row is written again", async () => {
  const server = await startKubernetes({ cluster: "demo" });
  onTestFinished(() => server.stop());
  const onServer = (w) => ({
    backend: { ...w.sandbox, kubernetes: (_, { method, path, body }) => server.send(method, path, body) },
  });

  const hybrid = world();
  const remoteNetworkConfig = {
    vpcGatewayID: "vgw-0123456789abcdef0",
    remoteNodeNetworks: [{ cidrs: ["10.80.0.0/16"] }],
  };
  await seedGateway(hybrid.sandbox, { region: "us-west-2", id: remoteNetworkConfig.vpcGatewayID });
  await hybrid.apply(clusterFile({ remoteNetworkConfig }));
  const errors = async () => errorsOf(await hybrid.plan(clusterFile(), onServer(hybrid))).map((it) => it.id);
  const spec = { providerID: "eks-hybrid:///us-west-2/demo/mi-0abc" };
  await server.send("POST", "/api/v1/nodes", { apiVersion: "v1", kind: "Node", metadata: { name: "mi-0abc" }, spec });
  expect(await errors()).toEqual(["lockout-nodes"]);
  await server.send("DELETE", "/api/v1/nodes/mi-0abc");
  expect(await errors()).toEqual([]);

  // EKS wrote the group's row in the sandbox, so the real server lacks it.
  const legacy = world();
  const file = clusterFile({ accessConfig: { authenticationMode: "CONFIG_MAP" }, managedNodeGroups: [{ name: "a" }] });
  const rolearn = (await legacy.apply(file)).outputs.nodeIdentities.a.InstanceRoleARN;
  await legacy.apply(file, onServer(legacy));
  const { body } = await server.send("GET", "/api/v1/namespaces/kube-system/configmaps/aws-auth");
  expect(parse(body.data.mapRoles)).toMatchObject([{ rolearn, groups: ["system:bootstrappers", "system:nodes"] }]);
});
