import { parseDocument } from "yaml";
import type { JsonObject } from "../../core/data.ts";
import { table } from "./essence.ts";

export interface Part {
  readonly type: string;
  readonly body: string;
}

export const NODE_CONFIG = "application/node.eks.aws";
export const CLOUD_CONFIG = "text/cloud-config";
export const SCRIPT = "text/x-shellscript";

function typeOf(text: string): string {
  if (text.startsWith("#cloud-config")) return CLOUD_CONFIG;
  if (/^(#!|\s*<powershell>)/.test(text)) return SCRIPT;
  return /\bkind"?: *"?NodeConfig/.test(text) ? NODE_CONFIG : "text/plain";
}

/** The parts of a MIME message. Any other text is one part. */
export function partsOf(text: string): Part[] {
  const boundary = /^(MIME-Version|Content-Type):/i.test(text.trimStart()) && /boundary="?([^"\s]+)/.exec(text)?.[1];
  if (!boundary) return text.trim() ? [{ type: typeOf(text), body: text }] : [];
  const parts = text.split(`\n--${boundary}`).slice(1);
  return parts
    .filter((it) => !it.startsWith("--"))
    .map((whole) => {
      const part = whole.startsWith("\r") ? whole.replaceAll("\r\n", "\n").replace(/\r$/, "") : whole;
      const [head = "", ...rest] = part.split("\n\n");
      const raw = rest.join("\n\n");
      const body = /encoding: base64/i.test(head) ? Buffer.from(raw, "base64").toString() : raw;
      return { type: /content-type: *([\w.+-]+\/[\w.+-]+)/i.exec(head)?.[1] ?? typeOf(body), body };
    });
}

/** `undefined` for what is not YAML. */
export function yamlIn(text: string): JsonObject | undefined {
  const document = parseDocument(text, { logLevel: "silent" });
  try {
    return document.errors.length ? undefined : table(document.toJS());
  } catch {
    // An alias that leads nowhere, or too many of them.
    return undefined;
  }
}

/** The text of each file that a cloud-config writes, by path. */
export const filesIn = (config: JsonObject = {}): Map<string, string> =>
  new Map([config.write_files ?? []].flat().map((it) => [String(table(it).path), String(table(it).content ?? "")]));

export const EKSCTL_ENVIRONMENT = "/etc/eksctl/kubelet.env";
export const EKSCTL_KUBELET = "/etc/eksctl/kubelet-extra.json";

export const withoutShebang = (script: string): string => script.replace(/^#!\/bin\/bash\n(?!#!)/, "");
