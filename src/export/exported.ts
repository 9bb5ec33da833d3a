import type { Dict } from "../core/data.ts";
import type { Finding } from "../core/diagnostic.ts";
import type { Owner } from "../model/ownership.ts";
import type { Observed, Part } from "../model/resource.ts";

/** What every back end is given. The resources carry none of keelson's own tags. */
export interface Source extends Required<Part> {
  readonly owner: Owner;
  /** By key: those of `resources` that exist. Empty unless the export is live. */
  readonly existing: ReadonlyMap<string, Observed>;
  /** The add-ons whose version is `latest` in the file and was not looked up, so that their props have none. */
  readonly latestAddons: readonly string[];
}

/** What every back end gives. */
export interface Exported {
  /** Text by file name. */
  readonly files: Dict;
  /** Among them, all that the format cannot express. */
  readonly findings: readonly Finding[];
}
