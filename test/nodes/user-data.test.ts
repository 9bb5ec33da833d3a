import fc from "fast-check";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { RENDERERS } from "../../src/blueprint/nodes/user-data/index.ts";
import { machineWith } from "./machine.ts";
import { CLUSTER, drawn, managed, selfManaged } from "./support.ts";

const LABELS = "alpha.eksctl.io/cluster-name=demo,alpha.eksctl.io/nodegroup-name=web,tier=web";
const common = {
  labels: { tier: "web" },
  taints: [{ key: "gpu", value: "true", effect: "NoSchedule" }],
  maxPodsPerNode: 20,
};
const userData = (file, cluster?) => drawn(file, cluster).launchTemplate.userData;

async function partsOf(text) {
  const { attachments } = await PostalMime.parse(text, { attachmentEncoding: "utf8" });
  return attachments.map(({ mimeType, content }) => ({ type: mimeType, body: String(content).trimEnd() }));
}

async function boot(text) {
  const [config, ...scripts] = await partsOf(text);
  const { run, read } = machineWith(parse(config.body, { version: "1.1" }).write_files);
  return { printed: scripts.map(({ body }) => run(body)), read };
}

test.each(["AmazonLinux2023", "AmazonLinux2", "Bottlerocket", "WindowsServer2022CoreContainer"])(
  "a plain managed group on %s leaves its user data to EKS",
  (amiFamily) => {
    expect(userData(managed({ amiFamily, labels: { a: "b" } }, { version: "1.32" }))).toBeUndefined();
  },
);

test("AL2023: scripts in order, our NodeConfig, and last the user's", async () => {
  const override =
    "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: { instance: { localStorage: { strategy: RAID0 } } }";
  const parts = await partsOf(
    userData(
      selfManaged({
        ...common,
        clusterDNS: "169.254.20.10",
        kubeletExtraConfig: { evictionHard: { "memory.available": "200Mi" }, on: "no" },
        preBootstrapCommands: ["echo één", "#!/bin/sh\necho two"],
        overrideBootstrapCommand: override,
      }),
    ),
  );
  expect(parts).toMatchObject([
    { type: "text/x-shellscript", body: "#!/bin/bash\necho één" },
    { type: "text/x-shellscript", body: "#!/bin/sh\necho two" },
    { type: "application/node.eks.aws" },
    { type: "application/node.eks.aws", body: override },
  ]);
  expect(parse(parts[2].body, { version: "1.1" })).toEqual({
    apiVersion: "node.eks.aws/v1alpha1",
    kind: "NodeConfig",
    spec: {
      cluster: {
        name: "demo",
        apiServerEndpoint: CLUSTER.endpoint,
        certificateAuthority: CLUSTER.certificateAuthority,
        cidr: CLUSTER.serviceCidr,
      },
      kubelet: {
        config: { clusterDNS: ["169.254.20.10"], maxPods: 20, evictionHard: { "memory.available": "200Mi" }, on: "no" },
        flags: [`--node-labels=${LABELS}`, "--register-with-taints=gpu=true:NoSchedule"],
      },
    },
  });
});

test("AL2023: a managed group says only what EKS does not", async () => {
  const [part] = await partsOf(userData(managed(common)));
  expect(parse(part.body).spec).toEqual({ kubelet: { config: { maxPods: 20 } } });
});

test.each([
  ["AmazonLinux2", "10.100.0.0/16", "10.100.0.10", []],
  ["Ubuntu2404", "fd12:3456::/108", "fd12:3456::a", ["--ip-family", "ipv6", "--service-ipv6-cidr", "fd12:3456::/108"]],
])("%s in %s calls bootstrap.sh", async (amiFamily, serviceCidr, dns, more) => {
  const { printed } = await boot(
    userData(selfManaged({ ...common, amiFamily }, { version: "1.32" }), { ...CLUSTER, serviceCidr }),
  );
  expect(printed[0].split("\0")).toEqual([
    ...["demo", "--apiserver-endpoint", CLUSTER.endpoint, "--b64-cluster-ca", CLUSTER.certificateAuthority],
    ...["--dns-cluster-ip", dns, "--kubelet-extra-args"],
    `--node-labels=${LABELS},node-lifecycle=its-instance-life-cycle,alpha.eksctl.io/instance-id=its-instance-id --register-with-taints=gpu=true:NoSchedule --max-pods=20`,
    ...more,
    "",
  ]);
});

test("an override that was written for eksctl finds its helper, its variables and its kubelet settings", async () => {
  const overrideBootstrapCommand = `source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh
echo -n "$CLUSTER_NAME $API_SERVER_URL $CLUSTER_DNS $NODE_TAINTS $MAX_PODS $INSTANCE_ID $CONTAINER_RUNTIME"`;
  const kubeletExtraConfig = { cpuManagerPolicy: "static" };
  const group = { ...common, amiFamily: "Ubuntu2404", preBootstrapCommands: ["echo -n first"], kubeletExtraConfig };
  const { printed, read } = await boot(userData(selfManaged({ ...group, overrideBootstrapCommand })));
  expect(printed).toEqual([
    "first",
    `demo ${CLUSTER.endpoint} 10.100.0.10 gpu=true:NoSchedule 20 its-instance-id containerd`,
  ]);
  expect(JSON.parse(read("/etc/eksctl/kubelet-extra.json"))).toEqual(kubeletExtraConfig);
});

