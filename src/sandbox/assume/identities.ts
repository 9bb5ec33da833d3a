import { nameInArn, parseArn } from "../../core/arn.ts";
import { digest, groupBy, type JsonObject, stringsIn, unique, without } from "../../core/data.ts";
import type { Existing, GivenPrincipal } from "../../core/given.ts";
import { policyOf, statementsOf } from "../../core/policy.ts";
import { findOffer } from "../eks/catalogue.ts";
import type { Cluster } from "../eks/state.ts";
import { MANAGED } from "../iam/managed-policies.ts";
import { findPolicy } from "../iam/policies.ts";
import { findProfile, findRole, iamSlice, type Role } from "../iam/state.ts";
import { findKey, kmsSlice } from "../kms.ts";
import { type Context, lookUp } from "../service.ts";
import type { Maker } from "./maker.ts";

const pathIn = (arn: string) => arn.slice(arn.indexOf("/"), arn.lastIndexOf("/") + 1);

const ASSUMED = "Assumed by the sandbox";

/** A role can trust a cluster's tokens only once the cluster exists, so this finishes one that an earlier command made up. */
function trustPods(
  role: Role | undefined,
  uses: readonly GivenPrincipal[],
  cluster: Cluster | undefined,
  context: Context,
) {
  const issuer = cluster?.view.identity?.oidc?.issuer?.replace("https://", "");
  const Federated = context.arn("iam", `oidc-provider/${issuer}`);
  const subjects = uses.flatMap(({ pods }) => {
    const namespace = pods?.namespace ?? findOffer(pods?.addon, context)?.namespace ?? "kube-system";
    return pods ? `system:serviceaccount:${namespace}:${pods.serviceAccount ?? "*"}` : [];
  });
  const missing = without(
    subjects,
    stringsIn(statementsOf(role?.trust ?? policyOf()).filter((it) => stringsIn(it).includes(Federated))),
  );
  if (!issuer || !missing.length || role?.description !== ASSUMED) return;
  const statement = {
    Effect: "Allow",
    Principal: { Federated },
    Action: "sts:AssumeRoleWithWebIdentity",
    Condition: { StringLike: { [`${issuer}:sub`]: missing } },
  };
  role.trust = policyOf(...([role.trust.Statement].flat() as JsonObject[]), statement);
}

async function makeRole({ call, context }: Maker, arn: string, uses: readonly GivenPrincipal[]) {
  const RoleName = nameInArn(arn);
  const Service = unique(uses.flatMap((it) => it.service ?? []));
  const Principal = Service.length ? { Service } : { AWS: context.arn("iam", "root") };
  const trust = policyOf({ Effect: "Allow", Principal, Action: ["sts:AssumeRole", "sts:TagSession"] });
  await call("iam:CreateRole", {
    RoleName,
    Path: pathIn(arn),
    Description: ASSUMED,
    AssumeRolePolicyDocument: JSON.stringify(trust),
  });
  const policies = unique(uses.flatMap((it) => it.policies ?? []));
  for (const name of policies)
    await call("iam:AttachRolePolicy", { RoleName, PolicyArn: `arn:${context.partition}:iam::aws:policy/${name}` });
  if (!policies.includes("AmazonEKS_CNI_Policy")) return;
  // No policy of AWS's lets the CNI assign IPv6 addresses.
  const PolicyDocument = JSON.stringify(
    policyOf({ Effect: "Allow", Action: "ec2:AssignIpv6Addresses", Resource: "*" }),
  );
  await call("iam:PutRolePolicy", { RoleName, PolicyName: "ipv6", PolicyDocument });
}

async function assumePolicy({ ensure, context }: Maker, arn: string) {
  const { account, partition } = parseArn(arn) ?? {};
  const name = nameInArn(arn);
  // Names are unique among AWS's own, so one that is known under another path is a mistake.
  const isAws = account === "aws" && !Object.keys(MANAGED).some((it) => nameInArn(it) === name);
  if (partition !== context.partition || !(isAws || account === context.account)) return;
  await ensure("policy", name, findPolicy(arn, context), () => {
    context.state(iamSlice).policies[arn] = policyOf({ Effect: "Allow", Action: "s3:ListAllMyBuckets", Resource: "*" });
  });
}

function makeKey(reference: string, context: Context) {
  const name = reference.replace(context.arn("kms", ""), "").replace(/^key\//, "");
  const users = ["root", "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"];
  const Principal = { AWS: users.map((it) => context.arn("iam", it)) };
  context.state(kmsSlice).push({
    ...(name.startsWith("alias/") ? { id: digest(name, 32), alias: name } : { id: name }),
    state: "Enabled",
    spec: "SYMMETRIC_DEFAULT",
    policy: policyOf({ Effect: "Allow", Principal, Action: "kms:*", Resource: "*" }),
  });
}

export async function assumeIdentities(maker: Maker, existing: Existing, cluster: Cluster | undefined) {
  const { call, ensure, context } = maker;
  const isOwn = (arn: string, type: string) => arn.startsWith(context.arn("iam", `${type}/`));
  for (const arn of existing.policies) await assumePolicy(maker, arn);
  const principals = existing.principals.filter(({ arn }) => isOwn(arn, "role") || isOwn(arn, "user"));
  // aws-auth names a role without its path.
  for (const uses of groupBy(principals, ({ arn }) => `${isOwn(arn, "role")} ${nameInArn(arn)}`).values()) {
    const [{ arn }] = uses;
    const name = nameInArn(arn);
    const user = lookUp(context.state(iamSlice).users ?? {}, name.toLowerCase());
    if (isOwn(arn, "role")) {
      await ensure("role", name, findRole(name, context), () => makeRole(maker, arn, uses));
      trustPods(findRole(name, context), uses, cluster, context);
    } else await ensure("user", name, user, () => call("iam:CreateUser", { UserName: name, Path: pathIn(arn) }));
  }
  for (const { arn, roleArn } of existing.profiles.filter((it) => isOwn(it.arn, "instance-profile"))) {
    const InstanceProfileName = nameInArn(arn);
    await ensure("instance profile", InstanceProfileName, findProfile(arn, context), async () => {
      await call("iam:CreateInstanceProfile", { InstanceProfileName, Path: pathIn(arn) });
      await call("iam:AddRoleToInstanceProfile", { InstanceProfileName, RoleName: nameInArn(roleArn) });
    });
  }
  for (const key of existing.keys.filter((it) => (parseArn(it)?.region ?? context.region) === context.region))
    await ensure("KMS key", nameInArn(key), findKey(key, context), () => makeKey(key, context));
}
