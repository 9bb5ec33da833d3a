// The types of the settings that a node reads as it boots. One wrong type keeps every new node from joining.
// Settings that are not listed pass, since nodes may be newer than keelson.
import { parseDocument } from "yaml";
import { isRecord } from "../../core/data.ts";
import { type Path, showPath } from "../../core/diagnostic.ts";
import type { Field } from "../read/field.ts";

interface Fault {
  readonly path: Path;
  readonly wanted: string;
  readonly fix: string;
}

/** A fault never holds the value, which may be a secret. */
type Type = (value: unknown, path: Path) => Fault[];

const isUnset = (value: unknown) => value === null || value === undefined;

const type =
  (wanted: string, fix: string, fits: (value: unknown) => boolean, inside: Type = () => []): Type =>
  (value, path) => {
    if (isUnset(value)) return [];
    return fits(value) ? inside(value, path) : [{ path, wanted, fix }];
  };

const matching = (pattern: RegExp) => (value: unknown) => typeof value === "string" && pattern.test(value);

const text = type("text", "Write one value, in quotes.", (it) => typeof it === "string" || it instanceof Date);
const whole = type("a whole number", "Write digits, with no quotes.", Number.isInteger);
const flag = type("true or false", "Write true or false, with no quotes.", (it) => typeof it === "boolean");
const duration = type(
  "a duration with a unit",
  'Write one such as "30s" or "2m".',
  matching(/^[-+]?(0|((\d+(\.\d*)?|\.\d+)([nuµμm]?s|m|h))+)$/),
);
const quantity = type(
  "a quantity in quotes",
  'Write one such as "1", "250m" or "512Mi".',
  matching(/^[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/),
);

const listOf = (item: Type) =>
  type("a list", 'Start each item with "- ", or use [a, b].', Array.isArray, (items, path) =>
    (items as unknown[]).flatMap((it, index) => item(it, [...path, index])),
  );

const mapBy = (typeOf: (key: string) => Type | undefined) =>
  type("a map", "Write `key: value` lines below it.", isRecord, (map, path) =>
    Object.entries(map as object).flatMap(([key, it]) => typeOf(key)?.(it, [...path, key]) ?? []),
  );
const mapOf = (item: Type) => mapBy(() => item);
const fields = (types: Readonly<Record<string, Type>>) =>
  mapBy((key) => (Object.hasOwn(types, key) ? types[key] : undefined));
const all = (kind: Type, names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, kind]));

const KUBELET = fields({
  ...all(mapOf(quantity), "kubeReserved systemReserved"),
  ...all(
    mapOf(text),
    `evictionHard evictionSoft evictionSoftGracePeriod evictionMinimumReclaim qosReserved cpuManagerPolicyOptions
    topologyManagerPolicyOptions`,
  ),
  featureGates: mapOf(flag),
  ...all(listOf(text), "clusterDNS allowedUnsafeSysctls enforceNodeAllocatable tlsCipherSuites"),
  registerWithTaints: listOf(fields(all(text, "key value effect"))),
  ...all(
    whole,
    `maxPods podsPerCore podPidsLimit maxOpenFiles imageGCHighThresholdPercent imageGCLowThresholdPercent kubeAPIQPS
    kubeAPIBurst registryPullQPS registryBurst eventRecordQPS eventBurst evictionMaxPodGracePeriod containerLogMaxFiles
    containerLogMaxWorkers maxParallelImagePulls nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj port
    readOnlyPort healthzPort`,
  ),
  ...all(
    flag,
    `cpuCFSQuota serializeImagePulls protectKernelDefaults failSwapOn cgroupsPerQOS rotateCertificates seccompDefault
    serverTLSBootstrap makeIPTablesUtilChains enableDebuggingHandlers enableSystemLogQuery singleProcessOOMKill
    mergeDefaultEvictionSettings registerNode`,
  ),
  ...all(
    duration,
    `shutdownGracePeriod shutdownGracePeriodCriticalPods imageMinimumGCAge imageMaximumGCAge cpuCFSQuotaPeriod
    cpuManagerReconcilePeriod evictionPressureTransitionPeriod nodeStatusUpdateFrequency nodeStatusReportFrequency
    runtimeRequestTimeout streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod containerLogMonitorInterval`,
  ),
  ...all(
    text,
    `containerLogMaxSize reservedSystemCPUs cpuManagerPolicy memoryManagerPolicy topologyManagerPolicy
    topologyManagerScope cgroupDriver kubeReservedCgroup systemReservedCgroup clusterDomain resolvConf tlsMinVersion`,
  ),
});

