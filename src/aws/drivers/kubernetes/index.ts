export { authMapping } from "./auth-mapping.ts";
export { namespace } from "./namespace.ts";
export { serviceAccount } from "./service-account.ts";
