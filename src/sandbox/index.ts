import { type Backend, isRead, type KubeReply, type KubeRequest } from "../core/backend.ts";
import { type Clock, MINUTE, SECOND } from "../core/clock.ts";
import { isRecord } from "../core/data.ts";
import { KeelsonError, must } from "../core/error.ts";
import type { Policy } from "../core/policy.ts";
import type { Assumer } from "./assume/index.ts";
import { seededRandom, virtualClock } from "./clock.ts";
import { contextAt, copy, GLOBAL, type Moment, oneAtATime, type SandboxSetup } from "./context.ts";
import { clustersSlice, isRunning } from "./eks/state.ts";
import { enforce } from "./enforce.ts";
import { type Call, type Dice, diceFor, type Faults, failByChance, NO_FAULTS, socketError } from "./faults.ts";
import { answer, isWrite } from "./kubernetes/api.ts";
import { helm } from "./kubernetes/helm.ts";
import { failure } from "./kubernetes/store.ts";
import { handlerOf, ownServices, SLICES } from "./registry.ts";
import { type Seeder, seeder } from "./seed.ts";
import type { Context, Item } from "./service.ts";
import { DEFAULT_QUOTAS, emptyState, type Quotas, RAISED_QUOTAS, type State } from "./state.ts";

export type { Call, Faults, Item, Quotas, State };

/** Where the state lives. `use` runs one task at a time, and `write` says whether the task may change what it is given. */
export interface Storage {
  current(): State;
  use<T>(write: boolean, task: (state: State) => Promise<T>): Promise<T>;
}

interface Settings {
  faults: Faults;
  quotas: Quotas;
  /** By default, a session of the role `sandbox-admin`. */
  callerArn: string | undefined;
  /** When set, all that the caller may do. */
  policy: Policy | undefined;
  /** Whether the caller reaches a cluster that has only a private endpoint. */
  insideVpc: boolean;
}

export interface SandboxOptions extends Partial<Omit<Settings, "quotas">> {
  readonly seed?: number;
  readonly account?: string;
  readonly clock?: Clock;
  readonly quotas?: Partial<Quotas>;
  /** A copy of another sandbox's state, to go on from. */
  readonly state?: State;
  readonly storage?: Storage;
  /** Makes up what files say exists. The account then has raised quotas, and the caller is inside its VPCs. */
  readonly assumer?: Assumer;
  /** Stands in for the other services that EKS uses. */
  readonly otherServices?: SandboxSetup["otherServices"];
}

export interface Sandbox extends Backend, Settings {
  readonly state: State;
  /** Every call so far. Assign `[]` to start afresh. */
  calls: Call[];
  readonly seed: Seeder;
  /** Everything beyond an account's defaults, as of the latest call or `settle`. */
  inventory(): Item[];
  /** Lets happen what has become due since the latest call. */
  settle(): Promise<void>;
}

export const DEFAULT_ACCOUNT = "123456789012";
const CONNECT_TIMEOUT = 5 * SECOND;

function inMemory(state: State): Storage {
  const inTurn = oneAtATime();
  return { current: () => state, use: (_write, task) => inTurn(() => task(state)) };
}

