export { eventRule } from "./event-rule.ts";
export { queue } from "./queue.ts";
