import type { Clock } from "../core/clock.ts";
import { isRead } from "./calls.ts";

type Rate = readonly [burst: number, perSecond: number];

/** EC2 publishes its limits, which are per account, region and action. */
const EC2_RATES: readonly (readonly [RegExp, Rate])[] = [
  [/^ec2:(Create|Modify|Delete)VpcEndpoint/, [4, 0.3]],
  [/^ec2:(Create|Delete)NatGateway/, [10, 1]],
  [/^ec2:(Create|Delete)Tags/, [100, 10]],
  [/^ec2:(Describe|Get)/, [100, 20]],
  [/^ec2:/, [50, 5]],
];

/** The other services publish none, so only the calls in flight are capped, and throttling does the rest. */
const inFlightLimit = (call: string) => (isRead(call) ? 24 : 8);

/** Runs a call when its turn has come. Clusters in one account share one, as they share AWS's limits. */
export type Pacer = <T>(region: string, call: string, send: () => Promise<T>) => Promise<T>;

export function createPacer(clock: Clock): Pacer {
  const fullAt = new Map<string, number>();
  const gates = new Map<string, { running: number; waiting: (() => void)[] }>();

  function delayOf(region: string, call: string): number {
    const [burst, perSecond] = EC2_RATES.find(([calls]) => calls.test(call))?.[1] ?? [];
    if (!burst || !perSecond) return 0;
    const [key, now, cost] = [`${region} ${call}`, clock.now(), 1000 / perSecond];
    const full = Math.max(fullAt.get(key) ?? 0, now) + cost;
    fullAt.set(key, full);
    return full - now - burst * cost;
  }

  return async (region, call, send) => {
    const delay = delayOf(region, call);
    if (delay > 0) await clock.sleep(delay);
    const [service] = call.split(":");
    const key = `${service === "iam" ? "global" : region} ${service} ${isRead(call)}`;
    const gate = gates.get(key) ?? { running: 0, waiting: [] };
    gates.set(key, gate);
    if (gate.running < inFlightLimit(call)) gate.running += 1;
    else await new Promise<void>((turn) => gate.waiting.push(turn));
    try {
      return await send();
    } finally {
      const next = gate.waiting.shift();
      if (next) next();
      else gate.running -= 1;
    }
  };
}
