import { plan } from "../../api/plan.ts";
import { hasError } from "../../core/diagnostic.ts";
import { writePrivately } from "../../core/private-file.ts";
import type { PlanChoices } from "../../model/plan.ts";
import { choicesIn } from "../../planning/choices.ts";
import { fleet } from "../../planning/fleet.ts";
import { savePlan } from "../../planning/saved-plan.ts";
import { inAccount } from "../account.ts";
import { protectInputs, readAll, usageError } from "../inputs.ts";
import type { RunCommand } from "../invocation.ts";
import { saveOutput } from "../outputs.ts";
import { renderError } from "../render/findings.ts";
import { fleetJson, fleetRows, renderFleet } from "../render/fleet.ts";
import { markdownText, renderMarkdown } from "../render/markdown.ts";
import { renderPlan, verdictOf } from "../render/plan.ts";

export const action: RunCommand<{ detailedExitcode?: boolean; ignoreBudgets?: boolean } & PlanChoices> = async (
  invocation,
) => {
  const { flags, say, err, printJson } = invocation;
  const { configs, unreadable, isFleet } = await readAll(flags);
  if (flags.out && isFleet) throw usageError("--out saves the plan of one file.", "Plan each file by itself.");
  if (flags.out && configs[0]) protectInputs([flags.out], configs[0], flags);
  const { ignoreBudgets, skipPermissionCheck } = flags;
  const results = await inAccount(invocation, (options) =>
    fleet(
      configs,
      (config, own) => plan(config, { ...own, ...choicesIn(flags), ignoreBudgets, skipPermissionCheck }),
      options,
    ),
  );
  const [only] = isFleet ? [] : results;
  if (only?.error) throw only.error;

  const plans = results.flatMap((it) => it.value ?? []);
  if (flags.out && only && !hasError(only.value.findings)) {
    const text = `${JSON.stringify(savePlan(only.value, only.config), null, 2)}\n`;
    await saveOutput("plan", flags.out, text, writePrivately);
  }

  const markdown = flags.format === "markdown";
  const rows = fleetRows(results, unreadable, (it) => ({
    verdict: verdictOf(it),
    failed: !it.readOnly && hasError(it.findings),
  }));
  if (flags.json) printJson(only?.value ?? fleetJson(results, unreadable, (it) => it));
  else {
    // In a fleet, the summary says all that there is to say about a quiet cluster.
    for (const it of plans.filter(({ changes, findings }) => only || changes.length || findings.length)) {
      say.print(markdown ? renderMarkdown(it) : renderPlan(it, say.paint), isFleet ? [""] : []);
    }
  }
  for (const { error } of [...results, ...unreadable])
    if (error) err.print(renderError(error, err.paint, flags.debug), "");
  if (isFleet) {
    const list = rows.map(
      ({ file, verdict, failed }) => `- ${failed ? "**failed** " : ""}${markdownText(`${file}: ${verdict}`)}`,
    );
    say.print(markdown ? ["### Summary", "", ...list] : renderFleet(rows, say.paint));
  }

  if (rows.some((it) => it.failed)) return 1;
  return flags.detailedExitcode && plans.some((it) => it.changes.length || hasError(it.findings)) ? 2 : 0;
};
