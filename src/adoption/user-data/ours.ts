// Reads keelson's own user data back into the fields that give the very same text.
import { type Essence, NOTHING, registration, table } from "./essence.ts";
import {
  CLOUD_CONFIG,
  EKSCTL_ENVIRONMENT,
  EKSCTL_KUBELET,
  filesIn,
  NODE_CONFIG,
  type Part,
  partsOf,
  SCRIPT,
  withoutShebang,
  yamlIn,
} from "./parts.ts";

const WINDOWS =
  /^<powershell>\n(\$EKSBootstrapScriptFile = Join-Path .*?\n\$KubeletExtraArgsMap = [^\n]*)\n(.*)\n<\/powershell>$/s;
const WINDOWS_JOIN = /(^|\n)& \$EKSBootstrapScriptFile -EKSClusterName .* -KubeletExtraArgs \$KubeletExtraArgs \*>&1$/;
const JOIN = /^\. \S+\/bootstrap\.helper\.sh\nfamily=\(\)\n/;
const MAX_PODS = /^sed -i '\/KUBELET_EXTRA_ARGS=\\\$2\/a [^\n]*--max-pods=(\d+)"' \/etc\/eks\/bootstrap\.sh\n$/;
const ONLY_MAX_PODS = /^apiVersion: "[^\n]*\nkind: "NodeConfig"\nspec:\n {2}kubelet:\n {4}config:\n {6}maxPods: \d+\n$/;

export const isOurs = (text: string): boolean =>
  /^MIME-Version: 1\.0\n[^\n]*boundary="keelson-\d+-part"/.test(text) || WINDOWS.test(text);

function fromWindows(variables: string, commands: string): Essence {
  const before = commands.replace(WINDOWS_JOIN, "");
  return {
    ...NOTHING,
    ...registration(/^\$KubeletExtraArgs = .*/m.exec(variables)?.[0] ?? ""),
    clusterDNS: /^\$DNSClusterIP = '(.*)'$/m.exec(variables)?.[1],
    ...(before === commands ? { override: commands } : { scripts: before ? [before] : [] }),
  };
}

function fromNodeadm(configs: readonly Part[]): Partial<Essence> {
  const first = configs[0]?.body ?? "";
  const spec = table(yamlIn(first)?.spec);
  const isRendered =
    configs.length > 1 || ONLY_MAX_PODS.test(first) || (first.startsWith('apiVersion: "') && spec.cluster);
  if (!isRendered) return { override: first };
  const { config, flags } = table(spec.kubelet);
  const { maxPods, ...kubelet } = table(config);
  const override = configs[1]?.body;
  return { ...registration([flags].flat().join(" ")), maxPods: Number(maxPods) || undefined, kubelet, override };
}

function fromBootstrap(config: Part, scripts: readonly string[]): Partial<Essence> {
  const files = filesIn(yamlIn(config.body));
  const environment = files.get(EKSCTL_ENVIRONMENT) ?? "";
  const joining = scripts.at(-1) ?? "";
  return {
    ...registration(environment),
    clusterDNS: /^CLUSTER_DNS='(.+)'$/m.exec(environment)?.[1],
    kubelet: yamlIn(files.get(EKSCTL_KUBELET) ?? "") ?? {},
    scripts: scripts.slice(0, -1),
    joining,
    override: JOIN.test(joining) ? undefined : joining,
  };
}

export function readOurs(text: string): Essence {
  const [, variables, commands = ""] = WINDOWS.exec(text) ?? [];
  if (variables) return fromWindows(variables, commands);
  const parts = partsOf(text);
  const ofType = (type: string) => parts.filter((it) => it.type === type);
  const scripts = ofType(SCRIPT).map((it) => withoutShebang(it.body));
  const [[config], configs] = [ofType(CLOUD_CONFIG), ofType(NODE_CONFIG)];
  if (config) return { ...NOTHING, ...fromBootstrap(config, scripts) };
  if (configs.length) return { ...NOTHING, scripts, ...fromNodeadm(configs) };
  const maxPods = Number(MAX_PODS.exec(scripts.at(-1) ?? "")?.[1]) || undefined;
  return { ...NOTHING, maxPods, scripts: maxPods ? scripts.slice(0, -1) : scripts };
}
