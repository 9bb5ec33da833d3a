import { destroy } from "../../api/destroy.ts";
import { regionOf } from "../account.ts";
import { changeAll, changeOne } from "../changing.ts";
import { readAll, usageError } from "../inputs.ts";
import type { Action } from "../invocation.ts";

export const action: Action<{ firewall?: boolean }> = async (invocation) => {
  const { flags } = invocation;
  const operation = { question: flags.yes ? undefined : "Delete all of this? It cannot be undone.", run: destroy };
  if (flags.file && (flags.name || flags.region || flags.firewall)) {
    throw usageError("The file says what to destroy, and so do --name and --region.", "Give one or the other.");
  }
  if (!flags.name) return changeAll(invocation, await readAll(flags), operation);
  const type = flags.firewall ? "firewall" : "cluster";
  return changeOne(invocation, { type, name: flags.name, region: await regionOf(flags) }, operation);
};
