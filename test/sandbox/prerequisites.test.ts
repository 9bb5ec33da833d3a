import { expect, test } from "vitest";
import { MINUTE } from "../../src/core/clock.ts";
import { inExistingVpc, nodes } from "../analysis/support.ts";
import { seedVpc } from "../support/existing.ts";
import { REGION } from "../support/world.ts";

const statusOf = async (it, addonName) =>
  (await it.aws("eks:DescribeAddon", { clusterName: "demo", addonName })).addon.status;

test("under prefix delegation, CoreDNS is degraded until a node finds a free /28 block", async () => {
  const it = await inExistingVpc({ prefix: 26 });
  await it.apply(it.file({ managedNodeGroups: [nodes("web", { availabilityZones: [`${REGION}a`] })] }));
  const take = (PrivateIpAddress) =>
    it.aws("ec2:CreateNetworkInterface", { SubnetId: it.subnetIds[0], PrivateIpAddress });
  await take("10.0.0.20");
  const { NetworkInterfaceId } = (await take("10.0.0.40")).NetworkInterface;
  expect(await statusOf(it, "coredns")).toBe("ACTIVE");
  const configurationValues = JSON.stringify({ env: { ENABLE_PREFIX_DELEGATION: "true" } });
  await it.aws("eks:UpdateAddon", { clusterName: "demo", addonName: "vpc-cni", configurationValues });
  await it.sandbox.clock.sleep(5 * MINUTE);
  expect(await statusOf(it, "coredns")).toBe("DEGRADED");
  await it.aws("ec2:DeleteNetworkInterface", { NetworkInterfaceId });
  expect(await statusOf(it, "coredns")).toBe("ACTIVE");
});

test("ADOT fails without cert-manager, and a group takes no balancer of another VPC", async () => {
  const it = await inExistingVpc();
  const file = (...names) => it.file({ nodeGroups: [nodes("web")], addons: names.map((name) => ({ name })) });
  await it.apply(file());
  await expect(it.apply(file("adot"))).rejects.toThrow("cert-manager is not installed");
  await it.apply(file("adot", "cert-manager"), { allowDestructive: true });
  expect(await statusOf(it, "adot")).toBe("ACTIVE");

  const other = await seedVpc(it.sandbox, { region: REGION, subnets: [{ zone: `${REGION}a`, cidr: "10.0.0.0/24" }] });
  await it.aws("elb:CreateLoadBalancer", { LoadBalancerName: "far", Scheme: "internal", Subnets: other.subnetIds });
  const [{ TargetGroupArn }] = (await it.aws("elbv2:CreateTargetGroup", { Name: "far", VpcId: other.id })).TargetGroups;
  const [{ AutoScalingGroupName, VPCZoneIdentifier }] = (await it.aws("autoscaling:DescribeAutoScalingGroups"))
    .AutoScalingGroups;
  for (const [call, far] of Object.entries({
    AttachLoadBalancers: { LoadBalancerNames: ["far"] },
    AttachLoadBalancerTargetGroups: { TargetGroupARNs: [TargetGroupArn] },
  })) {
    await expect(it.aws(`autoscaling:${call}`, { AutoScalingGroupName, ...far })).rejects.toThrow("same VPC");
    const group = { AutoScalingGroupName: "new", MinSize: 0, MaxSize: 1, VPCZoneIdentifier, ...far };
    await expect(it.aws("autoscaling:CreateAutoScalingGroup", group)).rejects.toThrow("same VPC");
  }
});
