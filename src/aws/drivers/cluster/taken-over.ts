import { ADOPTED_TAG } from "../../../model/ownership.ts";
import type { Survey } from "../../driver.ts";
import { ownerFilter } from "../../tags.ts";

/** Another tool made the cluster, so our tag does not find all that belongs to it. */
const madeByOthers = async (survey: Survey): Promise<boolean> =>
  (await survey.get("cluster")).some((it) => it.ownership !== "ours" || ADOPTED_TAG in it.tags);

/** For kinds that are looked for by our tag alone where that is enough. */
export const ownFilters = async (survey: Survey) =>
  (await madeByOthers(survey)) ? undefined : [ownerFilter(survey.owner)];
