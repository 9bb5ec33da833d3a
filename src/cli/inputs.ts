import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { readConfig, STDIN } from "../config/index.ts";
import { publicKeyFiles } from "../config/public-keys.ts";
import type { Config } from "../config/spec.ts";
import { unique } from "../core/data.ts";
import { asKeelsonError, KeelsonError } from "../core/error.ts";
import { sandboxFile } from "./account.ts";
import type { Flags } from "./invocation.ts";
import { refuseOverwrite } from "./outputs.ts";

export const usageError = (message: string, fix: string) => new KeelsonError("invalid-input", message, { fix });

const noFile = () =>
  usageError("No file was given.", "Add `-f cluster.yaml`. `keelson init` writes one to start from.");

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
  if (!names.length)
    throw usageError(`The folder ${path} has no .yaml, .yml or .json file.`, "Name a file, or another folder.");
  return names.sort().map((name) => join(path, name));
}

/** A sandbox is both read and written. */
export const sandboxFiles = ({ sandbox }: Flags): string[] =>
  sandbox ? [sandboxFile(), `${sandboxFile()}.clock`] : [];

/** The files that a command has read to get `config`, or will read for it. */
const inputsOf = (config: Config, { plan }: Flags & { readonly plan?: string }): string[] => [
  config.file === STDIN ? "-" : config.file,
  ...publicKeyFiles(config).values(),
  ...(config.otherFiles ?? []),
  ...(plan ? [plan] : []),
];

/** Stops the command if any of these is one of its inputs. */
export const protectInputs = (outputs: readonly string[], config: Config, flags: Flags): void =>
  refuseOverwrite(outputs, [...inputsOf(config, flags), ...sandboxFiles(flags)]);

async function read(file: string, flags: Flags): Promise<Config> {
  const config = await readConfig(file, flags.env ? { env: process.env } : {});
  if (flags.sandbox) refuseOverwrite(sandboxFiles(flags), inputsOf(config, flags));
  return config;
}

export function readOne(flags: Flags): Promise<Config> {
  const [file, another] = flags.file ?? [];
  if (!file) throw noFile();
  if (another) throw usageError("This command takes one file.", "Give -f once.");
  return read(file, flags);
}

export interface Unreadable {
  readonly file: string;
  readonly error: KeelsonError;
}

export interface Inputs {
  readonly configs: readonly Config[];
  readonly unreadable: readonly Unreadable[];
  /** Several files or a folder were named, however many that came to. */
  readonly isFleet: boolean;
}

/** A mistake in the only file is thrown. In a fleet it is that file's failure alone. */
export async function readAll(flags: Flags): Promise<Inputs> {
  const named = flags.file ?? [];
  if (!named.length) throw noFile();
  const files = unique((await Promise.all(named.map(filesAt))).flat());
  const isFleet = named.length > 1 || files[0] !== named[0];
  const configs: Config[] = [];
  const unreadable: Unreadable[] = [];
  for (const file of files) {
    try {
      configs.push(await read(file, flags));
    } catch (error) {
      if (!isFleet) throw error;
      unreadable.push({ file, error: asKeelsonError(error) });
    }
  }
  // A folder may hold a cluster's manifests beside its file.
  const parts = new Set(configs.flatMap((it) => it.otherFiles ?? []).map((it) => resolve(it)));
  return { configs, unreadable: unreadable.filter((it) => !parts.has(resolve(it.file))), isFleet };
}
