import { Document, isScalar, Scalar, visit } from "yaml";
import { ACCOUNT_ANNOTATION } from "../../config/pin.ts";
import type { Imported } from "./cluster.ts";
import { freeTextIn, SENSITIVE_HEADING } from "./free-text.ts";

const LONGEST_INLINE = 70;

/** An item holds text from AWS, which must not get out of its comment. */
function comment(heading: string, items: readonly string[]): string {
  const lines = items.map((it) => `# - ${it.replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, " ")}\n`);
  return items.length ? `# ${heading}\n${lines.join("")}` : "";
}

// eksctl reads YAML 1.1, where more words need quotes.
const documentOf = (value: unknown) => new Document(value, { compat: "yaml-1.1", aliasDuplicateObjects: false });

function textOf(yaml: Document): string {
  visit(yaml, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar) && String(list).length < LONGEST_INLINE;
    },
  });
  return yaml.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export function yamlOf({ document, firewall, software, notes }: Imported, account: string): string {
  const yaml = documentOf(document);
  // Always in quotes: to some readers an id with a leading zero is a number all the same.
  const pin = Object.assign(new Scalar(account), { type: Scalar.QUOTE_DOUBLE });
  yaml.setIn(["metadata", "annotations", ACCOUNT_ANNOTATION], pin);
  const comments =
    comment(SENSITIVE_HEADING, freeTextIn(document)) + comment("What this file does not express:", notes);
  return comments + [yaml, ...[firewall, software].filter(Boolean).map(documentOf)].map(textOf).join("---\n");
}
