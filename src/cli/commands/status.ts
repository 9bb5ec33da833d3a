import { status } from "../../api/status.ts";
import type { ClusterStatus } from "../../model/status.ts";
import { fleet } from "../../planning/fleet.ts";
import { inAccount, regionOf } from "../account.ts";
import { readAll, usageError } from "../inputs.ts";
import type { Invocation, RunCommand } from "../invocation.ts";
import { renderError } from "../render/findings.ts";
import { fleetJson } from "../render/fleet.ts";
import { asMarkdown, asText, type Page } from "../render/page.ts";
import { fleetPage, healthWord, statusPage } from "../render/status.ts";

const EXIT_CODES = { healthy: 0, unhealthy: 2, unknown: 1 };

function show({ flags, out, printJson }: Invocation, json: object, page: Page): void {
  if (flags.json) printJson(json);
  else out.print(flags.format === "markdown" ? asMarkdown(page) : asText(page, out.paint, out.stream.columns));
}

export const action: RunCommand = async (invocation) => {
  const { flags, err } = invocation;
  const one = async (target: Parameters<typeof status>[0]) => {
    const it = await inAccount(invocation, (options) => status(target, options));
    show(invocation, it, statusPage(it));
    return EXIT_CODES[healthWord(it)];
  };
  const fix = "Give either -f and a ClusterConfig, or --name and --region.";
  if (flags.file && (flags.name || flags.region)) throw usageError("The cluster is named twice.", fix);
  if (flags.name) return one({ name: flags.name, region: await regionOf(flags) });
  if (!flags.file) throw usageError("No cluster was named.", fix);
  const { configs, unreadable, isFleet } = await readAll(flags);
  if (configs[0] && !isFleet) return one(configs[0]);

  // A folder may also hold standalone firewalls, which have no status.
  const clusters = configs.filter((it) => it.cluster);
  if (!clusters.length && !unreadable.length) throw usageError("None of these files holds a cluster.", fix);
  const results = await inAccount(invocation, (options) => fleet(clusters, status, options));
  const known: ClusterStatus[] = results.flatMap((it) => it.value ?? []);
  const failed = [
    ...results.flatMap(({ config, error }) => (error ? { file: config.file, error } : [])),
    ...unreadable,
  ];
  for (const { file, error } of failed)
    err.print(err.paint(file, "bold"), renderError(error, err.paint, flags.debug), "");
  show(
    invocation,
    fleetJson(results, unreadable, (it) => it),
    fleetPage(known, failed),
  );
  const codes = known.map((it) => EXIT_CODES[healthWord(it)]);
  return failed.length || codes.includes(1) ? 1 : Math.max(...codes);
};
