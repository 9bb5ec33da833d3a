import { plural } from "../../../core/data.ts";
import type { Step } from "../../../engine/step.ts";
import type { Observed } from "../../../model/resource.ts";
import { step } from "../../driver.ts";
import { startsUpdate } from "../../progress.ts";

/** Sets the size, which no plan ever does. */
export function resizeStep({ kind, props }: Observed<"nodegroup" | "autoScalingGroup">, size: number): Step {
  const summary = `scale to ${plural(size, "node")}`;
  return kind === "nodegroup"
    ? step(
        summary,
        "eks:UpdateNodegroupConfig",
        { clusterName: props.cluster, nodegroupName: props.name, scalingConfig: { desiredSize: size } },
        startsUpdate,
      )
    : step(
        summary,
        "autoscaling:UpdateAutoScalingGroup",
        { AutoScalingGroupName: props.name, DesiredCapacity: size },
        { until: "ready" },
      );
}
