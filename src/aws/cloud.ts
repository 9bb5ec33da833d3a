import { KeelsonError } from "../core/error.ts";
import type { Cloud } from "../engine/cloud.ts";
import type { Kind } from "../model/kinds.ts";
import type { Observed } from "../model/resource.ts";
import type { Aws } from "./aws.ts";
import type { Call } from "./calls.ts";
import type { Scope } from "./driver.ts";
import { DRIVERS, driverOf } from "./drivers/index.ts";
import { observe, startSurvey } from "./survey.ts";

/** Reads a kind afresh. All who ask while one read is under way share the next. */
function rereader(aws: Aws, scope: Scope): Cloud["observe"] {
  const current = new Map<Kind, Promise<unknown>>();
  const queued = new Map<Kind, Promise<readonly Observed[]>>();
  return (kind) => {
    const waiting = queued.get(kind);
    if (waiting) return waiting;
    const read = Promise.allSettled([current.get(kind)]).then(async () => {
      queued.delete(kind);
      return (await observe(aws, scope, [kind])).live;
    });
    current.set(kind, read);
    queued.set(kind, read);
    return read;
  };
}

/** The engine's view of AWS. */
export const cloudOf = (aws: Aws, scope: Scope): Cloud => ({
  owner: scope.owner,
  clock: aws.clock,
  random: aws.random,
  planners: DRIVERS,
  send: (call, input) => aws.call(call as Call, input as never),
  observe: rereader(aws, scope),
  blockers: async (have) => driverOf(have.kind).blockers?.(startSurvey(aws, scope), have) ?? [],
  poll(subject, until) {
    const { poll } = driverOf(subject.kind);
    if (!poll) throw new KeelsonError("internal", `There is no way to wait for a ${subject.kind}.`);
    return poll(aws, subject, until);
  },
});
