import { configFromObject } from "../../../src/api/index.ts";
import { offlineGraph } from "../../../src/planning/file.ts";

/** How a plan may refuse a file. Any other error is a crash, or AWS's refusal passed on with no place and no fix. */
export const REFUSALS = ["invalid-input", "blocked", "wrong-account"];

export function unlessRefused(error) {
  if (!REFUSALS.includes(error.code)) throw error;
}

/** The file as read, unless `keelson validate` refuses it. */
export function validated(file) {
  try {
    const config = configFromObject(file);
    offlineGraph(config);
    return config;
  } catch (error) {
    return unlessRefused(error);
  }
}
