// What the drivers of releases and applied objects share.
import { CallError } from "../../../engine/failure.ts";
import type { LiveObject, ObjectType, Served } from "../../../kubernetes/apply.ts";
import { KUBERNETES_TAG } from "../../../model/kinds/kubernetes.ts";
import { CRD, type ObjectAddress, WITH_SOFTWARE } from "../../../model/kinds/software.ts";
import type { Survey } from "../../driver.ts";
import { canAsk } from "./reach.ts";

/** What `read` finds, if the file or the cluster has software. */
export async function ifSoftware<T>(survey: Survey, what: string, read: () => Promise<T[]>): Promise<T[]> {
  const [cluster] = await survey.get("cluster");
  const isWanted = Boolean(survey.software?.length);
  if (!(isWanted || cluster?.tags[KUBERNETES_TAG] === WITH_SOFTWARE) || !(await canAsk(survey))) return [];
  return read().catch((error) => {
    // With none in the file, finding none would take the tag off the cluster, and they would never be looked for again.
    if (!(isWanted || survey.thorough) || !(error instanceof CallError) || error.errorClass !== "denied") throw error;
    survey.report("kubernetes-unreachable", {
      message: `${error.message} ${what} could not be read, so those in the file are planned as new.`,
      fix: "Use a role that may read them and Secrets, as AmazonEKSAdminViewPolicy allows.",
    });
    return [];
  });
}

const readKind = ({ aws, owner }: Survey, apiVersion: string, kind: string) =>
  aws.call("kubernetes:GetKind", { cluster: owner.name, apiVersion, kind });

export const servedAs = (survey: Survey, { apiVersion, kind }: ObjectType) => survey.once(readKind, apiVersion, kind);

export const crdIdOf = ({ plural, apiVersion }: Served): string => `${CRD}/${plural}.${apiVersion.split("/")[0]}`;

export async function readObject(survey: Survey, address: ObjectAddress): Promise<LiveObject | undefined> {
  const served = await servedAs(survey, address);
  const { namespace, name } = address;
  return served && survey.aws.find("kubernetes:GetObject", { cluster: survey.owner.name, served, namespace, name });
}
