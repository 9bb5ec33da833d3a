import type { Kind } from "../model/kinds.ts";

/** `core` is the cluster and what hangs on it, or a firewall. The others are owned only on request. */
export type Tier = "core" | "network" | "roles";

interface Treatment {
  readonly tier: Tier;
  /** It hangs on the cluster, so one that the file does not describe is worth a note. */
  readonly noted?: true;
  /** It exists only to serve something else, so it is not made where nothing refers to it. */
  readonly serves?: true;
  /** Every tool gives it the file's tags, so a missing one is a real difference. */
  readonly tagsCount?: true;
  /** It may be added to a network that is only referenced. */
  readonly addable?: true;
  /**
   * Its turn to get or lose our tags: lowest first, and 0 if unset. Apply and destroy refuse while the cluster, or a
   * firewall's group, is not ours. So those are adopted last and disowned first, and a killed run is safe.
   */
  readonly adopt?: number;
  readonly disown?: number;
}

/** A kind is bound by its `identity`. One that has none, or whose name tools choose, needs an offer in parts.ts too. */
export const TREATMENT: Readonly<Record<Kind, Treatment>> = {
  // A VPC and a role lead to other things, which a second run of disown has to find.
  vpc: { tier: "network", disown: 1 },
  subnet: { tier: "network" },
  internetGateway: { tier: "network" },
  egressOnlyGateway: { tier: "network" },
  address: { tier: "network" },
  natGateway: { tier: "network" },
  routeTable: { tier: "network" },
  transitAttachment: { tier: "network" },
  vpcEndpoint: { tier: "network", addable: true },
  networkAcl: { tier: "network" },
  securityGroup: { tier: "network", serves: true, adopt: 1, disown: -1 },
  rule: { tier: "network" },
  role: { tier: "roles", disown: 1 },
  instanceProfile: { tier: "roles" },
  oidcProvider: { tier: "roles" },
  cluster: { tier: "core", tagsCount: true, adopt: 2, disown: -1 },
  logGroup: { tier: "core" },
  addon: { tier: "core", noted: true },
  fargateProfile: { tier: "core", noted: true },
  // Its access entry leads to it.
  capability: { tier: "core", noted: true, adopt: 1, disown: -1 },
  keyPair: { tier: "core", serves: true },
  placementGroup: { tier: "core", serves: true },
  // It goes before its group, whose tag would make it look like one that the file supplies.
  launchTemplate: { tier: "core", serves: true, adopt: -1 },
  nodegroup: { tier: "core", noted: true, tagsCount: true },
  autoScalingGroup: { tier: "core", noted: true },
  accessEntry: { tier: "core", noted: true },
  podIdentity: { tier: "core", noted: true },
  identityProvider: { tier: "core", noted: true },
  namespace: { tier: "core" },
  serviceAccount: { tier: "core" },
  authMapping: { tier: "core" },
  helmRelease: { tier: "core" },
  kubeObject: { tier: "core" },
  queue: { tier: "roles" },
  eventRule: { tier: "roles" },
  loadBalancer: { tier: "network" },
  targetGroup: { tier: "network" },
  networkInterface: { tier: "network" },
  instance: { tier: "core" },
};
