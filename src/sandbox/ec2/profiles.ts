import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { findProfile, profileArn } from "../iam/state.ts";
import type { Context } from "../service.ts";
import { invalid } from "./state.ts";

/** A profile that IAM has only just made is refused in the same words as one that does not exist. */
export function profileArnOf(context: Context, { IamInstanceProfile: { Arn, Name } = {} }: RequestLaunchTemplateData) {
  const named = Arn ?? Name;
  if (named === undefined) return undefined;
  const profile = findProfile(named, context);
  if (profile) return profileArn(profile, context);
  const [parameter, noun] = Arn ? ["arn", "ARN"] : ["name", "name"];
  return invalid(
    `Value (${named}) for parameter iamInstanceProfile.${parameter} is invalid. Invalid IAM Instance Profile ${noun}`,
  );
}
