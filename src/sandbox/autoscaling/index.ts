import type { Service } from "../service.ts";
import { attachmentOperations } from "./attachments.ts";
import { attemptCapacity, rebalance } from "./capacity.ts";
import { describeOperations } from "./describe.ts";
import { groupOperations } from "./groups.ts";
import { launchConfigurationSlice, otherOperations } from "./others.ts";
import { autoScalingSlice, findGroup } from "./state.ts";

const slice: typeof autoScalingSlice = {
  ...autoScalingSlice,
  happen({ name, waited, rebalance: balances }, context) {
    const group = findGroup(context, name);
    if (group && balances) rebalance(context, group);
    else if (group?.Status && waited === undefined) delete context.state(autoScalingSlice)[name];
    else if (waited !== undefined && group?.retryAt === context.now) attemptCapacity(context, group, waited);
  },
};

export const autoscaling: Service = {
  name: "autoscaling",
  slices: [slice, launchConfigurationSlice],
  operations: { ...groupOperations, ...attachmentOperations, ...describeOperations, ...otherOperations },
};
