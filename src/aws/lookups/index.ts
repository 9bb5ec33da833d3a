export { endpointServices, zones } from "./network.ts";
export { dualStack, prefixLists } from "./security.ts";
