// Writes the files that follow from the definition of the cluster file in src/config/schema, and the picture.
import { writeFileSync } from "node:fs";
import { generatedFiles } from "./generate/files.ts";
import { examplePicture } from "./generate/picture.ts";

for (const [path, text] of Object.entries({ ...generatedFiles(), "docs/diagram.svg": await examplePicture() })) {
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
