export { instanceProfile } from "./instance-profile.ts";
export { oidcProvider } from "./oidc-provider.ts";
export { role } from "./role.ts";
