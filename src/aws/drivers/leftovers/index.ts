export { loadBalancer } from "./load-balancer.ts";
export { networkInterface } from "./network-interface.ts";
export { targetGroup } from "./target-group.ts";
