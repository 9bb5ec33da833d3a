import type { Service } from "../service.ts";
import { classicOperations } from "./classic.ts";
import { elbSlice } from "./state.ts";
import { v2Operations } from "./v2.ts";

export const elb: Service = { name: "elb", slices: [elbSlice], operations: classicOperations };

/** Its state is in the slice that `elb` registers. */
export const elbv2: Service = { name: "elbv2", slices: [], operations: v2Operations };
