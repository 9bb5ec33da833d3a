import { type Dict, isRecord } from "../../core/data.ts";
import type { Kind } from "../../model/kinds.ts";
import type { Owner } from "../../model/ownership.ts";

export type Command = "plan" | "apply" | "destroy" | "adopt";

/** One thing that IAM must allow. */
export interface Permission {
  readonly action: string;
  /** What the printed policy grants it on. */
  readonly scope: readonly string[];
  /** An ARN that AWS will ask about, with zeros where AWS has yet to pick an id. */
  readonly resource: string;
  /** Keys that the request is sure to have. The printed policy demands them. */
  readonly context?: Dict;
  /** AWS may do without it, or `resource` is a guess, so a denial proves nothing. */
  readonly doubtful?: boolean;
}

export type Target = Omit<Permission, "action">;

export interface PolicyScope {
  readonly owner: Owner;
  /** `*` when it is not known. */
  readonly account: string;
  /** Some of the resources were made by another tool. */
  readonly adopted?: boolean;
}

/** A call, and the resource that it is made for. What is not known yet is a reference. */
export interface Intent {
  readonly call: string;
  readonly input?: unknown;
  readonly subject?: { readonly kind: Kind; readonly id?: string; readonly props: object };
  /** For a call that launches instances: what its launch template names. */
  readonly launch?: { readonly role?: string; readonly reservationGroup?: string };
}

export const ANYTHING: Target = { scope: ["*"], resource: "*" };

const PREFIXES: Dict = { elb: "elasticloadbalancing", elbv2: "elasticloadbalancing" };

/** IAM's name for a call. */
export const actionOf = (call: string): string => call.replace(/^\w+/, (service) => PREFIXES[service] ?? service);

export const fieldOf = (value: unknown, name: string): unknown => (isRecord(value) ? value[name] : undefined);

export function textOf(value: unknown, name: string): string | undefined {
  const field = fieldOf(value, name);
  return typeof field === "string" ? field : undefined;
}
