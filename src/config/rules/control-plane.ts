import { parseArn } from "../../core/arn.ts";
import type { Field } from "../read/field.ts";
import type { ClusterSpec } from "../spec.ts";
import { forbid } from "./common.ts";
import { secondsIn } from "./setting-types.ts";

export const STANDARD_SYNC_SECONDS = 15;

function checkSyncPeriod({ kubeControllerManagerConfig, controlPlaneScalingConfig }: ClusterSpec, field: Field): void {
  const period =
    kubeControllerManagerConfig?.horizontalPodAutoscalerControllerConfig?.horizontalPodAutoscalerSyncPeriod;
  // A file that names no tier keeps the live one.
  if (!period || controlPlaneScalingConfig.tier !== "standard" || secondsIn(period) === STANDARD_SYNC_SECONDS) return;
  field
    .at("kubeControllerManagerConfig", "horizontalPodAutoscalerControllerConfig", "horizontalPodAutoscalerSyncPeriod")
    .conflict(`is ${period}, but the standard tier has only 15s`, "Write 15s, or use a tier such as tier-xl.");
}

function checkKey({ secretsEncryption: { keyARN }, metadata: { region } }: ClusterSpec, field: Field): void {
  const home = parseArn(keyARN)?.region;
  if (!home || home === region) return;
  field
    .at("secretsEncryption", "keyARN")
    .conflict(`is a key in ${home}`, `Use a key in the cluster's region, ${region}.`, field.at("metadata", "region"));
}

export function checkControlPlane(cluster: ClusterSpec, field: Field): void {
  checkSyncPeriod(cluster, field);
  checkKey(cluster, field);
  const { enableTypes, logRetentionInDays } = cluster.cloudWatch.clusterLogging;
  const logging = field.at("cloudWatch", "clusterLogging");
  if (!enableTypes.length) forbid(logging, { logRetentionInDays }, "with no logs", "Set enableTypes.", logging);
  const { minPort = 0, maxPort = Infinity } = cluster.kubeAPIServerConfig?.serviceNodePortRange ?? {};
  if (minPort > maxPort) {
    field.at("kubeAPIServerConfig", "serviceNodePortRange", "minPort").conflict("is above maxPort", "Swap the two.");
  }
}
