import { canReach, check } from "../../src/api/index.ts";
import { seedSecurityGroup, seedVpc } from "../support/existing.ts";
import { clusterFile, configOf, REGION, world } from "../support/world.ts";

export const withId = ({ findings }, id) => findings.filter((it) => it.id === id);

/** A cluster file with a ClusterFirewall after it. */
export const withFirewall = (cluster, firewall) =>
  [cluster, { apiVersion: "keelson/v1", kind: "ClusterFirewall", metadata: { name: "demo" }, ...firewall }]
    .map((it) => JSON.stringify(it))
    .join("\n---\n");

export const checkOffline = (file) => check(configOf(file));

export const tcpFrom = (GroupId, FromPort, ToPort = FromPort, IpProtocol = "tcp") => ({
  IpProtocol,
  FromPort,
  ToPort,
  UserIdGroupPairs: [{ GroupId }],
});

/** A sandbox account that can also be checked. */
export function account(options = {}) {
  const it = world(options);
  return {
    ...it,
    check: (file) => check(configOf(file), it.options({ live: true })),
    canReach: (file, from, to, port) => canReach(configOf(file), { from, to, port }, it.options({ live: true })),
    admit: (GroupId, ...IpPermissions) => it.aws("ec2:AuthorizeSecurityGroupIngress", { GroupId, IpPermissions }),
  };
}

/** An account with somebody else's VPC of two private subnets, and the files that use it. */
export async function inExistingVpc({ nat = true, prefix = 20 } = {}) {
  const it = account();
  const subnets = ["a", "b"].map((zone, index) => ({ zone: REGION + zone, cidr: `10.0.${index * 16}.0/${prefix}` }));
  const { id: vpcId, subnetIds } = await seedVpc(it.sandbox, { region: REGION, subnets, nat });
  const listed = Object.fromEntries(subnets.map(({ zone }, index) => [zone, { id: subnetIds[index] }]));
  return {
    ...it,
    vpcId,
    subnetIds,
    group: (name, tags = {}) => seedSecurityGroup(it.sandbox, { region: REGION, vpcId, name, tags }),
    file: ({ vpc = {}, ...more } = {}) =>
      clusterFile({ vpc: { id: vpcId, subnets: { private: listed }, ...vpc }, ...more }),
  };
}

export const nodes = (name, more = {}) => ({ name, instanceType: "m5.large", privateNetworking: true, ...more });

/** The options of a command for a caller who is denied the calls that match. */
export function denying({ sandbox }, calls) {
  const denied = Object.assign(new Error("not authorized"), {
    name: "AccessDeniedException",
    $metadata: { httpStatusCode: 400 },
  });
  const aws = (service, operation, ...rest) =>
    calls.test(`${service}:${operation}`) ? Promise.reject(denied) : sandbox.aws(service, operation, ...rest);
  return { backend: { clock: sandbox.clock, random: sandbox.random, kubernetes: sandbox.kubernetes, aws } };
}
