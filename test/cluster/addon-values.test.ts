import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/api/index.ts";
import { checkerOf } from "../../src/aws/lookups/addon-schema.ts";
import { awsError } from "../../src/sandbox/service.ts";
import { clusterFile, errorsOf, summary, world } from "../support/world.ts";
import { liveAddon } from "./support.ts";

const HEAD = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: demo, region: us-west-2, version: "1.34" }
addons:
`;
const text = (name, values) => `${HEAD}  - name: ${name}\n    configurationValues: ${values}\n`;
const schemaCalls = (calls) => calls.filter((it) => it.operation === "DescribeAddonConfiguration");

describe("values that the schema refuses", () => {
  test.each([
    ["JSON", `'{"env": {"WARM_IP_TARGET": 5},\n      "enableNetworkPolicies": "true"}'`, [7, 6]],
    [
      "YAML",
      "|\n      env:\n        # WARM_IP_TARGET\n        WARM_IP_TARGET: 5\n      enableNetworkPolicies: 'true'",
      [10, 9],
    ],
    ["a map", "\n      env:\n        WARM_IP_TARGET: 5\n      enableNetworkPolicies: 'true'", [9, 8]],
  ])("in %s are all errors, each at its line", async (_, values, lines) => {
    const errors = errorsOf(await world().plan(text("vpc-cni", values)));
    expect(errors).toMatchObject([
      {
        message: expect.stringContaining("enableNetworkPolicies is not a known key"),
        fix: "Did you mean enableNetworkPolicy?",
      },
      {
        message: expect.stringContaining("env.WARM_IP_TARGET must be text, but is a number"),
        fix: "Put it in quotes.",
      },
    ]);
    expect(errors.map((it) => it.position.line)).toEqual(lines);
  });

  test("show no secret, whether it is a value, a key or written in the file", async () => {
    const values = `'{"replicaCount": "\${A}", "\${B}": 1, "password": "hunter2"}'`;
    const plan = await world().plan(parseConfig(text("coredns", values), { env: { A: "xq7zk9", B: "wv5jm3" } }));
    expect(errorsOf(plan)).toHaveLength(3);
    expect(JSON.stringify(plan)).not.toMatch(/xq7zk9|wv5jm3|hunter2/);
  });

  test("are refused by the sandbox too, when the plan may not read the schema", async () => {
    const before = ({ operation }) => {
      if (operation === "DescribeAddonConfiguration") throw awsError("AccessDeniedException", "not authorized");
    };
    const it = world({ faults: { before } });
    const file = text("coredns", "'replicas: 3'");
    expect((await it.plan(file)).findings.map((it) => it.message).join()).toMatch(/coredns .* not checked/);
    await expect(it.apply(file)).rejects.toThrow(/replicas: is not defined in the schema/);
  });
});

test("the schema is read for each version that an upgrade sends, and not at all when nothing changes", async () => {
  const it = world();
  const at = (version) =>
    clusterFile({ metadata: { version }, addons: [{ name: "kube-proxy", configurationValues: "mode: ipvs" }] });
  await it.apply(at("1.33"));
  expect(schemaCalls(await it.callsDuring(() => it.plan(at("1.33"))))).toEqual([]);
  const calls = schemaCalls(await it.callsDuring(() => it.plan(at("1.35"))));
  expect(calls.map(({ input }) => input.addonVersion.slice(0, 5))).toEqual(["v1.34", "v1.35"]);
});

test("schemas of any draft are read, and one that cannot be compiled checks nothing", async () => {
  const size = { anyOf: [{ type: "string", pattern: "%$" }, { type: "integer" }] };
  const properties = { size, on: { type: "string", format: "boolean" }, WARM_IP_PREFIX_TARGET: {} };
  for (const $schema of ["http://json-schema.org/draft-06/schema#", "https://json-schema.org/draft/2019-09/schema"]) {
    const definitions = { All: { additionalProperties: false, properties } };
    const check = await checkerOf(JSON.stringify({ $schema, $ref: "#/definitions/All", definitions }));
    expect(check({ size: "10%", on: "true" })).toEqual([]);
    expect(check({ size: "10", WARM_IP_PREFIX_TARGT: 1 })).toMatchObject([
      { fix: "Did you mean WARM_IP_PREFIX_TARGET?" },
      { path: ["size"], cause: 'must match pattern "%$", or must be integer' },
    ]);
  }
  for (const schema of ["", '{"$ref": "https://example.invalid/a"}']) expect(await checkerOf(schema)).toBeUndefined();
});

test.each([
  ["aws-ebs-csi-driver", "kube-system", "ebs-csi-controler-sa", "Did you mean ebs-csi-controller-sa?"],
  ["aws-ebs-csi-driver", "storage", "ebs-csi-controller-sa", "Write kube-system"],
  ["coredns", "kube-system", "coredns", "Remove its pod identity"],
])("a pod identity of %s for %s/%s is an error", async (name, namespace, serviceAccountName, fix) => {
  const podIdentityAssociations = [{ namespace, serviceAccountName, wellKnownPolicies: { ebsCSIController: true } }];
  const addons = [{ name: "eks-pod-identity-agent" }, { name, podIdentityAssociations }];
  expect(errorsOf(await world().plan(clusterFile({ addons })))).toMatchObject([{ fix: expect.stringContaining(fix) }]);
});

describe("numbers", () => {
  const NUMBERS = '{ a: 9007199254740993, b: 1.10, c: 1e3, d: 0x10, e: "007", 007: x }';
  const file = (values) => text("metrics-server", values);
  const sent = async (it) => (await liveAddon(it, "metrics-server")).configurationValues.replace(/\s/g, "");

  test.each([`'${NUMBERS}'`, NUMBERS])("reach EKS as written in %s", async (values) => {
    const it = world();
    const { plan } = await it.apply(file(values));
    expect(await sent(it)).toBe('{"a":9007199254740993,"b":1.10,"c":1e3,"d":16,"e":"007","007":"x"}');
    expect(JSON.stringify(plan)).toContain("9007199254740993");
    await it.expectSettled(file(values));
    await it.apply(file(values.replace("993", "992")));
    expect(await sent(it)).toContain("9007199254740992");
    expect(summary(await it.plan(file(values)))).toEqual(["update addon metrics-server"]);
  });

  test("that were sent rounded plan no change", async () => {
    const it = world();
    await it.apply(clusterFile());
    const configurationValues = '{"a":9007199254740992,"b":1.1}';
    await it.sandbox.clock.sleep(60_000);
    await it.aws("eks:UpdateAddon", { clusterName: "demo", addonName: "metrics-server", configurationValues });
    await it.sandbox.clock.sleep(60_000);
    await it.expectSettled(file("'{ a: 9007199254740993, b: 1.10 }'"));
  });

  test("that JSON cannot hold are refused", () => {
    expect(() => parseConfig(file("'a: .inf'"))).toThrow(/an error/);
  });
});

test("a wrong value is shown together with the errors of the checks, and nothing is written", async () => {
  const it = world();
  const file = clusterFile({
    addons: [{ name: "vpc-cni", configurationValues: '{"enableNetworkPolicies": "true"}' }],
    managedNodeGroups: [{ name: "web", volumeSize: 10, ssh: { allow: true, publicKeyName: "gone" } }],
  });
  const messages = errorsOf(await it.plan(file)).map(({ message }) => message);
  expect(messages).toHaveLength(3);
  for (const cause of [/enableNetworkPolicies/, /key pair gone/, /the image needs 20/])
    expect(messages.join()).toMatch(cause);
  const calls = await it.callsDuring(() => expect(it.apply(file)).rejects.toMatchObject({ code: "blocked" }));
  expect(calls.filter((call) => call.write)).toEqual([]);
});
