import { plural } from "../../core/data.ts";
import type { FleetResult } from "../../planning/fleet.ts";
import type { Unreadable } from "../inputs.ts";
import type { Paint } from "../terminal.ts";
import { errorJson } from "./findings.ts";

interface FleetRow {
  readonly file: string;
  readonly verdict: string;
  readonly failed: boolean;
}

const allOf = <T>(results: readonly FleetResult<T>[], unreadable: readonly Unreadable[]) => [
  ...results.map((it) => ({ ...it, file: it.config.file })),
  ...unreadable,
];

export const fleetRows = <T>(
  results: readonly FleetResult<T>[],
  unreadable: readonly Unreadable[],
  judge: (value: T) => Omit<FleetRow, "file">,
): FleetRow[] =>
  allOf(results, unreadable).map((it) => ({
    file: it.file,
    ...(it.error ? { verdict: it.error.message, failed: true } : judge(it.value)),
  }));

export const fleetJson = <T>(
  results: readonly FleetResult<T>[],
  unreadable: readonly Unreadable[],
  json: (value: T) => object,
) => ({
  files: allOf(results, unreadable).map((it) => ({
    file: it.file,
    ...(it.error ? errorJson(it.error) : json(it.value)),
  })),
});

export function renderFleet(rows: readonly FleetRow[], paint: Paint): string[] {
  const width = Math.max(...rows.map((it) => it.file.length));
  const failures = rows.filter((it) => it.failed).length;
  return [
    paint(`Summary: ${plural(rows.length, "file")}, ${failures} failed`, "bold"),
    ...rows.map(
      ({ file, verdict, failed }) =>
        `  ${failed ? paint("✗", "red") : paint("✓", "green")} ${paint(`${file.padEnd(width)}  ${verdict}`)}`,
    ),
  ];
}
