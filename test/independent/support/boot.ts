// The programs that read a node's user data. Each only parses it.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const tool = (path: string) => join(process.env.KEELSON_TOOLS ?? ".tools", path);

function inFolder<T>(act: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "keelson-boot-"));
  try {
    return act(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * The kubelet has no dry run. It sets up TLS right after it has parsed and validated its flags and configuration, and
 * before it starts anything, so a TLS version that does not exist makes it exit there.
 */
const STOP = ["--tls-cert-file=none", "--tls-private-key-file=none", "--tls-min-version=stop-here"];

/** Why the kubelet would not start, if it would not. */
export const kubeletRefusal = (config: object, flags: readonly string[] = []): string | undefined =>
  inFolder((cwd) => {
    const document = { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", ...config };
    writeFileSync(join(cwd, "config.json"), JSON.stringify(document));
    const args = ["--config=config.json", ...flags, ...STOP];
    const { stderr, error } = spawnSync(tool("boot/bin/kubelet"), args, {
      cwd,
      env: {},
      encoding: "utf8",
      timeout: 30_000,
    });
    if (error) throw error;
    const failure = /"command failed"\W+err"?[=:](.*)/s.exec(stderr)?.[1];
    if (!failure) throw new Error(`The kubelet ended in a way that is not known: ${stderr}`);
    return /^"failed to construct kubelet dependencies: unknown tls version \\"stop-here/.test(failure)
      ? undefined
      : failure;
  });

export interface Part {
  readonly type: string;
  readonly body: string;
  /** Of a cloud-config part: what it says, and why cloud-init's YAML reader or schema refuses it. */
  readonly config?: object;
  readonly error?: string;
}

export const cloudInitParts = (texts: readonly string[]): Part[][] =>
  JSON.parse(
    execFileSync(tool("checks/bin/python"), ["-B", fileURLToPath(new URL("cloud-init.py", import.meta.url))], {
      input: JSON.stringify(texts),
      env: { PYTHONPATH: tool("cloud-init/usr/lib/python3/dist-packages") },
      encoding: "utf8",
      maxBuffer: 2 ** 26,
    }),
  );

const PARSE = `
$all = foreach ($script in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
  $errors = $null
  $tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$errors)
  $values = @{}
  foreach ($it in $tree.EndBlock.Statements) {
    if ($it.Left.VariablePath -and $it.Right.Expression.Value -is [string]) {
      $values[$it.Left.VariablePath.UserPath] = $it.Right.Expression.Value
    }
  }
  @{ errors = @($errors | ForEach-Object Message); values = $values }
}
ConvertTo-Json -Depth 4 -InputObject @($all)`;

/** Each script's syntax errors, and the strings that it assigns. */
export const powerShellReadings = (
  scripts: readonly string[],
): { errors: string[]; values: Record<string, string> }[] =>
  inFolder((HOME) =>
    JSON.parse(
      execFileSync(tool("boot/bin/pwsh"), ["-NoProfile", "-NonInteractive", "-Command", PARSE], {
        input: JSON.stringify(scripts),
        env: {
          HOME,
          PATH: process.env.PATH,
          LANG: "C.UTF-8",
          POWERSHELL_TELEMETRY_OPTOUT: "1",
          POWERSHELL_UPDATECHECK: "Off",
          DOTNET_CLI_TELEMETRY_OPTOUT: "1",
          DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
        },
        encoding: "utf8",
      }),
    ),
  );
