import { blueprint } from "../../src/blueprint/index.ts";
import { factsOf } from "../../src/model/facts.ts";
import { resolveRefs } from "../../src/model/ref.ts";
import { clusterFile, configOf, REGION, world } from "../support/world.ts";

export const SECTIONS = ["managedNodeGroups", "nodeGroups"];

export const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"B".repeat(43)}`;

/** A file with the one group `web`. */
export const fileWith = (section, group = {}, metadata = {}) =>
  clusterFile({ metadata, [section]: [{ name: "web", minSize: 1, maxSize: 10, desiredCapacity: 2, ...group }] });

export const managed = (group?, metadata?) => fileWith("managedNodeGroups", group, metadata);
export const selfManaged = (group?, metadata?) => fileWith("nodeGroups", group, metadata);

export const CLUSTER = {
  endpoint: "https://ABC.gr7.us-west-2.eks.amazonaws.com",
  certificateAuthority: "LS0tLS1CRUdJTg+/==",
  serviceCidr: "10.100.0.0/16",
  dnsAddress: "10.100.0.10",
};

/** The offline graph's props by kind, with the cluster's values filled in. */
export function drawn(file, cluster = CLUSTER) {
  const { resources, findings } = blueprint(configOf(file), factsOf());
  const filled = resolveRefs(resources, ({ key, attr }) => (key === "cluster/main" ? cluster[attr] : undefined));
  return { findings, ...Object.fromEntries(filled.map((it) => [it.kind, { ...it.props, tags: it.tags }])) };
}

export const ids = ({ findings }) => findings.map((it) => it.id);

/** An account, with views of the nodes of the cluster `demo`. */
export function nodesWorld(options?) {
  const it = world(options);
  const scalingGroups = async () => (await it.aws("autoscaling:DescribeAutoScalingGroups")).AutoScalingGroups;
  const place = { region: REGION, cluster: "demo" };
  return {
    ...it,
    place,
    scalingGroups,
    sizes: async () => (await scalingGroups()).map((group) => group.DesiredCapacity),
    replace: (file) => it.apply(file, { allowDestructive: true }),

    async instances() {
      const Filters = [{ Name: "instance-state-name", Values: ["pending", "running"] }];
      const { Reservations } = await it.aws("ec2:DescribeInstances", { Filters });
      return Reservations.flatMap((reservation) => reservation.Instances);
    },

    async nodegroups() {
      const { nodegroups } = await it.aws("eks:ListNodegroups", { clusterName: "demo" });
      const described = nodegroups.map((nodegroupName) =>
        it.aws("eks:DescribeNodegroup", { clusterName: "demo", nodegroupName }),
      );
      return (await Promise.all(described)).map((reply) => reply.nodegroup);
    },

    /** As the cluster autoscaler would. */
    async autoscale(DesiredCapacity) {
      const [{ AutoScalingGroupName }] = await scalingGroups();
      await it.aws("autoscaling:UpdateAutoScalingGroup", { AutoScalingGroupName, DesiredCapacity });
    },

    async kubernetes(resource) {
      const { cluster } = await it.aws("eks:DescribeCluster", { name: "demo" });
      return (await it.sandbox.kubernetes(cluster.endpoint, { method: "GET", path: `/api/v1/${resource}` })).body.items;
    },
  };
}

export const instanceIds = async (it) => (await it.instances()).map((instance) => instance.InstanceId).sort();

export const inputsOf = (calls, operation) => calls.filter((it) => it.operation === operation).map((it) => it.input);

export const tagsOf = ({ Tags }) => Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
