import type { Context } from "../context.ts";
import { awsManaged, cniPermissions, FLAGS, type RolePolicies } from "./policies.ts";

/** Who an add-on's pods run as. */
interface AddonAccounts {
  readonly namespace: string;
  /** The accounts that call AWS. */
  readonly names: readonly string[];
  /** What the first of them needs, where keelson knows. */
  readonly needs?: (ctx: Context) => RolePolicies;
  /** It gets a role from `withOIDC` alone. */
  readonly automatic?: true;
}

const noIam: AddonAccounts = { namespace: "kube-system", names: [] };

/** These hold offline too. EKS is asked about other add-ons. */
const ADDONS: Readonly<Record<string, AddonAccounts>> = {
  "vpc-cni": {
    namespace: "kube-system",
    names: ["aws-node"],
    needs: ({ partition, spec }) => cniPermissions(partition, spec.kubernetesNetworkConfig.ipFamily),
    automatic: true,
  },
  "aws-ebs-csi-driver": {
    namespace: "kube-system",
    names: ["ebs-csi-controller-sa"],
    needs: ({ partition }) => FLAGS.ebsCSIController(partition),
    automatic: true,
  },
  "aws-efs-csi-driver": {
    namespace: "kube-system",
    names: ["efs-csi-controller-sa", "efs-csi-node-sa"],
    needs: ({ partition }) => FLAGS.efsCSIController(partition),
    automatic: true,
  },
  "amazon-cloudwatch-observability": {
    namespace: "amazon-cloudwatch",
    names: ["cloudwatch-agent"],
    needs: ({ partition }) => awsManaged(partition, "CloudWatchAgentServerPolicy"),
  },
  "aws-fsx-csi-driver": { namespace: "kube-system", names: ["fsx-csi-controller-sa"] },
  "aws-mountpoint-s3-csi-driver": { namespace: "kube-system", names: ["s3-csi-driver-sa"] },
  "aws-network-flow-monitoring-agent": {
    namespace: "amazon-network-flow-monitor",
    names: ["aws-network-flow-monitor-agent-service-account"],
  },
  "cert-manager": { namespace: "cert-manager", names: ["cert-manager"] },
  "external-dns": { namespace: "external-dns", names: ["external-dns"] },
  coredns: noIam,
  "eks-pod-identity-agent": noIam,
  "kube-proxy": noIam,
  "metrics-server": noIam,
  "snapshot-controller": noIam,
};

export const knownAddon = (name: string): AddonAccounts | undefined =>
  Object.hasOwn(ADDONS, name) ? ADDONS[name] : undefined;
