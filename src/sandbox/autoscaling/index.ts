import type { Service } from "../service.ts";
import { attachmentOperations } from "./attachments.ts";
import { describeOperations } from "./describe.ts";
import { groupOperations } from "./groups.ts";
import { autoScalingSlice } from "./state.ts";

export const autoscaling: Service = {
  name: "autoscaling",
  slices: [autoScalingSlice],
  operations: { ...groupOperations, ...attachmentOperations, ...describeOperations },
};
