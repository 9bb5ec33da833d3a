import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openSandbox } from "../../src/sandbox/store.ts";

function newFile() {
  const folder = mkdtempSync(join(tmpdir(), "keelson-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "sandbox.json");
}

const addLogGroup = (sandbox, logGroupName) => sandbox.aws("logs", "CreateLogGroup", { logGroupName }, "us-west-2");

test("a second writer is refused, and goes on from the first one's work once that is killed", async () => {
  const file = newFile();
  const second = openSandbox(file);
  const script = `import { openSandbox } from "./src/sandbox/store.ts";
    await openSandbox(process.argv[1]).aws("logs", "CreateLogGroup", { logGroupName: "first" }, "us-west-2");
    console.log("written");
    process.stdin.resume();`;
  const first = spawn(process.execPath, ["--import", "tsx", "--input-type", "module", "-e", script, file]);
  onTestFinished(() => void first.kill());
  await once(first.stdout, "data");
  await expect(addLogGroup(second, "second")).rejects.toMatchObject({ code: "lease-held" });
  first.kill("SIGKILL");
  await once(first, "exit");
  await addLogGroup(second, "second");
  expect(
    openSandbox(file)
      .inventory()
      .map(({ name }) => name),
  ).toEqual(["first", "second"]);
});

test("time never goes back, even after a command that only read", async () => {
  const file = newFile();
  const { clock } = openSandbox(file, { speed: 1e9 });
  await clock.sleep(1e10);
  const seen = clock.now();
  expect(openSandbox(file).clock.now()).toBeGreaterThanOrEqual(seen);
});

test.each([
  ["cut short", (text) => text.slice(0, 40), /is damaged/],
  ["edited", (text) => text.replace('"agenda"', '"diary"'), /is damaged/],
  ["of another format", (text) => text.replace(/"format":\d+/, '"format":99'), /has format 99/],
])("a file that is %s is refused", async (_name, spoil, message) => {
  const file = newFile();
  await addLogGroup(openSandbox(file), "a");
  writeFileSync(file, spoil(readFileSync(file, "utf8")));
  expect(() => openSandbox(file)).toThrow(message);
});
