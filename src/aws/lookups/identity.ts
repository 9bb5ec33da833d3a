import { must } from "../../core/error.ts";
import type { Identity } from "../../model/facts.ts";
import type { Aws } from "../aws.ts";

export async function identity(aws: Aws): Promise<Identity> {
  const { Account, Arn } = await aws.call("sts:GetCallerIdentity", {});
  return { account: must(Account, "an account"), arn: must(Arn, "the caller's ARN") };
}
