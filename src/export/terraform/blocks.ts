import { isRecord } from "../../core/data.ts";
import { must } from "../../core/error.ts";
import { ref } from "../../model/ref.ts";
import { barePath, DNS_ADDRESS } from "../mapping/attributes.ts";
import { callIn, isLookup } from "../mapping/declaration.ts";
import type { Declaration } from "../mapping/index.ts";
import { block, comment, expression, type Item, type Spell } from "./hcl.ts";
import { addressOf, argumentName, blockName, MAPS, pathName, typeName } from "./spelling.ts";

export function speller(declarations: readonly Declaration[]): Spell {
  const addresses = new Map(declarations.map((it) => [it.id, addressOf(it)]));
  return ({ key, attr }) => {
    const path = barePath(attr);
    const value = `${must(addresses.get(key), key)}${path && `.${pathName(path)}`}`;
    if (attr.endsWith(DNS_ADDRESS)) return `cidrhost(${value}, 10)`;
    return path === attr ? value : `trimprefix(${value}, "https://")`;
  };
}

/** One-line attributes first, then the others in their order, and tags last. */
function itemsOf(args: Declaration["args"], spell: Spell): Item[] {
  const items = Object.entries(args).flatMap(([name, value]): Item[] => {
    const isBlock = Array.isArray(value)
      ? value.some(isRecord)
      : isRecord(value) && !callIn(value) && !MAPS.includes(name);
    if (!isBlock) return [{ name: argumentName(name), value: expression(value, spell) }];
    return [value].flat().map((it) => block(blockName(name), itemsOf(it as Declaration["args"], spell)));
  });
  const isShort = (it: Item) => typeof it !== "string" && !it.value.includes("\n");
  return [...items.filter(isShort), ...items.filter((it) => !isShort(it))];
}

function lifecycle({ ignore }: Declaration): Item[] {
  if (!ignore.length) return [];
  const lines = ignore.flatMap(({ paths, why }) => [comment(why), ...paths.map((it) => `${pathName(it)},`)]);
  return [block("lifecycle", [{ name: "ignore_changes", value: `[\n  ${lines.join("\n  ")}\n]` }])];
}

export function declarationBlock(it: Declaration, spell: Spell): string {
  if (it.type === "variable")
    return block(`variable "${it.label}"`, [{ name: "type", value: "string" }, ...itemsOf(it.args, spell)]);

  const held = it.importId ? it.unread.filter((name) => name in it.args) : [];
  const args = Object.fromEntries(Object.entries(it.args).filter(([name]) => !held.includes(name)));
  const notes = [
    "AWS does not read these back, so they would count as a change. Put them in after the import.",
    ...held.map((name) => `${argumentName(name)} = ${expression(it.args[name], spell)}`),
  ];
  const needs = it.dependsOn.map((id) => ref(id, ""));
  return block(`${isLookup(it.type) ? "data" : "resource"} "${typeName(it.type)}" "${it.label}"`, [
    ...itemsOf(args, spell),
    ...(held.length ? [notes.map(comment).join("\n")] : []),
    ...lifecycle(it),
    ...(needs.length ? [`depends_on = ${expression(needs, spell)}`] : []),
  ]);
}
