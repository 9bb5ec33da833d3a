import type { Resource } from "../../model/resource.ts";

/** After a path: the value is a URL, and its scheme is not wanted. */
const WITHOUT_SCHEME = " without scheme";

/** After a path: the value is the service range, and the address of the cluster's DNS is wanted. */
export const DNS_ADDRESS = " dns address";

/** A path without what may follow it. */
export const barePath = (attr: string): string => attr.replace(WITHOUT_SCHEME, "").replace(DNS_ADDRESS, "");

const ISSUER = "identities[0].oidcs[0].issuer";

/** Where the provider keeps an attribute, if not under keelson's name for it. */
const PATHS: Readonly<Record<string, string>> = {
  "accessEntry.arn": "accessEntryArn",
  "cluster.certificateAuthority": "certificateAuthority.data",
  "cluster.id": "arn",
  "cluster.issuer": ISSUER,
  "cluster.issuerHost": `${ISSUER}${WITHOUT_SCHEME}`,
  "cluster.securityGroupId": "vpcConfig.clusterSecurityGroupId",
  "cluster.vpcId": "vpcConfig.vpcId",
  "fargateProfile.name": "fargateProfileName",
  "instanceProfile.id": "arn",
  "keyPair.name": "keyName",
  "launchTemplate.version": "latestVersion",
  "nodegroup.name": "nodeGroupName",
  "nodegroup.scalingGroupName": "resources[0].autoscalingGroups[0].name",
  "podIdentity.arn": "associationArn",
  "queue.id": "arn",
  "role.id": "arn",
  "vpc.ipv6Cidr": "ipv6CidrBlock",
};

export function pathOf(want: Resource, attr: string): string {
  if (want.kind === "cluster" && attr === "serviceCidr") {
    return `kubernetesNetworkConfig.${want.props.ipFamily === "ipv6" ? "serviceIpv6Cidr" : "serviceIpv4Cidr"}`;
  }
  if (attr === "dnsAddress") return `${pathOf(want, "serviceCidr")}${DNS_ADDRESS}`;
  return PATHS[`${want.kind}.${attr}`] ?? attr;
}
