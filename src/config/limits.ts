/** Far above any real file. docs/file.md states them. */
export const LIMITS = {
  bytes: 1024 * 1024,
  depth: 64,
  documents: 32,
  /** Keys, values and punctuation marks. */
  tokens: 250_000,
  /** Characters once aliases and variables are written out. */
  expanded: 4_000_000,
  /** What the shortest key or value counts for in `expanded`. */
  smallestValue: 16,
  errors: 500,
} as const;
