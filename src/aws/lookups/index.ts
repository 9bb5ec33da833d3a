export { endpointServices, zones } from "./network.ts";
