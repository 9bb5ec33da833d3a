import { STS } from "@aws-sdk/client-sts";
import { expect, onTestFinished, test } from "vitest";
import { exportConfig } from "../../src/api/export.ts";
import { entryFor, withEntries } from "../export/entries.ts";
import { configOf, REGION } from "../support/world.ts";
import { startMoto } from "./support/moto.ts";
import { startTofu } from "./support/tofu.ts";

test("OpenTofu has EKS make the creator's access entry only if the file has none for the deployer", async () => {
  const [moto, tofu] = await Promise.all([startMoto(), startTofu()]);
  onTestFinished(async () => void (await Promise.all([moto.stop(), tofu.close()])));
  const { Arn, Account } = await new STS({ region: REGION, endpoint: moto.url }).getCallerIdentity({});

  async function bootstraps(principal) {
    const config = configOf(withEntries(entryFor(`arn:aws:iam::${Account}:${principal}`)));
    const root = await tofu.root((await exportConfig(config, { format: "terraform" })).files, moto.url);
    await root.run("plan", "-out=plan", "-parallelism=30");
    const { resource_changes: planned } = JSON.parse(await root.run("show", "-json", "plan"));
    const [access] = planned.find((it) => it.type === "aws_eks_cluster").change.after.access_config;
    return access.bootstrap_cluster_creator_admin_permissions;
  }

  expect(await bootstraps(`user/team/${Arn.split("/").at(-1)}`)).toBe(false);
  expect(await bootstraps("role/some.body")).toBe(true);
});
