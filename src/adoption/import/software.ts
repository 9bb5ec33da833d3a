// A cluster holds no manifest's file, and a chart's values may be secret. So software is not described, but left as it is.
import { BUILT_IN, SKIP_ANNOTATION } from "../../config/skip.ts";
import { valueAt } from "../../core/data.ts";
import { infoOf } from "../../model/kinds.ts";
import type { Change } from "../../model/plan.ts";
import type { Imported } from "./cluster.ts";

/** `imported`, with what keeps its plan from making these changes to software. */
export function leavingSoftware(imported: Imported, planned: readonly Change[]): Imported {
  const changes = planned.filter((it) => infoOf(it.kind).software);
  if (!changes.length) return imported;
  const metadata = valueAt(imported.document, "metadata") as { readonly name: string };
  // What the ClusterConfig implies may have been installed with other values, or not at all.
  const skipped = BUILT_IN.filter((name) => changes.some((it) => it.action !== "delete" && it.key.includes(name)));
  const annotations = { [SKIP_ANNOTATION]: skipped.join(", ") };
  const software = {
    apiVersion: "keelson/v1",
    kind: "ClusterSoftware",
    metadata: { name: metadata.name },
    prune: false,
  };
  return {
    ...imported,
    ...(skipped.length && { document: { ...(imported.document as object), metadata: { ...metadata, annotations } } }),
    ...(changes.some((it) => it.action !== "create") && { software }),
  };
}
