// keelson/pulumi as a Pulumi program gets it: from the packed package, with its peers beside it.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launch } from "../support/cli.ts";
import { caseText } from "../support/world.ts";

const cwd = mkdtempSync(join(tmpdir(), "keelson-pulumi-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const npm = (folder, ...args) => execFileSync("npm", args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
const node = (...args) => launch([process.execPath, ...args], { cwd }).ended;

let withoutPeers;
beforeAll(async () => {
  // Packing would build again, under the other tests' feet.
  const [{ filename }] = JSON.parse(npm(".", "pack", "--json", "--ignore-scripts", "--pack-destination", cwd));
  writeFileSync(join(cwd, "package.json"), '{ "private": true }');
  npm(cwd, "install", "--offline", "--no-audit", `./${filename}`);
  const program = 'import("keelson").then((it) => console.log(typeof it.exportConfig))';
  withoutPeers = { modules: readdirSync(join(cwd, "node_modules")), ran: await node("-e", program) };

  for (const name of ["@pulumi", "@types"]) symlinkSync(resolve("node_modules", name), join(cwd, "node_modules", name));
  copyFileSync("test/pulumi/mocks.cjs", join(cwd, "mocks.cjs"));
  writeFileSync(join(cwd, "cluster.yaml"), caseText("reference.yaml"));
});

test("the package installs and loads without Pulumi", () => {
  expect(withoutPeers.modules).not.toContain("@pulumi");
  expect(withoutPeers.ran).toMatchObject({ code: 0, stdout: "function\n" });
});

const PROGRAM = `
import * as aws from "@pulumi/aws";
import { readConfig } from "keelson";
import { Cluster, createNodeGroupSecurityGroup, Firewall, NodeGroupSecurityGroup } from "keelson/pulumi";

export async function program() {
  const cluster = new Cluster("c", { config: await readConfig("cluster.yaml") });
  const vpcId = cluster.eksCluster.vpcConfig.vpcId;
  const clusterSecurityGroup = new aws.ec2.SecurityGroup("mine", { vpcId });
  const args = { vpcId: "vpc-1", clusterSecurityGroup, eksCluster: cluster.eksCluster, tags: { team: clusterSecurityGroup.id } };
  const group: aws.ec2.SecurityGroup = new NodeGroupSecurityGroup("a", args).securityGroup;
  createNodeGroupSecurityGroup("b", args, { parent: group });
  new Firewall("f", {
    config: { apiVersion: "keelson/v1", kind: "ClusterFirewall", metadata: { name: "f", region: "us-west-2" }, profile: "kubeadm" },
    vpcId: cluster.resources["vpc/main"].id,
  });
}
`;

const runner = (file) => `
const { underMocks } = require("./mocks.cjs");
import("./${file}")
  .then(({ program }) => underMocks(require("@pulumi/pulumi"), program))
  .then(({ resources }) => require("node:fs").writeFileSync("${file}.json", JSON.stringify(resources.map(({ type, name, inputs }) => ({ type, name, inputs })))));
`;

test("a strictly typed program compiles and runs under the mocks, as an ES module and as CommonJS", async () => {
  for (const name of ["program.mts", "program.cts"]) writeFileSync(join(cwd, name), PROGRAM);
  const flags = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"];
  const compiled = await launch([resolve("node_modules/.bin/tsc"), ...flags, "program.mts", "program.cts"], { cwd })
    .ended;
  expect(compiled).toMatchObject({ code: 0, stdout: "" });

  for (const file of ["program.mjs", "program.cjs"]) {
    const ran = await node("-e", runner(file));
    expect(ran.code, ran.stderr).toBe(0);
    const resources = JSON.parse(readFileSync(join(cwd, `${file}.json`), "utf8"));
    const inputsOf = (type, name) => resources.find((it) => it.type === type && it.name === name)?.inputs;

    expect(inputsOf("NodeGroup", "c-ng0")).toMatchObject({ clusterName: "ref", nodeRoleArn: "arn:c-node-ng0" });
    expect(inputsOf("SecurityGroup", "f-bastion")).toMatchObject({ vpcId: "c-main-id" });
    for (const name of ["a", "b"]) {
      expect(resources.filter((it) => it.name.startsWith(`${name}-`))).toHaveLength(6);
      expect(inputsOf("SecurityGroup", `${name}-node`).tags).toEqual({
        Name: `${name}-nodeSecurityGroup`,
        "kubernetes.io/cluster/ref": "owned",
        team: "mine-id",
      });
    }
  }
});
