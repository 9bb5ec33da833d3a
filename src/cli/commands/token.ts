import { token } from "../../api/token.ts";
import type { Action } from "../invocation.ts";
import { clusterOf } from "../target.ts";

export const action: Action = async ({ flags, printJson }) => {
  const { name, region } = await clusterOf(flags);
  const credentials = flags.sandbox ? async () => ({ accessKeyId: "sandbox", secretAccessKey: "sandbox" }) : undefined;
  printJson(await token({ cluster: name, region, profile: flags.profile, credentials }));
  return 0;
};
