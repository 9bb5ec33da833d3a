import type { Backend } from "../core/backend.ts";
import { type Clock, type Random, systemClock } from "../core/clock.ts";
import type { Credentials } from "./aws.ts";
import { credentialSource } from "./credentials.ts";
import { createPacer, type Pacer } from "./pacing.ts";
import { sdkSender } from "./sdk.ts";
import { createReadSharer, type ReadSharer } from "./shared-reads.ts";

export interface Access {
  readonly profile?: string;
  readonly credentials?: () => Promise<Credentials>;
  readonly backend?: Backend;
}

interface Regional {
  readonly credentials: () => Promise<Credentials>;
  readonly send: ReturnType<typeof sdkSender>;
}

/** What all work in one account shares: credentials, clients, rate limits and reads that are under way. */
export interface Link {
  readonly clock: Clock;
  readonly random: Random;
  readonly backend?: Backend;
  readonly pacer: Pacer;
  readonly share: ReadSharer;
  inRegion(region: string): Regional;
}

const SANDBOX_CREDENTIALS = async () => ({ accessKeyId: "sandbox", secretAccessKey: "sandbox" });

export function createLink({ profile, backend, ...given }: Access): Link {
  const clock = backend?.clock ?? systemClock;
  const regions = new Map<string, Regional>();
  let credentials = backend ? SANDBOX_CREDENTIALS : given.credentials;
  return {
    clock,
    random: backend?.random ?? Math.random,
    backend,
    pacer: createPacer(clock),
    share: createReadSharer(),
    inRegion(region) {
      credentials ??= credentialSource(region, profile);
      const regional = regions.get(region) ?? {
        credentials,
        send: sdkSender({ region, profile, credentials, backend }),
      };
      regions.set(region, regional);
      return regional;
    },
  };
}
