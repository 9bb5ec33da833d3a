import { groupBy } from "../../core/data.ts";
import { KeelsonError } from "../../core/error.ts";
import { type Actor, ALL_COMPUTE, type Picture, printable, summarised } from "./picture.ts";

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

/** Beyond these, Mermaid shows an error in place of the picture. */
const LIMITS = { arrows: 500, characters: 50_000 };

export function renderMermaid(picture: Picture): string {
  const { title, subtitle, outside, vpc, tiers } = picture;
  const flows = summarised(picture.flows, picture);
  const all = flows.some((it) => it.from === ALL_COMPUTE || it.to === ALL_COMPUTE) ? [box(ALL_COMPUTE)] : [];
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
    ...subgraph("vpc", vpc, [...inside, ...all]),
    ...arrows,
    ...red,
  ];
  const text = `${["flowchart TB", ...indented(body)].join("\n")}\n`;
  if (arrows.length <= LIMITS.arrows && text.length <= LIMITS.characters) return text;
  throw new KeelsonError(
    "invalid-input",
    `The diagram has ${arrows.length} arrows and ${text.length} characters, and Mermaid draws at most ${LIMITS.arrows} and ${LIMITS.characters}.`,
    { fix: "Draw it as SVG." },
  );
}
