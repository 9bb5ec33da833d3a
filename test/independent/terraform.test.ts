import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { EC2 } from "@aws-sdk/client-ec2";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { exportConfig } from "../../src/api/export.ts";
import { adopt, apply, disown, importFile, plan } from "../../src/api/index.ts";
import { call, json } from "../../src/export/mapping/declaration.ts";
import { block, document, expression } from "../../src/export/terraform/hcl.ts";
import { OWNER_TAG } from "../../src/model/ownership.ts";
import { ref } from "../../src/model/ref.ts";
import { buildLikeTerraform, nodeConfig } from "../adoption/others.ts";
import { BUSY_CLUSTER, CASES, firewalls } from "../export/terraform-files.ts";
import { CAPABILITIES } from "../support/capabilities.ts";
import { startEksFront } from "../support/eks-front.ts";
import { caseText, clusterFile, configOf, errorsOf, REGION, summary } from "../support/world.ts";
import { callerAt } from "./support/caller.ts";
import { startMoto } from "./support/moto.ts";
import { startTofu } from "./support/tofu.ts";

let tofu;
beforeAll(async () => {
  tofu = await startTofu();
});
afterAll(() => tofu?.close());

// Vitest prints only the message, and the causes are in the findings.
function explained(error): never {
  throw new Error([error.message, ...(error.findings ?? []).map((it) => it.message)].join("\n"));
}

const exported = async (file, live = false) =>
  (await exportConfig(configOf(file), { format: "terraform", live }).catch(explained)).files;

/** The provider is slow to start, so many exports are checked as the modules of one root. */
async function rootOfModules(exports, more = () => "", endpoint?) {
  const files = { "main.tf": `provider "aws" {\n  region = "${REGION}"\n}\n` };
  for (const [index, { "providers.tf": provider, ...module }] of exports.entries()) {
    files["main.tf"] += `\nmodule "m${index}" {\n  source = "./m${index}"\n${more(module)}}\n`;
    files[`providers/m${index}.tf`] = provider;
    for (const [name, text] of Object.entries(module)) files[`m${index}/${name}`] = text;
  }
  const root = await tofu.root(files, endpoint);
  await root.run("get");
  return root;
}

test("every case file gives HCL that is valid and formatted", async () => {
  const others = [
    BUSY_CLUSTER,
    ...firewalls("vpc-0123456789abcdef0", "sg-0123456789abcdef0"),
    clusterFile({
      vpc: { id: "vpc-0123456789abcdef0", subnets: { private: { "us-west-2a": {}, "us-west-2b": {} } } },
      privateCluster: { enabled: true },
      capabilities: CAPABILITIES,
      identityProviders: [
        {
          name: "sso",
          type: "oidc",
          issuerURL: "https://sso.example.com",
          clientID: "k8s",
          requiredClaims: { hd: "example.com" },
        },
      ],
      nodeGroups: [
        {
          name: "old",
          privateNetworking: true,
          iam: { instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/old" },
        },
      ],
    }),
    ...["tgw", "vgw"].map((gateway) =>
      clusterFile({
        remoteNetworkConfig: {
          vpcGatewayID: `${gateway}-0123456789abcdef0`,
          remoteNodeNetworks: [{ cidrs: ["10.80.0.0/16"] }],
          remotePodNetworks: [{ cidrs: ["10.85.0.0/16"] }],
        },
      }),
    ),
  ];
  const exports = await Promise.all([...CASES.map(caseText), ...others].map((file) => exported(file)));
  const variables = (module) =>
    [...(module["variables.tf"] ?? "").matchAll(/^variable "(\w+)"/gm)]
      .map(([, name]) => `\n  ${name} = "key"\n`)
      .join("");
  const root = await rootOfModules(exports, variables);

  expect(await root.attempt("fmt", "-check", "-recursive", "-diff")).toMatchObject({ code: 0, stdout: "" });
  const { diagnostics } = JSON.parse((await root.attempt("validate", "-json")).stdout);
  expect(diagnostics.map((it) => `${it.range?.filename}: ${it.summary}: ${it.detail}`)).toEqual([]);
});

test("any text reaches OpenTofu as it was written, beside references too", async () => {
  const pieces = [
    "$",
    "%",
    "{",
    "}",
    "${",
    "%{",
    "~",
    '"',
    "\\",
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "EOT",
    "EOT2",
    "for",
    "é",
    "🇩🇪",
    "#",
    ref("x"),
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 10 }).map((it) => it.join(""));
  const texts = fc.sample(text, { seed: 9, numRuns: 1500 });
  const output = (it, index) =>
    block(`output "o${index}"`, [
      {
        name: "value",
        value: expression(
          { text: it, map: json({ [it]: 1, other: 2 }), data: call({ name: "base64", value: it }) },
          () => "local.x",
        ),
      },
    ]);
  const root = await tofu.root({ "main.tf": document(['locals {\n  x = "X"\n}', ...texts.map(output)]) });

  expect(await root.attempt("fmt", "-check", "-diff")).toMatchObject({ code: 0, stdout: "" });
  await root.run("apply", "-auto-approve");
  const outputs = JSON.parse(await root.run("output", "-json"));
  for (const [index, written] of texts.entries()) {
    const { text, map, data } = outputs[`o${index}`].value;
    const meant = written.replaceAll(ref("x"), "X");
    expect([text, JSON.parse(map), Buffer.from(data, "base64").toString()]).toEqual([
      meant,
      { [meant]: 1, other: 2 },
      meant,
    ]);
  }
});

