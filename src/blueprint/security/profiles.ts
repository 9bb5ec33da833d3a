import type { Cni, FirewallProfile, FirewallSpec } from "../../config/spec.ts";
import type { Dict } from "../../core/data.ts";
import { clusterTag, type Traffic, tcp, trafficOf } from "../../model/kinds/security.ts";
import { ALL, endsOf, type Flow, type GroupsOf, udp } from "./flow.ts";

export type SourceName = keyof FirewallSpec["sources"];

/** The roles that admit the traffic, the roles or the list of sources that may send it, and the reason. */
export type ProfileRow = readonly [
  on: readonly string[],
  traffic: readonly Traffic[],
  from: readonly string[] | SourceName,
  why: string,
];

type Overlay = readonly (readonly [traffic: readonly Traffic[], why: string])[];

interface Naming {
  readonly name: string;
  readonly role: string;
  readonly cluster: string;
  readonly clusterId: string;
}

interface Profile {
  /** Each gets a group. */
  readonly roles: readonly string[];
  readonly rows: readonly ProfileRow[];
  /** The roles between which the CNI's traffic needs rules of its own. */
  readonly podHosts: readonly string[];
  readonly cni?: Cni;
  /** Where the profile runs a CNI on other ports than usual. */
  readonly overlays?: Partial<Record<Cni, Overlay>>;
  group(naming: Naming): { readonly name: string; readonly description: string; readonly tags: Dict };
}

export const CNIS: Readonly<Record<Cni, Overlay>> = {
  calico: [
    [[tcp(179)], "Calico BGP"],
    [[trafficOf(4)], "Calico IP-in-IP"],
    [[udp(4789)], "Calico VXLAN"],
    [[tcp(5473)], "Calico Typha"],
  ],
  cilium: [
    [[udp(8472)], "Cilium VXLAN"],
    [[tcp(4240), trafficOf("icmp", 8, 0)], "Cilium health checks"],
    [[tcp(4244)], "Hubble"],
  ],
  flannel: [[[udp(8472)], "Flannel VXLAN"]],
  "vpc-cni": [[[ALL], "pods with VPC addresses"]],
};

const WEB = [tcp(80), tcp(443)];
const NODE_PORTS = [tcp(30000, 32767)];
const ANY_ICMP = [trafficOf("icmp")];
const ECHO_REPLY = [trafficOf("icmp", 0, 0)];

const describe = ({ name, role }: Naming) => `Kubernetes cluster ${name}: ${role}`;

/** `controlplane` is the cluster's own group, which the profile does not make. */
const eks: Profile = {
  roles: ["node"],
  rows: [
    [["node"], [ALL], ["node"], "pods and nodes among themselves"],
    [["node"], [tcp(1025, 65535)], ["controlplane"], "control plane to kubelets and pods"],
    [["node"], [tcp(443)], ["controlplane"], "extension API servers"],
    [["controlplane"], [tcp(443)], ["node"], "pods to the API server"],
    [["controlplane"], [tcp(443)], "api", "Kubernetes API"],
    [["node"], [tcp(22)], "ssh", "SSH"],
    [["node"], WEB, "web", "ingress"],
    [["node"], NODE_PORTS, "nodePorts", "NodePorts"],
    [["node"], ANY_ICMP, "icmp", "ICMP"],
  ],
  podHosts: [],
  cni: "vpc-cni",
  group: (it) => ({
    name: `${it.name}-nodeSecurityGroup`,
    description: describe(it),
    tags: { [clusterTag(it.cluster)]: "owned" },
  }),
};

const MACHINES = ["controlplane", "node"];

