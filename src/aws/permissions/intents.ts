// The calls that the drivers would make. Steps are data, so they can be asked for and never sent.
import { isRecord, same } from "../../core/data.ts";
import type { Stage } from "../../engine/diff.ts";
import type { Step } from "../../engine/step.ts";
import { concrete } from "../../engine/work.ts";
import { fieldsOf } from "../../model/compare.ts";
import { ALL_KINDS, infoOf, type Kind, type Props } from "../../model/kinds.ts";
import type { Owner } from "../../model/ownership.ts";
import { type Ref, ref } from "../../model/ref.ts";
import { type Attrs, type Observed, ofKind, type Resource } from "../../model/resource.ts";
import type { Aws } from "../aws.ts";
import { OTHER } from "../driver.ts";
import { driverOf } from "../drivers/index.ts";
import { leaseStore } from "../lease.ts";
import type { Intent, PolicyScope } from "./permission.ts";
import { arnOf } from "./targets.ts";

type PermissionTarget = NonNullable<Intent["subject"]>;

const intentsOf = (steps: readonly Step[], subject: PermissionTarget, launch?: Intent["launch"]): Intent[] =>
  steps
    .flatMap((step) => [step, ...(step.actions ?? [])])
    .flatMap(({ call, input }) => (call ? [{ call, input, subject, launch }] : []));

/** Gives each resource with what is known filled in, and what its instances are launched with if it has any. */
function resolver(wanted: readonly Resource[], owner: Owner, attrsOf: (key: string) => Attrs | undefined) {
  const lookup = ({ key, attr }: Ref) => attrsOf(key)?.[attr];
  const templates = new Map(ofKind(wanted, "launchTemplate").map((it) => [ref(it.key), it.props]));
  const roles = new Map(ofKind(wanted, "instanceProfile").map((it) => [ref(it.key, "arn"), it]));
  return (source: Resource): { want: Resource; launch?: Intent["launch"] } => {
    const want = concrete(source, owner, lookup);
    if (source.kind !== "autoScalingGroup" && source.kind !== "nodegroup") return { want };
    const template = templates.get(source.props.templateId ?? "");
    const profile = roles.get(template?.profileArn ?? "");
    const role = profile && fieldsOf(concrete(profile, owner, lookup)).roleArn;
    // What is in a supplied profile or template cannot be told from the file.
    const launch = {
      role: typeof role === "string" ? role : ref("supplied", "role"),
      reservationGroup: template ? template.capacityReservation?.groupArn : ref("supplied", "group"),
    };
    return { want, launch };
  };
}

/** The writes of a plan, and the reads that will be made for the first time once those are done. */
export function plannedIntents(stages: readonly Stage[], owner: Owner): Intent[] {
  return stages.flatMap((stage) => {
    const resolve = resolver(stage.wanted, owner, (key) => stage.attrs.get(key));
    return stage.work.flatMap((work) => {
      if (work.type === "remove") return intentsOf(work.steps, work.have);
      const { want, launch } = resolve(work.want);
      const subject = work.have ? { ...work.have, props: { ...want.props, ...placeOf(work.have) } } : want;
      const polls = work.steps.some((it) => it.until === "updated" && it.call?.startsWith("eks:"));
      const reads = [
        ...(work.have ? [] : (driverOf(want.kind).readsOnceMade ?? [])),
        ...(polls ? ["eks:DescribeUpdate"] : []),
      ];
      return [...intentsOf(work.steps, subject, launch), ...reads.map((call) => ({ call, subject }))];
    });
  });
}

/** What was adopted, or replaced another, is not where the file would put it. */
const placeOf = (have: Observed) => ({ name: fieldsOf(have).name, path: fieldsOf(have).path });

/** A value of the same shape that has nothing in common with this one. */
function unlike(value: unknown): unknown {
  if (Array.isArray(value)) return [];
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unlike(item)]));
  if (typeof value === "number") return value + 1;
  if (typeof value === "boolean") return !value;
  return value === undefined ? undefined : OTHER;
}

