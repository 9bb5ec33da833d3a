// What only other tools make: launch configurations, and what hangs on a group. They are kept, and have no effect.
import type * as Sdk from "@aws-sdk/client-auto-scaling";
import type { Context, Slice } from "../service.ts";
import { getGroup } from "./state.ts";

export const launchConfigurationSlice: Slice<Record<string, Sdk.CreateLaunchConfigurationType>, never> = {
  name: "launchConfigurations",
  initial: () => ({}),
  inventory: (all) => Object.keys(all).map((name) => ({ type: "autoscaling:launch-configuration", id: name, name })),
};

type OfGroup = { readonly AutoScalingGroupName?: string };

const put = (list: string) => (input: OfGroup, context: Context) => {
  const group = getGroup(context, input.AutoScalingGroupName);
  group.attached = { ...group.attached, [list]: [...(group.attached?.[list] ?? []), input] };
};

const describe = (list: string) => (input: OfGroup, context: Context) => ({
  [list]: getGroup(context, input.AutoScalingGroupName).attached?.[list] ?? [],
});

export const otherOperations = {
  CreateLaunchConfiguration(input: Sdk.CreateLaunchConfigurationType, context: Context) {
    context.state(launchConfigurationSlice)[input.LaunchConfigurationName ?? ""] = input;
  },
  DescribeLaunchConfigurations: (
    { LaunchConfigurationNames: names }: Sdk.LaunchConfigurationNamesType,
    context: Context,
  ) => ({
    LaunchConfigurations: Object.values(context.state(launchConfigurationSlice))
      .filter((it) => names?.includes(it.LaunchConfigurationName ?? "") ?? true)
      .map((it) => ({ InstanceMonitoring: { Enabled: true }, ...it })),
  }),
  PutLifecycleHook: put("LifecycleHooks"),
  DescribeLifecycleHooks: describe("LifecycleHooks"),
  PutScalingPolicy: put("ScalingPolicies"),
  DescribePolicies: describe("ScalingPolicies"),
  PutScheduledUpdateGroupAction: put("ScheduledUpdateGroupActions"),
  DescribeScheduledActions: describe("ScheduledUpdateGroupActions"),
};
