// The API server judges each manifest that a plan would apply, so that a bad one stops the run before its first write.
import type { Input } from "../aws/calls.ts";
import { stringsIn } from "../core/data.ts";
import { type Finding, finding } from "../core/diagnostic.ts";
import type { Stage } from "../engine/diff.ts";
import { CallError } from "../engine/failure.ts";
import { BAD_MANIFEST } from "../kubernetes/client.ts";
import { CRD, isCoreKind, objectTitle, typeOf } from "../model/kinds/software.ts";
import type { Change } from "../model/plan.ts";
import { hasRef } from "../model/ref.ts";
import type { Wanted } from "../model/resource.ts";
import type { Session } from "./session.ts";

const APPLY = "kubernetes:ApplyObject";

/** Admission control, a port in use and a missing namespace are left out: the plan's own changes may alter what they say. */
const isInvalid = (message: string) =>
  BAD_MANIFEST.test(message) ||
  (/ is invalid: /.test(message) && !/denied (the )?request|already allocated/.test(message));
const IMMUTABLE = /immutable|updates to .* are forbidden|may not change once set|cannot change roleRef/;

const mayBringKinds = ({ kind, key }: Change) =>
  ["helmRelease", "addon", "capability"].includes(kind) || key.includes(CRD);

function refusalOf({ props, path }: Wanted<"kubeObject">, error: unknown): Finding[] {
  if (!(error instanceof CallError) || error.errorClass === "credentials") throw error;
  if (error.errorClass !== "refused" || !isInvalid(error.message)) return [];
  // The server may quote a whole pod template.
  const reason = error.message.replace(/^.*?SimulateApply: /, "").replace(/^(.{300}).+(.{100})$/s, "$1 … $2");
  return [
    finding("manifest-refused", {
      message: `The API server would refuse ${objectTitle(props)}: ${reason}`,
      fix: IMMUTABLE.test(error.message)
        ? "Put the old value back, or give the object a new name. Or delete it with kubectl, and apply again."
        : "Correct the manifest.",
      path,
    }),
  ];
}

export async function checkManifests({ aws }: Session, [stage]: readonly Stage[]): Promise<Finding[]> {
  if (!stage) return [];
  // A newer Kubernetes has more fields.
  if (stage.changes.some((it) => it.kind === "cluster" && it.fields.some(({ field }) => field === "version")))
    return [];
  const kindsAreSettled = !stage.changes.some(mayBringKinds);
  const judged = stage.work.map(async (work) => {
    const want = work.type === "build" ? work.want : undefined;
    const input = work.steps.find((it) => it.call === APPLY)?.input as Input<typeof APPLY> | undefined;
    if (want?.kind !== "kubeObject" || !input || stringsIn(input).some(hasRef)) return [];
    if (!kindsAreSettled && !isCoreKind(input) && typeOf(input) !== CRD) return [];
    return aws.call("kubernetes:SimulateApply", input).then(
      () => [],
      (error) => refusalOf(want, error),
    );
  });
  return (await Promise.all(judged)).flat();
}
