// What a node refuses only once it runs. The independent checks ask the real kubelet about all that it refuses sooner.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { selfManaged } from "../nodes/support.ts";
import { configOf } from "../support/world.ts";

const kubelet = (it) => ({ kubeletExtraConfig: parse(`{ ${it} }`) });
const rocket = (it) => ({ amiFamily: "Bottlerocket", bottlerocket: { settings: parse(`{ ${it} }`) } });
const soft = (it) => kubelet(`evictionSoft: { memory.available: 1Gi }, evictionSoftGracePeriod: { ${it}: 2m }`);

function refusalOf(group) {
  try {
    configOf(selfManaged(group));
  } catch (error) {
    return error.findings.map((it) => it.message).join();
  }
}

test.each([
  [/must be below imageGCHigh/, kubelet, "imageGCLowThresholdPercent: 90", "imageGCLowThresholdPercent: 70"],
  [/must be one of none, static/, kubelet, "cpuManagerPolicy: Static", "cpuManagerPolicy: static"],
  [/must be a quantity/, kubelet, "containerLogMaxSize: 50MB", "containerLogMaxSize: 50Mi"],
  [/or a percentage/, kubelet, "evictionHard: { pid.available: 1GB }", "evictionHard: { pid.available: 5% }"],
  [/evictionSoft must be matched by evictionSoftGracePeriod/, soft, "nodefs.available", "memory.available"],
  [/must be true or false/, (it) => rocket(`host-containers: { control: { enabled: ${it} } }`), '"true"', "true"],
  [/must be one of off, once/, (it) => rocket(`bootstrap-containers: { a: { mode: ${it} } }`), "never", "off"],
])("%s", (said, group, wrong, right) => {
  expect(refusalOf(group(wrong))).toMatch(said);
  expect(refusalOf(group(right))).toBeUndefined();
});
