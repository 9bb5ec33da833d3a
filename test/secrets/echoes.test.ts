import { describe, expect, test } from "vitest";
import { apply } from "../../src/api/index.ts";
import { awsError } from "../../src/sandbox/service.ts";
import { world } from "../support/world.ts";
import { expectHidden, group, read, withValues } from "./support.ts";

describe("an error", () => {
  const SECRET = 'xq7"zk9\\wv5 jm3&tb8';
  const PIECES = ["xq7", "zk9", "wv5", "jm3", "tb8"];
  test.each([
    ["as it was sent", (input) => input.configurationValues],
    ["escaped again", (input) => JSON.stringify(input)],
    ["parsed", (input) => JSON.parse(input.configurationValues).url],
    ["cut short", (input) => `${input.configurationValues.slice(0, 22)}...`],
    ["in a URL", () => new URLSearchParams({ q: SECRET }).toString()],
  ])("in which AWS quotes an add-on's values %s keeps AWS's other words", async (_, quoted) => {
    const before = ({ operation, input }) => {
      if (operation !== "CreateAddon" || !input.configurationValues) return;
      throw awsError("InvalidParameterException", `Schema validation failed: ${quoted(input)} is not allowed`);
    };
    const it = world({ faults: { before } });
    const error = await apply(read(withValues("url: '${S}'"), { S: SECRET }), it.options()).catch((it) => it);
    expect(error.findings[0].message).toMatch(/Schema validation failed: .*\(hidden\).* is not allowed/);
    expectHidden([error, it.events], ...PIECES);
  });

  test("in which AWS quotes user data hides it, in base64 too", async () => {
    let sent;
    const before = ({ operation, input }) => {
      if (operation !== "CreateLaunchTemplate" || !input.LaunchTemplateData.UserData) return;
      sent = input.LaunchTemplateData.UserData;
      throw awsError("InvalidUserData.Malformed", `Invalid: ${sent} or ${atob(sent)}`);
    };
    const it = world({ faults: { before } });
    const config = read(group({ preBootstrapCommands: ["login ${keelson:S}"] }), { S: "hunter2" });
    const error = await apply(config, it.options()).catch((it) => it);
    expect(error.findings[0].message).toContain("InvalidUserData.Malformed");
    expectHidden([error, it.events], "hunter2", sent);
  });

  test("or a health issue that quotes the value being rotated hides that too", async () => {
    const it = world();
    const file = { ...group({}), ...withValues('{"url": "${S}"}') };
    await it.apply(read(file, { S: "hunter2" }));
    const message = "it cannot reach hunter2";
    const aws = async (service, operation, input, region) => {
      const reply = await it.sandbox.aws(service, operation, input, region);
      if (input.addonName !== "metrics-server") return reply;
      if (reply.addon) reply.addon.health = { issues: [{ code: "AdmissionRequestDenied", message }] };
      if (operation === "DescribeUpdate")
        Object.assign(reply.update, { status: "Failed", errors: [{ errorMessage: message }] });
      return reply;
    };
    const options = it.options({ backend: { ...it.sandbox, aws } });
    const plan = await it.plan(read({ ...group({}), ...withValues(undefined) }, undefined), options);
    const error = await apply(read(file, { S: "another" }), options).catch((it) => it);
    for (const { findings } of [plan, error]) expect(JSON.stringify(findings)).toContain("it cannot reach (hidden)");
    expectHidden([plan, error, it.events], "hunter2");
  });
});

test("a tag, a label and an annotation called message are data, and converge", async () => {
  const it = world();
  const named = { message: "hello-world" };
  const account = {
    metadata: { name: "x", annotations: named, labels: named },
    attachPolicyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
  };
  const file = {
    ...group({ labels: named, tags: named }),
    ...withValues('{"url": "${S}"}'),
    iam: { withOIDC: true, serviceAccounts: [account] },
  };
  const config = read(file, { S: named.message });
  await it.apply(config);
  expect((await it.plan(config)).changes).toEqual([]);
});
