import type { JsonObject } from "../../core/data.ts";
import { ADOPTED_TAG } from "../../model/ownership.ts";
import { hasRef } from "../../model/ref.ts";
import type { Part } from "../../model/resource.ts";
import { DEFAULT_FAMILY, type Series, systemOf } from "./families.ts";
import type { Group } from "./group.ts";
import { hardwareByName } from "./hardware.ts";
import { asLabel, GROUP_LABEL } from "./tags.ts";

export type Device = "nvidia" | "neuron" | "efa";

/** Nodes whose devices no pod can ask for without a plugin. */
export interface DeviceNeed {
  readonly device: Device;
  readonly path: Group["path"];
  readonly adopted: boolean;
  /** A node selector's expressions. They use labels that the nodes have anyway, so none is recycled. */
  readonly nodes: readonly JsonObject[];
}

export interface NodesPart extends Part {
  readonly devices: readonly DeviceNeed[];
}

const TYPE_LABEL = "node.kubernetes.io/instance-type";

/** `image` is unset where the user's launch template names one. */
export function deviceNeeds(group: Group, chosen: readonly string[], image: Series | undefined): DeviceNeed[] {
  const { spec, path, running } = group;
  const adopted = running.some(({ have }) => have.ownership !== "ours" || ADOPTED_TAG in have.tags);
  const system = systemOf(image?.family ?? spec.amiFamily ?? DEFAULT_FAMILY);
  if (system === "windows") return [];
  const types = chosen.filter((it) => !hasRef(it));
  const lacking = (device: Device) => types.filter((it) => device !== "efa" && hardwareByName(it).variant !== device);
  const has = (device: Device) => (types.length ? lacking(device).length < types.length : image?.variant === device);
  const needs: Record<Device, unknown> = {
    // Bottlerocket has the plugin built in. Ubuntu and the standard images have no driver.
    nvidia: has("nvidia") && (system === "al2023" || system === "al2") && image?.variant !== "standard",
    neuron: has("neuron"),
    efa: spec.efaEnabled,
  };
  function nodesWith(device: Device): JsonObject[] {
    const others = lacking(device);
    // The user's own user data may leave the group's labels out.
    if (!image) return [{ key: TYPE_LABEL, operator: "In", values: types.filter((it) => !others.includes(it)) }];
    return [
      { key: GROUP_LABEL, operator: "In", values: [asLabel(spec.name)] },
      ...(others.length ? [{ key: TYPE_LABEL, operator: "NotIn", values: others }] : []),
    ];
  }
  return (Object.keys(needs) as Device[])
    .filter((device) => needs[device] && (image || types.length))
    .map((device) => ({ device, path, adopted, nodes: nodesWith(device) }));
}
