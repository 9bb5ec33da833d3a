// GuardDuty's runtime monitoring adds an endpoint and a security group to each VPC that has nodes.
import type { Dict } from "../core/data.ts";

export const hasGuardDutyTag = (tags: Dict): boolean => tags.GuardDutyManaged === "true";

export const isGuardDutyService = (service: string): boolean => /\.guardduty-data(-fips)?$/.test(service);

export const isGuardDutyGroup = ({ name, vpcId }: { readonly name: string; readonly vpcId: string }): boolean =>
  name === `GuardDutyManagedSecurityGroup-${vpcId}`;
