import { checkPlan } from "../analysis/index.ts";
import { suppress } from "../analysis/suppress.ts";
import { DRIVERS } from "../aws/drivers/index.ts";
import { observe } from "../aws/survey.ts";
import { blueprint } from "../blueprint/index.ts";
import type { Config } from "../config/spec.ts";
import type { Dict } from "../core/data.ts";
import type { Finding } from "../core/diagnostic.ts";
import type { Diff, Stage } from "../engine/diff.ts";
import { estimateSeconds, schedule } from "../engine/schedule.ts";
import { planStages } from "../engine/stages.ts";
import type { Plan } from "../model/plan.ts";
import type { Observed } from "../model/resource.ts";
import type { Session } from "./session.ts";
import { presented } from "./subject.ts";

export interface Planning {
  readonly live: readonly Observed[];
  readonly stages: readonly Diff[];
  readonly findings: readonly Finding[];
}

/** Observes the account and plans the file against it. */
export async function draftFile(session: Session, config: Config, publicKeys: Dict): Promise<Planning> {
  const { aws, scope, facts } = session;
  const [{ live, findings }] = await Promise.all([observe(aws, scope), facts.ask("identity", null)]);
  const draw = (world: readonly Observed[]) => facts.settle(world, (known) => blueprint(config, known, { publicKeys }));
  const stages = await planStages(draw, live, { owner: scope.owner, planners: DRIVERS });
  return {
    live,
    stages,
    findings: presented(config, [...config.findings, ...findings, ...stages.flatMap((it) => it.findings)]),
  };
}

/** The draft, with what the checks say of the account as it would leave it, less what the file suppresses. */
export async function planFile(session: Session, config: Config, publicKeys: Dict): Promise<Planning> {
  const { aws, facts } = session;
  const draft = await draftFile(session, config, publicKeys);
  const { wanted = [], after = [] } = draft.stages.at(-1) ?? {};
  const subject = { wanted, region: aws.region, now: aws.clock.now() };
  // A file with errors is not drawn, and then there is nothing to judge.
  const checked = wanted.length
    ? await facts.settleLeniently(draft.live, (known) => checkPlan({ ...subject, facts: known }, after))
    : [];
  const { findings } = suppress([...draft.findings, ...checked], config.firewall?.suppress);
  return { ...draft, findings: presented(config, findings) };
}

/** A plan as users see it. */
export async function summarise(
  { scope: { owner }, facts }: Session,
  { stages, findings }: { readonly stages: readonly Stage[]; readonly findings: readonly Finding[] },
): Promise<Plan> {
  const { account } = await facts.ask("identity", null);
  const busy = stages.filter((it) => it.changes.length);
  return {
    ...owner,
    account,
    changes: busy.flatMap((it) => it.changes),
    findings,
    seconds: busy.reduce((sum, it) => sum + estimateSeconds(schedule(it, DRIVERS)), 0),
  };
}
