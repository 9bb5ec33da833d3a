import { abridged } from "../../../core/data.ts";
import { CallError } from "../../../engine/failure.ts";
import type { Survey } from "../../driver.ts";
import { present } from "../network/filters.ts";

/** EKS refuses to delete a cluster that has capabilities, and by then its nodes would have gone. */
export async function reportCapabilities({ aws, owner, report }: Survey): Promise<void> {
  const all = await aws
    .list("eks:ListCapabilities", { clusterName: owner.name }, (page) => page.capabilities)
    .catch((error) => {
      // Not every region has them, and what is denied never blocks.
      if (error instanceof CallError) return [];
      throw error;
    });
  if (!all.length) return;
  report("not-ours", {
    message: `EKS cannot delete the cluster while it has capabilities, which keelson does not manage: ${abridged(present(all.map((it) => it.capabilityName)))}.`,
    fix: "Delete them with `aws eks delete-capability`, and destroy again.",
  });
}
