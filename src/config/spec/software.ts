import type { Dict, JsonObject } from "../../core/data.ts";
import type { Path } from "../../core/diagnostic.ts";
import type { ObjectAddress } from "../../model/kinds/software.ts";

/** Data for Kubernetes or a chart. Each `${output:NAME}` in it is `outputRef(NAME)`. */
export interface Content {
  readonly data: JsonObject;
  /** By leaf path: the text in the file, where a value came from the environment. Unset if none did. */
  readonly written?: Dict;
}

export interface ChartSpec {
  readonly name: string;
  readonly namespace: string;
  readonly chart: string;
  readonly repo?: string;
  readonly version?: string;
  readonly values: Content;
  /** For a local chart: where it is on this machine, and a digest of its files. */
  readonly localPath?: string;
  readonly files?: string;
}

export interface ManifestSpec extends ObjectAddress {
  readonly content: Content;
  readonly path: Path;
}

export interface SoftwareSpec {
  readonly charts: readonly ChartSpec[];
  /** Every object in the files that `manifests` names. */
  readonly objects: readonly ManifestSpec[];
  /** Unset where it is true. */
  readonly prune?: false;
}
