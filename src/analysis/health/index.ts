// What is wrong with a running cluster, part by part. An error here is what makes it unhealthy.
import { unique } from "../../core/data.ts";
import { type Finding, finding } from "../../core/diagnostic.ts";
import type { Facts } from "../../model/facts.ts";
import { ROLLOUT_TAG } from "../../model/kinds/nodes.ts";
import { isNodeGroup, titleOf } from "../../model/kinds.ts";
import type { Observed } from "../../model/resource.ts";
import { AFTER_FAILED_CANARY, UNREAD, worseThan } from "../../model/rollout.ts";
import type { Update } from "../../model/status.ts";
import { hostsOf } from "../checks/placement.ts";
import { worldOf } from "../world.ts";
import { type Group, joinFindings, launchFindings, otherNodeFindings, ungroupedNodes } from "./nodes.ts";
import { remedyFor } from "./remedies.ts";

export const PART_KINDS = ["cluster", "nodegroup", "autoScalingGroup", "fargateProfile", "addon"] as const;
type Part = Observed<(typeof PART_KINDS)[number]>;

export interface Health {
  readonly have: Part;
  /** Its last update, if that is under way or has failed. */
  readonly update?: Update;
  readonly findings: readonly Finding[];
}

/** Each past update costs a call, since EKS lists them in no order. Parts that look well share this many. */
const HISTORY = 60;

const baselineOf = (it: Part) => (it.kind === "nodegroup" ? it.props.rollout : it.tags[ROLLOUT_TAG]);

function lastUpdate(facts: Facts, it: Part): Update | undefined {
  const looksWell = it.state === "ACTIVE" && !it.problem && !baselineOf(it);
  const share = Math.max(5, Math.floor(HISTORY / (facts.all("nodegroup").length + 1)));
  const most = looksWell ? share : undefined;
  // Only an add-on's own status tells of a failed update.
  const query =
    it.kind === "cluster"
      ? { name: it.name, most }
      : it.kind === "nodegroup"
        ? { name: it.props.cluster, nodegroupName: it.props.name, most }
        : it.kind === "addon" && !looksWell && { name: it.props.cluster, addonName: it.name };
  const all = (query && facts.get("updates", query)) || [];
  return all.find(({ status }) => status === "InProgress") ?? (all[0]?.status === "Failed" ? all[0] : undefined);
}

/** An add-on lacks replicas in a cluster that is meant to have no node for it. `apply` accepts that too. */
const hasNowhereToRun = (facts: Facts, it: Observed<"addon">) =>
  it.state === "DEGRADED" &&
  Boolean(it.problem?.startsWith("InsufficientNumberOfReplicas")) &&
  !hostsOf(worldOf(facts.live, facts), it.name).length &&
  !ungroupedNodes(facts, it.props.cluster).length;

function reported(facts: Facts, it: Part): Finding[] {
  const subject = `The ${titleOf(it)} is ${it.state}`;
  const isDown = it.kind === "cluster" && (it.status === "deleting" || /^(CREATING|PENDING)$/.test(it.state ?? ""));
  // Auto Scaling has no health of its own: its failures are those of its launches.
  if (it.kind === "autoScalingGroup") return [];
  if (!isDown && !it.problem && !/FAILED|DEGRADED/.test(it.state ?? "")) return [];
  const isPassing = it.kind !== "cluster" && (it.status === "pending" || it.status === "deleting");
  const isIdle = it.kind === "addon" && hasNowhereToRun(facts, it);
  const retry = it.ownership === "ours" && /FAILED/.test(it.state ?? "") && "Fix the cause, and run `keelson apply`.";
  return [
    finding("unhealthy", {
      severity: isPassing || isIdle ? "warning" : "error",
      message: it.problem ? `${subject}: ${it.problem}` : `${subject}.`,
      fix: isIdle ? "Give it a node to run on." : (remedyFor(it.problem ?? "") ?? (retry || undefined)),
    }),
  ];
}

function failedUpdate(it: Part, update: Update | undefined): Finding[] {
  if (update?.status !== "Failed") return [];
  const { type, id, startedAt, errors = "EKS gave no reason." } = update;
  return [
    finding("update-failed", {
      // EKS goes on running what was there.
      severity: baselineOf(it) ? "error" : "warning",
      message: `The ${type} ${id} of the ${titleOf(it)}, begun at ${startedAt.slice(0, 16)}Z, failed: ${errors}`,
      fix: remedyFor(errors),
    }),
  ];
}

/** A run that is killed, or whose canary fails, leaves the tag. The workloads tell which it was. */
function unproven(facts: Facts, it: Group): Finding[] {
  const baseline = baselineOf(it);
  if (!baseline) return [];
  const workloads = baseline === UNREAD ? [] : facts.get("workloads", it.props.cluster);
  const worse = unique(worseThan(baseline, workloads ?? []).map(({ text }) => text));
  const why = workloads ? worse.join(", ") : "the workloads cannot be read";
  return [
    finding("rollout-unproven", {
      severity: why ? "error" : "warning",
      message: `The last rollout of the ${titleOf(it)} has not passed its canary test${why && `, and ${why}`}.`,
      fix: worse.length
        ? AFTER_FAILED_CANARY
        : "Unless it is still running, run `keelson apply`, which finishes the test.",
    }),
  ];
}

export const healthOf = (facts: Facts, now: number): Health[] =>
  PART_KINDS.flatMap((kind): readonly Part[] => facts.all(kind)).map((have) => {
    const update = lastUpdate(facts, have);
    const findings = [...reported(facts, have), ...failedUpdate(have, update)];
    if (have.kind === "cluster" && have.attrs.endpoint) findings.push(...otherNodeFindings(facts, have.name));
    if (isNodeGroup(have)) {
      findings.push(...launchFindings(facts, have), ...joinFindings(facts, have, now));
      if (!update && have.status === "ready") findings.push(...unproven(facts, have));
    }
    return { have, update, findings };
  });
