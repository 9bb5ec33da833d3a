// Objects for which a controller keeps machines or load balancers in AWS, and removes those when the object is deleted.
import { valueAt } from "../core/data.ts";
import { CallError } from "../engine/failure.ts";
import type { ObjectAddress } from "../model/kinds/software.ts";
import { type LiveObject, OBJECT_OPERATIONS, orMissing } from "./apply.ts";
import { type InCluster, type Kube, listAll } from "./objects.ts";

export interface Holder extends ObjectAddress {
  readonly uid?: string;
}

type Named = InCluster & Holder;

const hasFinalizer = ({ metadata }: LiveObject, pattern: RegExp) => metadata.finalizers?.some((it) => pattern.test(it));
const BY_BALANCER_CONTROLLER = /(ingress|service)\.k8s\.aws\//;

/** Gives the error back if a destroy can go on after it, and otherwise throws it. */
export function passable(error: unknown): CallError {
  if (error instanceof CallError && error.errorClass !== "credentials") return error;
  throw error;
}

const TYPES = [
  { apiVersion: "v1", kind: "Service", holds: (it: LiveObject) => valueAt(it, "spec.type") === "LoadBalancer" },
  {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    // Those of other controllers sit behind a Service.
    holds: (it: LiveObject) => hasFinalizer(it, BY_BALANCER_CONTROLLER) || hasFinalizer(it, /eks\.amazonaws\.com\//),
  },
  {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    // EKS ends Auto Mode's nodes itself.
    holds: (it: LiveObject) => valueAt(it, "spec.template.spec.nodeClassRef.group") !== "eks.amazonaws.com",
  },
];

async function isRunning(kube: Kube, controller: string): Promise<boolean> {
  const labelSelector = `app.kubernetes.io/name=${controller}`;
  const all = await listAll<LiveObject>(kube, "/apis/apps/v1/deployments", { labelSelector });
  return all.some((it) => valueAt(it, "status.availableReplicas"));
}

export const HOLDER_OPERATIONS = {
  async ListHolders(kube: Kube, { cluster }: InCluster): Promise<Holder[]> {
    const found = TYPES.map(async ({ holds, ...type }) => {
      const served = await OBJECT_OPERATIONS.GetKind(kube, { cluster, ...type });
      if (!served) return [];
      const { apiVersion, kind, plural } = served;
      const all = await listAll<LiveObject>(kube, `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/${plural}`);
      return all
        .filter(holds)
        .map(({ metadata: { namespace, name, uid } }) => ({ apiVersion, kind, namespace, name, uid }));
    });
    return (await Promise.all(found)).flat();
  },

  /** Nothing comes of a refusal: the caller then sees that the object is not going, and does without its controller. */
  async DeleteHolder(kube: Kube, it: Named): Promise<void> {
    // In the foreground, a node pool stays until its node claims have gone, and those until their instances have.
    const body = {
      preconditions: { uid: it.uid },
      propagationPolicy: it.kind === "NodePool" ? "Foreground" : "Background",
    };
    await OBJECT_OPERATIONS.DeleteObject(
      (request) => kube(request.method === "DELETE" ? { ...request, body } : request),
      it,
    ).catch(passable);
  },

  /** Whether it is being deleted, and a controller is there to finish that. */
  async GetHolderIsGoing(kube: Kube, it: Named): Promise<boolean> {
    const served = await OBJECT_OPERATIONS.GetKind(kube, it);
    const live = served && (await orMissing(OBJECT_OPERATIONS.GetObject(kube, { ...it, served })));
    if (!live?.metadata.deletionTimestamp || live.metadata.uid !== it.uid) return false;
    if (it.kind === "NodePool") return isRunning(kube, "karpenter");
    // The other controllers run in the control plane.
    return !hasFinalizer(live, BY_BALANCER_CONTROLLER) || isRunning(kube, "aws-load-balancer-controller");
  },
};