test("Bottlerocket: the user's settings and ours, with dotted keys kept whole", () => {
  const settings = {
    kernel: { sysctl: { "vm.max_map_count": "262144" } },
    kubernetes: { "cpu-manager-policy": "static" },
  };
  const group = { ...common, amiFamily: "Bottlerocket", bottlerocket: { enableAdminContainer: true, settings } };
  expect(parseToml(userData(selfManaged(group))).settings).toEqual({
    kernel: settings.kernel,
    "host-containers": { admin: { enabled: true } },
    kubernetes: {
      "cpu-manager-policy": "static",
      "cluster-name": "demo",
      "cluster-dns-ip": "10.100.0.10",
      "api-server": CLUSTER.endpoint,
      "cluster-certificate": CLUSTER.certificateAuthority,
      "max-pods": 20,
      "node-labels": { tier: "web", "alpha.eksctl.io/cluster-name": "demo", "alpha.eksctl.io/nodegroup-name": "web" },
      "node-taints": { gpu: ["true:NoSchedule"] },
    },
  });
});

test("Windows: an override comes after eksctl's variables and the commands", () => {
  const group = { ...common, amiFamily: "WindowsServer2022CoreContainer", preBootstrapCommands: ["Before"] };
  const lines = userData(selfManaged({ ...group, overrideBootstrapCommand: "Instead" })).split("\n");
  expect(lines).toContain(`$Base64ClusterCA = '${CLUSTER.certificateAuthority}'`);
  expect(lines).toContain(
    `$KubeletExtraArgs = '--node-labels=${LABELS} --register-with-taints=gpu=true:NoSchedule --max-pods=20'`,
  );
  expect([lines[0], ...lines.slice(-3)]).toEqual(["<powershell>", "Before", "Instead", "</powershell>"]);
});

test.each(["AmazonLinux2023", "Bottlerocket", "Ubuntu2404", "WindowsServer2022CoreContainer"])(
  "%s: the order of labels and taints in the file makes no difference",
  (amiFamily) => {
    const one = { amiFamily, labels: { a: "1", b: "2" }, taints: { x: "1:NoSchedule", y: "2:NoExecute" } };
    const other = { amiFamily, labels: { b: "2", a: "1" }, taints: { y: "2:NoExecute", x: "1:NoSchedule" } };
    expect(userData(selfManaged(one))).toBe(userData(selfManaged(other)));
  },
);

// The reader refuses most of these in a label, so they go straight to the renderers.
const PIECES = [
  "'",
  '"',
  "\\",
  "\n",
  "$(echo x)",
  "`echo x`",
  "$HOME",
  "'''",
  ": ",
  " #",
  "]]",
  "é",
  "\u2019",
  "</powershell>",
  "a",
];
const BOUNDARIES = ["\n--keelson-0-part\n", "\n--keelson-1-part--\n", "\nContent-Type: text/cloud-config\n\n"];
const awkward = fc
  .array(fc.constantFrom(...PIECES, ...BOUNDARIES), { maxLength: 8 })
  .map((pieces) => `a${pieces.join("")}z`);
const node = (more) => ({
  cluster: { name: "demo", ...CLUSTER },
  labels: {},
  taints: [],
  preBootstrapCommands: [],
  kubeletExtraConfig: {},
  bottlerocketSettings: {},
  ...more,
});
const forAnyText = (check, numRuns = 100) => fc.assert(fc.asyncProperty(awkward, check), { seed: 5, numRuns });

test("any text stays in its MIME part and its YAML string", () =>
  forAnyText(async (text) => {
    const parts = await partsOf(
      RENDERERS.al2023(node({ preBootstrapCommands: [text], kubeletExtraConfig: { [text]: text } })),
    );
    expect(parts.map(({ type }) => type)).toEqual(["text/x-shellscript", "application/node.eks.aws"]);
    expect(parts[0].body).toBe(`#!/bin/bash\n${text}`);
    expect(parse(parts[1].body, { version: "1.1" }).spec.kubelet.config).toEqual({ [text]: text });
  }));

test("any text stays in its TOML string", () =>
  forAnyText(async (text) => {
    const settings = { motd: text, [text]: { key: [text] } };
    expect(parseToml(RENDERERS.bottlerocket(node({ cluster: undefined, bottlerocketSettings: settings })))).toEqual({
      settings,
    });
  }));

test("any text stays in its shell string", () =>
  forAnyText(async (text) => {
    const overrideBootstrapCommand = '. /etc/eksctl/kubelet.env; printf %s "$NODE_LABELS"';
    const { printed } = await boot(RENDERERS.al2(node({ labels: { key: text }, overrideBootstrapCommand })));
    expect(printed).toEqual([`key=${text}`]);
  }, 25));

test("Windows: quotes are doubled, and no text can spell the closing tag", () => {
  expect(RENDERERS.windows(node({ clusterDNS: "it's \u2019$x</powershell>" }))).toContain(
    "$DNSClusterIP = ('it''s \u2019\u2019$x' + [char]60 + '/powershell>')\n",
  );
});
