// OpenTofu and the AWS provider from conda-forge, with nothing downloaded and every service on loopback.
import { execFile } from "node:child_process";
import { copyFile, mkdir, mkdtemp, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";

export interface Run {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

const SERVICES = ["autoscaling", "cloudwatchlogs", "ec2", "eks", "events", "iam", "kms", "sqs", "ssm", "sts"];

/** The settings of a provider block that keep it on `endpoint`. */
export function providerSettings(endpoint: string): string {
  if (new URL(endpoint).hostname !== "127.0.0.1") throw new Error(`${endpoint} is not on loopback.`);
  return [
    '  access_key = "testing"',
    '  secret_key = "testing"',
    "  skip_metadata_api_check = true",
    "  endpoints {",
    ...SERVICES.map((service) => `    ${service} = "${endpoint}"`),
    "  }",
  ].join("\n");
}

/** OpenTofu looks under its own registry's name, and follows no link to a folder. */
async function mirrorProvider(mirror: string): Promise<void> {
  if (!process.env.KEELSON_TOOLS) throw new Error("Run this through scripts/with-tools.sh.");
  const installed = join(process.env.KEELSON_TOOLS, "checks", "plugins", "registry.terraform.io");
  for (const entry of await readdir(installed, { recursive: true, withFileTypes: true })) {
    if (entry.isDirectory()) continue;
    const file = join(entry.parentPath, entry.name);
    const link = join(mirror, "registry.opentofu.org", relative(installed, file));
    await mkdir(dirname(link), { recursive: true });
    await symlink(file, link);
  }
}

export async function writeFiles(folder: string, files: Readonly<Record<string, string>>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
  }
}

/** Runs `tofu init` once, since it reads the whole of a very large binary. Call `close` when done. */
export async function startTofu() {
  const home = await mkdtemp(join(tmpdir(), "keelson-tofu-"));
  const [mirror, seed] = [join(home, "mirror"), join(home, "seed")];

  function rootAt(folder: string, endpoint = "http://127.0.0.1:9") {
    const env = {
      PATH: process.env.PATH,
      HOME: home,
      TF_CLI_CONFIG_FILE: join(home, "tofurc"),
      TF_IN_AUTOMATION: "1",
      TF_INPUT: "0",
      TF_CLI_ARGS_plan: "-no-color",
      TF_CLI_ARGS_apply: "-no-color",
      CHECKPOINT_DISABLE: "1",
      AWS_EC2_METADATA_DISABLED: "true",
      // For any service that the provider block does not name.
      AWS_ENDPOINT_URL: endpoint,
    };
    const attempt = (...args: string[]) =>
      new Promise<Run>((resolve, reject) => {
        execFile("tofu", args, { cwd: folder, env, maxBuffer: 2 ** 28 }, (error, stdout, stderr) => {
          if (error && typeof error.code !== "number") reject(error);
          else resolve({ code: Number(error?.code ?? 0), stdout, stderr });
        });
      });
    async function run(...args: string[]): Promise<string> {
      const { code, stdout, stderr } = await attempt(...args);
      if (code) throw new Error(`tofu ${args.join(" ")} ended with ${code}:\n${stderr}\n${stdout.slice(-3000)}`);
      return stdout;
    }
    return { folder, env, attempt, run };
  }

  await mirrorProvider(mirror);
  await writeFiles(home, {
    tofurc: `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
    "seed/main.tf": 'terraform {\n  required_providers {\n    aws = { source = "hashicorp/aws" }\n  }\n}\n',
  });
  await rootAt(seed).run("init");

  return {
    /** A root module with these files, ready to run. With `endpoint`, its own provider block is pointed there. */
    async root(files: Readonly<Record<string, string>>, endpoint?: string) {
      const folder = await mkdtemp(join(home, "root-"));
      const override = endpoint && { "loopback_override.tf": `provider "aws" {\n${providerSettings(endpoint)}\n}\n` };
      await writeFiles(folder, { ...files, ...override });
      await mkdir(join(folder, ".terraform"));
      await symlink(join(seed, ".terraform", "providers"), join(folder, ".terraform", "providers"));
      await copyFile(join(seed, ".terraform.lock.hcl"), join(folder, ".terraform.lock.hcl"));
      return rootAt(folder, endpoint);
    },
    close: () => rm(home, { recursive: true, force: true }),
  };
}
