import type { Facts } from "../../model/facts.ts";
import { deletionOf, type Harm, type Judgement, type Transition } from "../../model/harm.ts";
import { type GroupKind, infoOf, isNodeGroup, type Kind } from "../../model/kinds.ts";
import type { Observed } from "../../model/resource.ts";
import { withKeptRoutes, worldOf } from "../world.ts";
import {
  accessEntry,
  authMapping,
  capability,
  instanceProfile,
  losesCni,
  podIdentity,
  role,
  serviceAccount,
} from "./access.ts";
import { addon, cluster, logGroup } from "./cluster.ts";
import { routeTable, rule, vpc, vpcEndpoint } from "./network.ts";
import { autoScalingGroup, launchTemplate, nodegroup } from "./nodes.ts";
import type { Accounts, HarmRule } from "./rule.ts";
import { helmRelease, kubeObject } from "./software.ts";
import { workloadFindings } from "./workloads.ts";

const ONLY_DELETION = () => [];

/** What each kind can lose, other than by being deleted. */
const RULES: { readonly [K in Kind]: HarmRule<K> } = {
  vpc,
  subnet: ONLY_DELETION,
  internetGateway: ONLY_DELETION,
  egressOnlyGateway: ONLY_DELETION,
  address: ONLY_DELETION,
  natGateway: ONLY_DELETION,
  routeTable,
  transitAttachment: ONLY_DELETION,
  vpcEndpoint,
  networkAcl: ONLY_DELETION,
  securityGroup: ONLY_DELETION,
  rule,
  role,
  instanceProfile,
  oidcProvider: ONLY_DELETION,
  cluster,
  logGroup,
  addon,
  fargateProfile: ONLY_DELETION,
  capability,
  keyPair: ONLY_DELETION,
  placementGroup: ONLY_DELETION,
  launchTemplate,
  nodegroup,
  autoScalingGroup,
  accessEntry,
  podIdentity,
  identityProvider: ONLY_DELETION,
  namespace: ONLY_DELETION,
  serviceAccount,
  authMapping,
  helmRelease,
  kubeObject,
  queue: ONLY_DELETION,
  eventRule: ONLY_DELETION,
  loadBalancer: ONLY_DELETION,
  targetGroup: ONLY_DELETION,
  networkInterface: ONLY_DELETION,
  instance: ONLY_DELETION,
};

function harmsOf(it: Transition, accounts: Accounts, remaining: ReadonlySet<string>): Harm[] {
  const before = it.before as Observed | undefined;
  // What has failed, or is on its way out, serves nobody, but for the nodes of a group.
  const serves = !before || accounts.before.byId(before.kind, before.id) !== undefined;
  if (!serves && !(before.status === "failed" && isNodeGroup(before))) return [];
  const isLost = serves && before && !it.after && !it.duplicate && !infoOf(it.kind).harmless;
  return [
    isLost && deletionOf(before, remaining.has(before.key) ? "replaced" : "deleted"),
    ...(RULES[it.kind] as HarmRule<Kind>)(it, accounts),
  ].filter((harm) => harm !== undefined && harm !== false);
}

/** What costs this cluster nothing may still be what others depend on. */
export function dependsOnUse({ before, after }: Transition): boolean {
  const [was, is] = [before, after] as (Observed | undefined)[];
  if (was?.kind === "role") return is?.kind === "role" && losesCni(was.props, is.props);
  if (was?.kind === "logGroup") return is !== undefined && was.props.retentionDays === undefined;
  return was?.kind === "rule" && was.ownership === "stray" && !is;
}

/** The one judgement of harm: for each transition, what the account as `facts` shows it has and `after` lacks. */
export function judge(transitions: readonly Transition[], facts: Facts, after: readonly Observed[]): Judgement {
  const accounts = { before: worldOf(facts.live, facts), after: worldOf(withKeptRoutes(after, facts), facts) };
  const remaining = new Set(after.map((it) => it.key));
  const groups = transitions.filter((it): it is Transition<GroupKind> => isNodeGroup(it));
  return {
    harms: transitions.map((it) => harmsOf(it, accounts, remaining)),
    findings: groups.flatMap((it) => workloadFindings(it, accounts)),
  };
}
