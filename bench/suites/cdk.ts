import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Suite, workspace } from "../bench.ts";
import { REFERENCE } from "../files.ts";
import { measure, typical } from "../measure.ts";
import { figures, ratio, table } from "../table.ts";

const VERSION = "2.278.0";

/** As near to reference.yaml as CDK's own constructs go. */
const APP = `
const { App, Stack } = require("aws-cdk-lib/core");
const ec2 = require("aws-cdk-lib/aws-ec2");
const eks = require("aws-cdk-lib/aws-eks-v2");

const app = new App({ outdir: "cdk.out", analyticsReporting: false });
const stack = new Stack(app, "ref");
const cluster = new eks.Cluster(stack, "Cluster", {
  vpc: new ec2.Vpc(stack, "Vpc", { availabilityZones: ["us-west-2a", "us-west-2b", "us-west-2c"], natGateways: 1 }),
  version: eks.KubernetesVersion.V1_33,
  defaultCapacityType: eks.DefaultCapacityType.NODEGROUP,
  defaultCapacity: 0,
});
for (const name of ["ng0", "ng1"]) {
  const instanceTypes = [new ec2.InstanceType("m6i.large")];
  cluster.addNodegroupCapacity(name, { instanceTypes, minSize: 1, maxSize: 3, desiredSize: 2 });
}
app.synth();
`;

function installCdk(): string {
  const prefix = join(process.env.KEELSON_TOOLS, `cdk-${VERSION}`);
  if (!existsSync(join(prefix, "package-lock.json"))) {
    mkdirSync(prefix, { recursive: true });
    const flags = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
    execFileSync("npm", ["install", ...flags, `aws-cdk-lib@${VERSION}`, "constructs@10"], { stdio: ["ignore", 2, 2] });
  }
  return join(prefix, "node_modules");
}

function bytesAt(path: string): number {
  const stats = statSync(path);
  return stats.isDirectory() ? readdirSync(path).reduce((sum, it) => sum + bytesAt(join(path, it)), 0) : stats.size;
}

function sizes(dist: string, modules: string): string {
  const ours = [dist, "schema", "docs", "examples"].reduce((sum, it) => sum + bytesAt(it), 0);
  const checks = join(process.env.KEELSON_TOOLS, "checks");
  const all = {
    "keelson, without Node": ours,
    "aws-cdk-lib, without Node or the CDK CLI": bytesAt(modules),
    OpenTofu: bytesAt(join(checks, "bin", "tofu")),
    "Its AWS provider": bytesAt(join(checks, "plugins")),
  };
  return table(
    ["Installed", "Size", "Ratio"],
    Object.entries(all).map(([name, bytes]) => [name, `${(bytes / 1e6).toFixed(1)} MB`, ratio(bytes, ours)]),
  );
}

export const cdk: Suite = async (bench) => {
  const modules = installCdk();
  const { cwd, keelson } = await workspace(bench, { "cluster.yaml": REFERENCE, "app.cjs": APP });
  const synth = (more: object) => ({
    argv: [process.execPath, "app.cjs"],
    cwd,
    env: { ...keelson("").env, NODE_PATH: modules, JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION: "1", ...more },
  });
  const ours = await typical(() => measure(keelson("export -f cluster.yaml --format cloudformation --out templates")));
  const all = {
    "`keelson export --format cloudformation`": ours,
    [`aws-cdk-lib ${VERSION}`]: await typical(() => measure(synth({}))),
    "The same, with its validation off": await typical(() => measure(synth({ CDK_VALIDATION: "false" }))),
  };
  const templates = table(
    ["Template", "Cost", "Time", "Memory"],
    Object.entries(all).map(([name, it]) => [
      name,
      figures(it),
      ...["seconds", "mebibytes"].map((figure) => ratio(it[figure], ours[figure])),
    ]),
  );
  return `${templates}\n\n${sizes(bench.dist, modules)}`;
};
