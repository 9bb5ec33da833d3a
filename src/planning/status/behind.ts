// How far an image or an add-on is behind, and what holds it there.
import { namesOf } from "../../adoption/conventions.ts";
import type { Release } from "../../blueprint/newest.ts";
import type { Config } from "../../config/spec.ts";
import { DAY } from "../../core/clock.ts";
import type { Facts } from "../../model/facts.ts";
import type { ReleaseStatus } from "../../model/status.ts";

const LISTS = { nodegroup: "managedNodeGroups", autoScalingGroup: "nodeGroups", addon: "addons" } as const;

type Pins = { readonly [F in "name" | "ami" | "releaseVersion" | "version"]?: string } & { launchTemplate?: object };

function pinOf(config: Config | undefined, { have, running, newest, isBehind }: Release): ReleaseStatus["pin"] {
  const list = LISTS[have.kind];
  const specs: readonly Pins[] = config?.cluster?.[list] ?? [];
  const [index = -1] = namesOf(have, have.props.cluster)
    .map((name) => specs.findIndex((it) => it.name === name))
    .filter((it) => it >= 0);
  const spec = specs[index] ?? {};
  const field = (["ami", "releaseVersion", "version"] as const).find((it) => spec[it] && spec[it] !== "latest");
  if (!field && !(spec.launchTemplate && running.startsWith("ami-"))) return undefined;
  const at = config?.locate([list, index, field ?? "launchTemplate"]);
  return {
    line: field && isBehind ? `${field}: ${newest}` : undefined,
    position: at && { file: at.file, line: at.line, column: at.column },
  };
}

/** Most releases end in their date, as in `1.34.2-20261215` or `1.34-2026.12.15`. Bottlerocket's do not. */
function builtAt(facts: Facts, { have, running }: Release): number | undefined {
  if (have.kind === "addon") return undefined;
  if (running.startsWith("ami-")) return facts.get("image", running)?.createdAt;
  const [, year, month, day] = /-(20\d\d)\.?(\d\d)\.?(\d\d)$/.exec(running) ?? [];
  return Date.parse(year ? `${year}-${month}-${day}` : "") || undefined;
}

export function releaseStatus(facts: Facts, release: Release, now: number, config?: Config): ReleaseStatus {
  const { have, running, newest, isBehind } = release;
  const daysSince = (time: number) => Math.max(0, Math.floor((now - time) / DAY));
  const [built, changed] = [builtAt(facts, release), Number(have.details?.modifiedAt)];
  const age = built ? { ageDays: daysSince(built) } : changed && { unchangedDays: daysSince(changed) };
  return { running, newest, behind: isBehind, ...(age || {}), pin: pinOf(config, release) };
}
