import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parseConfig } from "../../src/api/index.ts";
import { openSandbox } from "../../src/sandbox/store.ts";
import { world } from "../support/world.ts";

const pathOf = (...parts) => join(import.meta.dirname, ...parts);

const RELEASES = readdirSync(pathOf()).filter((name) => /^\d/.test(name));

/** The folder of this account in each release that has one. */
export const foldersOf = (account) => RELEASES.map((it) => `${it}/${account}`).filter((it) => existsSync(pathOf(it)));

export const textOf = (...parts) => readFileSync(pathOf(...parts), "utf8");
/** Read where it lies, so that its manifests are found. */
export const configIn = (folder, name) => parseConfig(textOf(folder, name), { file: pathOf(folder, name) });
export const unpacked = (folder, name) => gunzipSync(readFileSync(pathOf(folder, `${name}.gz`))).toString();

/** Each file that was applied to the end or adopted, with the folder of its account. */
export const FROZEN = RELEASES.flatMap((release) =>
  readdirSync(pathOf(release)).flatMap((account) =>
    (account === "saved-plans" ? ["demo.yaml"] : readdirSync(pathOf(release, account)))
      .filter((name) => name.endsWith(".yaml") && account !== "failed-canary")
      .map((name) => ({ folder: `${release}/${account}`, name })),
  ),
);

/** Reads the sandbox file as the command line does, and goes on from it in memory. */
export function opened(folder) {
  const scratch = mkdtempSync(join(tmpdir(), "keelson-release-"));
  try {
    writeFileSync(join(scratch, "sandbox.json"), unpacked(folder, "sandbox.json"));
    return world({ state: openSandbox(join(scratch, "sandbox.json")).state, seed: 2 });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** The changes that delete, replace or recycle something, and the errors. */
export const disturbances = ({ changes, findings }) => [
  ...changes
    .filter((it) => it.destructive || it.nodes || ["delete", "replace"].includes(it.action))
    .map((it) => `${it.action} ${it.kind} ${it.name}`),
  ...findings.filter((it) => it.severity === "error").map((it) => it.message),
];

export async function runningInstances(w) {
  const Filters = [{ Name: "instance-state-name", Values: ["pending", "running"] }];
  const { Reservations } = await w.aws("ec2:DescribeInstances", { Filters });
  return Reservations.flatMap((it) => it.Instances.map(({ InstanceId }) => InstanceId)).sort();
}
