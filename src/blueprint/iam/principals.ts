import { memoised } from "../../core/data.ts";
import type { Facts } from "../../model/facts.ts";
import type { AuthenticationMode } from "../../model/kinds/cluster.ts";
import { principalId } from "../../model/kinds/iam.ts";
import type { Observed } from "../../model/resource.ts";
import type { Context } from "../context.ts";

/** The mode that the cluster ends in. */
export const modeOf = ({ spec, liveCluster }: Context): AuthenticationMode =>
  spec.accessConfig.authenticationMode ?? liveCluster?.props.authenticationMode ?? "API_AND_CONFIG_MAP";

const arnsOf = memoised((roles: readonly Observed[]) => new Map(roles.map((it) => [principalId(it.id), it.id])));

/** An access entry needs a role's real ARN, and the ones that people copy from a session or from aws-auth have no path. */
export const realArn = ({ facts }: Context, arn: string): string =>
  arnsOf(facts.all("role")).get(principalId(arn)) ?? arn;

/** Every cluster has namespaces, and they are read whenever its API is. */
export const kubernetesHasAnswered = (facts: Facts): boolean => facts.all("namespace").length > 0;
