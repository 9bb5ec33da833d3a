import { groupBy } from "../core/data.ts";
import { fieldsOf } from "../model/compare.ts";
import { type Facts, factsOf, settled } from "../model/facts.ts";
import { infoOf } from "../model/kinds.ts";
import { ADOPTED_TAG } from "../model/ownership.ts";
import { keyOf, type Observed, type Resource } from "../model/resource.ts";
import type { Candidate } from "./network-parts.ts";

/** For each live resource that is not ours, the key of the wanted resource that it stands for. */
type Keys = ReadonlyMap<Observed, string>;

export type MayBind = (have: Observed) => boolean;

export function keysOf(offers: readonly Candidate[], facts: Facts, mayBind: MayBind): Keys {
  const keys = new Map<Observed, string>();
  const taken = new Set(facts.live.filter((it) => it.ownership === "ours").map((it) => it.key));
  for (const [have, name] of offers) {
    if (!have || have.ownership === "ours" || keys.has(have) || !mayBind(have)) continue;
    const key = keyOf(have.kind, name);
    if (!taken.has(key)) keys.set(have, key);
    taken.add(key);
  }
  return keys;
}

/** A template that stands for nothing must not look like a rival for its group's key. */
export const unbound = (have: Observed): Observed =>
  have.kind === "launchTemplate" && have.ownership !== "ours" ? { ...have, key: keyOf(have.kind, have.id) } : have;

/** The account as it would look had keelson made these resources. */
export const asOurs = (facts: Facts, keys: Keys): Facts =>
  factsOf(
    facts.live.map((have): Observed => {
      const key = keys.get(have);
      return key ? { ...have, key, ownership: "ours", tags: { [ADOPTED_TAG]: "", ...have.tags } } : unbound(have);
    }),
    facts.get,
  );

/** What AWS keeps unique about a resource, if anything. */
function identityOf({ kind, props }: Pick<Resource, "kind" | "props">): string | undefined {
  const fields = fieldsOf({ props });
  const identity = kind === "securityGroup" ? `${fields.vpcId} ${fields.name}` : infoOf(kind).identity?.(fields);
  return identity && `${kind} ${identity}`;
}

/** A role that merely has a name which the file fixes may be anybody's. */
const isFoundByName = (have: Observed) =>
  !infoOf(have.kind).inKubernetes &&
  !have.details?.ownerArn &&
  (have.kind !== "role" || have.props.path.startsWith("/keelson/"));

/** Keeps the offers that the file has a part for, and adds what has the very identity of something wanted. */
export function bind(offered: Keys, wanted: ReadonlyMap<string, Resource>, facts: Facts, mayBind: MayBind): Keys {
  const keys = new Map(
    [...offered].filter(([have, key]) => {
      const want = wanted.get(key);
      return want && (want.kind !== "role" || identityOf(want) === identityOf(have));
    }),
  );
  const others = facts.live.filter((it) => it.ownership !== "ours" && isFoundByName(it) && mayBind(it));
  const byIdentity = groupBy(others, identityOf);
  // Each round makes more ids known: a rule's identity holds its group's, and an access entry's its role's.
  for (let known = -1; known !== keys.size; ) {
    known = keys.size;
    const view = asOurs(facts, keys);
    for (const want of wanted.values()) {
      if (view.keyed(want.kind, want.key).some((it) => it.ownership === "ours")) continue;
      const identity = identityOf({ kind: want.kind, props: settled(view, want.props) });
      const have = identity ? byIdentity.get(identity)?.find((it) => !keys.has(it)) : undefined;
      if (have) keys.set(have, want.key);
    }
  }
  return keys;
}
