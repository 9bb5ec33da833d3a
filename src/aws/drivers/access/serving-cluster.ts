import type { Cluster } from "../../../model/kinds/cluster.ts";
import type { Survey } from "../../driver.ts";

/** The live cluster, if it is in a state to hold anything. */
export async function servingCluster(survey: Survey): Promise<Cluster | undefined> {
  const [cluster] = await survey.get("cluster");
  return cluster?.attrs.endpoint && cluster.status !== "deleting" ? cluster.props : undefined;
}
