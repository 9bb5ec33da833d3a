// The user data of the case files and the specimens, read by cloud-init, PowerShell and the kubelet.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { blueprint } from "../../src/blueprint/index.ts";
import { readConfig } from "../../src/config/index.ts";
import { factsOf } from "../../src/model/facts.ts";
import { resolveRefs } from "../../src/model/ref.ts";
import { AROUND_GROUPS, GROUP_KINDS, GROUP_PARTS } from "../cases/specimens.ts";
import { machineWith } from "../nodes/machine.ts";
import { CLUSTER } from "../nodes/support.ts";
import { clusterFile, configOf } from "../support/world.ts";
import { cloudInitParts, kubeletRefusal, powerShellReadings } from "./support/boot.ts";

const filesIn = (folder) =>
  readdirSync(new URL(folder, import.meta.url))
    .filter((name) => /\.(yaml|json)$/.test(name))
    .map((name) => readConfig(fileURLToPath(new URL(folder + name, import.meta.url))));

/** A specimen need not suit every kind of group. */
function specimen({ list, group }, part) {
  try {
    return [configOf(clusterFile({ ...AROUND_GROUPS, [list]: [{ name: "web", ...group, ...part }] }))];
  } catch (error) {
    if (!error.findings) throw error;
    return [];
  }
}

const BOOTS_WITH = /labels|taints|maxPods|Bootstrap|bottlerocket|kubelet|clusterDNS|ssh/;
const AWKWARD = [
  { labels: { "example.com/a_b.c": "", "node.kubernetes.io/pool": "0" }, taints: [{ key: "a", effect: "NoSchedule" }] },
  { preBootstrapCommands: ["echo 'zwölf --keelson-0-part'"] },
];
const parts = [{}, ...GROUP_PARTS.filter((part) => BOOTS_WITH.test(Object.keys(part).join())), ...AWKWARD];

const configs = [
  ...(await Promise.all(["../fixtures/cases/", "../fixtures/cases/configs/", "../releases/files/"].flatMap(filesIn))),
  ...GROUP_KINDS.flatMap((kind) => parts.flatMap((part) => specimen(kind, part))),
];

function userDataOf(config) {
  const { resources, findings } = blueprint(config, factsOf());
  if (findings.some((it) => it.id === "node-field-unusable")) return [];
  const texts = resources.flatMap((it) => (it.kind === "launchTemplate" && it.props.userData) || []);
  // The groups of a large file differ only in their names.
  return resolveRefs(texts.slice(0, 15), ({ attr }) => CLUSTER[attr]);
}

const all = [...new Set(configs.flatMap(userDataOf))];
const mime = all.filter((it) => it.startsWith("MIME-Version"));
const windows = all.filter((it) => it.startsWith("<powershell>"));
const toml = all.filter((it) => !mime.includes(it) && !windows.includes(it));

const refusals = new Map();

function kubeletFaults(config, flags) {
  const key = JSON.stringify([config, flags]);
  if (!refusals.has(key)) refusals.set(key, kubeletRefusal(config, flags) ?? []);
  return refusals.get(key);
}

const words = (text = "") => text.split(" ").filter(Boolean);

function partFaults({ type, body, config, error }) {
  if (error) return error;
  if (type === "text/x-shellscript") return spawnSync("bash", ["-n"], { input: body, encoding: "utf8" }).stderr || [];
  if (type === "application/node.eks.aws") {
    const { config = {}, flags = [] } = parse(body, { version: "1.1" }).spec?.kubelet ?? {};
    return kubeletFaults(config, words(flags.join(" ")));
  }
  if (type !== "text/cloud-config") return `cloud-init does nothing with a part of type ${type}`;
  // Only keelson's own helper is run, never a script from a file.
  const { run, read } = machineWith(config.write_files);
  const flags = run('. /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh; echo -n "$KUBELET_EXTRA_ARGS"');
  return kubeletFaults(JSON.parse(read("/etc/eksctl/kubelet-extra.json")), words(flags));
}

const mimeFaults = (texts) =>
  cloudInitParts(texts).flatMap((found, at) => {
    const written = texts[at].match(/^Content-Type: (?!multipart)/gm).length;
    return found.length === written
      ? found.flatMap(partFaults)
      : `cloud-init finds ${found.length} of ${written} parts`;
  });

const windowsFaults = (texts) =>
  powerShellReadings(texts.map((it) => /<powershell>(.*?)<\/powershell>/s.exec(it)[1])).flatMap(({ errors, values }) =>
    errors.concat(kubeletFaults({}, words(values.KubeletExtraArgs))),
  );

/** Bottlerocket hands these on to the kubelet. */
function tomlFaults(text) {
  const { "node-labels": labels = {}, "node-taints": taints = {}, ...more } = parseToml(text).settings.kubernetes ?? {};
  const pairs = (table) => Object.entries(table).flatMap(([key, it]) => [it].flat().map((value) => `${key}=${value}`));
  const config = { maxPods: more["max-pods"], clusterDNS: [more["cluster-dns-ip"] ?? []].flat() };
  return kubeletFaults(config, [`--node-labels=${pairs(labels)}`, `--register-with-taints=${pairs(taints)}`]);
}

const faultsOf = { mime: mimeFaults, windows: windowsFaults, toml: (texts) => texts.flatMap(tomlFaults) };
const TEXTS = { mime, windows, toml };

test.each(Object.keys(TEXTS))("all %s user data parses", (form) => {
  expect(TEXTS[form].length).toBeGreaterThan(5);
  expect(faultsOf[form](TEXTS[form])).toEqual([]);
});

test("cloud-init reads a script that is not ASCII as it was written", () => {
  const [[part]] = cloudInitParts([mime.find((it) => /boundary.*\n\n--.*\n.*\n.*base64/.test(it))]);
  expect(part.body).toContain("zwölf");
});

test.each([
  ["mime", 'boundary="keelson', 'boundary="other', /cloud-init finds/],
  ["mime", 'permissions: "0755"', "permissions: 0755", /not of type 'string'/],
  ["mime", "#!/bin/bash\necho before", "#!/bin/bash\necho 'before", /unexpected EOF/],
  ["mime", "maxPods: 50", 'maxPods: "50"', /cannot unmarshal string/],
  ["mime", '"--node-labels=', '"--node-labels=node-role.kubernetes.io/web=,', /unknown 'kubernetes.io'/],
  ["mime", "NODE_TAINTS='gpu=yes:NoExecute", "NODE_TAINTS='gpu=yes:Never", /invalid taint effect/],
  ["windows", "'containerd'", "'containerd", /terminator|Unexpected token/],
  ["windows", "--max-pods=", "--maxpods=", /unknown flag/],
  ["toml", "yes:NoExecute", "yes:Never", /invalid taint effect/],
])("%s user data with %j made %j does not", (form, from, to, fault) => {
  const broken = TEXTS[form].find((it) => it.includes(from)).replace(from, to);
  expect(faultsOf[form]([broken]).join()).toMatch(fault);
});