function sample(want: Pick<Resource, "kind" | "key" | "name" | "tags">, props: object, details = {}): Observed {
  return { ...want, props, details, id: ref(want.key), attrs: {}, ownership: "ours", status: "ready" } as Observed;
}

/** The resource as it might be found: as wanted, different in every field that can change, and with extras. */
function statesOf(want: Resource): Observed[] {
  const { fields } = infoOf(want.kind);
  const props = fieldsOf(want);
  const different = Object.fromEntries(
    Object.entries(props).map(([field, value]) => [field, fields[field] === "update" ? unlike(value) : value]),
  );
  const { details, ...extras } = driverOf(want.kind).extras?.(want) ?? {};
  return [sample(want, props), sample(want, different), sample(want, { ...props, ...extras }, details)];
}

function applySteps(want: Resource): Step[] {
  const driver = driverOf(want.kind);
  const changes = statesOf(want).flatMap((have) => {
    const changed = (...names: PropertyKey[]) =>
      names.some((name) => !same(fieldsOf(want)[String(name)], fieldsOf(have)[String(name)]));
    return [
      ...(driver.update?.(want, have, changed) ?? []),
      ...(infoOf(want.kind).tagging ? [] : driver.retag(have, { set: want.tags, unset: [OTHER] })),
      ...(driver.essential ? [] : driver.remove(have, { teardown: false })),
    ];
  });
  return [...driver.create(want), ...changes];
}

const destroySteps = (have: Observed) => driverOf(have.kind).remove(have, { teardown: true });

/** Every write that `apply` or `destroy` can come to make for these resources. */
export function possibleIntents(
  command: "apply" | "destroy",
  wanted: readonly Resource[],
  setting: PolicyScope,
): Intent[] {
  const roleArn = ({ path, name }: Props["role"]) => arnOf(setting, "iam", `role${path}${name}`);
  const known = new Map(wanted.map((it) => [it.key, it.kind === "role" ? { arn: roleArn(it.props) } : it.known]));
  const resolve = resolver(wanted, setting.owner, (key) => known.get(key));
  return [...wanted, ...STRAY_RULES].flatMap((source) => {
    const { want, launch } = resolve(source);
    const steps = command === "apply" ? applySteps(want) : statesOf(want).flatMap(destroySteps);
    return intentsOf(steps, want, launch);
  });
}

/** The writes of `adopt` and `adopt --undo`. */
export const retagIntents = (wanted: readonly Resource[]): Intent[] =>
  wanted.flatMap((want) => {
    const change = { set: { [OTHER]: OTHER }, unset: [OTHER] };
    return intentsOf(driverOf(want.kind).retag(sample(want, want.props), change), want);
  });

const bare = (kind: Kind) => ({ kind, key: `${kind}/${OTHER}`, name: OTHER, tags: {} });

/** Rules of either direction can turn up in a group of ours. */
const STRAY_RULES = (["ingress", "egress"] as const).map(
  (direction): Resource => ({
    ...bare("rule"),
    kind: "rule",
    props: { groupId: OTHER, direction, protocol: "all", peer: { type: "group", value: OTHER } },
  }),
);

/** The writes that clear away what Kubernetes made for a cluster. */
export const leftoverIntents = (): Intent[] =>
  ALL_KINDS.filter((kind) => driverOf(kind).leftBehind).flatMap((kind) => {
    const have = sample(bare(kind), { name: OTHER, holds: [] });
    return intentsOf(destroySteps(have), have);
  });

/** The calls that take, keep and give up the lease. */
export async function leaseIntents(owner: Owner): Promise<Intent[]> {
  const intents: Intent[] = [];
  const record = async (call: string, input: unknown) => {
    intents.push({ call, input, subject: { kind: "launchTemplate", props: {} } });
    return { LaunchTemplate: { LaunchTemplateId: OTHER } };
  };
  const store = leaseStore({ call: record, find: record } as unknown as Aws, owner);
  await Promise.all([store.read(), store.create(OTHER, 0), store.renew(OTHER, 0), store.remove(OTHER)]);
  return intents;
}
