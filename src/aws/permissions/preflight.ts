import { plural, unique } from "../../core/data.ts";
import type { Finding } from "../../core/diagnostic.ts";
import type { Stage } from "../../engine/diff.ts";
import type { Owner } from "../../model/ownership.ts";
import type { Aws } from "../aws.ts";
import { isRead } from "../calls.ts";
import type { FactSource } from "../facts.ts";
import { demandsOf } from "./demands.ts";
import { leaseIntents, plannedIntents } from "./intents.ts";
import type { Command, Need } from "./need.ts";
import { type Answer, simulate } from "./simulate.ts";

const PRINT = "`keelson permissions -f FILE` prints a policy that is enough.";

/** One need stands for all that a policy would grant with it, such as those of every role under our path. */
function representatives(needs: readonly Need[]): Need[] {
  const chosen = new Map<string, Need>();
  for (const need of needs) {
    const key = JSON.stringify([need.action, need.scope, need.context]);
    const before = chosen.get(key);
    if (!before || (before.doubtful && !need.doubtful)) chosen.set(key, need);
  }
  return [...chosen.values()];
}

async function plannedNeeds(stages: readonly Stage[], owner: Owner, account: string): Promise<Need[]> {
  const intents = [...plannedIntents(stages, owner), ...(await leaseIntents(owner))];
  return representatives(intents.flatMap((it) => demandsOf(it, { owner, account })));
}

const unknown = (message: string): Finding => ({ id: "permissions-unknown", severity: "info", message, fix: PRINT });

interface Caller {
  readonly aws: Aws;
  readonly scope: { readonly owner: Owner };
  readonly facts: FactSource;
}

/** What the caller's policy denies of these stages, and what cannot be told. With no changes, nothing is asked. */
export async function preflight(
  { aws, scope, facts }: Caller,
  command: Command,
  stages: readonly Stage[],
): Promise<Finding[]> {
  if (!stages.some((it) => it.changes.length)) return [];
  const identity = await facts.ask("identity", null);
  const needs = await plannedNeeds(stages, scope.owner, identity.account);
  const simulation = await simulate(aws, identity.arn, needs);
  if ("obstacle" in simulation) {
    return [unknown(`It is unknown whether the caller may make these changes: ${simulation.obstacle}.`)];
  }

  const { principal, answers } = simulation;
  const actions = (answer: Answer) =>
    unique(needs.filter((it) => answers.get(it) === answer).map((it) => it.action)).sort();
  const denied = actions("denied");
  const open = actions("unknown").filter((it) => !denied.includes(it));
  // Plans are often made by a role that is meant to have no right to write.
  const onlyReads = command === "plan" && actions("allowed").every(isRead);
  const denial: Finding = {
    id: "permissions-denied",
    severity: onlyReads ? "warning" : "error",
    message: `${principal} is denied ${plural(denied.length, "action")} that this plan needs: ${denied.join(", ")}.`,
    fix: `Allow ${denied.length === 1 ? "it" : "them"}, or apply as somebody else. ${PRINT}`,
  };
  return [
    ...(denied.length ? [denial] : []),
    ...(open.length
      ? [unknown(`It is unknown whether ${principal} has, or needs, the right to ${open.join(", ")}.`)]
      : []),
  ];
}
