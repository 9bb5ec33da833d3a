// Whether AWS has the releases that a plan moves groups to. EKS lists none, so Parameter Store is asked.
import { newestRelease, releaseParameter, seriesNamed } from "../blueprint/nodes/families.ts";
import { DAY } from "../core/clock.ts";
import { type Finding, finding } from "../core/diagnostic.ts";
import type { Facts } from "../model/facts.ts";
import { nameInKey, ofKind, type Resource } from "../model/resource.ts";

/** Amazon Linux's releases end in the day of their build. */
const builtOn = (release: string) => Date.parse(/-(20\d\d)(\d\d)(\d\d)$/.exec(release)?.slice(1).join("-") ?? "");

function findingsOf(want: Resource<"nodegroup">, facts: Facts, now: number): Finding[] {
  const { amiType = "", version, releaseVersion: release, releasePinned } = want.props;
  const series = seriesNamed(amiType);
  const runs = facts
    .keyed("nodegroup", want.key)
    .some(({ props }) => props.releaseVersion === release && props.version === version);
  if (!release || !releasePinned || !series || !version || runs) return [];
  const newest = newestRelease(facts, series, version);
  if (release === newest) return [];
  const name = releaseParameter(series, version, release);
  const published = name && facts.get("parameter", name);
  if (published?.startsWith(release)) return [];
  const path = want.path && [...want.path, "releaseVersion"];
  if (published === undefined)
    return [finding("not-checked", { message: `Not known, so not checked: the release ${release}.`, path })];
  // EKS can be ahead of Parameter Store, so a release that is merely absent there is not sure to fail.
  const isSure = published !== null || builtOn(release) > now + DAY;
  const other = published ?? newest;
  return [
    finding("release-not-found", {
      severity: isSure ? "error" : "warning",
      message: `Node group ${nameInKey(want)} pins the release ${release}, which ${isSure ? "AWS has not published" : "Parameter Store does not list"} for ${amiType} and Kubernetes ${version}.`,
      fix: `Pin one that exists${other ? `, such as ${other}` : ""}, or remove releaseVersion.`,
      path,
    }),
  ];
}

export const releaseFindings = (wanted: readonly Resource[], facts: Facts, now: number): Finding[] =>
  ofKind(wanted, "nodegroup").flatMap((it) => findingsOf(it, facts, now));
