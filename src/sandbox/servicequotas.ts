import type { GetServiceQuotaRequest } from "@aws-sdk/client-service-quotas";
import { VCPU_CODES } from "./ec2/admission.ts";
import { type Context, lookUp, refuse, type Service } from "./service.ts";
import type { Quotas } from "./state.ts";

const CODES: Readonly<Record<string, readonly [Exclude<keyof Quotas, "vCpus">, string]>> = {
  "vpc/L-F678F1CE": ["vpcs", "VPCs per Region"],
  "vpc/L-A4707A72": ["internetGateways", "Internet gateways per Region"],
  "vpc/L-FE5A380F": ["natGatewaysPerZone", "NAT gateways per Availability Zone"],
  "vpc/L-0EA8095F": ["rulesPerSecurityGroup", "Inbound or outbound rules per security group"],
  "vpc/L-2AFB9258": ["securityGroupsPerInterface", "Security groups per network interface"],
  "ec2/L-0263D0A3": ["addresses", "EC2-VPC Elastic IPs"],
  "eks/L-1194D53C": ["clusters", "Clusters"],
  "eks/L-6D54EA21": ["nodegroups", "Managed node groups per cluster"],
  "eks/L-BD136A63": ["nodesPerNodegroup", "Nodes per managed node group"],
  "eks/L-33415657": ["fargateProfiles", "Fargate profiles per cluster"],
  "eks/L-23414FF3": ["labelsPerSelector", "Label pairs per Fargate profile selector"],
  "eks/L-93A74D60": ["publicAccessCidrs", "Public endpoint access CIDR ranges per cluster"],
  "eks/L-11427A54": ["controlPlaneSecurityGroups", "Control plane security groups per cluster"],
  "iam/L-FE177D64": ["roles", "Roles per account"],
  "iam/L-0DA4ABF3": ["policiesPerRole", "Managed policies per role"],
};

export const servicequotas: Service = {
  name: "servicequotas",
  slices: [],
  operations: {
    GetServiceQuota({ ServiceCode, QuotaCode }: GetServiceQuotaRequest, context: Context) {
      const code = `${ServiceCode}/${QuotaCode}`;
      if (ServiceCode === "ec2" && QuotaCode && VCPU_CODES.includes(QuotaCode))
        return {
          Quota: { ServiceCode, QuotaCode, Value: context.quotas.vCpus[QuotaCode] ?? 100_000, Adjustable: true },
        };
      const [quota, QuotaName] =
        lookUp(CODES, code) ??
        refuse("NoSuchResourceException", "The request failed because the specified quota does not exist.");
      const QuotaArn = context.arn("servicequotas", code);
      return { Quota: { ServiceCode, QuotaCode, QuotaName, QuotaArn, Value: context.quotas[quota], Adjustable: true } };
    },
  },
};
