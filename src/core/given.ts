// What a file takes as given, as plain data for a sandbox that makes it up.

export interface GivenSubnet {
  readonly id?: string;
  readonly zone?: string;
  readonly cidr?: string;
  readonly public: boolean;
}

export interface GivenNetwork {
  /** False where keelson builds the VPC. The rest then belongs in that one, once it exists. */
  readonly supplied: boolean;
  readonly id?: string;
  readonly cidr?: string;
  readonly ipv6?: boolean;
  /** Blocks that the VPC must stay out of. */
  readonly avoid: readonly string[];
  readonly subnets: readonly GivenSubnet[];
  readonly securityGroups: readonly string[];
  /** VPC endpoints for Argo CD, which may be in any VPC. */
  readonly argoEndpoints?: readonly string[];
}

/** One use of a role or a user. A role with several uses fits them all. */
export interface GivenPrincipal {
  readonly arn: string;
  readonly service?: string;
  /** Pods that take it with a token of the cluster's. Without a namespace, that of the add-on. */
  readonly pods?: { readonly addon?: string; readonly namespace?: string; readonly serviceAccount?: string };
  /** The names of AWS's own. */
  readonly policies?: readonly string[];
}

export interface GivenImage {
  readonly id: string;
  readonly architecture: "x86_64" | "arm64";
  readonly rootDevice: string;
}

export interface Existing {
  readonly network: GivenNetwork;
  readonly zones: readonly string[];
  readonly principals: readonly GivenPrincipal[];
  readonly profiles: readonly { readonly arn: string; readonly roleArn: string }[];
  readonly policies: readonly string[];
  readonly accessPolicies: readonly string[];
  readonly keys: readonly string[];
  readonly keyPairs: readonly string[];
  readonly images: readonly GivenImage[];
  readonly launchTemplates: readonly {
    readonly id: string;
    readonly version: number;
    readonly instanceType?: string;
    readonly imageId?: string;
  }[];
  readonly placementGroups: readonly { readonly name: string; readonly strategy: "cluster" | "partition" }[];
  readonly reservations: readonly {
    readonly id: string;
    readonly instanceType: string;
    readonly isBlock: boolean;
    readonly zone?: string;
    readonly subnetId?: string;
  }[];
  readonly snapshots: readonly string[];
  /** Transit and virtual private gateways. */
  readonly gateways: readonly string[];
  readonly prefixLists: readonly string[];
  readonly targetGroups: readonly string[];
  readonly classicLoadBalancers: readonly string[];
  readonly instanceTypes: readonly string[];
  readonly addons: readonly { readonly name: string; readonly version?: string; readonly serviceAccount?: string }[];
  /** Paths that cannot be read on this machine. */
  readonly publicKeyFiles: readonly string[];
  /** What the file makes itself, and so must not be made up, such as `role web`. */
  readonly creates: readonly string[];
}

export interface Given {
  /** Of the cluster or firewall. */
  readonly name: string;
  readonly region: string;
  readonly pinnedAccount?: string;
  /** The account in the file's ARNs. */
  readonly account?: string;
  /** Absent for a command that has no file. */
  readonly existing?: Existing;
}

/** RSA, which Windows needs. It has the form of a key of 2,048 bits, but its modulus is even, so it is none. */
export const MADE_UP_PUBLIC_KEY = `ssh-rsa ${"AAAAB3NzaC1yc2EAAAADAQABAAABAQCMadeUpBySandbox".padEnd(372, "A")}`;
