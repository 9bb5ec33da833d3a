import { type Finding, type Severity, showPath } from "../../core/diagnostic.ts";
import type { KeelsonError } from "../../core/error.ts";
import { inert, type Paint, type Style } from "../terminal.ts";

const STYLES: Record<Severity, Style> = { error: "red", warning: "yellow", info: "cyan" };
const EXCERPT = 120;

function excerpt({ line, column, source }: NonNullable<Finding["position"]>, style: Style, paint: Paint): string[] {
  if (!source.trim()) return [];
  // Generated JSON is often one very long line.
  const from = column > EXCERPT ? column - EXCERPT / 2 : 0;
  const before = inert(source.slice(from, column - 1)).replace(/[^\t]/g, " ");
  const gutter = " ".repeat(String(line).length);
  return [
    `  ${paint(`${line} |`, "dim")} ${paint(source.slice(from, from + EXCERPT))}`,
    `  ${paint(`${gutter} |`, "dim")} ${before}${paint("^", style)}`,
  ];
}

function renderFinding({ id, severity, message, fix, path, position }: Finding, paint: Paint): string[] {
  const place = position ? `${position.file}:${position.line}:${position.column}` : path?.length && showPath(path);
  const style = STYLES[severity];
  const [first = "", ...rest] = fix?.split("\n") ?? [];
  return [
    `${place ? `${paint(place, "bold")}: ` : ""}${paint(severity, style)}: ${paint(message)} ${paint(`[${id}]`, "dim")}`,
    ...(position && severity !== "info" ? excerpt(position, style, paint) : []),
    ...(fix ? [`  ${paint("fix:", "green")} ${paint(first)}`, ...rest.map((line) => `       ${paint(line)}`)] : []),
  ];
}

export const renderFindings = (findings: readonly Finding[], paint: Paint): string[] =>
  findings.flatMap((it) => [...renderFinding(it, paint), ""]);

export function renderError(error: KeelsonError, paint: Paint, debug = false): string[] {
  const internal = error.code === "internal";
  const fix =
    error.fix ?? (internal ? "This is a fault in keelson. Please report it, with what --debug prints." : undefined);
  const stack = internal && debug && error.cause instanceof Error ? (error.cause.stack ?? "").split("\n") : [];
  return [
    ...renderFindings(error.findings, paint),
    `${paint("error", "red")}: ${paint(error.message)}`,
    ...(fix ? [`  ${paint("fix:", "green")} ${paint(fix)}`] : []),
    ...stack.map((line) => paint(line, "dim")),
  ];
}

export const errorJson = ({ code, message, fix, findings }: KeelsonError) => ({
  error: { code, message, fix },
  findings,
});

export const exitCodeOf = ({ code }: KeelsonError): number => (code === "interrupted" ? 130 : 1);
