// Nodes stay Ready for a long time after a route or a rule has gone that their pods, and any new node, need.
import { PART_KINDS } from "../../analysis/health/index.ts";
import { checkRunning } from "../../analysis/index.ts";
import { withoutCopies } from "../../aws/copies.ts";
import type { Survey } from "../../aws/driver.ts";
import type { Finding } from "../../core/diagnostic.ts";
import { factsOf } from "../../model/facts.ts";
import { ALL_KINDS, infoOf } from "../../model/kinds.ts";
import type { Observed } from "../../model/resource.ts";

const NETWORK = ALL_KINDS.filter((kind) => ["network", "security"].includes(infoOf(kind).area));

export const isBlockedPath = ({ id, severity }: Finding): boolean =>
  severity === "error" && ["no-way-out", "flow-blocked", "api-allow-list"].includes(id);

/** It makes no lookups, so only the whole diagnosis can confirm what it suspects. */
export async function suspectsBlockedPath(survey: Survey): Promise<boolean> {
  const found = await Promise.all([...PART_KINDS, "launchTemplate" as const, ...NETWORK].map((it) => survey.get(it)));
  const facts = factsOf(withoutCopies(survey, found.flat() as Observed[], () => undefined));
  const { region, clock } = survey.aws;
  const subject = { wanted: [], facts, placeOf: () => undefined, region, now: clock.now() };
  return checkRunning(subject, undefined).some(isBlockedPath);
}
