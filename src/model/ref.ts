import { mapStrings, stringsIn } from "../core/data.ts";
import type { Kind } from "./kinds.ts";

// Unicode noncharacters: JSON, YAML and TOML pass them through unescaped, and the reader refuses them in a file,
// so a user's text can never forge a reference.
const EDGE = "\uFDD0";
const MIDDLE = "\uFDD1";
const REFERENCE = /\uFDD0([^\uFDD1]*)\uFDD1([^\uFDD0]*)\uFDD0/g;
export const RESERVED_CHARACTERS = /[\uFDD0\uFDD1]/;

/** A reference as it is written. Plans show both parts and adoption tags hash them, so they are stored format. */
interface Spelling {
  readonly key: string;
  readonly attr: string;
}

type SubnetQuery = { readonly [F in "id" | "vpcId" | "zone" | "cidr"]?: string };
export type SubnetAttr = "id" | "vpcId" | "vpcCidr" | "routeTableId";
export type AwsAttr = "account" | "partition" | "dnsSuffix" | "region" | "caller";

/** What a reference stands for. Each type has its maker below. */
type Meaning =
  | { readonly type: "resource"; readonly kind: Kind }
  | { readonly type: "own" }
  | { readonly type: "aws"; readonly attr: AwsAttr }
  | { readonly type: "zone"; readonly index: number }
  | { readonly type: "subnet"; readonly subnet: SubnetQuery; readonly attr: SubnetAttr }
  | { readonly type: "parameter" | "selection" | "latestAddon" | "variable"; readonly name: string }
  | { readonly type: "profileRole"; readonly part: "arn" | "name"; readonly profileArn: string }
  /** Its key means something only to the code that made it, such as the id of a lookup in an export. */
  | { readonly type: "other" };

/** A value that is not known yet. */
export type Ref<T extends Meaning["type"] = Meaning["type"]> = Spelling & Meaning & { readonly type: T };

/** An attribute of another resource. It is text, so that it can sit inside any string or map key. */
export const ref = (key: string, attr = "id"): string => `${EDGE}${key}${MIDDLE}${attr}${EDGE}`;

/** In a step's input: an attribute of the resource that the step works on. */
export const own = (attr = "id"): string => ref("", attr);

const SUBNET = "existing-subnet ";

// What stands in for a fact offline. An export turns each into its own engine's lookup.
export const ACCOUNT_REF = ref("aws", "account");
/** The ARN of whoever deploys an export. */
export const CALLER_REF = ref("aws", "caller");
export const PARTITION_REF = ref("aws", "partition");
export const DNS_SUFFIX_REF = ref("aws", "dnsSuffix");
/** Number `index` among the region's zones that EKS accepts and that the file does not name. */
export const zoneRef = (index: number): string => ref("zone", String(index));
/** Something about the one existing subnet that has these properties. */
export const existingSubnetRef = ({ id, vpcId, zone, cidr }: SubnetQuery, attr: SubnetAttr): string =>
  ref(`${SUBNET}${[id, vpcId, zone, cidr].join()}`, attr);
export const parameterRef = (name: string): string => ref("ssm", name);
/** The instance types that a node group's `instanceSelector` picks. No other engine can look these up. */
export const selectionRef = (nodeGroup: string): string => ref("instanceSelector", nodeGroup);
/** The ARN or the name of the role in an existing instance profile. */
export const profileRoleRef = (part: "arn" | "name", profileArn: string): string =>
  ref(`profile-role-${part}`, profileArn);

/** `${output:NAME}`, until the blueprint has the outputs. */
export const outputRef = (name: string): string => ref("output", name);

// What an export leaves to its engine.
export const REGION_REF = ref("aws", "region");
export const latestAddonRef = (name: string): string => ref("latest-addon", name);
export const variableRef = (name: string): string => ref("variable", name);

function meaningOf({ key, attr }: Spelling): Meaning {
  if (key === "") return { type: "own" };
  if (key === "aws") return { type: "aws", attr: attr as AwsAttr };
  if (key === "zone") return { type: "zone", index: Number(attr) };
  if (key === "ssm") return { type: "parameter", name: attr };
  if (key === "instanceSelector") return { type: "selection", name: attr };
  if (key === "latest-addon") return { type: "latestAddon", name: attr };
  if (key === "variable") return { type: "variable", name: attr };
  if (key === "profile-role-arn") return { type: "profileRole", part: "arn", profileArn: attr };
  if (key === "profile-role-name") return { type: "profileRole", part: "name", profileArn: attr };
  if (key.startsWith(SUBNET)) {
    const given = key.slice(SUBNET.length).split(",");
    const [id, vpcId, zone, cidr] = given.map((it) => it || undefined);
    return { type: "subnet", subnet: { id, vpcId, zone, cidr }, attr: attr as SubnetAttr };
  }
  const kind = /^(\w+)\//.exec(key)?.[1];
  return kind ? { type: "resource", kind: kind as Kind } : { type: "other" };
}

const parse = (key: string, attr: string): Ref => ({ key, attr, ...meaningOf({ key, attr }) });

export const hasRef = (text: string | undefined): boolean => text?.includes(EDGE) === true;

/** The literal pieces and the references of a string, in order. */
export const splitRefs = (text: string): (string | Ref)[] =>
  text.split(EDGE).flatMap((part, index): (string | Ref)[] => {
    if (index % 2 === 0) return part ? [part] : [];
    const middle = part.indexOf(MIDDLE);
    return [parse(part.slice(0, middle), part.slice(middle + 1))];
  });

export const refsIn = (value: unknown): Ref[] =>
  stringsIn(value)
    .filter(hasRef)
    .flatMap(splitRefs)
    .filter((part) => typeof part !== "string");

/** Fills in the references that `lookup` knows, and leaves the others. */
export const resolveRefs = <T>(value: T, lookup: (ref: Ref) => string | undefined): T =>
  mapStrings(value, (text) =>
    hasRef(text) ? text.replace(REFERENCE, (whole, key, attr) => lookup(parse(key, attr)) ?? whole) : text,
  );

/** For people: `<vpc/main.id>` where the value is not known yet. */
export const showRefs = <T>(value: T): T => resolveRefs(value, ({ key, attr }) => `<${key}.${attr.split("@")[0]}>`);
