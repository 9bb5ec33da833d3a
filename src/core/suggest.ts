/** Edits between two words, where swapping two neighbours is one. */
function distance(a: string, b: string): number {
  let before: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = (above[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const swap = swapped ? (before[j - 2] ?? Infinity) + 1 : Infinity;
      row.push(Math.min(replace, swap, (above[j] ?? 0) + 1, (row[j - 1] ?? 0) + 1));
    }
    [before, above] = [above, row];
  }
  return above[b.length] ?? 0;
}

/** The choice that `word` is most likely a slip for. */
export function closest(word: string, choices: Iterable<string>): string | undefined {
  const typed = word.toLowerCase().replace(/[\s_]/g, "");
  let best: string | undefined;
  let fewest = Math.min(3, Math.max(1, Math.floor(typed.length / 3))) + 1;
  for (const choice of choices) {
    if (Math.abs(choice.length - typed.length) >= fewest) continue;
    const edits = distance(typed, choice.toLowerCase());
    if (edits < fewest) [best, fewest] = [choice, edits];
  }
  return best;
}

const MOST_LISTED = 20;

/** The fix for a value that is none of `choices`. */
export function chooseFrom(word: string, choices: readonly string[]): string {
  const guess = closest(word, choices);
  if (guess) return `Did you mean ${guess}?`;
  return `Use one of: ${choices.slice(0, MOST_LISTED).join(", ")}${choices.length > MOST_LISTED ? ", ..." : "."}`;
}
