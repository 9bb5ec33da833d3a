// Writes the files that follow from the definition of the cluster file in src/config/schema.
import { writeFileSync } from "node:fs";
import { generatedFiles } from "./generate/files.ts";

for (const [path, text] of Object.entries(generatedFiles())) {
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
