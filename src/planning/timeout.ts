import { MINUTE, SECOND, systemClock } from "../core/clock.ts";
import { sum } from "../core/data.ts";
import { KeelsonError } from "../core/error.ts";
import type { Options } from "./options.ts";

export interface TimeoutOptions {
  /** After this long, stop as `signal` does. Milliseconds, or text such as `45m` or `1h30m`. */
  readonly timeout?: number | string;
}

const UNITS: Readonly<Record<string, number>> = { h: 60 * MINUTE, m: MINUTE, s: SECOND };
/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

function millisecondsIn(timeout: number | string): number {
  const parts = /^(\d+(\.\d+)?[hms])+$/.test(String(timeout)) ? String(timeout).matchAll(/([\d.]+)(.)/g) : [];
  const read = sum(Array.from(parts, ([, count, unit = ""]) => Number(count) * (UNITS[unit] ?? 0)));
  const milliseconds = typeof timeout === "number" ? timeout : read;
  if (milliseconds > 0) return milliseconds;
  throw new KeelsonError("invalid-input", `The timeout "${timeout}" is not a duration above zero.`, {
    fix: "Give a number with its unit, such as 90s, 45m or 1h30m.",
  });
}

/** Runs `action` with a signal that also aborts once the time is up. */
export async function withTimeout<O extends Options & TimeoutOptions, T>(
  options: O,
  action: (options: O) => Promise<T>,
): Promise<T> {
  const { timeout, backend, signal, onEvent } = options;
  if (timeout === undefined) return action(options);
  const limit = millisecondsIn(timeout);
  const clock = backend?.clock ?? systemClock;
  const deadline = clock.now() + limit;
  const over = new AbortController();
  // A sandbox's clock would jump to a timer, so there the time is read at each call.
  const timer = backend ? undefined : setTimeout(() => over.abort(), Math.min(limit, LONGEST_TIMER));
  try {
    return await action({
      ...options,
      signal: AbortSignal.any([over.signal, ...(signal ? [signal] : [])]),
      onEvent(event) {
        if (clock.now() >= deadline) over.abort();
        onEvent?.(event);
      },
    });
  } catch (error) {
    if (!over.signal.aborted || !(error instanceof KeelsonError) || error.code !== "interrupted") throw error;
    const after = typeof timeout === "number" ? `${timeout / SECOND}s` : timeout;
    throw new KeelsonError(error.code, `Timed out after ${after}. ${error.message}`, error);
  } finally {
    clearTimeout(timer);
  }
}
