export * from "./access.ts";
export * from "./checks.ts";
export * from "./cluster.ts";
export * from "./network.ts";
export * from "./nodes.ts";
export * from "./references.ts";
export * from "./security.ts";
export * from "./workloads.ts";
