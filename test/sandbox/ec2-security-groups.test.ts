import { expect, test } from "vitest";
import { seedSecurityGroup } from "../support/existing.ts";
import { account, filter, outcome, region, tagged } from "./ec2-account.ts";

async function withGroup(options?) {
  const it = await account(options);
  const GroupId = await seedSecurityGroup(it.sandbox, { region, vpcId: it.VpcId, name: "web" });
  return {
    ...it,
    GroupId,
    allow: (...IpPermissions) => it.ec2("AuthorizeSecurityGroupIngress", { GroupId, IpPermissions }),
    inbound: async () =>
      (await it.ec2("DescribeSecurityGroupRules", filter("group-id", GroupId))).SecurityGroupRules.filter(
        (rule) => !rule.IsEgress,
      ),
  };
}

const tcp = (port, CidrIp = "10.0.0.0/8", Description?) => ({
  IpProtocol: "tcp",
  FromPort: port,
  ToPort: port,
  IpRanges: [{ CidrIp, Description }],
});

test("a new group lets everything out and nothing in", async () => {
  const { ec2, GroupId } = await withGroup();
  const [group] = (await ec2("DescribeSecurityGroups", { GroupIds: [GroupId] })).SecurityGroups;
  expect(group.IpPermissions).toEqual([]);
  expect(group.IpPermissionsEgress).toEqual([
    { IpProtocol: "-1", IpRanges: [{ CidrIp: "0.0.0.0/0" }], Ipv6Ranges: [], PrefixListIds: [], UserIdGroupPairs: [] },
  ]);
});

test("names are unique in a VPC whatever their case", async () => {
  const { ec2, VpcId } = await withGroup();
  expect(await outcome(ec2("CreateSecurityGroup", { VpcId, GroupName: "WEB", Description: "x" }))).toBe(
    "InvalidGroup.Duplicate",
  );
});

test.each([
  ["protocol 6 as tcp", { ...tcp(80), IpProtocol: "6" }, { IpProtocol: "tcp", FromPort: 80 }],
  ["other protocols without ports", { ...tcp(80), IpProtocol: "4" }, { IpProtocol: "4", FromPort: -1, ToPort: -1 }],
  ["a block without its host bits", tcp(80, "10.1.2.3/16"), { CidrIpv4: "10.1.0.0/16" }],
  [
    "IPv6 in its short form",
    { IpProtocol: "58", Ipv6Ranges: [{ CidrIpv6: "2001:DB8:0::1/32" }] },
    { IpProtocol: "icmpv6", FromPort: -1, CidrIpv6: "2001:db8::/32" },
  ],
])("reads back %s", async (_name, permission, rule) => {
  const { allow, inbound } = await withGroup();
  await allow(permission);
  expect(await inbound()).toMatchObject([rule]);
});

test.each([
  ["a rule that exists, spelled differently", tcp(22, "10.9.9.9/8", "other words"), "InvalidPermission.Duplicate"],
  ["the same rule twice", tcp(80), "InvalidParameterValue"],
  ["port 70000", tcp(70000), "InvalidParameterValue"],
  ["an arrow in a description", tcp(81, "10.0.0.0/8", "a -> b"), "InvalidParameterValue"],
  ["an unknown group", { IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: "sg-1" }] }, "InvalidGroup.NotFound"],
])("a batch with %s adds nothing", async (_name, permission, code) => {
  const { allow, inbound } = await withGroup();
  await allow(tcp(22));
  expect(await outcome(allow(tcp(80), permission))).toBe(code);
  expect(await inbound()).toHaveLength(1);
});

