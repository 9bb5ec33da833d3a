import type { Finding } from "../core/diagnostic.ts";
import { ALL_KINDS, type Kind } from "../model/kinds.ts";
import type { Observed } from "../model/resource.ts";
import type { Aws } from "./aws.ts";
import type { Scope, Survey } from "./driver.ts";
import { driverOf } from "./drivers/index.ts";

export function startSurvey(aws: Aws, scope: Scope, report: Survey["report"] = () => undefined): Survey {
  const reads = new Map<unknown, Promise<unknown>>();
  const remember = <T>(key: unknown, read: () => Promise<T>) => {
    if (!reads.has(key)) reads.set(key, read());
    return reads.get(key) as Promise<T>;
  };
  const survey: Survey = {
    ...scope,
    aws,
    report,
    get: (kind) => remember(kind, () => driverOf(kind).observe(survey)) as never,
    once: (read) => remember(read, () => read(survey)),
    mentioned: (pattern) => [...scope.mentions].filter((text) => pattern.test(text)),
  };
  return survey;
}

export interface Observation {
  readonly live: readonly Observed[];
  readonly findings: readonly Finding[];
}

const kindsOf = ({ owner }: Scope): readonly Kind[] =>
  owner.type === "firewall" ? ["securityGroup", "rule"] : ALL_KINDS;

/** Reads every kind at once. */
export async function observe(aws: Aws, scope: Scope, kinds = kindsOf(scope)): Promise<Observation> {
  const findings: Finding[] = [];
  const survey = startSurvey(aws, scope, (finding) => findings.push(finding));
  const live = await Promise.all(kinds.map((kind) => survey.get(kind)));
  return { live: live.flat() as Observed[], findings };
}
