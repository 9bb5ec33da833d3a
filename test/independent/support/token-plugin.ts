// Stands where `keelson` does in a kubeconfig.
import { parseArgs } from "node:util";
import { token } from "../../../src/api/token.ts";

const options = { name: { type: "string" }, region: { type: "string" } } as const;
const { name = "", region = "" } = parseArgs({ options, allowPositionals: true }).values;
process.stdout.write(JSON.stringify(await token({ cluster: name, region })));
