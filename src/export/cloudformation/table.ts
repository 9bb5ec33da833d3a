import { KeelsonError } from "../../core/error.ts";
import type { Kind } from "../../model/kinds.ts";
import * as cluster from "./cluster.ts";
import * as identity from "./identity.ts";
import * as network from "./network.ts";
import * as nodes from "./nodes.ts";
import type { Mapping } from "./piece.ts";
import * as security from "./security.ts";

const inKubernetes = <K extends Kind>(fix: string): Mapping<K> => ({
  pieces(_want, { leaveOut }) {
    leaveOut("", fix);
    return [];
  },
});

const onlyObserved = <K extends Kind>(): Mapping<K> => ({
  pieces({ key }) {
    throw new KeelsonError("internal", `A file cannot ask for ${key}.`);
  },
});

const TABLE: { readonly [K in Kind]: Mapping<K> } = {
  ...network,
  ...security,
  ...identity,
  ...cluster,
  ...nodes,
  namespace: inKubernetes("Create it with kubectl."),
  serviceAccount: inKubernetes("Create it with kubectl. For IRSA, annotate it with its role's ARN from the outputs."),
  authMapping: inKubernetes(
    "Use access entries, or add it with kubectl. Until then it lets in neither people nor nodes.",
  ),
  networkAcl: onlyObserved(),
  loadBalancer: onlyObserved(),
  targetGroup: onlyObserved(),
  networkInterface: onlyObserved(),
};

/** A kind's mapping, for code that treats all kinds alike. */
export const mappingOf = (kind: Kind) => TABLE[kind] as unknown as Mapping<Kind>;
