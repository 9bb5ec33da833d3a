/** A size with its vCPUs, GiB of memory, interfaces, addresses per interface and accelerators. */
export type Size = readonly [
  name: string,
  vcpus: number,
  memory: number,
  interfaces: number,
  addresses: number,
  accelerators?: number,
];

export interface Family {
  readonly name: string;
  readonly sizes: readonly Size[];
  readonly gpu?: readonly [model: string, memory: number];
  readonly neuron?: readonly [model: string, cores: number, memory: number];
  /** The sizes that take EFA, with their number of network cards. */
  readonly efa?: Readonly<Record<string, number>>;
}

/** Most families grow in step: `Nxlarge` has 4N vCPUs, and network limits follow the vCPUs. */
function regularSize(name: string, memoryPerCpu: number): Size {
  const vcpus = name === "medium" ? 1 : name === "large" ? 2 : 4 * (Number.parseInt(name, 10) || 1);
  const [interfaces, addresses] =
    vcpus === 1 ? [2, 4] : vcpus === 2 ? [3, 10] : vcpus <= 8 ? [4, 15] : vcpus < 64 ? [8, 30] : [15, 50];
  return [name, vcpus, vcpus * memoryPerCpu, interfaces, addresses];
}

const MEMORY_PER_CPU: Readonly<Record<string, number>> = { c: 2, m: 4, r: 8, i: 8 };

function regular(names: string, multiples: readonly number[], efaAt?: number): Family[] {
  return names.split(" ").map((name) => {
    const small = /\dg/.test(name) || /[78]a/.test(name) ? ["medium", "large", "xlarge"] : ["large", "xlarge"];
    const sizes = [...small, ...multiples.map((multiple) => `${multiple}xlarge`)];
    return {
      name,
      sizes: sizes.map((size) => regularSize(size, MEMORY_PER_CPU[name.charAt(0)] ?? 4)),
      efa: efaAt ? { [`${efaAt}xlarge`]: 1 } : undefined,
    };
  });
}

const burstable = (name: string, smallInterfaces: number): Family => ({
  name,
  sizes: [
    ["nano", 2, 0.5, 2, 2],
    ["micro", 2, 1, 2, 2],
    ["small", 2, 2, smallInterfaces, 4],
    ["medium", 2, 4, 3, 6],
    ["large", 2, 8, 3, 12],
    ["xlarge", 4, 16, 4, 15],
    ["2xlarge", 8, 32, 4, 15],
  ],
});

/** Families whose memory is not a whole multiple of their vCPUs. */
const withMemory = (name: string, memory: Readonly<Record<string, number>>, efa?: Family["efa"]): Family => ({
  name,
  efa,
  sizes: Object.entries(memory).map(([size, gib]) => {
    const [, vcpus, , interfaces, addresses] = regularSize(size, 0);
    return [size, name === "c4" && size === "8xlarge" ? 36 : vcpus, gib, interfaces, addresses];
  }),
});

const inference = (name: string, gpu: Family["gpu"], largestInterfaces: number, memoryScale = 1): Family => ({
  name,
  gpu,
  efa: { "8xlarge": 1, "12xlarge": 1, "16xlarge": 1, "24xlarge": 1, "48xlarge": 1 },
  sizes: (
    [
      ["xlarge", 4, 16, 4, 15, 1],
      ["2xlarge", 8, 32, 4, 15, 1],
      ["4xlarge", 16, 64, 8, 30, 1],
      ["8xlarge", 32, 128, 8, 30, 1],
      ["12xlarge", 48, 192, name === "g5" ? 15 : 8, name === "g5" ? 50 : 30, 4],
      ["16xlarge", 64, 256, name === "g5" ? 8 : 15, name === "g5" ? 30 : 50, 1],
      ["24xlarge", 96, 384, 15, 50, 4],
      ["48xlarge", 192, 768, largestInterfaces, 50, 8],
    ] satisfies Size[]
  ).map(([size, vcpus, memory, ...rest]) => [size, vcpus, memory * memoryScale, ...rest]),
});

