import { digest } from "../../core/data.ts";
import { capitalised } from "./piece.ts";

const READABLE_LENGTH = 100;

const pascal = (text: string) =>
  (text.match(/[A-Za-z0-9]+/g) ?? []).map(capitalised).join("").slice(0, READABLE_LENGTH);

/**
 * CloudFormation replaces a resource whose id changes, so an id depends on nothing but the resource's own key, and this
 * function must never change. The digest tells apart keys that differ only in case or punctuation.
 */
export function logicalId(key: string, role?: string): string {
  if (!role && /^[A-Za-z]+\/[a-z][a-z0-9]{0,60}$/.test(key)) return pascal(key);
  const whole = role ? `${key} ${role}` : key;
  return `${pascal(whole)}${digest(whole, 6).toUpperCase()}`;
}

/** Hands out names for outputs or parameters, numbering those that would repeat. */
export function namer(taken: Iterable<string> = []): (text: string) => string {
  const used = new Set(taken);
  return (text) => {
    let name = pascal(text);
    for (let count = 2; used.has(name); count += 1) name = `${pascal(text)}${count}`;
    used.add(name);
    return name;
  };
}
