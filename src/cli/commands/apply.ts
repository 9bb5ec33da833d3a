import { readFile } from "node:fs/promises";
import { apply } from "../../api/apply.ts";
import { parseSavedPlan } from "../../api/saved-plan.ts";
import { messageOf } from "../../core/error.ts";
import { changeAll } from "../changing.ts";
import { readAll, usageError } from "../inputs.ts";
import type { Action } from "../invocation.ts";

const readSavedPlan = (file: string) =>
  readFile(file, "utf8").then(parseSavedPlan, (error) => {
    throw usageError(`Cannot read the saved plan: ${messageOf(error)}.`, "`keelson plan --out` writes one.");
  });

export const action: Action<{ allowDestructive?: boolean; plan?: string }> = async (invocation) => {
  const { flags } = invocation;
  const savedPlan = flags.plan ? await readSavedPlan(flags.plan) : undefined;
  const inputs = await readAll({ ...flags, file: flags.file ?? (savedPlan && [savedPlan.file]) });
  if (savedPlan && inputs.isFleet) throw usageError("A saved plan is for one file.", "Give -f once, or not at all.");
  return changeAll(invocation, inputs, {
    question: flags.yes || savedPlan ? undefined : "Make these changes?",
    run: (config, options) => apply(config, { ...options, allowDestructive: flags.allowDestructive, savedPlan }),
  });
};
