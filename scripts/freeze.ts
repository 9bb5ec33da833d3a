// Writes what this release stores to test/releases/VERSION-COMMIT/, for every later release to open.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import manifest from "../package.json" with { type: "json" };
import { createSandbox } from "../src/sandbox/index.ts";
import { openSandbox } from "../src/sandbox/store.ts";
import { ACCOUNTS } from "./freeze/accounts.ts";

const PLANS = "saved-plans";
const ALL = [...Object.keys(ACCOUNTS), PLANS];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ALL;
if (chosen.some((name) => !ALL.includes(name))) throw new Error(`Name none, or some of: ${ALL.join(", ")}.`);

const git = (...args: string[]) => execFileSync("git", args, { encoding: "utf8" }).trim();
if (git("status", "--porcelain", "src")) throw new Error("Commit src/ first: the folder is named after its commit.");

const release = resolve("test/releases", `${manifest.version}-${git("log", "-1", "--format=%h", "--abbrev=7")}`);
const scratch = mkdtempSync(join(tmpdir(), "keelson-freeze-"));
// This fails if the folder exists: what a release stored is never rewritten.
mkdirSync(release);

const pack = (to: string, content: string | Buffer) =>
  writeFileSync(join(release, `${to}.gz`), gzipSync(content, { level: 9 }));
const keep = (from: string, to: string) => pack(to, readFileSync(join(scratch, from)));

for (const [name, build] of Object.entries(ACCOUNTS).filter(([name]) => chosen.includes(name))) {
  const built = createSandbox();
  const files = await build(built);
  // It is built on a virtual clock, which is faster. One write then has the release itself save it.
  const stored = openSandbox(join(scratch, name));
  Object.assign(stored.state, built.state);
  await stored.seed.role("arn:aws:iam::123456789012:role/bystander");
  await stored.close();
  mkdirSync(join(release, name));
  keep(name, `${name}/sandbox.json`);
  for (const [file, text] of Object.entries(files)) {
    if (file.endsWith(".json")) pack(`${name}/${file}`, text);
    else writeFileSync(join(release, name, extname(file) ? file : `${file}.yaml`), text.trimStart());
  }
}

const cluster = (name: string, groups: string) => `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: ${name}, region: us-west-2, version: "1.34" }
availabilityZones: [us-west-2a, us-west-2b]
${groups}`;
const groups = (web: string, batch: string) =>
  `managedNodeGroups: [{ name: web, desiredCapacity: 1, ${web} }]\nnodeGroups: [{ name: batch, desiredCapacity: 1, ${batch} }]\n`;
const command = (text: string) => `preBootstrapCommands: ["echo ${text}"]`;

/** Each but the first has a saved plan, made while the account matches the first. */
const FILES = {
  demo: cluster("demo", groups(command("one"), command("one"))),
  creates: cluster("second", groups(command("one"), command("one"))),
  destructive: cluster("demo", groups(`${command("one")}, instanceType: m6i.large`, command("two"))),
  env: cluster("demo", groups(command("${WORD}"), `${command("one")}, maxSize: 3`)),
};

const cwd = join(release, PLANS);
const program = ["--import", import.meta.resolve("tsx"), resolve("src/cli/main.ts")];
const keelson = (...args: string[]) =>
  execFileSync(process.execPath, [...program, ...args, "--sandbox"], {
    cwd,
    env: { ...process.env, KEELSON_SANDBOX_FILE: join(scratch, "cli"), WORD: "two" },
  });

if (chosen.includes(PLANS)) {
  mkdirSync(cwd);
  for (const [name, text] of Object.entries(FILES)) {
    writeFileSync(join(cwd, `${name}.yaml`), text);
    if (name === "demo") keelson("apply", "-f", "demo.yaml", "--yes");
    else {
      keelson("plan", "-f", `${name}.yaml`, "--out", join(scratch, "plan"), ...(name === "env" ? ["--env"] : []));
      keep("plan", `${PLANS}/${name}.plan.json`);
    }
  }
  keep("cli", `${PLANS}/sandbox.json`);
}
rmSync(scratch, { recursive: true });