test("a prefix list counts as its greatest size, and each family has its own quota", async () => {
  const { ec2, allow } = await withGroup();
  const { PrefixListId } = (
    await ec2("CreateManagedPrefixList", { PrefixListName: "offices", MaxEntries: 60, AddressFamily: "IPv4" })
  ).PrefixList;
  await allow({ IpProtocol: "-1", PrefixListIds: [{ PrefixListId }] });
  expect(await outcome(allow(tcp(80)))).toBe("RulesPerSecurityGroupLimitExceeded");
  expect(await outcome(allow({ IpProtocol: "-1", Ipv6Ranges: [{ CidrIpv6: "::/0" }] }))).toBe("accepted");
});

test("a rule keeps its id and tags when its description changes", async () => {
  const { ec2, inbound, GroupId } = await withGroup();
  await ec2("AuthorizeSecurityGroupIngress", {
    GroupId,
    IpPermissions: [tcp(80)],
    ...tagged("security-group-rule", "by", "us"),
  });
  const [before] = await inbound();
  const SecurityGroupRule = { IpProtocol: "tcp", FromPort: 80, ToPort: 80, CidrIpv4: "10.0.0.0/8", Description: "web" };
  await ec2("ModifySecurityGroupRules", {
    GroupId,
    SecurityGroupRules: [{ SecurityGroupRuleId: before.SecurityGroupRuleId, SecurityGroupRule }],
  });
  expect(await inbound()).toEqual([{ ...before, Description: "web", Tags: [{ Key: "by", Value: "us" }] }]);
});

test("rules are revoked by id or by permission, and a mismatch revokes nothing", async () => {
  const { ec2, allow, inbound, GroupId } = await withGroup();
  const [{ SecurityGroupRuleId }] = (await allow(tcp(22), tcp(80))).SecurityGroupRules;
  const revoke = (input) => outcome(ec2("RevokeSecurityGroupIngress", { GroupId, ...input }));
  expect(await revoke({ IpPermissions: [tcp(80), tcp(81)] })).toBe("InvalidPermission.NotFound");
  expect(await revoke({ SecurityGroupRuleIds: [SecurityGroupRuleId, "sgr-1"] })).toBe(
    "InvalidSecurityGroupRuleId.NotFound",
  );
  expect(await inbound()).toHaveLength(2);
  await revoke({ IpPermissions: [tcp(80)] });
  await revoke({ SecurityGroupRuleIds: [SecurityGroupRuleId] });
  expect(await inbound()).toEqual([]);
});

test("in a default VPC, a mismatched revoke succeeds and says what it did not find", async () => {
  const { ec2 } = await account();
  await ec2("CreateDefaultVpc");
  const { GroupId } = await ec2("CreateSecurityGroup", { GroupName: "web", Description: "x" });
  expect(
    (await ec2("RevokeSecurityGroupIngress", { GroupId, IpPermissions: [tcp(80)] })).UnknownIpPermissions,
  ).toMatchObject([{ FromPort: 80 }]);
});

test("a group cannot be deleted while another group names it", async () => {
  const { ec2, sandbox, allow, VpcId, GroupId } = await withGroup();
  const other = await seedSecurityGroup(sandbox, { region, vpcId: VpcId });
  await allow({ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: other }, { GroupId }] });
  expect(await outcome(ec2("DeleteSecurityGroup", { GroupId: other }))).toBe("DependencyViolation");
  await ec2("DeleteSecurityGroup", { GroupId });
  expect(await outcome(ec2("DeleteSecurityGroup", { GroupId: other }))).toBe("accepted");
});

test("10,000 rules come back in pages of 1,000", async () => {
  const { ec2, allow, GroupId } = await withGroup({ quotas: { rulesPerSecurityGroup: 10_000 } });
  await allow(...Array.from({ length: 10_000 }, (_, port) => tcp(port)));
  const sizes = [];
  let NextToken;
  do {
    const page = await ec2("DescribeSecurityGroupRules", {
      ...filter("group-id", GroupId),
      MaxResults: 1000,
      NextToken,
    });
    sizes.push(page.SecurityGroupRules.length);
    NextToken = page.NextToken;
  } while (NextToken);
  expect(sizes).toEqual([...Array(10).fill(1000), 1]);
});
