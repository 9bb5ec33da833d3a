import { describe, expect, test } from "vitest";
import { exportConfig } from "../../src/api/export.ts";
import { clusterFile, configOf } from "../support/world.ts";

const tainted = (key) => [{ name: "a", taints: [{ key, value: "true", effect: "NoSchedule" }] }];
const ALL = ["coredns", "kube-proxy", "metrics-server", "vpc-cni"];
const ON_EVERY_NODE = ["kube-proxy", "vpc-cni"];

describe.each(["terraform", "cloudformation"])("%s never waits for an add-on that cannot become healthy", (format) => {
  test.each([
    ["no nodes", {}, ON_EVERY_NODE],
    ["an empty group", { managedNodeGroups: [{ name: "a", minSize: 0, desiredCapacity: 0 }] }, ON_EVERY_NODE],
    ["nodes that repel add-ons", { managedNodeGroups: tainted("gpu") }, ON_EVERY_NODE],
    ["nodes that are kept for add-ons", { managedNodeGroups: tainted("CriticalAddonsOnly") }, ALL],
    ["self-managed nodes that are kept for add-ons", { nodeGroups: tainted("CriticalAddonsOnly") }, ALL],
    ["Fargate for kube-system", { fargateProfiles: [{ name: "a", selectors: [{ namespace: "kube-system" }] }] }, ALL],
    [
      "a toleration",
      {
        managedNodeGroups: tainted("gpu"),
        addons: [{ name: "coredns", configurationValues: '{"tolerations":[{"operator":"Exists"}]}' }],
      },
      ["coredns", ...ON_EVERY_NODE],
    ],
  ])("with %s", async (_, more, kept) => {
    const { files, findings } = await exportConfig(configOf(clusterFile(more)), { format });
    const written = Object.values(files)
      .join("")
      .matchAll(/(?:addon_name +=|"AddonName":) "(.*)"/g);
    expect([...written].map(([, name]) => name).sort()).toEqual(kept);
    const named = findings.flatMap(
      (it) => /add-on ([\w-]+)( is left out|, so the template leaves)/.exec(it.message)?.[1] ?? [],
    );
    expect(named.sort()).toEqual(ALL.filter((it) => !kept.includes(it)));
  });
});
