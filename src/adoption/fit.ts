// Shapes what the file asks for around what another tool built.

import { runningGroups } from "../blueprint/nodes/live.ts";
import { usingTemplate } from "../blueprint/nodes/rolling.ts";
import { isWorld } from "../core/cidr.ts";
import { same, stringsIn } from "../core/data.ts";
import { fieldsOf } from "../model/compare.ts";
import { type Facts, settled } from "../model/facts.ts";
import { principalId } from "../model/kinds/iam.ts";
import { ruleIdentity } from "../model/kinds/security.ts";
import { isNodeGroup } from "../model/kinds.ts";
import { ADOPTED_TAG } from "../model/ownership.ts";
import { hasRef, ref, refsIn } from "../model/ref.ts";
import { keyOf, nameAfter, type Observed, ofKind, type Resource } from "../model/resource.ts";
import { allows, allowsField, allowsTemplate, keptTags } from "./allowances.ts";
import { isReplacedBy, withTheirSettings } from "./carry.ts";
import { borrowedTemplate } from "./equivalents.ts";
import { TREATMENT } from "./kinds.ts";

type Rule = Resource<"rule">;

const liveOf = (facts: Facts, { kind, key }: Resource): Observed | undefined =>
  facts.keyed(kind, key).find((it) => it.ownership === "ours") as Observed | undefined;

const isAdopted = (have: Observed | undefined): have is Observed => have !== undefined && ADOPTED_TAG in have.tags;

function isAskedFor({ origin, props }: Rule, facts: Facts): boolean {
  if (origin !== "ssh" && origin !== "file") return false;
  const label = nameAfter("securityGroup", "nodes/", refsIn(props.groupId)[0]?.key);
  if (label === undefined) return true;
  // For a managed group with `remoteAccess`, EKS keeps the rules in a security group of its own.
  const remote = facts.keyed("nodegroup", keyOf("nodegroup", label)).find(isAdopted)?.details;
  if (origin === "file")
    return !(props.fromPort === 22 && stringsIn(remote?.sshSources).includes(settled(facts, props.peer.value)));
  // Where nodes have a key already, the tool that gave it has chosen who may use it.
  const templates = facts.keyed("launchTemplate", keyOf("launchTemplate", label));
  return !remote?.keyName && !templates.some((it) => isAdopted(it) && it.props.keyName);
}

/** Their groups stay on it, and ours stay off it unless the file has put a rule there. */
function groupIds(wanted: readonly string[], have: Observed, facts: Facts, askedIn: ReadonlySet<string>): string[] {
  const live = "securityGroupIds" in have.props ? have.props.securityGroupIds : [];
  const isOff = (id: string) => allows(have, "group", id) && !askedIn.has(id) && !live.includes(settled(facts, id));
  const ids = [...wanted.filter((id) => !isOff(id)), ...live.filter((id) => allows(have, "group", undefined, id))];
  // EKS attaches its own group only where a template names none.
  if (have.kind === "launchTemplate" && !live.length && ids.length) return [...wanted];
  return [...new Map(ids.toReversed().map((id) => [settled(facts, id), id])).values()].reverse();
}

function withAllowances(
  want: Resource,
  have: Observed | undefined,
  facts: Facts,
  askedIn: ReadonlySet<string>,
): Resource {
  if (!isAdopted(have)) return want;
  const live = fieldsOf(have);
  const props = { ...fieldsOf(want) };
  for (const field of Object.keys({ ...live, ...props })) {
    if (!same(props[field], live[field]) && allowsField(have, want, field, facts)) props[field] = live[field];
  }
  if ("securityGroupIds" in want.props)
    props.securityGroupIds = groupIds(want.props.securityGroupIds, have, facts, askedIn);
  return { ...want, props, tags: keptTags(want, have) } as Resource;
}

/** Only now can it be told whether a group's template has changed in any way that is worth new nodes. Gives what to swap in. */
function onItsTemplate(
  want: Resource,
  facts: Facts,
  wanted: ReadonlyMap<string, Resource>,
  askedIn: ReadonlySet<string>,
): Resource[] {
  if (want.kind !== "nodegroup" && want.kind !== "autoScalingGroup") return [];
  const have = liveOf(facts, want);
  const borrowed = borrowedTemplate(facts, wanted, want);
  if (borrowed && have?.kind === want.kind && allowsTemplate(have, borrowed)) {
    const asked = refsIn(borrowed.props.securityGroupIds.filter((id) => askedIn.has(id)));
    if (asked.some((it) => it.type === "resource" && it.kind === "securityGroup")) return [];
    const { templateId, templateVersion } = have.props;
    return [{ ...want, props: { ...want.props, templateId, templateVersion } } as Resource];
  }
  const template = wanted.get(keyOf("launchTemplate", want.name));
  if (template?.kind !== "launchTemplate" || !isAdopted(liveOf(facts, template))) return [];
  const group = { ctx: { facts }, running: runningGroups(facts, want.kind, want.name), report() {} };
  const using = usingTemplate(group, template, want.props);
  return [using.template, { ...want, props: using.props } as Resource];
}

