import { objectTitle, TAKES_ALONG, typeOf } from "../../model/kinds/software.ts";
import { type HarmRule, lossOf } from "./rule.ts";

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
