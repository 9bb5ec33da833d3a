import { MINUTE } from "../../src/core/clock.ts";
import type { SandboxOptions } from "../../src/sandbox/index.ts";
import { account, region } from "./ec2-account.ts";

export const clusterName = "demo";
export const place = { region, cluster: clusterName };
export const roleNamed = (name: string) => `arn:aws:iam::123456789012:role/${name}`;

/** The name and message of the error that a call ends in. */
export const refusal = (call: Promise<unknown>): Promise<string> =>
  call.then(
    () => "accepted",
    (error) => `${error.name}: ${error.message}`,
  );

/** An account with all that a cluster needs. */
export async function ready(options?: SandboxOptions) {
  const it = await account(options);
  const { sandbox, subnetIds } = it;
  const roleArn = await sandbox.seed.role(roleNamed("cluster"), { services: ["eks.amazonaws.com"] });
  const nodeRole = await sandbox.seed.role(roleNamed("team/node"), { services: ["ec2.amazonaws.com"] });
  const eks = (operation: string, input = {}) => sandbox.aws("eks", operation, { clusterName, ...input }, region);
  const onCluster = (operation: string, input = {}) =>
    sandbox.aws("eks", operation, { name: clusterName, ...input }, region);
  const accessConfig = { authenticationMode: "API_AND_CONFIG_MAP" };
  return {
    ...it,
    eks,
    onCluster,
    nodeRole,
    create: (more = {}) =>
      onCluster("CreateCluster", {
        version: "1.34",
        roleArn,
        resourcesVpcConfig: { subnetIds },
        accessConfig,
        ...more,
      }),
    describe: async () => (await onCluster("DescribeCluster")).cluster,
    addGroup: (more = {}) => eks("CreateNodegroup", { nodegroupName: "main", nodeRole, subnets: subnetIds, ...more }),
    group: async () => (await eks("DescribeNodegroup", { nodegroupName: "main" })).nodegroup,
  };
}

/** An active cluster, and a way to call its API server. */
export async function running(more = {}, options?: SandboxOptions) {
  const it = await ready(options);
  await it.create(more);
  await it.sandbox.clock.sleep(9 * MINUTE);
  const { endpoint } = await it.describe();
  return {
    ...it,
    kube: (method, path: string, body?) => it.sandbox.kubernetes(endpoint, { method, path: `/api/v1/${path}`, body }),
  };
}
