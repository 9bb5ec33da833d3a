// What user data says about a node, whichever tool wrote it.
import type { GroupSpec } from "../../blueprint/nodes/group.ts";
import { type Dict, same, stringsIn, unique, without } from "../../core/data.ts";
import { chosen } from "../conventions.ts";
import { type Essence, table } from "./essence.ts";
import { isOurs, readOurs } from "./ours.ts";
import { partsOf } from "./parts.ts";
import { beyondJoining, readTheirs, readToml } from "./theirs.ts";

export function essenceOf(text = ""): Essence {
  const it = isOurs(text) ? readOurs(text) : (readToml(text) ?? readTheirs(text));
  return { ...it, labels: chosen(it.labels) };
}

const wordsIn = (text: string) => text.replace(/\\[nrt]/g, " ").match(/\w+/g) ?? [];

/** Tools wrap and quote commands and settings in their own ways, so these are looked for word by word. */
function holder(text: string): (asked: string) => boolean {
  const present = new Set([text, ...partsOf(text).map((it) => it.body)].flatMap(wordsIn));
  return (asked) => wordsIn(asked).every((word) => present.has(word));
}

/** eksctl adds this one. */
const ownLabels = ({ "node-lifecycle": _, ...labels }: Dict) => chosen(labels);

/** Whether the text does all that the file asks for. It may do more. */
export function saysTheSame(spec: GroupSpec, managed: boolean, text = ""): boolean {
  const { labels, taints, maxPods } = essenceOf(text);
  const settings = [spec.kubeletExtraConfig ?? {}, spec.bottlerocket.settings].map((it) => JSON.stringify(it));
  const asked = stringsIn([spec.preBootstrapCommands, spec.overrideBootstrapCommand, spec.clusterDNS, settings]);
  // A managed group's labels and taints are compared on the group itself.
  const registers = managed || (same(ownLabels(labels), ownLabels(spec.labels)) && same(taints, spec.taints));
  const podsFit = spec.overrideBootstrapCommand || (spec.maxPodsPerNode || maxPods) === maxPods;
  return registers && Boolean(podsFit) && asked.every(holder(text));
}

/** Nodes work this address out by themselves. */
const isUsualDns = ([key, value]: [string, unknown]) =>
  /^cluster-?dns(-ip)?$/i.test(key) && /(\.10|::a)$/.test(String(value));

const keysOf = (value: unknown, start: string) =>
  Object.entries(table(value)).flatMap((it) => (isUsualDns(it) ? [] : start + it[0]));

/** Names alone: a value may be a secret. */
function namesIn({ kubelet, nodeConfig = {}, settings, maxPods, labels, taints, unread }: Essence): string[] {
  const { kubelet: ofKubelet, ...others } = nodeConfig;
  const { config: _, flags, ...more } = table(ofKubelet);
  const sections = Object.entries({ ...others, ...settings, kubelet: more });
  return [
    ...keysOf({ ...kubelet, ...(maxPods && { maxPods }) }, "the kubelet's "),
    ...stringsIn(flags).flatMap((it) => beyondJoining(`/etc/eks/bootstrap.sh ${it.split(/[= ]/)[0]}`)),
    ...sections.flatMap(([name, it]) => (typeof it === "object" ? keysOf(it, `${name}.`) : name)),
    ...keysOf(ownLabels(labels), "the label "),
    ...taints.map((it) => `the taint ${it.key}`),
    ...unread,
  ];
}

/**
 * What the user data `was` does, and `is` does not. `given` is what the nodes get in another way. A script that is
 * worded anew counts as an edit, unless `exactly`.
 */
export function lostFrom(
  was: string,
  is: string,
  given: Pick<Essence, "labels" | "taints">,
  exactly = false,
): string[] {
  const read = (text: string) => readToml(text) ?? readTheirs(text);
  const [before, after, holds] = [read(was), read(is), holder(is)];
  const missing = before.scripts.filter((it) => !holds(it.replace(/^#!.*/, ""))).length;
  const scripts = exactly ? missing : Math.min(missing, before.scripts.length - after.scripts.length);
  const unjoined = beyondJoining(before.joining ?? "").filter((it) => !holds(it));
  return unique([
    ...without(namesIn(before), [...namesIn(after), ...namesIn({ ...after, ...given })]),
    ...(scripts > 0 ? [scripts > 1 ? `${scripts} scripts` : "a script"] : []),
    ...unjoined.map((it) => (/^--[\w-]+$/.test(it) ? it : "commands in the script that joins the node")),
  ]);
}
