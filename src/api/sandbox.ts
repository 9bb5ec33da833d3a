import type { Backend } from "../core/backend.ts";
import { createSandbox as create } from "../sandbox/index.ts";

export interface Sandbox extends Backend {
  /** Everything that exists in it, beyond what a new account has. */
  inventory(): { readonly type: string; readonly id: string; readonly name?: string; readonly region?: string }[];
}

/** An empty account in memory, where waiting takes no time. Pass it as the `backend` option. */
export const createSandbox = (options: { readonly account?: string; readonly seed?: number } = {}): Sandbox =>
  create(options);
