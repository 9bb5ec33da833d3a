import type { _InstanceType, InstanceTypeInfo } from "@aws-sdk/client-ec2";
import { FAMILIES, type Family, type Size } from "./instance-families.ts";
import type { Zone } from "./zones.ts";

const GIB = 1024;
const XEN = ["c3", "c4", "m4", "r4", "i3", "t2", "p3"];
const PREVIOUS_GENERATION = ["a1", "c3", "c4", "m4", "r4", "p3", "p3dn"];

function accelerators({ gpu, neuron }: Family, count: number): Partial<InstanceTypeInfo> {
  if (gpu) {
    const [Name, memory] = gpu;
    const Gpus = [{ Name, Manufacturer: "NVIDIA", Count: count, MemoryInfo: { SizeInMiB: memory * GIB } }];
    return { GpuInfo: { Gpus, TotalGpuMemoryInMiB: count * memory * GIB } };
  }
  if (!neuron) return {};
  const [Name, cores, memory] = neuron;
  const device = { Name, Count: count, MemoryInfo: { SizeInMiB: memory * GIB } };
  return {
    NeuronInfo: {
      NeuronDevices: [{ ...device, CoreInfo: { Count: cores } }],
      TotalNeuronDeviceMemoryInMiB: count * memory * GIB,
    },
    InferenceAcceleratorInfo: Name.startsWith("Inferentia")
      ? { Accelerators: [{ ...device, Manufacturer: "AWS" }] }
      : undefined,
  };
}

function describe(family: Family, [size, vcpus, memory, interfaces, addresses, count = 0]: Size): InstanceTypeInfo {
  const { name } = family;
  const arm = name === "a1" || /\dg/.test(name);
  const burstable = /^t\d/.test(name);
  const efaCards = family.efa?.[size];
  const cards = efaCards ?? 1;
  return {
    InstanceType: `${name}.${size}` as _InstanceType,
    CurrentGeneration: !PREVIOUS_GENERATION.includes(name),
    BareMetal: size === "metal",
    BurstablePerformanceSupported: burstable,
    Hypervisor: XEN.includes(name) ? "xen" : "nitro",
    InstanceStorageSupported: count > 0 ? !/^(p3|g5g|inf\d)$/.test(name) : /^(i\d|c3)|\d[a-z]*d/.test(name),
    SupportedUsageClasses: /^(p[456]|trn)/.test(name) ? ["capacity-block", "on-demand", "spot"] : ["on-demand", "spot"],
    SupportedRootDeviceTypes: ["ebs"],
    SupportedVirtualizationTypes: ["hvm"],
    ProcessorInfo: {
      SupportedArchitectures: [arm ? "arm64" : "x86_64"],
      Manufacturer: arm ? "AWS" : /\da|^(g5|g6|p5|inf2)$/.test(name) ? "AMD" : "Intel",
    },
    VCpuInfo: { DefaultVCpus: vcpus },
    MemoryInfo: { SizeInMiB: memory * GIB },
    EbsInfo: { EbsOptimizedSupport: name === "t2" ? "unsupported" : name === "c3" ? "supported" : "default" },
    PlacementGroupInfo: {
      SupportedStrategies: burstable ? ["partition", "spread"] : ["cluster", "partition", "spread"],
    },
    NetworkInfo: {
      MaximumNetworkInterfaces: interfaces,
      MaximumNetworkCards: cards,
      DefaultNetworkCardIndex: 0,
      NetworkCards: Array.from({ length: cards }, (_, NetworkCardIndex) => ({
        NetworkCardIndex,
        MaximumNetworkInterfaces: interfaces / cards,
      })),
      Ipv4AddressesPerInterface: addresses,
      Ipv6AddressesPerInterface: addresses,
      Ipv6Supported: true,
      EfaSupported: efaCards !== undefined,
      EfaInfo: efaCards ? { MaximumEfaInterfaces: efaCards } : undefined,
    },
    ...accelerators(family, count),
  };
}

let catalogue: ReadonlyMap<string, InstanceTypeInfo> | undefined;

export function instanceTypes(): ReadonlyMap<string, InstanceTypeInfo> {
  catalogue ??= new Map(
    FAMILIES.flatMap((family) =>
      family.sizes.map((size) => [`${family.name}.${size[0]}`, describe(family, size)] as const),
    ),
  );
  return catalogue;
}

/** The oldest zone of us-east-1 has no Nitro hardware, and a local zone has only a few families. */
export function isOffered(type: InstanceTypeInfo, zone: Pick<Zone, "ZoneId" | "ZoneType">): boolean {
  if (zone.ZoneType === "local-zone") return /^(t3|c5d|r5d|g4dn)\./.test(type.InstanceType ?? "");
  return zone.ZoneId !== "use1-az3" || type.Hypervisor === "xen";
}