/** What `tofu plan` would import, and what it would change, as `ADDRESS: ACTION ARGUMENTS`. */
async function planOf(root) {
  await root.run("plan", "-out=plan", "-parallelism=30");
  const { resource_changes: planned } = JSON.parse(await root.run("show", "-json", "plan"));
  const differing = ({ before, after }) =>
    Object.keys({ ...before, ...after }).filter((name) => !isDeepStrictEqual(before?.[name], after?.[name]));
  return {
    imported: planned.filter((it) => it.change.importing).length,
    changes: planned
      .filter((it) => it.change.actions[0] !== "no-op")
      .map(({ address, change }) => `${address}: ${change.actions} ${differing(change)}`),
  };
}

describe("on moto", () => {
  let moto;
  let front;
  let ec2;
  let VpcId;
  beforeAll(async () => {
    moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true" });
    front = await startEksFront({ moto: moto.url, timeScale: 0.001 });
    vi.stubEnv("AWS_ENDPOINT_URL", front.url);
    ec2 = new EC2({ region: REGION, endpoint: moto.url });
    VpcId = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc.VpcId;
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await front?.close();
    await moto?.stop();
  });

  async function newFirewalls(suffix) {
    const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: `cluster${suffix}`, Description: "cluster" });
    return firewalls(VpcId, GroupId, suffix);
  }

  test("what OpenTofu builds is what keelson would have built", async () => {
    const files = [caseText("reference.yaml"), ...(await newFirewalls("-built"))];
    const root = await rootOfModules(await Promise.all(files.map((file) => exported(file))), undefined, front.url);
    await root.run("apply", "-auto-approve", "-parallelism=30");

    // moto forgets the description of a rule whose peer is a group.
    const forgotten = (it) =>
      /^aws_vpc_security_group_\w+\.\w+: update description$/.test(it.replace(/^module\.\w+\./, ""));
    expect((await planOf(root)).changes.filter((it) => !forgotten(it))).toEqual([]);
    for (const file of files) {
      const report = await plan(configOf(file));
      expect([summary(report), errorsOf(report)]).toEqual([[], []]);
    }

    // The same report does show a difference where there is one.
    const [reference, , kubeadm] = files;
    const larger = await plan(configOf(reference.replace("maxSize: 3", "maxSize: 4")));
    expect(summary(larger)).toEqual(["update nodegroup ng0"]);
    const wider = await plan(configOf({ ...kubeadm, allow: [{ from: "controlplane", to: "node", ports: 9443 }] }));
    expect(summary(wider)).toEqual([expect.stringMatching(/^create rule .*9443/)]);
  });

  const firewall = (index) => async () => (await newFirewalls(`-left${index}`))[index];
  test.each([
    ["reference.yaml", () => caseText("reference.yaml").replace("name: ref,", "name: left,")],
    [
      "a busy cluster",
      () => ({
        ...BUSY_CLUSTER,
        metadata: { ...BUSY_CLUSTER.metadata, annotations: { "keelson/skip-install": "karpenter" } },
      }),
    ],
    ...firewalls("", "").map(({ profile }, index) => [`the ${profile} firewall`, firewall(index)]),
  ])("a live export of %s imports every resource and changes none", async (_, make) => {
    const file = await make();
    await apply(configOf(file)).catch(explained);
    const hcl = await exported(file, true);
    // The provider imports a queue only by a URL shaped like AWS's. It still calls the endpoint that it was given.
    const imports = hcl["imports.tf"].replace(/http:\/\/127\.0\.0\.1:\d+/, `https://sqs.${REGION}.localhost`);
    const root = await tofu.root({ ...hcl, "imports.tf": imports }, front.url);
    await root.run("fmt", "-check", ...Object.keys(hcl));
    const imported = Object.values(hcl)
      .join("")
      .match(/^resource /gm).length;
    const planned = await planOf(root);
    // moto reports no capacity reservation setting for an Auto Scaling group, so the provider has none to read.
    const changes = planned.changes.filter((it) => !it.endsWith(": update capacity_reservation_specification"));
    expect({ ...planned, changes }).toEqual({ imported, changes: [] });
  });

  test("a live export of what was adopted from Terraform changes nothing", async () => {
    await fetch(`${moto.url}/moto-api/reset`, { method: "POST" });
    const tool = await buildLikeTerraform(callerAt(front.url), () => sleep(200));
    await tool.managed("web", {
      parts: [nodeConfig({ kubelet: { config: { shutdownGracePeriod: "45s" } } })],
      data: { CpuOptions: { CoreCount: 1, ThreadsPerCore: 1 } },
      updateConfig: { maxUnavailable: 1, updateStrategy: "MINIMAL" },
    });
    await tool.selfManaged("batch", {
      data: { NetworkInterfaces: [{ DeviceIndex: 0, Groups: [tool.nodes], AssociatePublicIpAddress: true }] },
      TerminationPolicies: ["OldestInstance"],
    });
    await tool.selfManaged("spot", { configuration: { SpotPrice: "0.5" } });
    const { text } = await importFile({ name: "shop", region: REGION });
    expect(configOf(text).cluster.nodeGroups[1].instancesDistribution).toMatchObject({ maxPrice: 0.5 });
    await adopt(configOf(text)).catch(explained);
    const { changes } = await planOf(await tofu.root(await exported(text, true), front.url));
    // moto reports no capacity reservation setting for an Auto Scaling group.
    expect(changes.filter((it) => !it.endsWith(": update capacity_reservation_specification"))).toEqual([]);
  });

  test("after the import and adopt --undo, OpenTofu finds no change, and keelson owns nothing", async () => {
    // The tests before this one have used up the quota of VPCs.
    await fetch(`${moto.url}/moto-api/reset`, { method: "POST" });
    const file = caseText("reference.yaml").replace("name: ref,", "name: handed,");
    await apply(configOf(file)).catch(explained);
    const hcl = await exported(file, true);
    const root = await tofu.root(hcl, front.url);
    await root.run("apply", "-auto-approve", "-parallelism=30");
    expect((await disown(configOf(file))).changes).not.toEqual([]);

    // The manual says that these two can go afterwards. A tag that was left behind would then be a change.
    const provider = hcl["providers.tf"].replace(/\n *ignore_tags \{[^}]*\}/, "");
    expect(provider).not.toBe(hcl["providers.tf"]);
    await writeFile(join(root.folder, "providers.tf"), provider);
    await rm(join(root.folder, "imports.tf"));
    // moto describes a launch template with the tags that it was made with. Only DescribeTags has the present ones.
    const isStale = (it) => /^aws_launch_template\.\w+: update latest_version,tags,tags_all$/.test(it);
    expect((await planOf(root)).changes.filter((it) => !isStale(it))).toEqual([]);
    const { Tags } = await ec2.describeTags({});
    expect(Tags.filter((it) => it.Key === OWNER_TAG && it.Value.endsWith("/handed"))).toEqual([]);
    expect(await plan(configOf(file))).toMatchObject({ readOnly: true, changes: [] });
  });
});
