import { isRecord } from "../../core/data.ts";
import type { Context } from "../service.ts";

// biome-ignore lint/suspicious/noExplicitAny: each operation has its own reply
type Reply = any;

/** Makes things through the sandbox's own operations, so that they obey its rules. */
export interface Maker {
  readonly context: Context;
  /** Such as `ec2:CreateVpc`. What it starts is finished when it returns. With `id`, the new EC2 resource gets that. */
  call(call: string, input: object, id?: string): Promise<Reply>;
  /** Runs `make` unless the thing `exists` or a file creates it, and lists it as assumed. */
  ensure(noun: string, name: string, exists: unknown, make: () => unknown): Promise<void>;
}

/** What AWS would refuse to make cannot exist there either, so it is left for the plan to miss. */
export const isRefusal = (error: unknown): boolean => isRecord(error) && "$fault" in error;
