// The DaemonSets that let pods ask for GPUs, Neuron devices and EFA adapters.
import type { SoftwareSpec } from "../../config/spec/software.ts";
import { type Dict, groupBy, type JsonObject, stringsIn, without } from "../../core/data.ts";
import { principalId } from "../../model/kinds/iam.ts";
import { hasRef } from "../../model/ref.ts";
import type { Part, Resource } from "../../model/resource.ts";
import { BUILT_IN_LABEL } from "../../model/workloads.ts";
import type { Context } from "../context.ts";
import type { Device, DeviceNeed } from "../nodes/devices.ts";
import { installs } from "./built-in.ts";
import { kubeObject } from "./software-parts.ts";

/** The accounts that hold EKS's images, where that is not the usual one. */
const REGISTRIES: Dict = {
  "af-south-1": "877085696533",
  "ap-east-1": "800184023465",
  "ap-east-2": "533267051163",
  "ap-south-2": "900889452093",
  "ap-southeast-3": "296578399912",
  "ap-southeast-4": "491585149902",
  "ap-southeast-5": "151610086707",
  "ap-southeast-6": "333609536671",
  "ap-southeast-7": "121268973566",
  "ca-west-1": "761377655185",
  "cn-north-1": "918309763551",
  "cn-northwest-1": "961992271922",
  "eu-central-2": "900612956339",
  "eu-isoe-west-1": "249663109785",
  "eu-south-1": "590381155156",
  "eu-south-2": "455263428931",
  "il-central-1": "066635153087",
  "me-central-1": "759879836304",
  "me-south-1": "558608220178",
  "mx-central-1": "730335286997",
  "us-gov-east-1": "151742754352",
  "us-gov-west-1": "013241004608",
  "us-iso-east-1": "725322719131",
  "us-iso-west-1": "608367168043",
  "us-isob-east-1": "187977181151",
  "us-isob-west-1": "321162350305",
  "us-isof-east-1": "171035529773",
  "us-isof-south-1": "676585237158",
};

const registryOf = ({ owner: { region }, dnsSuffix }: Context) =>
  `${REGISTRIES[region] ?? "602401143452"}.dkr.ecr.${region}.${dnsSuffix}`;

interface Plugin {
  image(ctx: Context): string;
  /** The node's folders that it needs beside the kubelet's, by volume name. */
  readonly folders?: Dict;
  readonly env?: readonly JsonObject[];
  readonly hostNetwork?: true;
  /** What it may do in the core API group, by resource. */
  readonly verbs?: Readonly<Record<string, readonly string[]>>;
}

const READ = ["get", "list", "watch"];
const WRITE = ["patch", "update"];

const PLUGINS: Readonly<Record<Device, Plugin>> = {
  nvidia: { image: () => "nvcr.io/nvidia/k8s-device-plugin:v0.20.0" },
  neuron: {
    image: () => "public.ecr.aws/neuron/neuron-device-plugin:2.23.30.0",
    folders: { run: "/run", aws: "/opt/aws" },
    env: [
      { name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
      { name: "KUBECONFIG", value: "/etc/kubernetes/kubelet.conf" },
    ],
    verbs: { nodes: READ, "nodes/status": WRITE, pods: [...READ, ...WRITE], events: ["create", "patch"] },
  },
  efa: {
    image: (ctx) => `${registryOf(ctx)}/eks/aws-efa-k8s-device-plugin:v0.5.4`,
    folders: { infiniband: "/dev/infiniband" },
    hostNetwork: true,
  },
};

const namespace = "kube-system";

const nameOf = (device: Device) => `keelson-${device}-device-plugin`;

function identity(name: string, verbs: NonNullable<Plugin["verbs"]>) {
  const apiGroup = "rbac.authorization.k8s.io";
  const rules = Object.entries(verbs).map(([it, verbs]) => ({ apiGroups: [""], resources: [it], verbs }));
  const binding = {
    roleRef: { apiGroup, kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", namespace, name }],
  };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", namespace, name, content: {} },
    { apiVersion: `${apiGroup}/v1`, kind: "ClusterRole", name, content: { rules } },
    { apiVersion: `${apiGroup}/v1`, kind: "ClusterRoleBinding", name, content: binding },
  ];
}

function daemonSet(ctx: Context, name: string, plugin: Plugin, needs: readonly DeviceNeed[]) {
  const folders = Object.entries({ kubelet: "/var/lib/kubelet/device-plugins", ...plugin.folders });
  const labels = { "app.kubernetes.io/name": name };
  const nodeSelectorTerms = needs.map((it) => ({ matchExpressions: it.nodes }));
  const container = {
    name: "plugin",
    image: plugin.image(ctx),
    ...(plugin.env && { env: plugin.env }),
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    volumeMounts: folders.map(([name, mountPath]) => ({ name, mountPath, readOnly: name === "aws" })),
  };
  const pod = {
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    // The affinity chooses the nodes, so no taint of theirs is meant for it.
    tolerations: [{ operator: "Exists" }],
    priorityClassName: "system-node-critical",
    ...(plugin.hostNetwork && { hostNetwork: true }),
    ...(plugin.verbs ? { serviceAccountName: name } : { automountServiceAccountToken: false }),
    containers: [container],
    volumes: folders.map(([name, path]) => ({ name, hostPath: { path } })),
  };
  const content = {
    metadata: { labels: { ...labels, [BUILT_IN_LABEL]: "true" } },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  };
  return { apiVersion: "apps/v1", kind: "DaemonSet", namespace, name, content };
}

/** The tool that made an adopted group has seen to its plugins. That may have been keelson, before `adopt --undo`. */
const isServed = ({ facts }: Context, { device, nodes }: DeviceNeed): boolean =>
  facts
    .all("kubeObject")
    .some(({ props }) => props.name === nameOf(device) && !without(stringsIn(nodes), stringsIn(props.content)).length);

/** For a cluster that an earlier stage of this plan makes. */
function admitsCaller({ facts, liveCluster }: Context): boolean {
  const caller = principalId(facts.get("identity", null)?.arn ?? "");
  const hasEntry = facts.all("accessEntry").some((it) => principalId(it.props.principalArn) === caller);
  return hasEntry || liveCluster?.props.creatorAdmin !== false;
}

export function devicePlugins(
  ctx: Context,
  all: readonly DeviceNeed[],
  declared: SoftwareSpec | undefined,
): Part & { readonly partial?: boolean } {
  const resources = [
    ...groupBy(
      all.filter((it) => !it.adopted || isServed(ctx, it)),
      (it) => it.device,
    ),
  ].flatMap(([device, needs]): Resource[] => {
    const [what, plugin, { path }] = [`${device}-device-plugin` as const, PLUGINS[device], needs[0]];
    const name = nameOf(device);
    const first = (plugin.verbs ? identity(name, plugin.verbs) : []).map((it) => kubeObject(it, { path }));
    const pods = kubeObject(daemonSet(ctx, name, plugin, needs), { path, after: first.map((it) => it.key) });
    return installs(ctx, declared, what, pods.key, path) ? [...first, pods] : [];
  });
  if (!resources.length || !ctx.facts.online || declared) return { resources };
  // They get a stage of their own after a new cluster, which is planned again once it is known whether the API answers.
  const endpoint = ctx.liveCluster?.attrs.endpoint;
  if (!endpoint) return { resources: [], partial: true };
  return { resources: hasRef(endpoint) && !admitsCaller(ctx) ? [] : resources };
}