/** EKS takes a managed group's type from the group or from its template. Where theirs names it, it goes on doing so. */
function withTypeInTemplate(resources: readonly Resource[], facts: Facts): readonly Resource[] {
  const types = new Map(
    ofKind(resources, "nodegroup").flatMap(({ name, props }) => {
      const [template] = facts.keyed("launchTemplate", keyOf("launchTemplate", name));
      const type = template?.props.instanceType;
      return isAdopted(template) && same(props.instanceTypes, [type]) ? [[name, type] as const] : [];
    }),
  );
  return resources.map((it): Resource => {
    if (!types.has(it.name)) return it;
    if (it.kind === "nodegroup") return { ...it, props: { ...it.props, instanceTypes: [] } };
    return it.kind === "launchTemplate" ? { ...it, props: { ...it.props, instanceType: types.get(it.name) } } : it;
  });
}

/** A replacement is keelson's own, so it is made as the file says, without the old group's allowances. */
function isReplaced(want: Resource, facts: Facts): boolean {
  const have = liveOf(facts, want);
  return have !== undefined && isNodeGroup(want) && isReplacedBy(want, have, facts);
}

/** The group as the file says, on the template that was fitted. */
function asHeir(drawn: Resource, fitted: Resource): Resource {
  if (!isNodeGroup(fitted) || !hasRef(fitted.props.templateVersion)) return drawn;
  return { ...drawn, props: { ...drawn.props, templateVersion: fitted.props.templateVersion } } as Resource;
}

/** Their group has its own way out, and its own rule for what is open to the world. */
function isSpare(rule: Rule, facts: Facts): boolean {
  const props = settled(facts, rule.props);
  if (!isAdopted(facts.byId("securityGroup", props.groupId))) return false;
  if (props.direction === "egress") return isWorld(props.peer.value) && !isAskedFor(rule, facts);
  return rule.origin === "ssh" && !isAskedFor(rule, facts);
}

/** Nodes that an aws-auth row lets in need no access entry. */
function hasRow(want: Resource, facts: Facts): boolean {
  if (want.kind !== "accessEntry" || want.origin !== "layout") return false;
  const { cluster, principalArn } = settled(facts, want.props);
  if (liveOf(facts, want) || !facts.byId("role", principalArn)) return false;
  const rows = facts.get("authRows", cluster) ?? [];
  return rows.some(({ row, ours }) => !ours && principalId(row.principal) === principalId(principalArn));
}

/** A template that goes may leave a key pair or a security group unused in turn. */
function withoutUnused(all: readonly Resource[], facts: Facts): readonly Resource[] {
  const used = new Set(all.flatMap((it) => (it.kind === "rule" ? [] : refsIn(it.props).map(({ key }) => key))));
  // Karpenter finds its nodes' group by a tag.
  const isUsed = (it: Resource) => used.has(it.key) || liveOf(facts, it) || "karpenter.sh/discovery" in it.tags;
  const unused = new Set(all.filter((it) => TREATMENT[it.kind].serves && !isUsed(it)).map((it) => it.key));
  const rest = all.filter((it) => !unused.has(it.key) && !refsIn(it.props).some(({ key }) => unused.has(key)));
  return unused.size ? withoutUnused(rest, facts) : all;
}

/** A firewall's groups and rules are all asked for. A cluster's are a layout, of which the other tool has its own. */
export function fit(drawn: readonly Resource[], facts: Facts): readonly Resource[] {
  const resources = withTypeInTemplate(drawn, facts);
  const asked = ofKind(resources, "rule").filter((it) => isAskedFor(it, facts));
  const askedIn = new Set(asked.flatMap((it) => refsIn(it.props)).map(({ key, attr }) => ref(key, attr)));
  // A rule has no key tag.
  const rules = new Map(facts.all("rule").map((it) => [ruleIdentity(it.props), it]));
  const haveOf = (want: Resource) =>
    want.kind === "rule" ? rules.get(ruleIdentity(settled(facts, want.props))) : liveOf(facts, want);
  const allowed = resources.map((want) => withAllowances(want, haveOf(want), facts, askedIn));
  if (!facts.all("cluster").length) return allowed;
  const wanted = new Map(allowed.map((it) => [it.key, it]));
  const swapped = new Map(allowed.flatMap((it) => onItsTemplate(it, facts, wanted, askedIn)).map((it) => [it.key, it]));
  const needed = allowed
    .map((want) => swapped.get(want.key) ?? want)
    .map((want, index) => (isReplaced(want, facts) ? asHeir(resources[index] ?? want, want) : want))
    .filter((want) => !(want.kind === "rule" && !haveOf(want) && isSpare(want, facts)) && !hasRow(want, facts));
  return withTheirSettings(withoutUnused(needed, facts), facts);
}
