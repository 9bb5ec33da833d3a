interface Arn {
  readonly partition: string;
  readonly service: string;
  readonly region: string;
  readonly account: string;
  readonly resource: string;
}

export function parseArn(text: string | undefined): Arn | undefined {
  const [, partition, service, region = "", account = "", resource] =
    /^arn:([^:]+):([^:]+):([^:]*):([^:]*):(.+)$/.exec(text ?? "") ?? [];
  return partition && service && resource ? { partition, service, region, account, resource } : undefined;
}

/** The name of a role, profile or policy, without its path. */
export const nameInArn = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);

const PARTITIONS = [
  { prefix: "cn-", id: "aws-cn", dnsSuffix: "amazonaws.com.cn" },
  { prefix: "us-gov-", id: "aws-us-gov", dnsSuffix: "amazonaws.com" },
  { prefix: "eusc-", id: "aws-eusc", dnsSuffix: "amazonaws.eu" },
  { prefix: "us-iso-", id: "aws-iso", dnsSuffix: "c2s.ic.gov" },
  { prefix: "us-isob-", id: "aws-iso-b", dnsSuffix: "sc2s.sgov.gov" },
  { prefix: "eu-isoe-", id: "aws-iso-e", dnsSuffix: "cloud.adc-e.uk" },
  { prefix: "us-isof-", id: "aws-iso-f", dnsSuffix: "csp.hci.ic.gov" },
] as const;

export const partitionOf = (region: string): { readonly id: string; readonly dnsSuffix: string } =>
  PARTITIONS.find(({ prefix }) => region.startsWith(prefix)) ?? { id: "aws", dnsSuffix: "amazonaws.com" };
