// One part of a graph, for teams that deploy its network, its security groups or its roles on their own.
import { isRecord, type Json, type JsonObject } from "../core/data.ts";
import { KeelsonError } from "../core/error.ts";
import { infoOf } from "../model/kinds.ts";
import { ref, refsIn } from "../model/ref.ts";
import { ofKind, type Part, type Resource } from "../model/resource.ts";

type Whole = Required<Part>;

export type PartName =
  | "network"
  | "security-groups"
  | "iam"
  | "cluster-role"
  | `node-identity:${string}`
  | `service-account:${string}/${string}`
  | `addon-role:${string}`;

const keysIn = (value: unknown) => new Set(refsIn(value).map((it) => it.key));
const inArea = ({ resources }: Whole, area: string) => resources.filter((it) => infoOf(it.kind).area === area);
const entriesOf = (value: Json | undefined) => (isRecord(value) ? Object.entries(value as JsonObject) : []);

const outputsLike = ({ outputs }: Whole, names: RegExp): JsonObject =>
  Object.fromEntries(Object.entries(outputs).filter(([name]) => names.test(name)));

/** The group of the VPC endpoints goes with them. Otherwise the two parts would each need the other first. */
function networkResources(whole: Whole): Resource[] {
  const network = inArea(whole, "network");
  const used = keysIn(network.map((it) => it.props));
  const isUsed = (it: Resource) =>
    it.kind === "rule" ? refsIn(it.props.groupId).some(({ key }) => used.has(key)) : used.has(it.key);
  return [...network, ...inArea(whole, "security").filter(isUsed)];
}

function securityGroups(whole: Whole): Whole {
  const taken = new Set(networkResources(whole));
  const resources = inArea(whole, "security").filter((it) => !taken.has(it));
  const SecurityGroups = Object.fromEntries(ofKind(resources, "securityGroup").map((it) => [it.name, ref(it.key)]));
  const named = outputsLike(whole, /^(SecurityGroup|SharedNodeSecurityGroup|ClusterIngressRule)$/);
  return { resources, outputs: { ...named, SecurityGroups } };
}

/** The roles and profiles that `outputs` name. What the user supplied is an output and no resource. */
function identity({ resources }: Whole, outputs: JsonObject): Whole {
  const keys = keysIn(outputs);
  return { resources: resources.filter((it) => keys.has(it.key)), outputs };
}

/** Every part that this graph has, by name. */
function partsOf(whole: Whole): Map<string, () => Whole> {
  const { resources, outputs } = whole;
  const parts = new Map([["security-groups", () => securityGroups(whole)]]);
  if (!ofKind(resources, "cluster").length) return parts;
  const addIdentity = (name: string, values: JsonObject) => parts.set(name, () => identity(whole, values));

  parts.set("network", () => ({
    resources: networkResources(whole),
    outputs: outputsLike(whole, /^(VPC|Subnets|NAT)/),
  }));
  parts.set("iam", () => ({
    resources: inArea(whole, "iam"),
    outputs: outputsLike(whole, /RoleARNs?$|^nodeIdentities$|^OIDCProviderARN$/),
  }));
  addIdentity("cluster-role", outputsLike(whole, /^ServiceRoleARN$/));
  for (const [group, values] of entriesOf(outputs.nodeIdentities)) {
    addIdentity(`node-identity:${group}`, values as JsonObject);
  }
  for (const [account, RoleARN] of [outputs.PodIdentityRoleARNs, outputs.ServiceAccountRoleARNs].flatMap(entriesOf)) {
    addIdentity(`service-account:${account}`, { RoleARN });
  }
  for (const { name, props } of ofKind(resources, "addon")) {
    const [RoleARN, ...others] = props.roleArn ? [props.roleArn] : props.podIdentities.map((it) => it.roleArn);
    if (RoleARN && !others.length) addIdentity(`addon-role:${name}`, { RoleARN });
  }
  return parts;
}

/** References to what is left out stay as they are, for the back end to turn into parameters. */
export function select(whole: Whole, only: string): Whole {
  const parts = partsOf(whole);
  const part = parts.get(only);
  if (part) return part();
  const fix = `Choose one of ${[...parts.keys()].join(", ")}.`;
  throw new KeelsonError("invalid-input", `This file has no part called ${only}.`, { fix });
}
