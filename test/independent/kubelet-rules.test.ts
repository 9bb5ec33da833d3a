// validate and the real kubelet judge the same settings, and must agree.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { KUBELET_FIELDS } from "../../src/config/rules/kubelet.ts";
import { selfManaged } from "../nodes/support.ts";
import { configOf } from "../support/world.ts";
import { kubeletRefusal } from "./support/boot.ts";

function accepts(group) {
  try {
    return Boolean(configOf(selfManaged(group)));
  } catch (error) {
    if (!error.findings) throw error;
    return false;
  }
}

const nodeConfig = (kubelet) => ({
  overrideBootstrapCommand: JSON.stringify({
    apiVersion: "node.eks.aws/v1alpha1",
    kind: "NodeConfig",
    spec: { kubelet },
  }),
});

/** One value of each JSON type. The text suits only some of the settings that take text. */
const SAMPLES = { boolean: true, number: 2, string: "2m", list: [], map: {} };

const jsonTypeOf = (goType) =>
  Object.entries({ list: /^\[\]/, boolean: /^bool$/, number: /^(u?int|float)\d+$/, string: /^string$|Strategy$/ }).find(
    ([, pattern]) => pattern.test(goType),
  )?.[0] ?? "map";

test("each setting takes no type but the one that the kubelet asks for", () => {
  const wrong = Object.keys(KUBELET_FIELDS).flatMap((name) => {
    // Given another type, the kubelet names the one that it wants.
    const asked = (value) => /of type ([^\s"]+)/.exec(kubeletRefusal({ [name]: value }) ?? "")?.[1];
    const wanted = jsonTypeOf(asked(true) ?? asked(2) ?? expect.unreachable(`The kubelet has no ${name}.`));
    const taken = Object.keys(SAMPLES).filter((it) => accepts(nodeConfig({ config: { [name]: SAMPLES[it] } })));
    const mustTake = wanted !== "string" && !name.startsWith("imageGC");
    return taken.some((it) => it !== wanted) || (mustTake && !taken.length) ? `${name}: ${wanted}, not ${taken}` : [];
  });
  expect(wrong).toEqual([]);
});

const REFUSED = `
kubeReserved: { cpu: 1 }
evictionHard: { nodefs.available: 10 }
featureGates: { GracefulNodeShutdown: "true" }
clusterDNS: [10]
maxPods: 1.5
maxPods: -1
maxPods: 3000000000
podsPerCore: -1
kubeAPIQPS: -1
kubeAPIBurst: -1
registryPullQPS: -1
registryBurst: -1
eventRecordQPS: -1
eventBurst: -1
nodeLeaseDurationSeconds: -1
healthzPort: 65536
oomScoreAdj: -1001
nodeStatusMaxImages: -2
containerLogMaxFiles: 1
containerLogMaxWorkers: 0
maxParallelImagePulls: 0
maxParallelImagePulls: 5, serializeImagePulls: true
imageGCHighThresholdPercent: 101
imageGCHighThresholdPercent: 80
imageGCLowThresholdPercent: 85
imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 60
imageMaximumGCAge: 7d
imageMaximumGCAge: 1h, imageMinimumGCAge: 60m
shutdownGracePeriod: "30"
shutdownGracePeriod: 500ms
shutdownGracePeriod: 30s, shutdownGracePeriodCriticalPods: 1m
topologyManagerPolicy: BestEffort
topologyManagerScope: node
hairpinMode: veth
enforceNodeAllocatable: [pod]
registerWithTaints: [{ key: a, effect: NO_SCHEDULE }]
reservedSystemCPUs: all
reservedSystemCPUs: "0-1", kubeReservedCgroup: /runtime
logging: { format: plain }
logging: { verbosity: -1 }`;

const ACCEPTED = `
kubeReserved: { cpu: "1", memory: 1.5Gi }, evictionHard: { nodefs.available: 10%, memory.available: 200Mi }, aNewerSetting: 1
maxPods: 0, podsPerCore: 0, kubeAPIQPS: 0, eventRecordQPS: 0, registryPullQPS: 0, nodeLeaseDurationSeconds: 0, port: 0
healthzPort: 65535, oomScoreAdj: -1000, nodeStatusMaxImages: -1, containerLogMaxFiles: 2, podPidsLimit: -1
maxParallelImagePulls: 5, containerLogMaxWorkers: 1, containerLogMaxSize: 50Mi, maxPods: null
maxParallelImagePulls: 1, serializeImagePulls: true, memoryThrottlingFactor: 0.8
imageGCHighThresholdPercent: 81
imageGCLowThresholdPercent: 84
imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 0
imageMaximumGCAge: 61m, imageMinimumGCAge: 1h, syncFrequency: "0"
imageMaximumGCAge: 0s, imageMinimumGCAge: 1h, shutdownGracePeriod: 0s
shutdownGracePeriod: 1m30s, shutdownGracePeriodCriticalPods: 90000ms
topologyManagerPolicy: single-numa-node, topologyManagerScope: pod, hairpinMode: "", cpuManagerPolicy: static
enforceNodeAllocatable: [pods, kube-reserved], kubeReservedCgroup: /runtime, logging: { format: json }
reservedSystemCPUs: "0-1,4", kubeReservedCgroup: "", registerWithTaints: [{ key: a, effect: NoExecute }]
evictionSoft: { memory.available: 1Gi }, evictionSoftGracePeriod: { memory.available: 2m }`;

const cases = (text, isTaken) =>
  text
    .trim()
    .split("\n")
    .map((line) => [line, isTaken]);

test.each([...cases(REFUSED, false), ...cases(ACCEPTED, true)])("%s: %s", (line, isTaken) => {
  const config = parse(`{ ${line} }`, { uniqueKeys: false });
  const refusal = kubeletRefusal(config);
  expect(refusal === undefined, refusal).toBe(isTaken);
  expect([accepts({ kubeletExtraConfig: config }), accepts(nodeConfig({ config }))]).toEqual([isTaken, isTaken]);
});

test.each([
  [["max-pods=20"], false],
  [["--max-pods=20 30"], false],
  [["--max-pods", "20", "--v 2"], true],
  ...["container-runtime", "network-plugin", "cni-bin-dir", "cni-conf-dir", "docker-endpoint", "allow-privileged"].map(
    (name) => [[`--${name}=x`], false],
  ),
  [["--container-runtime-endpoint=unix:///run/containerd/containerd.sock"], true],
  [["--node-labels=a=b,node-role.kubernetes.io/web="], false],
  [["--node-labels", "k8s.io/web=yes"], false],
  [["--node-labels=node.kubernetes.io/pool=a,topology.kubernetes.io/zone=b,notk8s.io/c=d"], true],
  [["--register-with-taints=a=b:NoSchedule,c=d:Never"], false],
  [["--register-with-taints=a=b:NoSchedule,c:NoExecute"], true],
  [["--image-gc-low-threshold=40"], true, { imageGCHighThresholdPercent: 50 }],
])("the flags %j: %s", (flags, isTaken, config = {}) => {
  const refusal = kubeletRefusal(config, flags.join(" ").split(" "));
  expect(refusal === undefined, refusal).toBe(isTaken);
  expect(accepts(nodeConfig({ config, flags }))).toBe(isTaken);
});
