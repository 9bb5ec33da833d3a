// Bundles keelson into dist/, or the folder given: code, type declarations, and the licences of the packages that the bundle holds.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "tsdown";

const outDir = process.argv[2] ?? "dist";
const LIBRARIES = { index: "api/index", sandbox: "api/sandbox", pulumi: "pulumi/index" };
const entries = (path: (module: string) => string) =>
  Object.fromEntries(Object.entries(LIBRARIES).map(([name, module]) => [name, path(module)]));

const shared = {
  config: false,
  outDir,
  platform: "node",
  target: "node20",
  fixedExtension: false,
  logLevel: "error",
} as const;
const bundled = new Set<string>();

async function bundleCode() {
  await build({
    ...shared,
    entry: {
      keelson: "src/cli/main.ts",
      provider: "src/provider/index.ts",
      ...entries((module) => `src/${module}.ts`),
    },
    dts: false,
    // The components must use the one copy of Pulumi that the user's program has.
    deps: { onlyBundle: false, neverBundle: [/^@pulumi\//] },
    // ES modules shake down to what keelson uses, and CommonJS builds do not. That of yaml also reads the
    // environment for every token.
    inputOptions: {
      resolve: { mainFields: ["module", "main"], alias: { yaml: resolve("node_modules/yaml/browser/index.js") } },
    },
    // Names stay, for the stack traces of --debug.
    minify: { mangle: false },
    outputOptions: { chunkFileNames: "chunks/[name]-[hash].js" },
    plugins: [
      {
        name: "note-packages",
        renderChunk(_code, { moduleIds }) {
          for (const id of moduleIds) bundled.add(/^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? "");
        },
      },
    ],
  });
}

/** One file for each entry, holding only what that entry exports, so that users need none of our dependencies. */
async function bundleTypes() {
  const folder = mkdtempSync(join(outDir, "types-"));
  const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--noCheck", "--rootDir", "src"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags, "--outDir", folder], {
    stdio: "inherit",
  });
  await build({
    ...shared,
    entry: entries((module) => join(folder, `${module}.d.ts`)),
    clean: false,
    dts: { dtsInput: true, emitDtsOnly: true, oxc: true },
    deps: { neverBundle: [/^[^./]/] },
    treeshake: { moduleSideEffects: false },
  });
  rmSync(folder, { recursive: true });
}

function writeLicences() {
  const byText = new Map<string, string[]>();
  for (const folder of [...bundled].filter(Boolean).sort()) {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((it) => /^licen[cs]e/i.test(it));
    const text = file ? readFileSync(join(folder, file), "utf8").trim() : `Licensed under ${license}.`;
    byText.set(text, [...(byText.get(text) ?? []), `${name} ${version} (${license})`]);
  }
  const sections = [...byText].map(([text, packages]) => `${packages.join("\n")}\n\n${text}\n`);
  writeFileSync(join(outDir, "THIRD-PARTY-LICENSES.txt"), sections.join(`\n${"-".repeat(78)}\n\n`));
}

await bundleCode();
// It may be outside this package, where nothing else says that these are ES modules.
if (process.argv[2]) writeFileSync(join(outDir, "package.json"), '{ "type": "module" }');
await bundleTypes();
writeLicences();
