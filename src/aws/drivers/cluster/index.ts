export { addon } from "./addon.ts";
export { cluster } from "./cluster.ts";
export { fargateProfile } from "./fargate-profile.ts";
export { logGroup } from "./log-group.ts";
