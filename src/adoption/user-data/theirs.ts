// Reads user data that any tool may have written.
import { parse as parseToml } from "smol-toml";
import { type Dict, isRecord, type Json, type JsonObject, stringsIn, unique } from "../../core/data.ts";
import { type Essence, NOTHING, registration, table, toTaint } from "./essence.ts";
import {
  CLOUD_CONFIG,
  EKSCTL_KUBELET,
  filesIn,
  NODE_CONFIG,
  type Part,
  partsOf,
  SCRIPT,
  withoutShebang,
  yamlIn,
} from "./parts.ts";

export function readToml(text: string): Essence | undefined {
  if (!/^(\[settings[.\]]|settings\.)/m.test(text)) return undefined;
  let settings: JsonObject;
  try {
    settings = table(JSON.parse(JSON.stringify(parseToml(text).settings)));
  } catch {
    return undefined;
  }
  const { kubernetes: all, ...others } = settings;
  const { "node-labels": labels, "node-taints": taints, "max-pods": maxPods, ...rest } = table(all);
  const kubernetes = Object.entries(rest).filter(([key]) => !/^(cluster-(name|certificate)|api-server)$/.test(key));
  return {
    ...NOTHING,
    labels: table(labels) as Dict,
    taints: Object.entries(table(taints)).flatMap(([key, all]) => [all].flat().map((it) => toTaint(`${key}=${it}`))),
    maxPods: Number(maxPods) || undefined,
    settings: { ...others, ...(kubernetes.length && { kubernetes: Object.fromEntries(kubernetes) }) },
  };
}

/** As nodeadm merges its parts: flags add up, and elsewhere the last wins. */
function merged(base: Json | undefined, over: Json | undefined, key?: string): Json | undefined {
  if (key === "flags") return [base ?? [], over ?? []].flat();
  if (!isRecord(base) || !isRecord(over)) return over ?? base;
  const [first, second] = [new Map(Object.entries(table(base))), new Map(Object.entries(table(over)))];
  const keys = unique([...first.keys(), ...second.keys()]);
  return Object.fromEntries(keys.map((it) => [it, merged(first.get(it), second.get(it), it)]));
}

const isEksctls = (path: string) => /^\/(etc|var\/lib\/cloud\/scripts)\/eksctl\/\S+$/.test(path);

/** eksctl's has the file's commands and its kubelet settings. All else in a cloud-config is beyond a file. */
function fromCloudConfig({ body }: Part) {
  const { write_files, runcmd = [], ...rest } = yamlIn(body) ?? { "text that is not YAML": true };
  const files = filesIn({ write_files });
  const command = (words: string[]) => (words[1] === "-c" ? words.slice(2) : words).join(" ");
  const keys = [...Object.keys(rest), ...([...files.keys()].every(isEksctls) ? [] : ["write_files"])];
  return {
    scripts: [runcmd].flat().flatMap((it) => (isEksctls(stringsIn(it).join(" ")) ? [] : command(stringsIn(it)))),
    kubelet: yamlIn(files.get(EKSCTL_KUBELET) ?? "") ?? {},
    unread: keys.map((it) => `cloud-config's ${it}`),
  };
}

const JOINS = /^[ \t]*(sudo +)?(\S*bash +)?\/etc\/eks\/bootstrap\.sh\b|^[ \t]*& \$EKSBootstrapScriptFile/m;
/** eksctl's and Terraform's ways to give `--max-pods` to a node that EKS joins. */
const SETS_MAX_PODS = /^sed .*KUBELET_EXTRA_ARGS.*--max-pods=\d+.*bootstrap\.sh$/;
const ROUTINE =
  /^(#.*|set [-+].*|(\[string\])?\$?(B64_CLUSTER_CA|API_SERVER_URL|K8S_CLUSTER_DNS_IP|EKSBootstrapScriptFile|EKSBinDir|EKSBootstrapScriptName|LastError) ?=.*|\/opt\/aws\/bin\/cfn-signal .*|)$/;
const ROUTINE_FLAGS =
  /^--(apiserver-endpoint|b64-cluster-ca|dns-cluster-ip|ip-family|service-ipv[46]-cidr|kubelet-extra-args|use-max-pods|container-runtime|node-labels|register-with-taints|max-pods)$/;

const statementsIn = (script: string) =>
  script
    .replaceAll("\\\n", " ")
    .split("\n")
    .map((it) => it.trim())
    .filter((it) => !ROUTINE.test(it));

/** What a script that makes the node join does besides: commands, and flags. */
export const beyondJoining = (script: string): string[] =>
  statementsIn(script).flatMap((line) =>
    JOINS.test(line) ? (line.match(/--[a-z][a-z0-9-]*/g) ?? []).filter((it) => !ROUTINE_FLAGS.test(it)) : line,
  );

const bodyOf = ({ body }: Part) =>
  withoutShebang(/^\s*<powershell>\r?\n(.*?)\r?\n<\/powershell>/s.exec(body)?.[1] ?? body);

export function readTheirs(text: string): Essence {
  const parts = partsOf(text);
  const ofType = (type: string) => parts.filter((it) => it.type === type);
  const specs = ofType(NODE_CONFIG).map((it) => yamlIn(it.body));
  const { cluster: _, ...nodeConfig } = table(specs.reduce((all, it) => table(merged(all, it?.spec)), {}));
  const clouds = ofType(CLOUD_CONFIG).map(fromCloudConfig);
  const { maxPods, ...kubelet } = Object.assign(
    {},
    ...clouds.map((it) => it.kubelet),
    table(nodeConfig.kubelet).config,
  );
  const scripts = [...ofType(SCRIPT).map(bodyOf), ...clouds.flatMap((it) => it.scripts)];
  const joining = scripts.findLast((it) => JOINS.test(it));
  const flagged = registration(text);
  return {
    ...NOTHING,
    ...flagged,
    maxPods: Number(maxPods) || flagged.maxPods,
    scripts: scripts.filter((it) => it !== joining && !SETS_MAX_PODS.test(statementsIn(it).join("\n"))),
    joining,
    override: joining && beyondJoining(joining).length ? joining : undefined,
    kubelet,
    nodeConfig: specs.length ? nodeConfig : undefined,
    unread: [
      ...clouds.flatMap((it) => it.unread),
      ...(specs.includes(undefined) ? ["a NodeConfig that is not YAML"] : []),
      ...parts.flatMap(({ type }) => ([NODE_CONFIG, CLOUD_CONFIG, SCRIPT].includes(type) ? [] : `a ${type} part`)),
    ],
  };
}
