import { destroy } from "../../api/destroy.ts";
import { regionOf } from "../account.ts";
import { changeAll, changeOne } from "../changing.ts";
import { readAll, usageError } from "../inputs.ts";
import type { RunCommand } from "../invocation.ts";

export const action: RunCommand<{ firewall?: boolean; deleteLogs?: boolean; timeout?: string }> = async (
  invocation,
) => {
  const { flags, say } = invocation;
  const kept: string[] = [];
  const run: typeof destroy = async (target, options) => {
    const result = await destroy(target, { ...options, deleteLogs: flags.deleteLogs, timeout: flags.timeout });
    if (result.plan.findings.some((it) => it.id === "in-use" || it.id === "use-unknown")) kept.push(result.plan.name);
    return result;
  };
  const operation = { question: flags.yes ? undefined : "Delete all of this? It cannot be undone.", run };
  if (flags.file && (flags.name || flags.region || flags.firewall)) {
    throw usageError("The file says what to destroy, and so do --name and --region.", "Give one or the other.");
  }
  const type = flags.firewall ? "firewall" : "cluster";
  const code = await (flags.name
    ? changeOne(invocation, { type, name: flags.name, region: await regionOf(flags) }, operation)
    : changeAll(invocation, await readAll(flags), operation));
  // The plan has scrolled away by now, and a NAT gateway that stays is still billed.
  if (kept.length)
    say.print(say.paint(`Some resources of ${kept.join(", ")} stay: see the warnings in the plan.`, "yellow"));
  return code;
};
