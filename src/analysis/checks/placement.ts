// Where the pods of an add-on may run.
import { matchesWildcard } from "../../core/authorise.ts";
import { isRecord } from "../../core/data.ts";
import type { Truth } from "../reach/address.ts";
import type { Party, World } from "../reach/index.ts";
import { addonNamed, templateOf } from "./inspection.ts";

/** Labels that Kubernetes and EKS put on nodes themselves. */
const BUILT_IN_LABEL = /(kubernetes\.io|k8s\.io|amazonaws\.com|k8s\.aws)\//;

function hasLabel(world: World, party: Party, key: string, value: unknown): Truth {
  const { source } = party;
  if (key === "kubernetes.io/os") return value === "linux";
  const labels = source?.kind === "nodegroup" ? source.props.labels : {};
  if (Object.hasOwn(labels, key)) return labels[key] === value;
  // Other groups have their labels only in their user data.
  const userData = templateOf(world, party)?.userData ?? "";
  if (userData.includes(`${key}=${value}`)) return true;
  return party.kind !== "nodegroup" || BUILT_IN_LABEL.test(key) || userData.includes(key) ? undefined : false;
}

/** Add-ons run on Linux and, unless their values say otherwise, tolerate only the taint that is meant for them. */
export function mayHost(world: World, party: Party, addon: string): Truth {
  const { source } = party;
  const { namespace = "kube-system", configuration = {} } = addonNamed(world, addon)?.props ?? {};
  if (
    source?.kind === "fargateProfile" &&
    !source.props.selectors.some((it) => matchesWildcard(it.namespace, namespace))
  ) {
    return false;
  }
  const managed = source?.kind === "nodegroup" ? source.props : undefined;
  const userData = templateOf(world, party)?.userData ?? "";
  if (managed?.amiType?.startsWith("WINDOWS") || userData.includes("<powershell>")) return false;

  const { nodeSelector, affinity, tolerations } = configuration;
  const isTainted =
    managed?.taints.some((it) => it.effect !== "PreferNoSchedule" && it.key !== "CriticalAddonsOnly") ||
    /(?<!Prefer)NoSchedule|NoExecute/.test(userData);
  const truths = [
    !isTainted || (tolerations || userData.includes("CriticalAddonsOnly") ? undefined : false),
    isRecord(affinity) && affinity.nodeAffinity ? undefined : true,
    ...Object.entries(isRecord(nodeSelector) ? nodeSelector : {}).map((it) => hasLabel(world, party, ...it)),
  ];
  return truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
}
