import { type Dict, without } from "../../core/data.ts";
import { chooseFrom, closest } from "../../core/suggest.ts";
import { ACCOUNT_ANNOTATION } from "../pin.ts";
import type { Field } from "../read/field.ts";
import { invalid } from "../read/scalars.ts";
import { refine, type Shape } from "../read/shape.ts";
import { BUILT_IN, SKIP_ANNOTATION, skippedBy } from "../skip.ts";
import { dict } from "./common.ts";

const RESERVED = ["keelson/role", "keelson/wave"];

function checkKey(key: string, value: string, field: Field): void {
  if (key === ACCOUNT_ANNOTATION) return;
  const meant = closest(key, [ACCOUNT_ANNOTATION, SKIP_ANNOTATION]);
  if (key === SKIP_ANNOTATION) {
    for (const name of without(skippedBy({ [key]: value }), BUILT_IN))
      invalid(field, name, "something that keelson installs", chooseFrom(name, BUILT_IN));
  } else if (RESERVED.includes(key)) {
    field.reject("unsupported-field", "is not supported by this version of keelson", "Remove it.");
  } else if (meant) {
    // A slip in the prefix would otherwise pass for another tool's note, and pin nothing.
    field.reject("unknown-field", "is not a known annotation", `Did you mean ${meant}?`);
  } else if (/^\s*keelson\//i.test(key)) {
    const fix = `keelson reads only ${ACCOUNT_ANNOTATION} and ${SKIP_ANNOTATION}. For a note of your own, use another prefix.`;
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

const PINS = `Notes for people and other tools. ${ACCOUNT_ANNOTATION} pins the file to one AWS account.`;

const shapeOf = (description: string, check: typeof checkKey): Shape<Dict> =>
  refine(dict(description, "prose", check), (all, field) => {
    const written = all[ACCOUNT_ANNOTATION];
    if (written === undefined) return all;
    return { ...all, [ACCOUNT_ANNOTATION]: accountId(written, field.child(ACCOUNT_ANNOTATION)) };
  });

export const clusterAnnotations = shapeOf(`${PINS} ${SKIP_ANNOTATION} lists what keelson is not to install.`, checkKey);

export const annotations = shapeOf(PINS, (key, value, field) => {
  if (key === SKIP_ANNOTATION) field.reject("unknown-field", "has no effect here", "Move it to the ClusterConfig.");
  else checkKey(key, value, field);
});
