import { seededRandom } from "../../src/sandbox/clock.ts";

export function diceOf(seed) {
  const random = seededRandom(seed * 7919);
  const upTo = (most) => 1 + Math.floor(random() * most);
  return {
    random,
    upTo,
    chance: (share) => random() < share,
    pick: (items) => items[upTo(items.length) - 1],
    shuffled: (items) =>
      items
        .map((item) => [random(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
