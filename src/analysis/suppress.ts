import { collector, type Finding } from "../core/diagnostic.ts";
import { FINDINGS, FORMER_IDS, isFindingId } from "../core/findings/index.ts";

interface Suppression {
  readonly id: string;
  readonly why: string;
}

export interface Sifted {
  readonly findings: readonly Finding[];
  /** What the file accepts, each with its reason. */
  readonly suppressed: readonly (Finding & Suppression)[];
}

const mayGo = ({ id, severity, suppressible }: Finding) =>
  suppressible ?? (severity !== "error" || FINDINGS[id].suppressible === "always");
const currentId = (id: string) => FORMER_IDS.get(id) ?? id;
const isSuppressible = (id: string) => FORMER_IDS.has(id) || (isFindingId(id) && FINDINGS[id].suppressible !== "never");

export function suppress(findings: readonly Finding[], suppressions: readonly Suppression[] = []): Sifted {
  const reasons = new Map(suppressions.map((it) => [currentId(it.id), it.why]));
  const { findings: refused, report } = collector();
  for (const [index, entry] of suppressions.entries()) {
    const id = currentId(entry.id);
    const matches = findings.filter((it) => it.id === id);
    if (matches.every(mayGo) && (matches.length || isSuppressible(id))) continue;
    report("suppression-refused", {
      message: matches.length
        ? `The error ${id} cannot be suppressed: keelson could not apply the file safely.`
        : `${id} is not the id of a finding that can be suppressed.`,
      fix: "Remove the entry, or copy the id from the brackets at the end of a warning.",
      path: ["firewall", "suppress", index, "id"],
    });
  }
  const reasonFor = (it: Finding) => (mayGo(it) ? reasons.get(it.id) : undefined);
  const all = [...findings, ...refused];
  return {
    findings: all.filter((it) => reasonFor(it) === undefined),
    suppressed: all.flatMap((it) => {
      const why = reasonFor(it);
      return why === undefined ? [] : { ...it, why };
    }),
  };
}
