import type { Dict } from "../core/data.ts";

export const SKIP_ANNOTATION = "keelson/skip-install";

/** What a ClusterConfig alone has keelson install. */
export const BUILT_IN = ["karpenter", "nvidia-device-plugin", "neuron-device-plugin", "efa-device-plugin"] as const;
export type BuiltIn = (typeof BUILT_IN)[number];

export const skippedBy = (annotations: Dict): string[] => annotations[SKIP_ANNOTATION]?.match(/[^,\s]+/g) ?? [];
