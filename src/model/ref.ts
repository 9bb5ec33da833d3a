import { mapStrings, stringsIn } from "../core/data.ts";

// Unicode noncharacters: JSON, YAML and TOML pass them through unescaped, and the reader refuses them in a file,
// so a user's text can never forge a reference.
const EDGE = "\uFDD0";
const MIDDLE = "\uFDD1";
const REFERENCE = /\uFDD0([^\uFDD1]*)\uFDD1([^\uFDD0]*)\uFDD0/g;
export const RESERVED_CHARACTERS = /[\uFDD0\uFDD1]/;

/** An attribute of another resource, known only once that resource exists. */
export interface Ref {
  readonly key: string;
  readonly attr: string;
}

/** A reference as text, so that it can sit inside any string or map key. */
export const ref = (key: string, attr = "id"): string => `${EDGE}${key}${MIDDLE}${attr}${EDGE}`;

/** In a step's input: an attribute of the resource that the step works on. */
export const own = (attr = "id"): string => ref("", attr);

export const hasRef = (text: string): boolean => text.includes(EDGE);

/** The literal pieces and the references of a string, in order. */
export const splitRefs = (text: string): (string | Ref)[] =>
  text.split(EDGE).flatMap((part, index): (string | Ref)[] => {
    if (index % 2 === 0) return part ? [part] : [];
    const [key = "", attr = ""] = part.split(MIDDLE);
    return [{ key, attr }];
  });

export const refsIn = (value: unknown): Ref[] =>
  stringsIn(value)
    .filter(hasRef)
    .flatMap(splitRefs)
    .filter((part) => typeof part !== "string");

/** Fills in the references that `lookup` knows, and leaves the others. */
export const resolveRefs = <T>(value: T, lookup: (ref: Ref) => string | undefined): T =>
  mapStrings(value, (text) =>
    hasRef(text) ? text.replace(REFERENCE, (whole, key, attr) => lookup({ key, attr }) ?? whole) : text,
  );

/** For people: `<vpc/main.id>` where the value is not known yet. */
export const showRefs = <T>(value: T): T => resolveRefs(value, ({ key, attr }) => `<${key}.${attr.split("@")[0]}>`);
