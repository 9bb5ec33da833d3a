import { expect, test } from "vitest";
import { check } from "../../src/api/index.ts";
import { object, project } from "./support.ts";

const findingsOf = async (config, id) =>
  (await check(config)).findings.filter((it) => it.id === id).map((it) => it.message);

test("a chart's webhook port must be open to the control plane, wherever its values put it", async () => {
  const group = { name: "web", securityGroups: { withShared: false } };
  const cluster = { nodeGroups: [group] };
  const blocked = async (values) => {
    const chart = {
      name: "certs",
      namespace: "certs",
      chart: "oci://example.test/cert-manager",
      version: "1.0.0",
      values,
    };
    const all = await findingsOf(project().read({ charts: [chart] }, {}, { cluster }), "webhooks-blocked");
    return all.filter((it) => it.includes("certs"));
  };
  expect(await blocked({})).toEqual([]);
  expect(await blocked({ webhook: { securePort: 700 } })).toEqual([expect.stringContaining("tcp 700")]);
});

function withClass(subnetSelectorTerms, gateway) {
  const spec = { subnetSelectorTerms, securityGroupSelectorTerms: [{ tags: { "karpenter.sh/discovery": "demo" } }] };
  const files = { "class.yaml": object("EC2NodeClass", "default", { apiVersion: "karpenter.k8s.aws/v1", spec }) };
  const cluster = { vpc: { nat: { gateway } }, iam: { withOIDC: true }, karpenter: { version: "1.8.0" } };
  return project().read({ manifests: ["class.yaml"] }, files, { cluster });
}

test("a node class must select subnets, and those need a way out", async () => {
  const about = async (terms, gateway) =>
    (await check(withClass(terms, gateway))).findings
      .filter((it) => it.message.includes("EC2NodeClass"))
      .map((it) => it.id);
  const internal = [{ tags: { "kubernetes.io/role/internal-elb": "*" } }];
  expect(await about([{ tags: { "karpenter.sh/discovery": "demo" } }], "Single")).toEqual([]);
  expect(await about([{ tags: { "karpenter.sh/discovery": "prod" } }], "Single")).toEqual([
    "node-class-selects-nothing",
  ]);
  expect(await about([{ tags: { team: "mine" } }], "Single")).toEqual([]);
  expect(await about(internal, "Single")).toEqual([]);
  expect(await about(internal, "Disable")).toContain("no-way-out");
});
