import { scale } from "../../api/scale.ts";
import { plural } from "../../core/data.ts";
import { inAccount } from "../account.ts";
import { readOne, usageError } from "../inputs.ts";
import type { Action } from "../invocation.ts";

export const action: Action = async (invocation) => {
  const { flags, args, say, printJson } = invocation;
  const [nodeGroup = "", count = ""] = args;
  if (!/^\d+$/.test(count)) throw usageError(`${count} is not a number of nodes.`, "Give a whole number, such as 3.");
  const config = await readOne(flags);
  const result = await inAccount(invocation, (options) => scale(config, { nodeGroup, nodes: Number(count) }, options));
  const size = plural(result.to, "node");
  say.print(
    say.paint(
      result.from === result.to
        ? `${nodeGroup} has ${size} already.`
        : `${nodeGroup} goes from ${result.from} to ${size}.`,
    ),
  );
  if (flags.json) printJson(result);
  return 0;
};
