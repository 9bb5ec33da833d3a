import { expect, test } from "vitest";
import { importFile } from "../../src/api/index.ts";
import { REGION, summary, world } from "../support/world.ts";
import { object, project } from "./support.ts";

const chart = (name, namespace) => ({
  name,
  namespace,
  chart: `oci://example.com/${name}`,
  version: "1.6.0",
  values: { password: "hunter2" },
});
const imported = (it) => importFile({ name: "demo", region: REGION }, it.options());

test("an imported file leaves software as it is, until prune: false is removed", async () => {
  const [it, { read }] = [world(), project()];
  const files = { "k8s/a.yaml": object("ConfigMap", "settings") };
  await it.apply(read({ charts: [chart("web", "shop")], manifests: ["k8s"] }, files));
  const { text } = await imported(it);
  for (const name of ["Helm release shop/web", "ConfigMap default/settings"])
    expect(text).toMatch(new RegExp(`^# - .*${name}`, "m"));
  expect(text).not.toMatch(/hunter2|A plan would/);
  await it.expectSettled(text);

  const listed = read(
    { prune: false, manifests: ["k8s"] },
    { "k8s/a.yaml": object("ConfigMap", "settings", { data: { a: "b" } }) },
  );
  expect(summary((await it.apply(listed)).plan)).toEqual(["update kubeObject ConfigMap settings"]);
  const pruning = text.replace(/^prune: false\n/m, "");
  expect(summary(await it.plan(pruning)).filter((line) => line.startsWith("delete"))).toEqual([
    "delete helmRelease shop/web",
    "delete kubeObject ConfigMap default/settings",
  ]);
  await expect(it.apply(pruning)).rejects.toMatchObject({ code: "not-approved" });
});

test.each([
  ["keelson's own chart stays managed", undefined, false],
  ["the user's chart keeps its values", { charts: [chart("karpenter", "karpenter")] }, true],
])("with Karpenter, %s", async (_, software, isLeft) => {
  const it = world();
  await it.apply(
    project().read(software, {}, { cluster: { iam: { withOIDC: true }, karpenter: { version: "1.6.0" } } }),
  );
  const { text } = await imported(it);
  expect([text.includes("keelson/skip-install: karpenter"), text.includes("prune: false")]).toEqual([isLeft, isLeft]);
  await it.expectSettled(text);
});
