// Plans end up in CI logs and pull requests, and `--env` can put a secret into any field that takes free text.
import { digest, isRecord, type Json } from "../core/data.ts";
import { hasRef, ref } from "./ref.ts";

/** Shows that a script differs, and nothing of what it says. */
export const fingerprint = (text: string): string =>
  hasRef(text) ? ref("script/text", "fingerprint") : `${Buffer.byteLength(text)} bytes, fingerprint ${digest(text, 4)}`;

const SECRET_NAME = /secret|passw|token|credential|authorization|(api|access|private|licen[cs]e)[-_]?key/i;

/** Hides each value whose name suggests a secret, also in lists of `{name, value}`. */
export function masked(value: Json, secret = false): Json {
  if (Array.isArray(value)) return value.map((item) => masked(item, secret));
  if (!isRecord(value)) return secret && typeof value !== "boolean" ? "(hidden)" : value;
  const isSecret = (key: string) => secret || SECRET_NAME.test(key === "value" ? String(value.name) : key);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, masked(item as Json, isSecret(key))]));
}
