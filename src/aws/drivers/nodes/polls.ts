import type { Progress, StepTarget, Until } from "../../../engine/step.ts";
import type { GroupKind } from "../../../model/kinds.ts";
import type { Aws } from "../../aws.ts";
import { noteProgress, proofProgress } from "./canary.ts";
import { drainProgress } from "./drain.ts";
import { reliefProgress } from "./relief.ts";

/** What both kinds of group wait for in the same way. */
export const NODE_POLLS: { readonly [U in Until]?: (aws: Aws, subject: StepTarget<GroupKind>) => Promise<Progress> } = {
  relieved: reliefProgress,
  drained: drainProgress,
  noted: noteProgress,
  proven: proofProgress,
};
