import { canonical, groupBy, isRecord, type Json, plural, sum, unique } from "../../core/data.ts";
import { hasError } from "../../core/diagnostic.ts";
import { NODES } from "../../model/harm.ts";
import type { Area } from "../../model/kind-info.ts";
import { titleOf } from "../../model/kinds.ts";
import type { Change, FieldChange, Plan } from "../../model/plan.ts";
import type { Paint, Style } from "../terminal.ts";
import { renderFindings } from "./findings.ts";

const AREAS: Record<Area, string> = {
  network: "Network",
  security: "Security groups",
  iam: "IAM",
  cluster: "Cluster",
  "add-ons": "Add-ons",
  nodes: "Nodes",
  access: "Access",
  kubernetes: "In Kubernetes",
};

const MARKS: Record<Change["action"], readonly [string, Style]> = {
  create: ["+", "green"],
  update: ["~", "yellow"],
  replace: ["±", "magenta"],
  delete: ["-", "red"],
};

const WIDTH = 94;
/** A new resource's name, its heading or its place in the plan says these already. */
const EVIDENT = new Set(["cluster", "name", "vpcId", "path", "description", "templateId", "templateVersion"]);

const spell = (value: Json | undefined): string =>
  value === undefined || !canonical(value) ? "(none)" : typeof value === "string" ? value : JSON.stringify(value);

/** The items of a list or map, so that a long one shows only what differs. */
function itemsOf(value: Json | undefined): Map<string, string> | undefined {
  if (value === undefined) return new Map();
  if (Array.isArray(value)) return new Map(value.map((item) => [canonical(item), spell(item)]));
  if (!isRecord(value)) return undefined;
  const entries = Object.entries(value).filter(([, item]) => canonical(item));
  return new Map(entries.map(([key, item]) => [key + canonical(item), `${key}: ${spell(item)}`]));
}

function changedField({ field, from, to, replaces }: FieldChange, paint: Paint): string[] {
  const note = replaces ? paint("  (cannot change in place)", "magenta") : "";
  const [before, after] = [itemsOf(from), itemsOf(to)];
  if (!before || !after || spell(from).length + spell(to).length < 60) {
    return [`${paint(field)}: ${paint(spell(from), "red")} → ${paint(spell(to), "green")}${note}`];
  }
  const only = (here: Map<string, string>, there: Map<string, string>, mark: string, style: Style) =>
    [...here].flatMap(([key, text]) => (there.has(key) ? [] : [paint(`  ${mark} ${text}`, style)]));
  return [`${paint(field)}:${note}`, ...only(before, after, "-", "red"), ...only(after, before, "+", "green")];
}

/** A new resource's settings, several to a line. `--json` has those that are cut short here. */
function newFields({ kind, fields }: Change, paint: Paint): string[] {
  // The file's tags go on nearly everything, so they are shown once.
  const isNews = ({ field, to }: FieldChange) =>
    field.startsWith("tags.") ? kind === "cluster" : !EVIDENT.has(field) && (to !== false || field.endsWith("Access"));
  const shown = fields.filter(isNews);
  const lines: string[] = [];
  for (const { field, to } of kind === "rule" ? fields.filter((it) => it.field === "description") : shown) {
    const whole = `${field}: ${spell(to)}`;
    const text = whole.length > WIDTH ? `${whole.slice(0, WIDTH - 1)}…` : whole;
    const last = lines.at(-1);
    if (last !== undefined && last.length + text.length + 2 <= WIDTH) lines[lines.length - 1] = `${last}, ${text}`;
    else lines.push(text);
  }
  return lines.map((line) => paint(line, "dim"));
}

/** Such as `38 nodes removed` and `2 nodes recycled`. A recycled node has another in its place. */
function nodeNotes(changes: readonly Change[], verb: string): string[] {
  const removedBy = (it: Change) =>
    it.action === "delete" ? it.nodes : sum(it.harms.map(({ about, count = 0 }) => (about === NODES ? count : 0)));
  const counts = {
    removed: sum(changes.map(removedBy)),
    recycled: sum(changes.map((it) => Math.max(0, it.nodes - removedBy(it)))),
  };
  return Object.entries(counts).flatMap(([fate, count]) => (count ? `${plural(count, "node")} ${verb}${fate}` : []));
}

