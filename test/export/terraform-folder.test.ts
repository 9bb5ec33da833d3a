import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { exportConfig, writeExport } from "../../src/api/index.ts";
import { clusterFile, configOf } from "../support/world.ts";

const root = mkdtempSync(join(tmpdir(), "keelson-export-"));
afterAll(() => rmSync(root, { recursive: true }));

const WITH_NODES = clusterFile({ managedNodeGroups: [{ name: "web" }] });

function folder() {
  const path = mkdtempSync(join(root, "out-"));
  const read = (name) => readFileSync(join(path, name), "utf8");
  return {
    path,
    read,
    write: (name, text) => writeFileSync(join(path, name), text),
    contents: () => Object.fromEntries(readdirSync(path).map((name) => [name, read(name)])),
    export: async (file, to = path) => writeExport(to, await exportConfig(configOf(file), { format: "terraform" })),
  };
}

test("a second export leaves what a first would, and the user's own files", async () => {
  const [used, fresh] = [folder(), folder()];
  await used.export(WITH_NODES);
  used.write("backend.tf", "# mine\n");

  expect((await used.export(clusterFile())).removed).toEqual(["nodes.tf"]);
  await fresh.export(clusterFile());
  expect(used.contents()).toEqual({ ...fresh.contents(), "backend.tf": "# mine\n" });
});

test("a file that keelson did not write is never overwritten", async () => {
  const out = folder();
  out.write("main.tf", "# mine\n");
  await expect(out.export(WITH_NODES)).rejects.toThrow("main.tf");
  expect(out.contents()).toEqual({ "main.tf": "# mine\n" });
});

test.each([
  { name: "overwritten", next: WITH_NODES },
  { name: "removed", next: clusterFile() },
])("an exported file that was edited is not $name", async ({ next }) => {
  const out = folder();
  await out.export(WITH_NODES);
  out.write("nodes.tf", `${out.read("nodes.tf")}# mine\n`);
  const before = out.contents();
  await expect(out.export(next)).rejects.toThrow("nodes.tf");
  expect(out.contents()).toEqual(before);
});

test("a checkout with Windows line ends is no edit", async () => {
  const out = folder();
  await out.export(WITH_NODES);
  for (const [name, text] of Object.entries(out.contents())) out.write(name, text.replaceAll("\n", "\r\n"));
  expect((await out.export(clusterFile())).removed).toEqual(["nodes.tf"]);
});

test("another cluster's folder is refused, since its state would then destroy that cluster", async () => {
  const out = folder();
  await out.export(WITH_NODES);
  await expect(out.export(clusterFile({ metadata: { name: "other" } }))).rejects.toThrow("cluster/us-west-2/demo");
});

test("a path that is a file is refused by name", async () => {
  const out = folder();
  out.write("file", "");
  await expect(out.export(WITH_NODES, join(out.path, "file"))).rejects.toMatchObject({ code: "invalid-input" });
});
