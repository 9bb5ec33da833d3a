import { plural } from "../src/core/data.ts";
import type { Sample } from "./measure.ts";

export function table(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const line = (cells: readonly unknown[]) => `| ${cells.join(" | ")} |`;
  return [line(header), `|${header.map(() => "---|").join("")}`, ...rows.map(line)].join("\n");
}

export function time(seconds: number): string {
  if (seconds >= 1) return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

export const memory = (mebibytes: number): string => `${Math.round(mebibytes)} MiB`;

export const ratio = (value: number, base: number): string => `${(value / base).toFixed(value < base / 10 ? 2 : 1)}×`;

export const figures = ({ seconds, calls, mebibytes }: Sample): string =>
  [time(seconds), calls !== undefined && plural(calls, "call"), memory(mebibytes)].filter(Boolean).join(", ");
