import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { expect, test } from "vitest";
import {
  createNodeGroupSecurityGroup,
  NodeGroupSecurityGroup,
  PulumiEksNodeGroupSecurityGroup,
} from "../../src/pulumi/index.ts";
import { settled, underMocks } from "./mocks.cjs";

const common = { vpcId: "vpc-1", eksCluster: { name: "prod" }, tags: { team: "a" } };
const args = { ...common, clusterSecurityGroup: { id: "cluster" } };
const GROUP = "web-nodeSecurityGroup-id";

const rule = (protocol, fromPort, toPort, description, more) => [
  "SecurityGroupRule",
  { type: "ingress", securityGroupId: GROUP, protocol, fromPort, toPort, description, ...more },
];

/** What a stack of pulumi-eks has in its state. */
const STATE = {
  "web-nodeSecurityGroup": [
    "SecurityGroup",
    {
      vpcId: "vpc-1",
      description: "Managed by Pulumi",
      revokeRulesOnDelete: true,
      tags: { Name: "web-nodeSecurityGroup", "kubernetes.io/cluster/prod": "owned", team: "a" },
    },
  ],
  "web-eksNodeIngressRule": rule("-1", 0, 0, "Allow nodes to communicate with each other", { self: true }),
  "web-eksNodeClusterIngressRule": rule(
    "tcp",
    1025,
    65535,
    "Allow worker Kubelets and pods to receive communication from the cluster control plane",
    { sourceSecurityGroupId: "cluster" },
  ),
  "web-eksExtApiServerClusterIngressRule": rule(
    "tcp",
    443,
    443,
    "Allow pods running extension API servers on port 443 to receive communication from cluster control plane",
    { sourceSecurityGroupId: "cluster" },
  ),
  "web-eksNodeInternetEgressRule": rule("-1", 0, 0, "Allow internet access.", {
    type: "egress",
    cidrBlocks: ["0.0.0.0/0"],
  }),
  "web-eksClusterIngressRule": rule("tcp", 443, 443, "Allow pods to communicate with the cluster API Server", {
    securityGroupId: "cluster",
    sourceSecurityGroupId: GROUP,
  }),
};

const web = (resources) => resources.filter((it) => it.name.startsWith("web-"));
const stateOf = (resources) => Object.fromEntries(web(resources).map((it) => [it.name, [it.type, it.inputs]]));

test.each([args, { ...common, clusterSecurityGroupId: "cluster" }])(
  "pulumi-eks's form of the function gives its pair, and its resources under the caller's parent and provider",
  async (given) => {
    const { result, resources } = await underMocks(pulumi, () =>
      createNodeGroupSecurityGroup(
        "web",
        given,
        new pulumi.ComponentResource("my:Team", "t"),
        new aws.Provider("other"),
      ),
    );
    const [group, toApi] = result;
    expect(stateOf(resources)).toEqual(STATE);
    expect(await settled(group.urn)).toMatch(/my:Team\$aws:ec2\/securityGroup:SecurityGroup::web-nodeSecurityGroup$/);
    expect(await settled(toApi.id)).toBe("web-eksClusterIngressRule-id");
    expect(web(resources).map((it) => it.provider)).toEqual(Array(6).fill(expect.stringContaining("::other::")));
  },
);

test("the component has pulumi-eks's resources, an alias for its type, and its Outputs", async () => {
  const { result, resources } = await underMocks(
    pulumi,
    () => new PulumiEksNodeGroupSecurityGroup("web", args, { aliases: [{ name: "old" }] }),
  );
  expect(stateOf(resources)).toEqual(STATE);
  expect(web(resources).every((it) => it.options.parent === result)).toBe(true);
  const aliases = await Promise.all(result.__aliases.map(settled));
  expect(aliases).toContain("urn:pulumi:stack::project::eks:index:NodeGroupSecurityGroup::web");
  expect(aliases).toContainEqual(expect.stringMatching(/::old$/));
  expect(await settled(result.securityGroup.apply((it) => it.id))).toBe(GROUP);
});

test("keelson's own component keeps the types that its stacks have", async () => {
  const { resources } = await underMocks(pulumi, () => new NodeGroupSecurityGroup("web", args));
  expect(resources.map((it) => it.type).sort()).toEqual([
    "SecurityGroup",
    "SecurityGroupEgressRule",
    ...Array(4).fill("SecurityGroupIngressRule"),
  ]);
  expect(resources.find((it) => it.type === "SecurityGroup").name).toBe("web-node");
});
