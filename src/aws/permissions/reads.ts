// test/permissions/complete.test.ts fails when a driver or a lookup makes a read that is not listed.

import type { LookupName } from "../../model/facts.ts";
import { KARPENTER_NODE_ROLE } from "../../model/kinds/messaging.ts";
import type { Kind } from "../../model/kinds.ts";
import type { Owner } from "../../model/ownership.ts";
import { keyOf, type Resource } from "../../model/resource.ts";
import type { Driver } from "../driver.ts";
import { driverOf } from "../drivers/index.ts";
import { LOOKUPS } from "../facts.ts";
import { kindsOf } from "../survey.ts";
import type { Intent } from "./permission.ts";

const namesKey = (it: Resource) =>
  (it.kind === "cluster" && it.props.secretsKeyArn) ||
  (it.kind === "launchTemplate" && it.props.volumes.some((volume) => volume.kmsKeyId));

function lookupsFor(wanted: readonly Resource[], owner: Owner, destroying: boolean): LookupName[] {
  if (destroying) return [];
  if (owner.type === "firewall") return ["dualStack", "prefixLists", "quota"];
  const hasKeys = wanted.some(namesKey);
  return (Object.keys(LOOKUPS) as LookupName[]).filter((name) => name !== "key" || hasKeys);
}

export function readIntents(wanted: readonly Resource[], owner: Owner, destroying: boolean): Intent[] {
  const readsOf = ({ reads, readsOnceMade = [], readsToDestroy = [] }: Driver<Kind>) => [
    ...readsOnceMade,
    ...reads,
    ...(destroying ? readsToDestroy : []),
  ];
  // With Karpenter's role, the queue and rules that an earlier file may have had are looked for too.
  const hasKarpenter = wanted.some((it) => it.key === keyOf("role", KARPENTER_NODE_ROLE));
  const calls = [
    ...kindsOf(owner)
      .filter((kind) => !driverOf(kind).optional || (hasKarpenter && !wanted.some((it) => it.kind === kind)))
      .map(driverOf)
      .flatMap(readsOf),
    ...lookupsFor(wanted, owner, destroying).flatMap((name) => LOOKUPS[name].reads),
    // To say which volumes stay.
    ...(destroying && owner.type === "cluster" ? ["ec2:DescribeVolumes"] : []),
  ];
  const optional = wanted.filter((it) => driverOf(it.kind).optional);
  return [
    ...calls.map((call) => ({ call })),
    ...optional.flatMap((subject) => readsOf(driverOf(subject.kind)).map((call) => ({ call, subject }))),
  ];
}