const kubeadm: Profile = {
  roles: ["bastion", ...MACHINES],
  rows: [
    [["bastion"], [tcp(22)], "ssh", "SSH"],
    [MACHINES, [tcp(22)], ["bastion"], "SSH"],
    [["controlplane"], [tcp(6443)], "api", "Kubernetes API"],
    [["controlplane"], [tcp(6443)], MACHINES, "Kubernetes API"],
    [["controlplane"], [tcp(2379)], ["controlplane"], "etcd"],
    [["controlplane"], [tcp(2380)], ["controlplane"], "etcd peers"],
    [MACHINES, [tcp(10250)], MACHINES, "kubelet API"],
    [["node"], NODE_PORTS, "nodePorts", "NodePorts"],
    [["node"], WEB, "web", "ingress"],
    [["bastion", ...MACHINES], ANY_ICMP, "icmp", "ICMP"],
  ],
  podHosts: MACHINES,
  cni: "calico",
  group: (it) => ({
    name: `${it.name}-${it.role}`,
    description: describe(it),
    tags: { [clusterTag(it.cluster)]: "owned", "sigs.k8s.io/cluster-api-provider-aws/role": it.role },
  }),
};

const HOSTS = ["worker", "master"];

const tectonic: Profile = {
  roles: [...HOSTS, "etcd", "api", "console"],
  rows: [
    [[...HOSTS, "etcd"], ECHO_REPLY, "icmp", "ICMP echo reply"],
    [HOSTS, [tcp(22)], "ssh", "SSH"],
    [[...HOSTS, "console"], WEB, "web", "ingress"],
    [HOSTS, [tcp(4194)], HOSTS, "cAdvisor metrics"],
    [HOSTS, [tcp(9100)], HOSTS, "node exporter"],
    [HOSTS, [tcp(10250)], HOSTS, "kubelet API"],
    [HOSTS, [tcp(10255)], HOSTS, "kubelet read-only port"],
    [["worker"], NODE_PORTS, ["worker", "console"], "NodePorts"],
    [["master"], NODE_PORTS, ["master", "console"], "NodePorts"],
    [["worker"], NODE_PORTS, "nodePorts", "NodePorts"],
    [["master"], [tcp(2379, 2380)], ["master"], "etcd"],
    [["master"], [tcp(12379, 12380)], ["master"], "bootstrap etcd"],
    [["etcd"], [tcp(22)], ["etcd"], "SSH"],
    [["etcd"], [tcp(2379)], ["etcd"], "etcd"],
    [["etcd"], [tcp(2380)], ["etcd"], "etcd peers"],
    [["api"], [tcp(443)], "api", "Kubernetes API"],
  ],
  podHosts: HOSTS,
  cni: "flannel",
  overlays: { flannel: [[[udp(4789)], "Flannel VXLAN"]] },
  group: (it) => ({
    name: `${it.name}_${it.role}_sg`,
    description: describe(it),
    tags: { [clusterTag(it.cluster)]: "owned", tectonicClusterID: it.clusterId },
  }),
};

/** The file names the roles. Nothing says which of them share an interface, so none gets the cluster tag. */
const none: Profile = {
  roles: [],
  rows: [],
  podHosts: [],
  group: (it) => ({ name: `${it.name}-${it.role}`, description: describe(it), tags: {} }),
};

export const PROFILES: Readonly<Record<FirewallProfile, Profile>> = { eks, kubeadm, tectonic, none };

export const overlayRows = ({ podHosts, overlays }: Profile, cni: Cni | undefined): ProfileRow[] =>
  cni ? (overlays?.[cni] ?? CNIS[cni]).map(([traffic, why]) => [podHosts, traffic, podHosts, why]) : [];

const ICMPV6_ECHO_REPLY = 129;

/** IPv6 has an ICMP of its own, with other type numbers. */
const forIpv6 = (it: Traffic): Traffic =>
  it.protocol === "icmp" ? trafficOf("icmpv6", it.fromPort === 0 ? ICMPV6_ECHO_REPLY : -1, it.toPort) : it;

export function flowsOf(rows: readonly ProfileRow[], groupsOf: GroupsOf, sources?: FirewallSpec["sources"]): Flow[] {
  return rows.flatMap(([on, traffic, from, why]): Flow[] => {
    const to = on.flatMap(groupsOf);
    if (typeof from !== "string") return [{ from: from.flatMap(groupsOf), to, traffic, why, origin: "layout" }];
    return (sources?.[from] ?? []).map((source, index) => ({
      from: endsOf(source, groupsOf),
      to,
      traffic: source.kind === "cidr" && source.value.includes(":") ? traffic.map(forIpv6) : traffic,
      why,
      origin: "file",
      path: ["firewall", "sources", from, index],
    }));
  });
}
