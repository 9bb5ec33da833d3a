import { type Clock, type Random, systemClock } from "../core/clock.ts";

/** The day on which the sandbox's Kubernetes and add-on versions were current. Every sandbox starts then. */
export const EPOCH = Date.UTC(2027, 0, 2);

/** Inserts `item` after all that are due no later. */
export function enqueue<T extends { readonly at: number }>(queue: T[], item: T): void {
  queue.splice(queue.findLastIndex(({ at }) => at <= item.at) + 1, 0, item);
}

/**
 * A clock on which waiting takes no time: once no promise can make progress, it jumps to the earliest timer.
 * It cannot see real input and output, so load modules and files before anything sleeps.
 */
export function virtualClock(start = EPOCH): Clock {
  const timers: { readonly at: number; readonly wake: () => void }[] = [];
  let now = start;
  let ticking = false;

  function tickSoon() {
    if (ticking || timers.length === 0) return;
    ticking = true;
    setImmediate(() => {
      ticking = false;
      now = timers[0]?.at ?? now;
      while (timers[0]?.at === now) timers[0].wake();
      tickSoon();
    });
  }

  return {
    now: () => now,
    sleep: (ms, signal) =>
      new Promise((resolve) => {
        if (signal?.aborted) return resolve();
        const timer = { at: now + Math.max(0, ms || 0), wake };
        function wake() {
          timers.splice(timers.indexOf(timer), 1);
          signal?.removeEventListener("abort", wake);
          resolve();
        }
        signal?.addEventListener("abort", wake);
        enqueue(timers, timer);
        tickSoon();
      }),
  };
}

/** Real time, `speed` times as fast. */
export function fastClock(speed: number, start = EPOCH): Clock {
  const origin = performance.now();
  return {
    now: () => start + Math.floor((performance.now() - origin) * speed),
    sleep: (ms, signal) => systemClock.sleep(ms / speed, signal),
  };
}

/** Scrambles 32 bits one to one, with the finaliser of MurmurHash3. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}

export function seededRandom(seed: number): Random {
  let position = scramble(seed);
  return () => {
    position = (position + 0x9e3779b9) >>> 0;
    return scramble(position) / 2 ** 32;
  };
}
