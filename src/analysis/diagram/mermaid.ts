import { groupBy } from "../../core/data.ts";
import { type Actor, type Picture, printable } from "./picture.ts";

/** Mermaid reads HTML, Markdown, icons and directives in a label, so all but the plainest characters become entities. */
const escaped = (text: string) => printable(text).replace(/[^\p{L}\p{N} .,/·–-]/gu, (it) => `#${it.codePointAt(0)};`);

const label = (...lines: string[]) => `"${lines.filter(Boolean).map(escaped).join("<br>")}"`;

const box = ({ id, kind, title, detail }: Actor) =>
  kind === "internet" || kind === "outside" ? `${id}([${label(title, detail)}])` : `${id}[${label(title, detail)}]`;

const RED = "#e5484d";
const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);
const subgraph = (id: string, title: string, lines: readonly string[]) => [
  `subgraph ${id}[${label(title)}]`,
  ...indented(lines),
  "end",
];

export function renderMermaid({ title, subtitle, outside, vpc, tiers, flows }: Picture): string {
  const inside = tiers.flatMap((tier, index) => {
    const zones = [...groupBy(tier.subnets, (it) => it.zone)].map(([zone, subnets], column) => {
      const lines = subnets.map((it) => `${it.label}${it.hasNat ? " · NAT gateway" : ""}`);
      return `t${index}z${column}[/${label(zone, ...lines)}/]`;
    });
    return subgraph(`t${index}`, tier.title, [...zones, ...tier.actors.map(box)]);
  });
  const arrows = flows.map(({ from, to, traffic, unsure, exposed }) => {
    const text = label(`${traffic}${unsure ? ", perhaps" : ""}`, exposed ? "open to the internet" : "");
    return `${from.id} ${unsure ? "-.->" : exposed ? "==>" : "-->"}|${text}| ${to.id}`;
  });
  const red = flows.flatMap(({ exposed, to }, index) =>
    exposed ? [`linkStyle ${index} stroke:${RED}`, `style ${to.id} stroke:${RED},stroke-width:2px`] : [],
  );
  const body = [
    `accTitle: ${escaped(`${title} - ${subtitle}`)}`,
    ...outside.map(box),
    ...subgraph("vpc", vpc, inside),
    ...arrows,
    ...red,
  ];
  return `${["flowchart TB", ...indented(body)].join("\n")}\n`;
}
