import type { Finding } from "../../core/diagnostic.ts";
import type { Plan } from "../../model/plan.ts";
import { inert, painter } from "../terminal.ts";
import { harmLines, headingOf, outdatedLine, renderChange, sectionsOf, verdictOf } from "./plan.ts";

/** Text that cannot become markup, a link or a mention in a pull request. */
export const markdownText = (text: string): string =>
  inert(text)
    .replace(/[\\`*_[\]<>|~&#!$]/g, "\\$&")
    .replace(/@/g, "@\u200b");

function fenced(lines: readonly string[]): string[] {
  const longest = lines.flatMap((line) => line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  // A diff colours a line that starts with "!", and knows neither "~" nor "±".
  return [`${fence}diff`, ...lines.map((line) => line.replace(/^[~±]/, "!")), fence];
}

export function markdownFinding({ id, severity, message, fix, position }: Finding): string {
  const place = position ? ` ${position.file}:${position.line}:` : "";
  return `- **${severity}** \`${id}\`${markdownText(`${place} ${message}${fix ? ` Fix: ${fix}` : ""}`)}`;
}

const list = (items: readonly string[]) => (items.length ? [...items, ""] : []);

export const renderMarkdown = (plan: Plan): string[] => [
  `### ${markdownText(headingOf(plan))}`,
  "",
  `**${verdictOf(plan)}**`,
  "",
  ...list(harmLines(plan).map((line) => `- **harm** ${markdownText(line)}`)),
  ...list(plan.findings.map(markdownFinding)),
  ...sectionsOf(plan).flatMap(({ title, changes }) => [
    `#### ${title}`,
    "",
    ...fenced(changes.flatMap((it) => renderChange(it, painter(false)))),
    "",
  ]),
  ...list(outdatedLine(plan)),
];
