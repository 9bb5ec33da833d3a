// HCL as `tofu fmt` leaves it.
import { isRecord } from "../../core/data.ts";
import { type Ref, splitRefs } from "../../model/ref.ts";
import { callIn } from "../mapping/declaration.ts";

/** The expression that a reference stands for. */
export type Spell = (ref: Ref) => string;

/** An attribute, or finished lines: a block or a comment. */
export type Item = { readonly name: string; readonly value: string } | string;

const LINE_WIDTH = 80;
/** Starts a line of a heredoc, which is never indented. It is a reserved character, so no user's text has it. */
const VERBATIM = "\uFDD1";

const indent = (text: string) => text.replace(/(^|\n)(?![\n\uFDD1]|$)/g, "$1  ");

/** The formatter aligns by characters as people see them. */
const widthOf = (text: string) =>
  /^[ -~]*$/.test(text) ? text.length : [...new Intl.Segmenter().segment(text)].length;

/** Aligns each run of one-line attributes. With `spaced`, all else is set apart by empty lines. */
function lines(items: readonly Item[], spaced: boolean): string {
  const paragraphs: string[] = [];
  let run: Exclude<Item, string>[] = [];
  const flush = () => {
    const width = run.reduce((most, it) => Math.max(most, widthOf(it.name)), 0);
    const aligned = run.map(({ name, value }) => `${name}${" ".repeat(width - widthOf(name))} = ${value}`);
    if (run.length) paragraphs.push(aligned.join("\n"));
    run = [];
  };
  for (const item of items) {
    if (typeof item !== "string" && !item.value.includes("\n")) {
      run.push(item);
      continue;
    }
    flush();
    paragraphs.push(typeof item === "string" ? item : `${item.name} = ${item.value}`);
  }
  flush();
  return paragraphs.join(spaced ? "\n\n" : "\n");
}

export const block = (header: string, items: readonly Item[]): string =>
  items.length ? `${header} {\n${indent(lines(items, true))}\n}` : `${header} {}`;

export const comment = (text: string): string => `# ${text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ")}`;

export const document = (blocks: readonly string[]): string => `${blocks.join("\n\n").replaceAll(VERBATIM, "")}\n`;

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };
const escaped = (character: string) =>
  ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** `${` and `%{` start an expression. Doubling the sign escapes it only where that sign stands alone. */
const inert = (text: string, refFollows: boolean) =>
  text.replace(/([$%]+)(\{?)/g, (whole, signs: string, brace: string, at: number) => {
    if (brace && signs.length === 1) return `${signs}${whole}`;
    return brace || (refFollows && at + whole.length === text.length) ? `\${"${signs}"}${brace}` : whole;
  });

const template = (text: string, spell: Spell, literal: (text: string, refFollows: boolean) => string) =>
  splitRefs(text)
    .map((part, index, parts) =>
      typeof part === "string" ? literal(part, index + 1 < parts.length) : `\${${spell(part)}}`,
    )
    .join("");

export const quoted = (text: string, refFollows = false): string =>
  `"${inert(text.replace(/["\\\p{Cc}\p{Zl}\p{Zp}]/gu, escaped), refFollows)}"`;

function string(text: string, spell: Spell): string {
  const [first, more] = splitRefs(text);
  if (typeof first === "object" && !more) return spell(first);
  return `"${template(text, spell, (part, refFollows) => quoted(part, refFollows).slice(1, -1))}"`;
}

/** Not the indented kind, which would take indentation from the text too. The result ends with a line break. */
function heredoc(text: string, spell: Spell): string {
  const body = template(text, spell, (part, refFollows) =>
    part
      .split(/([^\P{Cc}\n\t])/u)
      .map((piece, index, pieces) =>
        index % 2 ? `\${"${escaped(piece)}"}` : inert(piece, refFollows || index + 1 < pieces.length),
      )
      .join(""),
  );
  const taken = new Set(body.match(/EOT\d*/g));
  let end = "EOT";
  for (let count = 2; taken.has(end); count++) end = `EOT${count}`;
  const all = [...body.replace(/\n$/, "").split("\n"), end].map((line) => `${VERBATIM}${line}\n`).join("");
  return text.endsWith("\n") ? `<<${end}\n${all}` : `trimsuffix(<<${end}\n${all}, "\\n")`;
}

function list(items: readonly string[]): string {
  const line = `[${items.join(", ")}]`;
  if (line.length <= LINE_WIDTH && !line.includes("\n")) return line;
  return `[\n${indent(items.map((it) => `${it},`).join("\n"))}\n]`;
}

const KEYWORDS = ["for", "null", "true", "false"];

function keyOf(key: string, spell: Spell): string {
  if (/^[A-Za-z_]\w*$/.test(key) && !KEYWORDS.includes(key)) return key;
  const text = string(key, spell);
  return text.startsWith('"') ? text : `(${text})`;
}

export function expression(value: unknown, spell: Spell): string {
  if (typeof value === "string") return string(value, spell);
  if (Array.isArray(value)) return list(value.map((item) => expression(item, spell)));
  if (!isRecord(value)) return String(value);

  const call = callIn(value);
  if (call?.name === "json") return `jsonencode(${expression(call.value, spell)})`;
  if (call?.name === "base64") return `base64encode(${heredoc(call.value, spell)})`;
  if (call?.name === "lacks") return `!can(regex(${quoted(call.pattern)}, lower(${string(call.value, spell)})))`;
  if (call?.name === "ipv6Subnet") return `cidrsubnet(${string(call.value, spell)}, 8, ${call.index})`;

  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  const items = entries.map(([key, item]) => ({ name: keyOf(key, spell), value: expression(item, spell) }));
  return items.length ? `{\n${indent(lines(items, false))}\n}` : "{}";
}
