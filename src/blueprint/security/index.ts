export { endpointGroup, security } from "./cluster.ts";
export { eksNodeSecurity, firewallGraph } from "./standalone.ts";
