import { fromEnv } from "@aws-sdk/credential-provider-env";
import { loadConfig } from "@smithy/core/config";
import { KeelsonError, messageOf } from "../core/error.ts";
import type { Credentials } from "./aws.ts";

// The SDK is pinned and bundled, so its warning about future releases is not the user's concern.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

export type CredentialSource = () => Promise<Credentials & { readonly expiration?: Date }>;

export const SIGN_IN = "Sign in again (for example `aws sso login`), or set AWS_PROFILE or AWS_ACCESS_KEY_ID.";

async function chain(region: string, profile: string | undefined): Promise<CredentialSource> {
  // As in the AWS CLI, keys in the environment win over AWS_PROFILE. The SDK has it the other way round.
  if (!profile && process.env.AWS_ACCESS_KEY_ID && process.env.AWS_SECRET_ACCESS_KEY) return fromEnv();
  const [{ defaultProvider }, { requestHandler }] = await Promise.all([
    import("@aws-sdk/credential-provider-node"),
    import("./http.ts"),
  ]);
  const silent = () => undefined;
  return defaultProvider({
    profile,
    logger: { debug: silent, info: silent, warn: silent, error: silent },
    parentClientConfig: { region, profile, requestHandler: requestHandler(profile) },
  });
}

/** Finds credentials where the AWS CLI would, and refreshes them. */
export function credentialSource(region: string, profile?: string): CredentialSource {
  let source: Promise<CredentialSource> | undefined;
  return async () => {
    source ??= chain(region, profile);
    return (await source)().catch((cause) => {
      const why = messageOf(cause).split("\n")[0]?.replace(/\.$/, "");
      const whose = profile ? ` for the profile ${profile}` : "";
      throw new KeelsonError("credentials", `No usable AWS credentials were found${whose}: ${why}.`, {
        fix: SIGN_IN,
        cause,
      });
    });
  };
}

/** The region that the AWS CLI would use, for commands that have no file. */
export async function defaultRegion(profile?: string): Promise<string | undefined> {
  const region = await loadConfig<string | null>(
    {
      environmentVariableSelector: (env) => env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined,
      configFileSelector: (section) => section.region,
      default: null,
    },
    { profile },
  )();
  return region ?? undefined;
}
