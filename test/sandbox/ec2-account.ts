import { MINUTE } from "../../src/core/clock.ts";
import { createSandbox, type SandboxOptions } from "../../src/sandbox/index.ts";
import { seedVpc } from "../support/existing.ts";

export const region = "us-west-2";

// biome-ignore lint/suspicious/noExplicitAny: each operation has its own reply
type Reply = any;

/** A sandbox with a VPC of two public subnets, and short ways to call it. */
export async function account(options?: SandboxOptions) {
  const sandbox = createSandbox(options);
  const caller =
    (service: string) =>
    (operation: string, input: object = {}): Promise<Reply> =>
      sandbox.aws(service, operation, input, region);
  const { id: VpcId, subnetIds } = await seedVpc(sandbox, {
    region,
    subnets: [
      { zone: `${region}a`, cidr: "10.0.0.0/24", public: true },
      { zone: `${region}b`, cidr: "10.0.1.0/24", public: true },
    ],
  });
  return {
    sandbox,
    VpcId,
    subnetIds,
    SubnetId: subnetIds[0],
    ec2: caller("ec2"),
    scaling: caller("autoscaling"),
    elb: caller("elb"),
    elbv2: caller("elbv2"),
    ssm: caller("ssm"),
    wait: (minutes: number) => sandbox.clock.sleep(minutes * MINUTE),
  };
}

/** The name of the error that a call ends in. */
export const outcome = (call: Promise<unknown>): Promise<string> =>
  call.then(
    () => "accepted",
    (error) => error.name,
  );

export const filter = (Name: string, ...Values: string[]) => ({ Filters: [{ Name, Values }] });

export const tagged = (ResourceType: string, Key: string, Value: string) => ({
  TagSpecifications: [{ ResourceType, Tags: [{ Key, Value }] }],
});
