import type { Config } from "../config/spec.ts";
import type { JsonObject } from "../core/data.ts";
import { KeelsonError } from "../core/error.ts";
import type { Plan } from "../model/plan.ts";
import { refsIn } from "../model/ref.ts";
import type { Options } from "./options.ts";
import { planFile, summarise } from "./planning.ts";
import { openSession } from "./session.ts";
import { readPublicKeys, scopeOf } from "./subject.ts";

/** What `apply` would do. It only reads. */
export async function plan(config: Config, options: Options = {}): Promise<Plan> {
  const session = openSession(scopeOf(config), options);
  return summarise(session, await planFile(session, config, readPublicKeys(config), "plan"));
}

/** The ids and ARNs of what the file describes. It only reads. */
export async function outputs(config: Config, options: Options = {}): Promise<JsonObject> {
  const session = openSession(scopeOf(config), options);
  const values = (await planFile(session, config, readPublicKeys(config))).stages[0]?.outputs ?? {};
  const [missing] = refsIn(values);
  if (!missing) return values;
  throw new KeelsonError("not-found", `There are no outputs yet: ${missing.key} does not exist.`, {
    fix: "Apply the file first.",
  });
}