/** What nodes need as it is, to join. */
export const KUBELET_NEEDS = [
  "kind",
  "apiVersion",
  "address",
  "clusterDomain",
  "authentication",
  "authorization",
  "serverTLSBootstrap",
];

const NODE_CONFIG = fields({
  spec: fields({
    cluster: fields({ ...all(text, "name apiServerEndpoint certificateAuthority cidr id"), enableOutpost: flag }),
    containerd: fields({ config: text, baseRuntimeSpec: fields({}) }),
    instance: fields({
      localStorage: fields({ strategy: text, mountPath: text, disabledMounts: listOf(text) }),
      environment: mapOf(mapOf(text)),
      network: fields(all(listOf(text), "nameservers domains")),
    }),
    kubelet: fields({ config: KUBELET, flags: listOf(text), maxPodsExpression: text }),
    featureGates: mapOf(flag),
  }),
});

const BOTTLEROCKET = fields({
  kernel: fields({ sysctl: mapOf(text), lockdown: text, modules: mapOf(fields(all(flag, "allowed autoload"))) }),
  kubernetes: fields({
    ...all(mapOf(text), "kube-reserved system-reserved eviction-hard eviction-soft eviction-soft-grace-period"),
    ...all(listOf(text), "allowed-unsafe-sysctls cpu-manager-policy-options"),
    ...all(
      whole,
      `registry-qps registry-burst event-qps event-burst kube-api-qps kube-api-burst container-log-max-files
      pod-pids-limit`,
    ),
    ...all(flag, "standalone-mode server-tls-bootstrap cpu-cfs-quota-enforced"),
    ...all(text, "container-log-max-size cpu-manager-policy cpu-manager-reconcile-period"),
  }),
  network: fields({ "no-proxy": listOf(text), "https-proxy": text }),
  ntp: fields({ "time-servers": listOf(text) }),
  dns: fields(all(listOf(text), "name-servers search-list")),
});

/** A key may have come from the environment, so the path stops before one that holds a secret. */
function shown(path: Path, { report }: Field): Path {
  const secret = path.findIndex((key) => report.secrets.holds(String(key)));
  return secret < 0 ? path : path.slice(0, secret);
}

const checker = (root: Type, reader: string) => (settings: unknown, field: Field) => {
  for (const { path, wanted, fix } of root(settings, [])) {
    const place = shown(path, field);
    const predicate = place === path ? `must be ${wanted}` : `holds a value that must be ${wanted}`;
    field.at(...place).reject("wrong-type", `${predicate}, or ${reader} does not start`, fix);
  }
};

export const checkKubeletTypes = checker(KUBELET, "the kubelet");
export const checkBottlerocketTypes = checker(BOTTLEROCKET, "Bottlerocket");

const API_VERSION = "node.eks.aws/v1alpha1";
/** User data holds no more, which the blueprint reports. */
const LONGEST = 16_384;

function parsed(script: string): unknown {
  // nodeadm reads YAML 1.1.
  const document = parseDocument(script, { version: "1.1", logLevel: "silent" });
  try {
    return document.errors.length ? undefined : document.toJS();
  } catch {
    // An alias that leads nowhere, or too many of them.
    return undefined;
  }
}

/** Whether the script has to be a NodeConfig depends on the live group's family, so the blueprint says that. */
export function checkNodeConfig(script: string | undefined, field: Field): void {
  const config = script && script.length <= LONGEST ? parsed(script) : undefined;
  if (!isRecord(config) || config.kind !== "NodeConfig") return;
  if (config.apiVersion !== API_VERSION) {
    field.conflict("is a NodeConfig without the apiVersion that nodeadm reads", `Write apiVersion: ${API_VERSION}.`);
  }
  for (const { path, wanted, fix } of NODE_CONFIG(config, [])) {
    field.conflict(`has a wrong type at ${showPath(shown(path, field))}: it must be ${wanted}, or no node joins`, fix);
  }
}
