// Only that a cluster has them. Nothing runs.
import type * as Eks from "@aws-sdk/client-eks";
import { without } from "../../core/data.ts";
import type { Context } from "../service.ts";
import { inUse, need } from "./refusals.ts";
import { listed } from "./replies.ts";
import { clusterNamed } from "./state.ts";

export const capabilityOperations = {
  CreateCapability(input: Eks.CreateCapabilityRequest, context: Context) {
    const cluster = clusterNamed(input.clusterName, context);
    const capabilityName = need(input.capabilityName, "capabilityName");
    if (cluster.capabilities?.includes(capabilityName)) inUse(`Capability ${capabilityName} already exists`);
    cluster.capabilities = [...(cluster.capabilities ?? []), capabilityName];
    return { capability: { capabilityName, status: "ACTIVE" } };
  },

  DeleteCapability({ clusterName, capabilityName }: Eks.DeleteCapabilityRequest, context: Context) {
    const cluster = clusterNamed(clusterName, context);
    cluster.capabilities = without(cluster.capabilities ?? [], [need(capabilityName, "capabilityName")]);
    return { capability: { capabilityName, status: "DELETING" } };
  },

  ListCapabilities(input: Eks.ListCapabilitiesRequest, context: Context) {
    const { capabilities = [] } = clusterNamed(input.clusterName, context);
    const summaries = capabilities.map((capabilityName) => ({ capabilityName, status: "ACTIVE" }));
    return listed("capabilities", summaries, input, context);
  },
};
