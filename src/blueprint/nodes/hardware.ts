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

export function hardwareOf({ architecture, gpus, gpuMaker, neuronDevices }: InstanceType): Hardware {
  const nvidia = gpus > 0 && gpuMaker?.toLowerCase() === "nvidia";
  return { architecture, variant: nvidia ? "nvidia" : neuronDevices > 0 ? "neuron" : "standard" };
}
