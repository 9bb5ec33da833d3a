export { accessEntry } from "./access-entry.ts";
export { identityProvider } from "./identity-provider.ts";
export { podIdentity } from "./pod-identity.ts";
