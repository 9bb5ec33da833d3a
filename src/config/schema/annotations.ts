import type { Dict } from "../../core/data.ts";
import { closest } from "../../core/suggest.ts";
import { ACCOUNT_ANNOTATION } from "../pin.ts";
import type { Field } from "../read/field.ts";
import { invalid } from "../read/scalars.ts";
import { refine, type Shape } from "../read/shape.ts";
import { dict } from "./common.ts";

const RESERVED = ["keelson/role", "keelson/wave"];

function checkKey(key: string, _value: string, field: Field): void {
  if (key === ACCOUNT_ANNOTATION) return;
  if (RESERVED.includes(key)) {
    field.reject("unsupported-field", "is not supported by this version of keelson", "Remove it.");
  } else if (closest(key, [ACCOUNT_ANNOTATION])) {
    // A slip in the prefix would otherwise pass for another tool's note, and pin nothing.
    field.reject("unknown-field", "is not a known annotation", `Did you mean ${ACCOUNT_ANNOTATION}?`);
  } else if (/^\s*keelson\//i.test(key)) {
    const fix = `keelson reads only ${ACCOUNT_ANNOTATION}. For a note of your own, use another prefix.`;
    field.reject("unknown-field", "is not a known annotation", fix);
  }
}

/** The AWS console shows an id as 1111-2222-3333. */
function accountId(written: string, field: Field): string {
  const digits = written.trim().replace(/^(\d{4})[- ](\d{4})[- ](\d{4})$/, "$1$2$3");
  if (/^\d{12}$/.test(digits)) return digits;
  const fix = /^\d{9,11}$/.test(digits)
    ? "Write all 12 digits in quotes. A number loses its leading zeros."
    : 'Write its 12 digits in quotes, as in "111122223333".';
  return invalid(field, written, "an AWS account id", fix) ?? "";
}

export const annotations: Shape<Dict> = refine(
  dict(`Notes for people and other tools. ${ACCOUNT_ANNOTATION} pins the file to one AWS account.`, "prose", checkKey),
  (all, field) => {
    const written = all[ACCOUNT_ANNOTATION];
    if (written === undefined) return all;
    return { ...all, [ACCOUNT_ANNOTATION]: accountId(written, field.child(ACCOUNT_ANNOTATION)) };
  },
);
