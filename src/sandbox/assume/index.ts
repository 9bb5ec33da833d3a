// Makes up what files say exists. It only ever adds to an account.

import { must } from "../../core/error.ts";
import type { Existing, Given } from "../../core/given.ts";
import { ec2Slice } from "../ec2/state.ts";
import { clustersSlice } from "../eks/state.ts";
import { handlerOf } from "../registry.ts";
import { type Context, lookUp } from "../service.ts";
import { nothingAssumed, type State } from "../state.ts";
import { assumeCatalogues } from "./catalogues.ts";
import { assumeIdentities } from "./identities.ts";
import { assumeMachines } from "./machines.ts";
import { isRefusal, type Maker } from "./maker.ts";
import { assumeNetwork } from "./network.ts";

export interface Assumption {
  /** Such as `subnet`. */
  readonly type: string;
  readonly name: string;
}

/** A way into one account. */
interface Way {
  /** Its time is long enough ago for anything that is started to have finished by now. */
  contextIn(region: string): Context;
  settle(): Promise<void>;
}

const squashed = (text: string) => text.replaceAll(" ", "").toLowerCase();

function makerOf(context: Context, way: Way, creates: readonly string[], made: Assumption[]): Maker {
  const created = new Set(creates.map(squashed));
  return {
    context,
    async call(call, input, id) {
      const [service = "", operation = ""] = call.split(":");
      const { chosen } = context.state(ec2Slice);
      if (id) chosen.unshift(id);
      try {
        return await must(handlerOf(service, operation), call)(input as never, context);
      } finally {
        if (id && chosen[0] === id) chosen.shift();
        await way.settle();
      }
    },
    async ensure(type, name, exists, make) {
      if (exists || created.has(squashed(type + name))) return;
      try {
        await make();
        made.push({ type, name });
      } catch (error) {
        if (!isRefusal(error)) throw error;
      }
    },
  };
}

async function assume(maker: Maker, name: string, existing: Existing) {
  const cluster = lookUp(maker.context.state(clustersSlice), name);
  await assumeCatalogues(maker, existing);
  await assumeNetwork(maker, existing, cluster);
  await assumeIdentities(maker, existing, cluster);
  await assumeMachines(maker, existing);
  for (const path of existing.publicKeyFiles) await maker.ensure("public key file", path, false, () => {});
}

/**
 * Files wait here for the next call to their account, so that all those of a folder are known by then. A command that
 * only reads saves nothing, and each copy of a state is brought up to date by itself.
 */
export function createAssumer(onAssumed: (made: readonly Assumption[]) => void) {
  const files: { readonly given: Given; readonly account: string }[] = [];
  const done = new WeakMap<State, number>();
  return {
    add: (given: Given, account: string) => void files.push({ given, account }),
    isIdle: () => !files.length,
    async catchUp(state: State, way: Way): Promise<void> {
      const due = files.slice(done.get(state)).filter((it) => it.account === state.account);
      done.set(state, files.length);
      const creates = due.flatMap(({ given }) => given.existing?.creates ?? []);
      const made: Assumption[] = [];
      for (const {
        given: { name, region, existing, pinnedAccount, account },
      } of due) {
        if (!existing) continue;
        if (!state.assumed && !pinnedAccount && account === state.account)
          made.push({ type: "account", name: account });
        state.assumed ??= nothingAssumed();
        await assume(makerOf(way.contextIn(region), way, creates, made), name, existing);
      }
      if (made.length) onAssumed(made);
    },
  };
}

export type Assumer = ReturnType<typeof createAssumer>;

/** A cluster stays in the account that has it. Otherwise the file's pin or its ARNs choose, or else `home`. */
export function accountFor(
  { name, region, pinnedAccount, account }: Given,
  home: State,
  others: readonly State[],
): string {
  const holds = ({ regions }: State) => Object.hasOwn(lookUp(regions, region)?.[clustersSlice.name] ?? {}, name);
  const candidates = [home, ...others.filter((it) => it.account === (account ?? it.account))];
  return pinnedAccount ?? candidates.find(holds)?.account ?? account ?? home.account;
}
