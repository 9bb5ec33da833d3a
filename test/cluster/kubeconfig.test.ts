import { lstat, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { writeKubeconfig } from "../../src/api/kubeconfig.ts";
import { token } from "../../src/api/token.ts";
import { clusterFile, REGION, world } from "../support/world.ts";

const account = world();
const demo = { name: "demo", region: REGION };
const write = (more?, cluster = demo) => writeKubeconfig(cluster, account.options(more));
const read = async (path) => parse(await readFile(path, "utf8"));

let folder = "";
let path = "";
beforeAll(() => account.apply(clusterFile()));
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "keelson-"));
  path = join(folder, "config");
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

test("the first file of KUBECONFIG is made, readable by its owner only", async () => {
  const first = join(folder, "new", "config");
  vi.stubEnv("KUBECONFIG", ["", first, path].join(delimiter));
  const { context } = await write();
  const config = await read(first);
  expect(config).toMatchObject({ apiVersion: "v1", kind: "Config", "current-context": context });
  expect(config.users[0].user.exec).toMatchObject({
    command: "keelson",
    args: ["token", "--name", "demo", "--region", REGION],
  });
  expect((await stat(first)).mode & 0o777).toBe(0o600);
  expect(await readdir(folder)).toEqual(["new"]);
});

test("other contexts, comments and the chosen namespace stay, and nothing is listed twice", async () => {
  await writeFile(path, "# mine\nclusters: null\nusers: []\ncontexts:\n- name: other\n  context: { cluster: x }\n");
  const { context } = await write({ path });
  await writeFile(path, (await readFile(path, "utf8")).replace(/^( +)(cluster: arn.*)$/m, "$1$2\n$1namespace: shop"));
  await write({ path });
  const { contexts, clusters, users } = await read(path);
  expect(contexts).toEqual([
    { name: "other", context: { cluster: "x" } },
    { name: context, context: { cluster: context, user: context, namespace: "shop" } },
  ]);
  expect([clusters.length, users.length]).toEqual([1, 1]);
  expect(await readFile(path, "utf8")).toContain("# mine");
});

test("a symbolic link stays a link, whether or not its target exists yet", async () => {
  await symlink("target", path);
  await write({ path });
  await write({ path, alias: "second" });
  expect((await lstat(path)).isSymbolicLink()).toBe(true);
  expect((await read(join(folder, "target"))).contexts).toHaveLength(2);
});

test("kubectl uses the profile that the file was written with", async () => {
  vi.stubEnv("AWS_PROFILE", "dev");
  await write({ path, alias: "dev" });
  await write({ path, alias: "prod", profile: "prod", command: ["npx", "keelson"] });
  const [dev, prod] = (await read(path)).users.map((it) => it.user.exec);
  expect(dev.env).toEqual([{ name: "AWS_PROFILE", value: "dev" }]);
  expect([prod.command, ...prod.args].join(" ")).toBe(
    `npx keelson token --name demo --region ${REGION} --profile prod`,
  );
});

test.each(["users:\n- token: hunter2: [", "hunter2", "users: hunter2"])(
  "a file that is no kubeconfig is left as it is, and not quoted: %j",
  async (text) => {
    await writeFile(path, text);
    const error = await write({ path }).catch((it) => it);
    expect(error.code).toBe("invalid-input");
    expect(error.message).not.toContain("hunter2");
    expect(await readFile(path, "utf8")).toBe(text);
  },
);

test("a cluster that does not exist writes nothing", async () => {
  await expect(write({ path }, { ...demo, name: "typo" })).rejects.toMatchObject({ code: "not-found" });
  expect(await readdir(folder)).toEqual([]);
});

test("a token expires before EKS stops taking it, and no later than its credentials", async () => {
  const expiry = async (expiration?) => {
    const credentials = async () => ({ accessKeyId: "A", secretAccessKey: "S", expiration });
    return Date.parse((await token({ cluster: "demo", region: REGION, credentials })).status.expirationTimestamp);
  };
  expect(await expiry()).toBeLessThan(Date.now() + 15 * 60_000);
  const soon = new Date(Math.floor(Date.now() / 1000 + 120) * 1000);
  expect(await expiry(soon)).toBe(soon.getTime());
});
