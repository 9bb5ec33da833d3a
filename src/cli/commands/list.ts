import { listClusters } from "../../api/list.ts";
import { inAccount, regionOf } from "../account.ts";
import type { RunCommand } from "../invocation.ts";
import { renderTable } from "../render/page.ts";

const HEADINGS = ["NAME", "STATUS", "VERSION", "SUPPORT", "STANDARD ENDS", "EXTENDED ENDS", "OWNER"];

export const action: RunCommand = async (invocation) => {
  const { flags, out, printJson } = invocation;
  const region = await regionOf(flags);
  const clusters = await inAccount(invocation, (options) => listClusters({ region }, options));
  const rows = clusters.map((it) => ({
    cells: [it.name, it.status, it.version, it.support, it.standardSupportEnds, it.extendedSupportEnds, it.owner],
  }));
  if (flags.json) printJson({ region, clusters });
  else if (rows.length) out.print(renderTable(HEADINGS, rows, out.paint));
  else out.print(`There are no clusters in ${region}.`);
  return 0;
};
