import { readFile } from "node:fs/promises";
import { apply } from "../../api/apply.ts";
import { STDIN } from "../../config/index.ts";
import { messageOf } from "../../core/error.ts";
import type { PlanChoices } from "../../model/plan.ts";
import { choicesIn } from "../../planning/choices.ts";
import { parseSavedPlan } from "../../planning/saved-plan.ts";
import { changeAll } from "../changing.ts";
import { readAll, usageError } from "../inputs.ts";
import type { RunCommand } from "../invocation.ts";

const readSavedPlan = (file: string) =>
  readFile(file).then(
    (bytes) => parseSavedPlan(new TextDecoder().decode(bytes)),
    (error) => {
      throw usageError(`Cannot read the saved plan: ${messageOf(error)}.`, "`keelson plan --out` writes one.");
    },
  );

export const action: RunCommand<
  { allowDestructive?: boolean; ignoreBudgets?: boolean; plan?: string; timeout?: string } & PlanChoices
> = async (invocation) => {
  const { flags } = invocation;
  const { allowDestructive, ignoreBudgets, timeout } = flags;
  const savedPlan = flags.plan ? await readSavedPlan(flags.plan) : undefined;
  if (savedPlan?.file === STDIN && !flags.file) {
    throw usageError("The saved plan was made from standard input.", "Give the same text again, with -f - or -f FILE.");
  }
  const inputs = await readAll({ ...flags, file: flags.file ?? (savedPlan && [savedPlan.file]) });
  if (savedPlan && inputs.isFleet) throw usageError("A saved plan is for one file.", "Give -f once, or not at all.");
  return changeAll(invocation, inputs, {
    question: flags.yes || savedPlan ? undefined : "Make these changes?",
    run: (config, options) =>
      apply(config, { ...options, ...choicesIn(flags), allowDestructive, ignoreBudgets, savedPlan, timeout }),
  });
};