export function renderChange(change: Change, paint: Paint): string[] {
  const { action, id, name, reason, fields, steps } = change;
  const [mark, style] = MARKS[action];
  const notes = [
    action === "delete" && id !== name && !id?.startsWith("arn:") && id,
    action === "replace" && "replaced",
    reason,
    ...nodeNotes([change], ""),
  ].filter(Boolean);
  const details =
    action === "create"
      ? newFields(change, paint)
      : [
          ...fields.flatMap((it) => changedField(it, paint)),
          ...(action === "delete" || (steps.length < 2 && fields.length)
            ? []
            : steps.map((it, index) => paint(`${index + 1}. ${it.summary}`, "dim"))),
        ];
  return [
    `${paint(`${mark} ${titleOf(change)}`, style)}${notes.length ? paint(`  (${notes.join("; ")})`) : ""}`,
    ...details.map((line) => `    ${line}`),
  ];
}

export const headingOf = ({ type, name, account, region, readOnly }: Plan): string =>
  `${type === "cluster" ? "Cluster" : "Firewall"} ${name} in account ${account}, region ${region}${readOnly ? " (drift report: keelson does not own it)" : ""}`;

export const PAST: Record<Change["action"], string> = {
  create: "created",
  update: "updated",
  replace: "replaced",
  delete: "deleted",
};

/** Such as `3 to create, 1 to delete`, or `3 created, 1 deleted`. */
export function tally(changes: readonly Change[], tense: "future" | "past"): string {
  const counts = groupBy(changes, (it) => it.action);
  const actions = (Object.keys(MARKS) as Change["action"][]).filter((action) => counts.has(action));
  return actions
    .map((action) => `${counts.get(action)?.length} ${tense === "past" ? PAST[action] : `to ${action}`}`)
    .join(", ");
}

export function verdictOf({ changes, findings, seconds, readOnly }: Plan): string {
  if (readOnly) {
    const count = changes.length + findings.filter((it) => it.severity === "error").length;
    return `${count ? `${plural(count, "difference")} from the file` : "It matches the file"}. Read-only until you run keelson adopt.`;
  }
  if (hasError(findings))
    return `This plan cannot be applied: ${plural(findings.filter((it) => it.severity === "error").length, "error")}.`;
  if (!changes.length) return "No changes.";
  const nodes = nodeNotes(changes, "will be ").join(", and ");
  const time = seconds < 60 ? "under a minute" : `about ${plural(Math.round(seconds / 60), "minute")}`;
  return `Plan: ${tally(changes, "future")}.${nodes && ` ${nodes}.`} On AWS it takes ${time}.`;
}

/** The changes under their headings: by stage where there are several, and then by area. */
export function sectionsOf({ changes }: Plan): { readonly title: string; readonly changes: readonly Change[] }[] {
  const stages = [...groupBy(changes, (it) => it.stage).values()];
  return stages.flatMap((stage, index) => {
    const areas = groupBy(stage, (it) => it.area);
    const prefix = stages.length > 1 ? `Stage ${index + 1} of ${stages.length}: ` : "";
    return Object.entries(AREAS).flatMap(([area, title]) => {
      const inArea = areas.get(area as Area);
      return inArea ? [{ title: prefix + title, changes: inArea }] : [];
    });
  });
}

/** Each harm once. A destroy and a drift report list none: in one everything goes, and in the other nothing does. */
export const harmLines = ({ changes, destroys, readOnly }: Plan): string[] =>
  destroys || readOnly ? [] : unique(changes.flatMap((it) => it.harms).map((it) => `${it.kind}: ${it.message}`));

function renderHarms(plan: Plan, paint: Paint): string[] {
  const lines = harmLines(plan);
  if (!lines.length) return [];
  return [
    "",
    paint(`${plural(lines.length, "harm")}, which you must agree to:`, "bold"),
    ...lines.map((line) => paint(`  ! ${line}`, "red")),
  ];
}

export function outdatedLine({ outdated }: Plan): string[] {
  if (!outdated) return [];
  const { images, addons, support } = outdated;
  const newer = [
    images.length && plural(images.length, "node image"),
    addons.length && plural(addons.length, "add-on"),
  ];
  const parts = [
    newer.some(Boolean) && `Out of date: ${newer.filter(Boolean).join(" and ")}.`,
    support && `Kubernetes ${support.version} leaves ${support.type} support on ${support.ends}.`,
  ];
  return [`${parts.filter(Boolean).join(" ")} See keelson status.`];
}

export const renderPlan = (plan: Plan, paint: Paint): string[] => [
  paint(headingOf(plan), "bold"),
  "",
  ...sectionsOf(plan).flatMap(({ title, changes }) => [
    paint(title, "bold"),
    ...changes.flatMap((it) => renderChange(it, paint)).map((line) => `  ${line}`),
    "",
  ]),
  ...renderFindings(plan.findings, paint),
  paint(verdictOf(plan), hasError(plan.findings) ? "red" : "bold"),
  ...outdatedLine(plan).map((it) => paint(it, "dim")),
  ...renderHarms(plan, paint),
];
