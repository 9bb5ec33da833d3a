export { autoScalingGroup } from "./auto-scaling-group.ts";
export { keyPair } from "./key-pair.ts";
export { launchTemplate } from "./launch-template.ts";
export { nodegroup } from "./nodegroup.ts";
export { placementGroup } from "./placement-group.ts";
