// What AWS would refuse halfway through one stage of a plan. After an error here, no later stage is planned.
import type { Finding, Path } from "../../core/diagnostic.ts";
import type { Facts } from "../../model/facts.ts";
import type { Resource } from "../../model/resource.ts";
import { addonFindings } from "./addons.ts";
import { ruleFindings } from "./rules.ts";
import { upgradeFindings } from "./upgrade.ts";
import { valueFindings } from "./values.ts";

/** The resources of a stage, what exists before it, and what else the file says. */
export interface Review {
  readonly wanted: readonly Resource[];
  readonly facts: Facts;
  /** The Kubernetes version that the last stage reaches. */
  readonly finalVersion?: string;
  readonly forceUpdateVersion?: boolean;
  readonly karpenterVersion?: string;
  readonly ruleQuota: number;
  /** Where the file names an id, if it does. */
  placeOf(id: string): Path | undefined;
}

export const review = (it: Review): Finding[] => [
  ...ruleFindings(it),
  ...upgradeFindings(it),
  ...addonFindings(it.wanted, it.facts),
  ...valueFindings(it.wanted, it.facts),
];
