import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Writes files and runs scripts as cloud-init would, under a temporary root, with stand-ins for every program. */
export function machineWith(files) {
  const root = mkdtempSync(join(tmpdir(), "keelson-node-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const rooted = (script) => script.replace(/\/(etc|var|tmp)\//g, `${root}$&`);
  const write = (path, content) => {
    mkdirSync(dirname(rooted(path)), { recursive: true });
    writeFileSync(rooted(path), rooted(content), { mode: 0o755 });
  };
  for (const { path, content } of files) write(path, content);
  write("/etc/eks/bootstrap.sh", `#!/bin/bash\nprintf '%s\\0' "$@"`);
  // With no PATH, nothing but this function can answer to the name curl.
  const prelude = `PATH=; curl() { for url; do :; done; echo "its-\${url##*/}"; }\n`;
  return {
    run: (script) => execFileSync("bash", ["-c", prelude + rooted(script)], { encoding: "utf8" }),
    read: (path) => readFileSync(rooted(path), "utf8"),
  };
}
