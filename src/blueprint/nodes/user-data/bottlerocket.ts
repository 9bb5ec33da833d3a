import { stringify } from "smol-toml";
import { groupBy, isRecord } from "../../../core/data.ts";
import { tidy } from "../settings.ts";
import type { NodeBootstrap } from "./node.ts";

/** Tables are merged, and elsewhere `over` wins. */
function merged(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over ?? base;
  const keys = Object.keys({ ...base, ...over });
  const own = (table: Record<string, unknown>, key: string) => (Object.hasOwn(table, key) ? table[key] : undefined);
  return Object.fromEntries(keys.map((key) => [key, merged(own(base, key), own(over, key))]));
}

function kubernetesSettings(node: NodeBootstrap) {
  const { cluster } = node;
  const taints = [...groupBy(node.taints, (it) => it.key)].map(([key, list]) => [
    key,
    list.map(({ value, effect }) => `${value}:${effect}`),
  ]);
  return tidy({
    "max-pods": node.maxPodsPerNode || undefined,
    "cluster-dns-ip": node.clusterDNS,
    ...(cluster && {
      "cluster-name": cluster.name,
      "api-server": cluster.endpoint,
      "cluster-certificate": cluster.certificateAuthority,
      "node-labels": node.labels,
      "node-taints": taints.length ? Object.fromEntries(taints) : undefined,
    }),
  });
}

export function bottlerocketUserData(node: NodeBootstrap): string | undefined {
  const { enableAdminContainer: enabled, bottlerocketSettings: written } = node;
  const admin = enabled === undefined ? {} : { "host-containers": { admin: { enabled } } };
  const kubernetes = kubernetesSettings(node);
  // Without it a node asks EKS, which a private cluster may not reach, and then guesses. It decides the IP family too.
  const dns = node.cluster ? { kubernetes: { "cluster-dns-ip": node.cluster.dnsAddress } } : {};
  const settings = tidy(
    merged(merged({ ...admin, ...dns }, written), Object.keys(kubernetes).length ? { kubernetes } : {}),
  );
  return Object.keys(settings as object).length ? stringify({ settings }) : undefined;
}
