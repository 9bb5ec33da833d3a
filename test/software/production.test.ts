import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { parseConfig } from "../../src/api/index.ts";
import { summary, world } from "../support/world.ts";

const file = "examples/production.yaml";

test("the production example goes through apply, an empty plan and destroy, with no other program", async ({
  onTestFinished,
}) => {
  vi.stubEnv("PATH", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const config = parseConfig(readFileSync(file, "utf8"), { file });
  const it = world();
  const { principalARN } = config.cluster.accessConfig.accessEntries[0];
  const [, Path, RoleName] = /:role(\/.*\/)(.+)/.exec(principalARN);
  const trust = {
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Principal: { AWS: "123456789012" }, Action: "sts:AssumeRole" }],
  };
  await it.aws("iam:CreateRole", { Path, RoleName, AssumeRolePolicyDocument: JSON.stringify(trust) });
  const before = it.sandbox.inventory();

  const { plan } = await it.apply(config);
  expect(plan.findings.filter((it) => it.severity !== "info").map((it) => it.id)).toEqual([]);
  expect(summary(plan).filter((it) => /helmRelease|kubeObject/.test(it))).toEqual([
    "create helmRelease karpenter/karpenter",
    "create helmRelease kube-system/aws-load-balancer-controller",
    "create kubeObject EC2NodeClass default",
    "create kubeObject NodePool default",
    "create kubeObject StorageClass gp3",
  ]);
  await it.expectSettled(config);

  const { changes } = await it.destroy(config, { deleteLogs: true });
  expect(changes[0].name).toBe("NodePool default");
  expect(it.sandbox.inventory()).toEqual(before);
});
