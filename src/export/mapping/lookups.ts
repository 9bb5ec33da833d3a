// What an offline graph leaves unknown, as lookups that the engine makes.
import { nameInArn } from "../../core/arn.ts";
import { unique } from "../../core/data.ts";
import { must } from "../../core/error.ts";
import { ZONES_REFUSED_BY_EKS } from "../../model/facts.ts";
import { type AwsAttr, hasRef, type Ref, ref } from "../../model/ref.ts";
import { ofKind } from "../../model/resource.ts";
import type { Source } from "../exported.ts";
import { type Piece, piece } from "./declaration.ts";

interface Lookup {
  readonly piece: Piece;
  /** Equal for equal lookups of one type. */
  readonly name: string;
  /** The part of its answer that is meant. */
  readonly path: string;
}

function zones({ resources }: Source): Piece {
  const named = ofKind(resources, "subnet").flatMap(({ props: { zone } }) => (hasRef(zone) ? [] : zone));
  return piece("getAvailabilityZones", {
    state: "available",
    excludeZoneIds: [...ZONES_REFUSED_BY_EKS],
    excludeNames: unique(named),
    // Local Zones cannot hold a control plane.
    filters: [{ name: "opt-in-status", values: ["opt-in-not-required"] }],
  });
}

function existingSubnet({ key, attr, subnet }: Ref<"subnet">): Lookup {
  const { id, vpcId, zone: availabilityZone, cidr: cidrBlock } = subnet;
  const name = id ?? [availabilityZone, cidrBlock].filter(Boolean).join(" ");
  if (attr === "vpcCidr") {
    return { piece: piece("ec2.getVpc", { id: vpcId ?? ref(key, "vpcId") }), name: "existing", path: "cidrBlock" };
  }
  if (attr === "routeTableId") {
    return { piece: piece("ec2.getRouteTable", { subnetId: id ?? ref(key) }), name, path: "id" };
  }
  return { piece: piece("ec2.getSubnet", { id, vpcId, availabilityZone, cidrBlock }), name, path: attr };
}

const AWS_FACTS = new Map<AwsAttr, Lookup>([
  ["account", { piece: piece("getCallerIdentity", {}), name: "current", path: "accountId" }],
  ["caller", { piece: piece("getCallerIdentity", {}), name: "current", path: "arn" }],
  ["partition", { piece: piece("getPartition", {}), name: "current", path: "partition" }],
  ["dnsSuffix", { piece: piece("getPartition", {}), name: "current", path: "dnsSuffix" }],
]);

const variable = (name: string, description: string): Lookup => ({
  piece: piece("variable", { description }),
  name,
  path: "",
});

/** For a reference to anything but a resource of the export. */
export function lookupOf(open: Ref, source: Source): Lookup {
  switch (open.type) {
    case "aws":
      return must(AWS_FACTS.get(open.attr), `a lookup for ${open.attr}`);
    case "zone":
      return { piece: zones(source), name: "eks", path: `names[${open.index}]` };
    case "parameter": {
      const name = open.name.replace(/^\/aws\/service\/(eks\/optimized-ami\/)?|\/(recommended|latest)\/image_id$/g, "");
      return { piece: piece("ssm.getParameter", { name: open.name }), name: `image ${name}`, path: "insecureValue" };
    }
    case "subnet":
      return existingSubnet(open);
    case "profileRole": {
      const name = nameInArn(open.profileArn);
      const path = open.part === "arn" ? "roleArn" : "roleName";
      return { piece: piece("iam.getInstanceProfile", { name }), name, path };
    }
    case "latestAddon": {
      const kubernetesVersion = must(ofKind(source.resources, "cluster")[0]?.props.version, "the cluster's version");
      const args = { addonName: open.name, kubernetesVersion, mostRecent: true };
      return { piece: piece("eks.getAddonVersion", args), name: open.name, path: "version" };
    }
    case "variable":
      return variable(open.name, "One line of an OpenSSH .pub file.");
    default:
      return variable(`${open.key} ${open.attr}`, `The ${open.attr} of ${open.key}, which is not part of this export.`);
  }
}
