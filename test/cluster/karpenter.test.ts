import { expect, test } from "vitest";
import { REGION, summary, world } from "../support/world.ts";
import { applyUntil, fileAt } from "./support.ts";

const without = fileAt("1.34", { iam: { withOIDC: true } });
const file = (more?, metadata?) =>
  fileAt("1.34", {
    metadata,
    iam: { withOIDC: true },
    karpenter: { version: "1.8.0", withSpotInterruptionQueue: true, ...more },
  });
const isMessaging = ({ service }) => service === "sqs" || service === "events";
const messagingIn = (it) => it.sandbox.inventory().filter(({ type }) => /^(sqs|events):/.test(type));

test("Karpenter gets its roles, access, queue, rules, tags and chart", async () => {
  const it = world();
  const { plan } = await it.apply(file());
  expect(summary(plan)).toContain("create helmRelease karpenter/karpenter");
  expect(messagingIn(it)).toHaveLength(6);

  const { HelmValues, NodeRole } = (await it.outputs(file())).Karpenter;
  await it.aws("sqs:GetQueueUrl", { QueueName: HelmValues.settings.interruptionQueue });
  const { Role } = await it.aws("iam:GetRole", { RoleName: NodeRole });
  const { accessEntry } = await it.aws("eks:DescribeAccessEntry", { clusterName: "demo", principalArn: Role.Arn });
  expect(accessEntry.type).toBe("EC2_LINUX");
  const Filters = [{ Name: "tag:karpenter.sh/discovery", Values: ["demo"] }];
  const { Subnets } = await it.aws("ec2:DescribeSubnets", { Filters });
  expect(Subnets.map((subnet) => subnet.MapPublicIpOnLaunch)).toEqual([false, false, false]);
  expect((await it.aws("ec2:DescribeSecurityGroups", { Filters })).SecurityGroups).toHaveLength(1);
  await it.expectSettled(file());

  await it.destroy({ name: "demo", region: REGION });
  expect(it.sandbox.inventory()).toEqual([]);
});

test("the longest cluster name fits every limit, and a named instance profile gets its name", async () => {
  const it = world();
  const long = file({ defaultInstanceProfile: "karpenter-nodes" }, { name: "n".repeat(100) });
  await it.apply(long);
  expect((await it.outputs(long)).Karpenter.InstanceProfile).toBe("karpenter-nodes");
  await it.expectSettled(long);
});

test("a rule that somebody turned off is turned on again", async () => {
  const it = world();
  await it.apply(file());
  const [{ Name, EventPattern }] = (await it.aws("events:ListRules")).Rules;
  await it.aws("events:PutRule", { Name, EventPattern, State: "DISABLED" });
  expect(summary((await it.apply(file())).plan)).toEqual([`update eventRule ${Name}`]);
});

test("the queue and rules go with Karpenter, even if that run is stopped, and are not asked about again", async () => {
  const it = world();
  await it.apply(file());
  expect(await applyUntil(it, without, /events:DeleteRule/)).toBe("stopped");
  await it.apply(without, { allowDestructive: true });
  expect(messagingIn(it)).toEqual([]);
  expect((await it.callsDuring(() => it.plan(without))).filter(isMessaging)).toEqual([]);
});
