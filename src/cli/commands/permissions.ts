import { type PermissionsOptions, permissions } from "../../api/permissions.ts";
import { readOne } from "../inputs.ts";
import type { RunCommand } from "../invocation.ts";
import { renderFindings } from "../render/findings.ts";

export const action: RunCommand<PermissionsOptions> = async ({ flags, err, printJson }) => {
  const { policy, findings } = await permissions(await readOne(flags), { for: flags.for, adopted: flags.adopted });
  err.print(renderFindings(findings, err.paint));
  printJson(policy);
  return 0;
};
