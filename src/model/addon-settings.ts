import { parse, parseDocument, type Scalar, visit } from "yaml";
import { matchesWildcard } from "../core/authorise.ts";
import { type Dict, isRecord, type JsonObject } from "../core/data.ts";

const READING = { merge: true, uniqueKeys: false, stringKeys: true, logLevel: "silent" } as const;

/** Something in an add-on's values that its schema refuses. It never quotes a value. */
export interface ValueFault {
  readonly path: readonly string[];
  /** It follows the key's name in a sentence. */
  readonly cause: string;
  readonly fix?: string;
}

/** An add-on's `configurationValues`, which are JSON or YAML. */
export function parseAddonValues(text: string | undefined): JsonObject | undefined {
  const values: unknown = parse(text ?? "", READING);
  return isRecord(values) && Object.keys(values).length ? (values as JsonObject) : undefined;
}

/** The values, with `respell` giving what stands for each number. Whole numbers come to it unrounded. */
function withNumbers(text: string, respell: (value: number | bigint, source: string) => unknown): JsonObject {
  const document = parseDocument(text, { ...READING, intAsBigInt: true });
  visit(document, {
    Scalar(_key, node: Scalar) {
      const { value, source = "" } = node;
      if (typeof value === "number" || typeof value === "bigint") node.value = respell(value, source);
    },
  });
  return document.toJS();
}

const isLong = (value: number | bigint) => typeof value === "bigint" && !Number.isSafeInteger(Number(value));

/** The values to compare and to show: whole numbers that JavaScript would round are text. */
export const unroundedValues = (text: string): JsonObject =>
  withNumbers(text, (value) => (isLong(value) ? String(value) : Number(value)));

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i;

/**
 * JSON of the values over `defaults`, with each number as it is written, or `undefined` if `JSON.stringify` would
 * write them so. It is indented, which tells it from values that were sent rounded.
 */
export function exactValues(text: string | undefined, defaults?: JsonObject): string | undefined {
  let differs = false;
  const values = withNumbers(text ?? "", (value, source) => {
    // JSON has no spelling such as 0x10.
    const digits = JSON_NUMBER.test(source) ? source : String(value);
    if (!isLong(value) && digits === String(value)) return Number(value);
    differs = true;
    return `\uFDD1${digits}`;
  });
  return differs ? JSON.stringify({ ...defaults, ...values }, null, 1).replace(/"\uFDD1(.*?)"/g, "$1") : undefined;
}

/** EKS fails to create these add-ons unless cert-manager runs. */
export const NEED_CERT_MANAGER = ["adot", "amazon-sagemaker-hyperpod-training-operator"];

export const COREDNS_LABELS = { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" };

/** Whether a pod with these labels would run on Fargate. Selectors take `*` and `?` as wildcards. */
export const selectsPod = (
  selectors: readonly { readonly namespace: string; readonly labels: Dict }[],
  namespace: string,
  labels: Dict = {},
): boolean =>
  selectors.some(
    (selector) =>
      matchesWildcard(selector.namespace, namespace) &&
      Object.entries(selector.labels).every(([key, value]) =>
        Object.entries(labels).some((label) => matchesWildcard(key, label[0]) && matchesWildcard(value, label[1])),
      ),
  );

const numbersIn = (version: string) => (version.match(/\d+/g) ?? []).map(Number);

/** Orders versions such as `v1.19.2-eksbuild.10`, by as many numbers as both have. */
export function compareAddonVersions(a: string, b: string): number {
  const others = numbersIn(b);
  const differences = numbersIn(a).map((number, index) => number - (others[index] ?? number));
  return differences.find(Boolean) ?? 0;
}