export function createSandbox(options: SandboxOptions = {}): Sandbox {
  const { seed = 1, account = DEFAULT_ACCOUNT, otherServices = ownServices, assumer } = options;
  const clock = options.clock ?? virtualClock(options.state?.time);
  const storage = options.storage ?? inMemory(copy(options.state) ?? emptyState(account, clock.now()));
  const random = seededRandom(seed);
  let faults = options.faults ?? {};
  let diceOf = diceFor(faults, random);

  const contextOf = (state: State, moment: Moment) => {
    const { quotas, callerArn, policy } = sandbox;
    return contextAt({ state, random, otherServices, quotas, callerArn, policy }, moment);
  };

  async function settle(state: State): Promise<void> {
    for (let due = state.agenda[0]; due && due.at <= state.time; due = state.agenda[0]) {
      state.agenda.shift();
      const context = contextOf(state, { region: due.region, now: due.at, dice: NO_FAULTS });
      await SLICES.get(due.slice)?.happen?.(due.event as never, context);
    }
  }

  /** Its chances are its own, so that a plan and the apply that follows it make up the same ids. */
  const earlierContext = (state: State, region: string) =>
    contextAt(
      {
        state,
        random: seededRandom(1),
        otherServices,
        quotas: sandbox.quotas,
        callerArn: undefined,
        policy: undefined,
      },
      { region, now: state.time - 10 * MINUTE, dice: NO_FAULTS },
    );

  /** Runs `act` on the present state, with nobody else at work. */
  const transact = <T>(write: boolean, moment: Omit<Moment, "now">, act: (context: Context) => T | Promise<T>) =>
    storage.use(write, async (state) => {
      state.time = Math.max(state.time, clock.now());
      await settle(state);
      await assumer?.catchUp(state, {
        contextIn: (region) => earlierContext(state, region),
        settle: () => settle(state),
      });
      return copy(await act(contextOf(state, { ...moment, now: state.time })));
    });

  /** Logs a call, and surrounds it with the faults that any call can have. */
  async function logged<T>(fields: Omit<Call, "at">, act: (call: Call, dice: Dice) => Promise<T>): Promise<T> {
    const call: Call = { ...fields, input: copy(fields.input), at: clock.now() };
    const { before, after, latencyMs } = faults;
    const dice = diceOf(call);
    sandbox.calls.push(call);
    try {
      await before?.(call);
      if (latencyMs) await clock.sleep(latencyMs);
      const result = await act(call, dice);
      if (call.error) return result;
      await after?.(call);
      if (call.write && dice.strikes("lostReplies")) throw socketError("ECONNRESET", "socket hang up");
      return result;
    } catch (error) {
      call.error = isRecord(error) ? String(error.code ?? error.name) : String(error);
      throw error;
    }
  }

  const aws = (service: string, operation: string, input: unknown, region: string) =>
    logged({ service, operation, region, input, write: !isRead(operation) }, (call, dice) => {
      const handler = handlerOf(service, operation);
      if (!handler) throw new KeelsonError("internal", `The sandbox does not model ${service}:${operation}.`);
      failByChance(dice, service);
      return transact(call.write, { region, dice, operation, input: call.input }, async (context) => {
        enforce(call, context);
        return (await handler(copy(call.input ?? {}) as never, context)) ?? {};
      });
    });

  function kubernetes(endpoint: string, request: KubeRequest): Promise<KubeReply> {
    const [, region = GLOBAL] = /\.gr7\.([^.]+)\./.exec(endpoint) ?? [];
    const operation = `${request.method} ${request.path}`;
    const fields = { service: "kubernetes", operation, region, input: request.body, write: isWrite(request) };
    return logged(fields, async (call, dice) => {
      const reply = await transact(call.write, { region, dice }, (context) => {
        const cluster = Object.values(context.state(clustersSlice)).find(({ view }) => view.endpoint === endpoint);
        if (!cluster || !isRunning(cluster)) throw socketError("ENOTFOUND", `getaddrinfo ENOTFOUND ${endpoint}`);
        if (!cluster.view.resourcesVpcConfig.endpointPublicAccess && !sandbox.insideVpc) return undefined;
        if (dice.strikes("throttle"))
          return failure(429, "TooManyRequests", "Too many requests, please try again later.");
        if (dice.strikes("serverErrors")) return failure(500, "InternalError", "etcdserver: leader changed");
        return answer(cluster, { ...request, body: copy(call.input) }, context);
      });
      if (!reply) {
        await clock.sleep(CONNECT_TIMEOUT);
        throw socketError("ETIMEDOUT", `connect ETIMEDOUT ${endpoint}`);
      }
      if (reply.status >= 400) call.error = String(reply.status);
      return reply;
    });
  }

  function inventory(): Item[] {
    const state = storage.current();
    return Object.entries(state.regions).flatMap(([region, slices]) => {
      const context = contextOf(state, { region, now: state.time, dice: NO_FAULTS });
      return Object.entries(slices)
        .flatMap(([name, slice]) => must(SLICES.get(name), `the slice ${name}`).inventory(slice, context))
        .map((item) => ({ ...item, region }));
    });
  }

  const sandbox: Sandbox = {
    clock,
    // A stream of its own, so that how often the caller draws does not shift the faults.
    random: seededRandom(~seed),
    aws,
    kubernetes,
    helm: (endpoint, request) => helm((it) => kubernetes(endpoint, it), request, clock),
    inventory,
    settle: () => transact(false, { region: GLOBAL, dice: NO_FAULTS }, () => undefined),
    seed: seeder((region, act) => transact(true, { region, dice: NO_FAULTS }, act)),
    calls: [],
    quotas: { ...DEFAULT_QUOTAS, ...(assumer && RAISED_QUOTAS), ...options.quotas },
    callerArn: options.callerArn,
    policy: options.policy,
    insideVpc: options.insideVpc ?? assumer !== undefined,
    get state() {
      return storage.current();
    },
    get faults() {
      return faults;
    },
    set faults(next) {
      faults = next;
      diceOf = diceFor(next, random);
    },
  };
  if (assumer) {
    sandbox.assume = (given) => {
      const state = storage.current();
      // There is one account, so only the first file can name it.
      const isUnnamed = !options.account && !Object.keys(state.regions).length && assumer.isIdle();
      if (isUnnamed) state.account = given.pinnedAccount ?? given.account ?? state.account;
      assumer.add(given, state.account);
      return state.account;
    };
  }
  return sandbox;
}
