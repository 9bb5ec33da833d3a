export { access, creatorAdmin } from "./access.ts";
export { addonIdentity } from "./addons.ts";
export { holdsBackApiMode } from "./api-mode.ts";
export { instanceProfileFor, nodeAccess } from "./node-access.ts";
export { nodeIdentity, nodePermissions } from "./nodes.ts";
export { arnForEks, type RolePart, serviceRole, suppliedNodeRole } from "./role.ts";
export { autoModeNodeRole, clusterRole, fargateRole, hybridNodeRole } from "./service-roles.ts";
export { serviceAccount, serviceAccountRole, workloads } from "./workloads.ts";
