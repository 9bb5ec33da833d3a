// A report as plain blocks, which are written once and shown either on a terminal or as Markdown.
import type { Finding } from "../../core/diagnostic.ts";
import { inert, type Paint, type Style, wrapped } from "../terminal.ts";
import { renderFindings } from "./findings.ts";
import { markdownFinding, markdownText } from "./markdown.ts";

export interface Line {
  readonly text: string;
  readonly style?: Style;
}

export interface Row {
  readonly cells: readonly (string | number | undefined)[];
  readonly style?: Style;
}

type Block =
  /** A heading, and the items below it. With no items, only a page's first is shown. */
  | { readonly title: Line; readonly items: readonly Line[] }
  | { readonly headings: readonly string[]; readonly rows: readonly Row[] }
  | { readonly findings: readonly Finding[] };

export type Page = readonly Block[];

const shown = (page: Page) =>
  page.filter((it, at) => !at || ("items" in it ? it.items : "rows" in it ? it.rows : it.findings).length);

const cellsOf = ({ cells }: Row) => cells.map((it) => String(it ?? "-"));

export function renderTable(headings: readonly string[], rows: readonly Row[], paint: Paint): string[] {
  const all = [{ cells: headings, style: "bold" as const }, ...rows];
  const texts = all.map((row) => cellsOf(row).map(inert));
  const widths = headings.map((_, column) => Math.max(...texts.map((row) => row[column]?.length ?? 0)));
  const line = (cells: readonly string[]) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return texts.map((cells, at) => paint(line(cells).trimEnd(), all[at]?.style));
}

const apart = (blocks: readonly (readonly string[])[]) => blocks.flatMap((lines, at) => (at ? ["", ...lines] : lines));

/** Items are wrapped at `width`, if there is one. */
export const asText = (page: Page, paint: Paint, width = Number.POSITIVE_INFINITY): string[] =>
  apart(
    shown(page).map((it) => {
      if ("findings" in it) return renderFindings(it.findings, paint).slice(0, -1);
      if ("rows" in it) return renderTable(it.headings, it.rows, paint);
      const items = it.items.flatMap(({ text, style }) =>
        wrapped(`  ${text}`, width, "    ").map((at) => paint(at, style)),
      );
      return [paint(it.title.text, it.title.style ?? "bold"), ...items];
    }),
  );

export const asMarkdown = (page: Page): string[] =>
  apart(
    shown(page).map((it, at) => {
      if ("findings" in it) return it.findings.map(markdownFinding);
      if ("items" in it) {
        const items = it.items.map(({ text }) => `- ${markdownText(text)}`);
        return [`${at ? "####" : "###"} ${markdownText(it.title.text)}`, ...(items.length ? ["", ...items] : [])];
      }
      const rows = [it.headings, it.headings.map(() => "---"), ...it.rows.map(cellsOf)];
      return rows.map((cells) => `| ${cells.map(markdownText).join(" | ")} |`);
    }),
  );
