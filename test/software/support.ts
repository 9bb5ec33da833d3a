import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { parseConfig } from "../../src/api/index.ts";
import { clusterFile } from "../support/world.ts";

export const documents = (...all) => all.map((it) => (typeof it === "string" ? it : stringify(it))).join("---\n");

export const object = (kind, name, { apiVersion = "v1", namespace = undefined, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});

/** A folder for one test. `read` writes `files` and gives the cluster file beside them, with this ClusterSoftware. */
export function project() {
  const folder = mkdtempSync(join(tmpdir(), "keelson-software-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  function write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), Buffer.isBuffer(content) ? content : documents(...[content].flat()));
    }
  }
  function read(software, files = {}, { cluster = {}, env = undefined } = {}) {
    write(files);
    const head = { apiVersion: "keelson/v1", kind: "ClusterSoftware", metadata: { name: "demo" } };
    const body = typeof software === "string" ? stringify(head) + software : { ...head, ...software };
    const text = documents(
      clusterFile({ vpc: { nat: { gateway: "Disable" } }, ...cluster }),
      ...(software ? [body] : []),
    );
    write({ "cluster.yaml": text });
    return parseConfig(text, { file: join(folder, "cluster.yaml"), env });
  }
  return { folder, write, read };
}
