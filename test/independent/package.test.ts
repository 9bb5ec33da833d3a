// keelson as a stranger gets it: outside the checkout, with nothing else installed.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launch } from "../support/cli.ts";

const root = mkdtempSync(join(tmpdir(), "keelson-package-"));
afterAll(() => rmSync(root, { recursive: true }));

const npm = (cwd, ...args) => execFileSync("npm", args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

function install(from) {
  const cwd = mkdtempSync(join(root, "user-"));
  writeFileSync(join(cwd, "package.json"), '{ "private": true, "type": "module" }');
  npm(cwd, "install", from);
  return cwd;
}

const PROGRAM = `
import { apply, destroy, configFromObject, KeelsonError, plan, type KeelsonEvent } from "keelson";
import { createSandbox } from "keelson/sandbox";

const backend = createSandbox();
const config = configFromObject({
  apiVersion: "eksctl.io/v1alpha5",
  kind: "ClusterConfig",
  metadata: { name: "lib", region: "us-west-2" },
  managedNodeGroups: [{ name: "a" }],
});
const done: string[] = [];
await apply(config, { backend, onEvent: (event: KeelsonEvent) => event.type === "done" && done.push(event.change.kind) });
const { changes } = await plan(config, { backend });
await destroy(config, { backend });
console.log(JSON.stringify([done.includes("cluster"), changes, backend.inventory(), KeelsonError.name]));
`;

describe("from npm pack", () => {
  let cwd;
  beforeAll(() => {
    // Packing would build again, under the other tests' feet.
    const [{ filename }] = JSON.parse(npm(".", "pack", "--json", "--ignore-scripts", "--pack-destination", root));
    cwd = install(join(root, filename));
  });

  test("it is under 15 MB, with no dependency", () => {
    const modules = join(cwd, "node_modules");
    const sizes = readdirSync(modules, { recursive: true }).map((name) => statSync(join(modules, name)).size);
    expect(sizes.reduce((a, b) => a + b)).toBeLessThan(15e6);
    expect(readdirSync(modules).filter((name) => !name.startsWith("."))).toEqual(["keelson"]);
  });

  const nodes = ["node22", "node24"].map((name) => ({ name, node: join(process.env.KEELSON_TOOLS, name, "bin/node") }));
  test.each([{ name: "this Node", node: process.execPath }, ...nodes])(
    "the quick start runs on $name, with no warning",
    async ({ name, node }) => {
      const env = { KEELSON_SANDBOX_FILE: `${name}.json` };
      const args = ["apply", "-f", "node_modules/keelson/examples/cluster.yaml", "--sandbox", "--yes"];
      const { code, stdout, stderr } = await launch([node, "node_modules/.bin/keelson", ...args], { cwd, env }).ended;
      expect([code, stderr.trim().split("\n").length]).toEqual([0, 1]);
      expect(stdout).toContain("created cluster example");
    },
  );

  test("a strictly typed program compiles against the library and runs", async () => {
    writeFileSync(join(cwd, "use.ts"), PROGRAM);
    const flags = ["--strict", "--module", "nodenext", "--target", "es2023", "--lib", "es2023,dom"];
    const compiled = await launch([resolve("node_modules/.bin/tsc"), ...flags, "use.ts"], { cwd }).ended;
    expect(compiled).toMatchObject({ code: 0, stdout: "" });
    const ran = await launch([process.execPath, "use.js"], { cwd }).ended;
    expect([ran.stderr, ran.json]).toEqual(["", [true, [], [], "KeelsonError"]]);
  });
});

test("it installs from a git URL", async () => {
  const cwd = install(`git+${pathToFileURL(resolve("."))}`);
  const args = ["plan", "-f", "node_modules/keelson/examples/cluster.yaml", "--sandbox", "--detailed-exitcode"];
  expect((await launch(["node_modules/.bin/keelson", ...args], { cwd }).ended).code).toBe(2);
});
