// What files from public repositories hold.
import { expect, test } from "vitest";
import { check } from "../../src/api/index.ts";
import { cluster, errorsOf, groupOf, HEAD, read, said, withGroup } from "./support.ts";

test("a managed group may have albIngress beside its new name", () => {
  const { iam } = groupOf("iam: { withAddonPolicies: { albIngress: true, awsLoadBalancerController: true } }");
  expect(iam.withAddonPolicies.awsLoadBalancerController).toBe(true);
});

test("a wrong NAT setting is a warning beside existing subnets, and an error for a new VPC", () => {
  const subnets = "subnets: { private: { a: { id: subnet-1 }, b: { id: subnet-2 } } }";
  const { findings } = read(`${HEAD}vpc: { nat: { gateway: Disabled }, ${subnets} }`);
  expect(findings).toMatchObject([{ id: "no-effect", path: ["vpc", "nat"] }]);
  expect(said(`${HEAD}vpc: { nat: { gateway: Disabled }, subnets: {} }`)).toEqual([expect.stringMatching(/Disabled/)]);
});

const GROUP = "managedNodeGroups:\n  - name: a\n";

test.each([
  ["Go", `{{- if .Values.oidc }}\niam:\n  withOIDC: true\n{{- end }}\n${GROUP}    minSize: {{ .Size }}`, 4],
  ["Go, in quotes", `${GROUP}    ami: "{{ .Image }}"\n    instanceType: "{{ .Type }}"`, 6],
  ["Go, in a list", "availabilityZones: [{{ .Zones }}]\n{{ end }}", 4],
  ["Jinja", "managedNodeGroups:\n{% for it in groups %}\n  - name: {{ it }}\n{% endfor %}", 5],
  ["a Jinja comment", "{# the groups #}\nnodeGroups: []", 4],
  ["ERB", "managedNodeGroups:\n<% groups.each do |it| %>\n  - name: <%= it %>\n<% end %>", 5],
  ["Terraform", "managedNodeGroups:\n%{ for it in groups ~}\n  - name: a\n%{ endfor ~}", 5],
  ["Terraform's values", `${GROUP}    ami: \${var.image}\n    instanceType: \${var.type}`, 6],
  ["envsubst's lines", `${GROUP}\${MORE_GROUPS}\niam:\n  withOIDC: true\n\${MORE}`, 6],
])("a template of %s gives one error, which says so", (_, body, line) => {
  expect(errorsOf(HEAD + body)).toMatchObject([{ message: expect.stringMatching(/template/), position: { line } }]);
});

test("a file of variables gives one error without --env", () => {
  expect(said(withGroup("instanceType: $TYPE, minSize: $SIZE, ami: $AMI"))).toEqual([expect.stringMatching(/--env/)]);
});

test("a script, a comment and a policy may hold the marks of a template", () => {
  const policy = '{ Statement: [{ Effect: Allow, Action: "s3:*", Resource: "arn:aws:s3:::${aws:PrincipalTag/a.b}" }] }';
  const script = "    preBootstrapCommands:\n      - |\n        {{ x }}\n      - docker ps -f '{{.ID}}'\n";
  const [group] = cluster(`# {{ note }}\n${GROUP}${script}    iam: { attachPolicy: ${policy} }`).managedNodeGroups;
  expect(group.preBootstrapCommands).toEqual(["{{ x }}\n", "docker ps -f '{{.ID}}'"]);
});

test.each([
  [HEAD.replace("us-west-2", "AWS_REGION"), "AWS_REGION"],
  [HEAD.replace("prod", "prod, version: K8S_VERSION"), "K8S_VERSION"],
  [`${HEAD}availabilityZones: [ZONE_A, us-west-2a]`, "ZONE_A"],
  [withGroup("instanceType: NODE_TYPE"), "NODE_TYPE"],
])("a wrong value is quoted as it was typed: %#", (text, typed) => {
  expect(said(text)).toEqual([expect.stringContaining(`"${typed}"`)]);
});

const tagged = (value) => HEAD.replace("prod", `prod, tags: { owner: "${value}" }`);

test("a tag with a decomposed accent is the tag with the composed one", () => {
  expect(read(tagged("Jose\u0301")).cluster.metadata.tags).toEqual({ owner: "Jos\u00e9" });
});

test.each([
  [tagged("q\u0301"), /U\+0301, a mark/],
  [HEAD.replace("prod", "pro\u200bd"), /U\+200B, .*invisible/],
])("a character that cannot be seen is named: %#", (text, named) => {
  expect(said(text)).toEqual([expect.stringMatching(named)]);
});

test("check warns offline of a version that has left the calendar", async () => {
  const { findings } = await check(read(HEAD.replace("prod", 'prod, version: "1.25"')));
  expect(findings.filter((it) => it.id === "version-support")).toMatchObject([
    { severity: "warning", message: expect.stringContaining("1.25 has ended") },
  ]);
});