/** The whole machine has what the largest size has. */
const withMetal = (family: Family): Family => ({
  ...family,
  sizes: [...family.sizes, ...family.sizes.slice(-1).map(([, ...rest]): Size => ["metal", ...rest])],
});

const C5 = {
  large: 4,
  xlarge: 8,
  "2xlarge": 16,
  "4xlarge": 32,
  "9xlarge": 72,
  "12xlarge": 96,
  "18xlarge": 144,
  "24xlarge": 192,
};
const C3 = { large: 3.75, xlarge: 7.5, "2xlarge": 15, "4xlarge": 30, "8xlarge": 60 };

// biome-ignore format: a table
export const FAMILIES: readonly Family[] = [
  ...regular("m5 m5d r5 r5b r5d", [2, 4, 8, 12, 16, 24]).map(withMetal),
  ...regular("m5a m5ad r5a r5ad c5a c5ad", [2, 4, 8, 12, 16, 24]),
  ...regular("m5n m5dn r5n r5dn", [2, 4, 8, 12, 16, 24], 24).map(withMetal),
  ...regular("m5zn", [2, 3, 6, 12], 12).map(withMetal),
  ...regular("i3en", [2, 3, 6, 12, 24], 24).map(withMetal),
  ...regular("m6i m6id m6in m6idn c6i c6id c6in r6i r6id r6in r6idn i4i", [2, 4, 8, 12, 16, 24, 32], 32).map(withMetal),
  ...regular("m6a c6a r6a", [2, 4, 8, 12, 16, 24, 32, 48], 48).map(withMetal),
  ...regular("m7a c7a r7a m8i c8i r8i", [2, 4, 8, 12, 16, 24, 32, 48], 48),
  ...regular("m7i c7i r7i m8g c8g r8g", [2, 4, 8, 12, 16, 24, 48], 48),
  ...regular("m7i-flex c7i-flex", [2, 4, 8]),
  ...regular("m6g m6gd c6g c6gd r6g r6gd", [2, 4, 8, 12, 16]).map(withMetal),
  ...regular("m7g m7gd c7g c7gd r7g r7gd c6gn c7gn", [2, 4, 8, 12, 16], 16),
  burstable("t3", 3), burstable("t3a", 2), burstable("t4g", 3),
  withMemory("c3", C3), withMemory("c4", C3), withMetal(withMemory("c5", C5)), withMetal(withMemory("c5d", C5)),
  withMemory("c5n", { large: 5.25, xlarge: 10.5, "2xlarge": 21, "4xlarge": 42, "9xlarge": 96, "18xlarge": 192 },
    { "9xlarge": 1, "18xlarge": 1 }),
  withMemory("r4", { large: 15.25, xlarge: 30.5, "2xlarge": 61, "4xlarge": 122, "8xlarge": 244, "16xlarge": 488 }),
  withMemory("i3", { large: 15.25, xlarge: 30.5, "2xlarge": 61, "4xlarge": 122, "8xlarge": 244, "16xlarge": 488 }),
  withMemory("a1", { medium: 2, large: 4, xlarge: 8, "2xlarge": 16, "4xlarge": 32 }),
  { name: "m4", sizes: [["large", 2, 8, 2, 10], ["xlarge", 4, 16, 4, 15], ["2xlarge", 8, 32, 4, 15], ["4xlarge", 16, 64, 8, 30]] },
  { name: "t2", sizes: [
    ["nano", 1, 0.5, 2, 2], ["micro", 1, 1, 2, 2], ["small", 1, 2, 3, 4], ["medium", 2, 4, 3, 6],
    ["large", 2, 8, 3, 12], ["xlarge", 4, 16, 3, 15], ["2xlarge", 8, 32, 3, 15]] },
  { name: "g4dn", gpu: ["T4", 16], efa: { "8xlarge": 1, "12xlarge": 1, "16xlarge": 1, metal: 1 }, sizes: [
    ["xlarge", 4, 16, 3, 10, 1], ["2xlarge", 8, 32, 3, 10, 1], ["4xlarge", 16, 64, 3, 10, 1],
    ["8xlarge", 32, 128, 4, 15, 1], ["12xlarge", 48, 192, 8, 30, 4], ["16xlarge", 64, 256, 4, 15, 1],
    ["metal", 96, 384, 15, 50, 8]] },
  inference("g5", ["A10G", 24], 7), inference("g6", ["L4", 24], 15), inference("g6e", ["L40S", 48], 40, 2),
  // EC2 counts a share of a GPU as none.
  { name: "g6f", gpu: ["L4", 24], sizes: [["large", 2, 8, 2, 10], ["xlarge", 4, 16, 4, 15], ["2xlarge", 8, 32, 4, 15]] },
  { name: "g5g", gpu: ["T4g", 16], sizes: [
    ["xlarge", 4, 8, 4, 15, 1], ["2xlarge", 8, 16, 4, 15, 1], ["4xlarge", 16, 32, 8, 30, 1], ["16xlarge", 64, 128, 15, 50, 2]] },
  { name: "p3", gpu: ["V100", 16], sizes: [
    ["2xlarge", 8, 61, 4, 15, 1], ["8xlarge", 32, 244, 8, 30, 4], ["16xlarge", 64, 488, 8, 30, 8]] },
  { name: "p3dn", gpu: ["V100", 32], efa: { "24xlarge": 1 }, sizes: [["24xlarge", 96, 768, 15, 50, 8]] },
  { name: "p4d", gpu: ["A100", 40], efa: { "24xlarge": 4 }, sizes: [["24xlarge", 96, 1152, 60, 50, 8]] },
  { name: "p5", gpu: ["H100", 80], efa: { "48xlarge": 32 }, sizes: [["48xlarge", 192, 2048, 64, 50, 8]] },
  { name: "p4de", gpu: ["A100", 80], efa: { "24xlarge": 4 }, sizes: [["24xlarge", 96, 1152, 60, 50, 8]] },
  { name: "p5e", gpu: ["H200", 141], efa: { "48xlarge": 32 }, sizes: [["48xlarge", 192, 2048, 64, 50, 8]] },
  { name: "p5en", gpu: ["H200", 141], efa: { "48xlarge": 16 }, sizes: [["48xlarge", 192, 2048, 64, 50, 8]] },
  { name: "p6-b200", gpu: ["B200", 179], efa: { "48xlarge": 8 }, sizes: [["48xlarge", 192, 2048, 32, 50, 8]] },
  { name: "hpc6a", efa: { "48xlarge": 1 }, sizes: [["48xlarge", 96, 384, 2, 50]] },
  { name: "hpc7g", efa: { "16xlarge": 1 }, sizes: [["16xlarge", 64, 128, 4, 50]] },
  { name: "trn2", neuron: ["Trainium2", 8, 96], efa: { "48xlarge": 16 }, sizes: [["48xlarge", 192, 2048, 32, 50, 16]] },
  { name: "inf1", neuron: ["Inferentia", 4, 8], efa: { "24xlarge": 1 }, sizes: [
    ["xlarge", 4, 8, 4, 10, 1], ["2xlarge", 8, 16, 4, 10, 1], ["6xlarge", 24, 48, 8, 30, 4], ["24xlarge", 96, 192, 11, 30, 16]] },
  { name: "inf2", neuron: ["Inferentia2", 2, 32], sizes: [
    ["xlarge", 4, 16, 4, 15, 1], ["8xlarge", 32, 128, 8, 30, 1], ["24xlarge", 96, 384, 15, 50, 6], ["48xlarge", 192, 768, 15, 50, 12]] },
  { name: "trn1", neuron: ["Trainium", 2, 32], efa: { "32xlarge": 8 }, sizes: [
    ["2xlarge", 8, 32, 4, 15, 1], ["32xlarge", 128, 512, 40, 50, 16]] },
  { name: "trn1n", neuron: ["Trainium", 2, 32], efa: { "32xlarge": 16 }, sizes: [["32xlarge", 128, 512, 80, 50, 16]] },
];
