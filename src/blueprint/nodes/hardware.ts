import type { InstanceType } from "../../model/facts.ts";

/** What an image has to suit. */
export interface Hardware {
  readonly architecture: "x86_64" | "arm64";
  readonly variant: "standard" | "nvidia" | "neuron";
}

/** From the naming scheme: series, generation, then options, among which `g` is Graviton. */
export function hardwareByName(type: string): Hardware {
  const [, series = "", options = ""] = /^([a-z]+)\d+([a-z\d-]*)\./.exec(type) ?? [];
  const arm = series === "a" || /^g|-gb\d/.test(options);
  // The GPUs of g4ad are AMD's.
  const nvidia = ["p", "g", "gr"].includes(series) && options !== "ad";
  const neuron = series === "inf" || series === "trn";
  return { architecture: arm ? "arm64" : "x86_64", variant: nvidia ? "nvidia" : neuron ? "neuron" : "standard" };
}

/** EC2 gives a count of 0 for a share of a GPU, as g6f has. So only the maker tells. */
export function hardwareOf({ name, architecture, gpuMaker, neuronDevices }: InstanceType): Hardware {
  const nvidia = gpuMaker?.toLowerCase() === "nvidia";
  const neuron = neuronDevices > 0 || hardwareByName(name).variant === "neuron";
  return { architecture, variant: nvidia ? "nvidia" : neuron ? "neuron" : "standard" };
}

export const hasAccelerator = (type: InstanceType): boolean =>
  type.gpuMaker !== undefined || hardwareOf(type).variant !== "standard";

export const sharesGpu = (type: string): boolean => /^gr?\d+f\./.test(type);
