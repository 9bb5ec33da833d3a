import { same } from "../../../core/data.ts";
import { must } from "../../../core/error.ts";
import { minorOf } from "../../../core/version.ts";
import type { Changed, Step } from "../../../engine/step.ts";
import { AUTHENTICATION_MODES, type Cluster } from "../../../model/kinds/cluster.ts";
import type { Input } from "../../calls.ts";
import { step } from "../../driver.ts";
import { startsUpdate } from "../../progress.ts";
import { type Endpoint, egressOf, encryptionOf, endpointOf, SETTINGS } from "./cluster-shape.ts";

const UPDATE = { ...startsUpdate, lane: "cluster", seconds: 60 } as const;

const onOff = (value: unknown) => (value ? "on" : "off");

/** What is being opened opens first, so that nodes and people have a way in at every moment. */
function endpointStates(want: Endpoint, have: Endpoint): Endpoint[] {
  const both: Endpoint = {
    publicAccess: want.publicAccess || have.publicAccess,
    privateAccess: want.privateAccess || have.privateAccess,
    publicCidrs: have.publicAccess ? have.publicCidrs : want.publicCidrs,
  };
  const differs = (a: Endpoint, b: Endpoint) => !same(endpointOf(a), endpointOf(b));
  return differs(both, have) && differs(both, want) ? [both, want] : [want];
}

function showEndpoint({ publicAccess, privateAccess, publicCidrs = [] }: Endpoint): string {
  const from = publicAccess && publicCidrs.length ? ` from ${publicCidrs.join(", ")}` : "";
  return `set private access ${onOff(privateAccess)}, public access ${onOff(publicAccess)}${from}`;
}

/** EKS takes one type of update in a call, and one call at a time. */
export function updateSteps(want: Cluster, have: Cluster, changed: Changed<"cluster">): Step[] {
  const { name } = want;
  const steps: Step[] = [];
  const set = (summary: string, settings: Omit<Input<"eks:UpdateClusterConfig">, "name">) =>
    steps.push(step(summary, "eks:UpdateClusterConfig", { name, ...settings }, UPDATE));
  const setSupport = () => set(`set the support type to ${want.supportType}`, SETTINGS.support(want));
  const setTier = () => set(`set the scaling tier to ${want.scalingTier}`, SETTINGS.tier(want));

  if (changed("deletionProtection")) {
    set(`turn deletion protection ${onOff(want.deletionProtection)}`, SETTINGS.protection(want));
  }
  if (changed("logTypes")) set(`log ${want.logTypes.join(", ") || "nothing"}`, SETTINGS.logging(want));
  if (changed("supportType") && want.supportType === "EXTENDED") setSupport();
  // Auto Mode and remote networks need access entries.
  if (changed("authenticationMode")) {
    const rank = (it: Cluster) => AUTHENTICATION_MODES.indexOf(it.authenticationMode ?? "CONFIG_MAP");
    for (const authenticationMode of AUTHENTICATION_MODES.slice(rank(have) + 1, rank(want) + 1)) {
      set(`move authentication to ${authenticationMode}`, { accessConfig: { authenticationMode } });
    }
  }
  if (changed("subnetIds")) set("move to other subnets", { resourcesVpcConfig: { subnetIds: [...want.subnetIds] } });
  if (changed("securityGroupIds")) {
    set("set the security groups", { resourcesVpcConfig: { securityGroupIds: [...want.securityGroupIds] } });
  }
  if (changed("publicAccess", "privateAccess", "publicCidrs")) {
    for (const state of endpointStates(want, have)) set(showEndpoint(state), { resourcesVpcConfig: endpointOf(state) });
  }
  if (changed("egressMode")) set(`set the egress mode to ${want.egressMode}`, { resourcesVpcConfig: egressOf(want) });
  if (changed("remoteNodeCidrs", "remotePodCidrs")) set("set the remote networks", SETTINGS.remoteNetworks(want));
  if (changed("zonalShift")) set(`turn zonal shift ${onOff(want.zonalShift)}`, SETTINGS.zonalShift(want));
  if (changed("autoMode")) {
    const pools = want.autoMode?.nodePools;
    const summary = pools
      ? `run Auto Mode with ${pools.join(" and ") || "no built-in node pools"}`
      : "turn Auto Mode off, which deletes its nodes and load balancers";
    set(summary, SETTINGS.autoMode(want));
  }
  if (changed("secretsKeyArn")) {
    const input = { clusterName: name, encryptionConfig: encryptionOf(must(want.secretsKeyArn, "a key")) };
    steps.push(step("encrypt secrets with the key", "eks:AssociateEncryptionConfig", input, UPDATE));
  }
  if (changed("version")) {
    const back = minorOf(want.version ?? "") < minorOf(have.version ?? "");
    const rollbackConfig = back && want.rollbackMinutes ? { timeoutMinutes: want.rollbackMinutes } : undefined;
    const input = { name, version: want.version, force: want.forceUpgrade || undefined, rollbackConfig };
    const summary = `${back ? "roll the control plane back" : "upgrade the control plane"} to ${want.version}`;
    steps.push(step(summary, "eks:UpdateClusterVersion", input, { ...UPDATE, seconds: 480 }));
  }
  // These may need the new version.
  if (changed("supportType") && want.supportType === "STANDARD") setSupport();
  // The controller manager's settings need a provisioned tier, so that tier comes before them and goes after them.
  if (changed("scalingTier") && want.scalingTier !== "standard") setTier();
  if (changed("apiServerConfig")) set("configure the API server", SETTINGS.apiServer(want));
  if (changed("schedulerConfig")) set("configure the scheduler", SETTINGS.scheduler(want));
  if (changed("controllerManagerConfig")) set("configure the controller manager", SETTINGS.controllerManager(want));
  if (changed("scalingTier") && want.scalingTier === "standard") setTier();
  return steps;
}
