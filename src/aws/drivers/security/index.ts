export { rule } from "./rule.ts";
export { securityGroup } from "./security-group.ts";
