import { CRD, objectTitle, typeOf } from "../../model/kinds/software.ts";
import { type HarmRule, lossOf } from "./rule.ts";

/** By type: what goes with an object. */
const TAKES_ALONG = {
  [CRD]: "every object of that kind, whoever made it",
  Namespace: "everything in it, whoever made it",
  PersistentVolumeClaim: "its volume and the data on it, unless the reclaim policy is Retain",
  PersistentVolume: "the data on it, unless the reclaim policy is Retain",
};

type Doomed = { readonly type: string; readonly title: string };

const losses = (objects: readonly Doomed[]) =>
  Object.entries(TAKES_ALONG).map(([type, what]) => {
    const titles = objects.filter((it) => it.type === type).map((it) => it.title);
    return lossOf("data", type, titles, (list) => `Deleting ${list} also deletes ${what}.`);
  });

export const kubeObject: HarmRule<"kubeObject"> = ({ before, after }) =>
  before && !after ? losses([{ type: typeOf(before.props), title: objectTitle(before.props) }]) : [];

export const helmRelease: HarmRule<"helmRelease"> = ({ before, after }) =>
  before && !after ? losses((before.details?.objects ?? []) as Doomed[]) : [];
