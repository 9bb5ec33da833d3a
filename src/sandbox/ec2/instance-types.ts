import type { _InstanceType, InstanceTypeInfo } from "@aws-sdk/client-ec2";
import type { Context } from "../service.ts";
import { FAMILIES, type Family, type Size } from "./instance-families.ts";
import type { Zone } from "./zones.ts";

const GIB = 1024;
const XEN = /^(c[134]|m[1-4]|r[34]|i[23]|t[12]|p[23]|g[23]s?|d2|f1|h1|x1e?)$/;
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
  const arm = name === "a1" || /\dg|-gb\d/.test(name);
  const burstable = /^t\d/.test(name);
  const efaCards = family.efa?.[size];
  const cards = efaCards ?? 1;
  return {
    InstanceType: `${name}.${size}` as _InstanceType,
    CurrentGeneration: !PREVIOUS_GENERATION.includes(name),
    BareMetal: size.startsWith("metal"),
    BurstablePerformanceSupported: burstable,
    Hypervisor: XEN.test(name) ? "xen" : "nitro",
    InstanceStorageSupported: count > 0 ? !/^(p3|g5g|inf\d)$/.test(name) : /^(i\d|c3)|\d[a-z]*d/.test(name),
    SupportedUsageClasses: /^(p[456]|trn)/.test(name) ? ["capacity-block", "on-demand", "spot"] : ["on-demand", "spot"],
    NitroEnclavesSupport: !burstable && vcpus >= (arm ? 2 : 4) && size !== "metal" ? "supported" : "unsupported",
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

const NAME =
  /^((?:[cdfghimprtxz]|dl|gr|hpc|im|inf|is|trn|u|vt)\d[a-z]*(?:-[a-z0-9]+)?|u-\d+tb1)\.(nano|micro|small|medium|large|(\d*)xlarge|metal(?:-(\d+)xl)?)$/;
const MEMORY_PER_CPU: Readonly<Record<string, number>> = { c: 2, i: 8, r: 8, x: 16, z: 8 };

/** A likely shape for a type that the catalogue lacks, if its name follows EC2's scheme. */
export function typeByName(type: string): InstanceTypeInfo | undefined {
  const [, name, size = "", multiple, metal] = NAME.exec(type) ?? [];
  if (!name) return undefined;
  const known = FAMILIES.find((it) => it.name === name);
  const isSmall = !/xlarge|metal/.test(size);
  // The catalogue has all the small sizes of its families.
  if (known && (isSmall || /^t\d/.test(name))) return undefined;
  const vcpus = isSmall ? (size === "large" ? 2 : 1) : 4 * Number(multiple || metal || (size === "metal" ? 24 : 1));
  const family: Family = {
    name,
    sizes: [],
    // The GPUs of g4ad are AMD's, and need no special image.
    gpu: known?.gpu ?? (/^(p|g|gr)\d(?!ad)/.test(name) ? ["GPU", 24] : undefined),
    neuron: known?.neuron ?? (/^(inf|trn)/.test(name) ? ["Trainium", 2, 32] : undefined),
    efa: vcpus >= 32 || /^(p|hpc|trn)/.test(name) ? { [size]: 1 } : undefined,
  };
  const memory = vcpus * (MEMORY_PER_CPU[name.charAt(0)] ?? 4);
  const [interfaces, addresses] = isSmall ? [3, 10] : vcpus <= 8 ? [4, 15] : [8, 30];
  return describe(family, [size, vcpus, memory, interfaces, addresses, family.gpu || family.neuron ? 1 : 0]);
}

let catalogue: ReadonlyMap<string, InstanceTypeInfo> | undefined;

export function instanceTypes({ assumed }: Pick<Context, "assumed">): ReadonlyMap<string, InstanceTypeInfo> {
  catalogue ??= new Map(
    FAMILIES.flatMap((family) =>
      family.sizes.map((size) => [`${family.name}.${size[0]}`, describe(family, size)] as const),
    ),
  );
  const more = assumed.instanceTypes.flatMap((name) => typeByName(name) ?? []);
  return more.length ? new Map([...more.map((it) => [String(it.InstanceType), it] as const), ...catalogue]) : catalogue;
}

/** The oldest zone of us-east-1 has no Nitro hardware, and a local zone has only a few families. */
export function isOffered(type: InstanceTypeInfo, zone: Pick<Zone, "ZoneId" | "ZoneType">): boolean {
  if (zone.ZoneType === "local-zone") return /^(t3|m5|c5d?|r5d?|g4dn)\./.test(type.InstanceType ?? "");
  return zone.ZoneId !== "use1-az3" || type.Hypervisor === "xen";
}
