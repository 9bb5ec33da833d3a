// What EKS or CloudFormation would refuse of an export that is well formed.
import * as pulumi from "@pulumi/pulumi";
import { describe, expect, test } from "vitest";
import { Cluster } from "../../src/pulumi/index.ts";
import { underMocks } from "../pulumi/mocks.cjs";
import { clusterFile } from "../support/world.ts";
import { exported, ofType } from "./cloudformation-support.ts";
import { entryFor, withEntries } from "./entries.ts";

const ROLE = "arn:aws:iam::111122223333:role";
const notes = ({ findings }) => findings.filter((it) => it.id === "export-access-entry").map((it) => it.message);

describe("the creator's access entry", () => {
  const flagOf = ({ template }) =>
    ofType(template, "EKS::Cluster")[0].Properties.AccessConfig.BootstrapClusterCreatorAdminPermissions;

  test("is left out of a new stack whose file has an administrator, and a running stack keeps what it has", async () => {
    const [before, after] = [await exported(clusterFile()), await exported(withEntries(entryFor(`${ROLE}/deploy`)))];
    expect(flagOf(after)).toEqual(flagOf(before));
    const defaults = [before, after].map((it) => it.template.Parameters[flagOf(it).Ref].Default);
    expect(defaults).toEqual(["true", "false"]);
    expect(notes(after)).toEqual([expect.stringContaining("no access entry beyond")]);
  });

  test("stays where nobody else would administer the cluster, with a note", async () => {
    const it = await exported(withEntries(entryFor(`${ROLE}/deploy`, "View")));
    expect(it.template.Parameters[flagOf(it).Ref].Default).toBe("true");
    expect(notes(it)).toEqual([expect.stringContaining("no principal of accessEntries")]);
  });

  test.each([
    [`${ROLE}/team/deploy`, false],
    [`${ROLE}/deploy2`, true],
    [`${ROLE}/d.ploy`, true],
    ["arn:aws:iam::444455556666:role/Deploy", true],
    ["arn:aws:iam::111122223333:user/Deploy", true],
  ])("is made in Pulumi unless the deployer is in the file: %s", async (arn, made) => {
    const { resources } = await underMocks(pulumi, () => new Cluster("demo", { config: withEntries(entryFor(arn)) }));
    const { inputs } = resources.find((it) => it.type === "Cluster");
    expect(inputs.accessConfig.bootstrapClusterCreatorAdminPermissions).toBe(made);
  });
});

test("the entry of a role that both kinds of group share comes before EKS would make one", async () => {
  const iam = { instanceRoleARN: `${ROLE}/nodes` };
  const { template } = await exported(
    clusterFile({ managedNodeGroups: [{ name: "a", iam }], nodeGroups: [{ name: "b", iam }] }),
  );
  expect(ofType(template, "EKS::Nodegroup")[0].DependsOn).toContain(ofType(template, "EKS::AccessEntry")[0].id);
});

test("an entry for Auto Mode's node role gets a warning", async () => {
  const file = withEntries({ principalARN: `${ROLE}/auto`, type: "EC2" });
  const it = await exported({ ...file, autoModeConfig: { enabled: true, nodeRoleARN: `${ROLE}/auto` } });
  expect(notes(it)).toEqual([expect.stringContaining("Auto Mode")]);
});

describe.each([{}, { amiFamily: "Bottlerocket" }, { amiFamily: "AmazonLinux2023", ami: "ami-0123456789abcdef0" }])(
  "a managed group with %o",
  (base) => {
    test.each([
      { metadata: { tags: { team: "b" } } },
      { metadata: { version: "1.33" } },
      { group: { tags: { app: "b" } } },
      // With an image of its own, these are in user data too. Taking them off the group would take them off its nodes.
      ...(base.ami
        ? []
        : [{ group: { labels: { app: "b" } } }, { group: { taints: [{ key: "app", effect: "NoSchedule" }] } }]),
      { group: { maxSize: 9 } },
    ])("never changes together with its launch template for the edit %j", async (edit) => {
      const parts = async ({ metadata = {}, group = {} }) => {
        const { template } = await exported(
          clusterFile({ metadata, managedNodeGroups: [{ name: "web", ...base, ...group }] }),
        );
        return ["EKS::Nodegroup", "EC2::LaunchTemplate"].map((type) =>
          JSON.stringify(ofType(template, type)[0].Properties),
        );
      };
      const [before, after] = [await parts({}), await parts(edit)];
      expect(before.filter((it, at) => it !== after[at]).length).toBeLessThan(2);
    });
  },
);
