// OpenTofu applies keelson's own Terraform export, so both tools manage the same resources.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startTofu } from "../../test/independent/support/tofu.ts";
import { type Bench, type Suite, workspace } from "../bench.ts";
import { type Endpoint, withEndpoint } from "../endpoint.ts";
import { LARGE, REFERENCE } from "../files.ts";
import { measure, type Sample, typical } from "../measure.ts";
import { figures, ratio, table, time } from "../table.ts";

/** What the emulator's EKS takes, whatever the client: the cluster and then its nodes, or the reverse. */
const FLOOR_SECONDS = { apply: 540 + 120, destroy: 180 + 240 };

type Tofu = Awaited<ReturnType<typeof startTofu>>;

/** moto drops the description of a rule whose peer is a group and refuses OpenTofu's repair, so no plan would be empty. */
const undescribed = (hcl: string) =>
  hcl.replace(/^resource "aws_vpc_security_group_ingress_rule"[\s\S]*?^}/gm, (rule) =>
    rule.replace(/^ *description .*\n/m, ""),
  );

/** Both tools, on one file. A plan must end with `exit`: 2 for changes, 0 for none. */
async function toolsFor(bench: Bench, tofu: Tofu, endpoint: Endpoint, file: string) {
  const { cwd, keelson } = await workspace(bench, { "cluster.yaml": file });
  await measure(keelson("export -f cluster.yaml --format terraform --out hcl"));
  const hcl = readdirSync(join(cwd, "hcl")).map((name) => [
    name,
    undescribed(readFileSync(join(cwd, "hcl", name), "utf8")),
  ]);
  const { folder, env } = await tofu.root(Object.fromEntries(hcl), endpoint.url);
  const ours = (line: string, exit?: number) => endpoint.measure(keelson(`${line} -f cluster.yaml`, exit));
  const theirs = (line: string, exit?: number) =>
    endpoint.measure({ argv: ["tofu", ...line.split(" ")], cwd: folder, env, exit });
  // moto loads each service when it is first called, which is neither tool's time.
  await ours("plan");
  return {
    keelson: {
      plan: (exit: number) => typical(() => ours("plan --detailed-exitcode", exit)),
      apply: () => ours("apply --yes"),
      destroy: () => ours("destroy --yes"),
    },
    opentofu: {
      plan: (exit: number) => typical(() => theirs("plan -detailed-exitcode", exit)),
      apply: (parallelism = 10) => theirs(`apply -auto-approve -parallelism=${parallelism}`),
      destroy: () => theirs("destroy -auto-approve"),
    },
  };
}

type ToolName = "keelson" | "opentofu";

/** One tool, on a cluster with a name of its own: moto keeps the tags of a deleted log group. */
const alone = async (bench: Bench, tofu: Tofu, endpoint: Endpoint, name: ToolName, file = REFERENCE) =>
  (await toolsFor(bench, tofu, endpoint, file.replace(/name: \w+,/, `name: ${name},`)))[name];

type Tool = Awaited<ReturnType<typeof alone>>;

async function withTofu<T>(work: (tofu: Tofu) => Promise<T>): Promise<T> {
  const tofu = await startTofu();
  return work(tofu).finally(tofu.close);
}

async function lifecycle(tool: Tool, endpoint: Endpoint, timeScale: number): Promise<Record<string, Sample>> {
  const cold = await tool.plan(2);
  const apply = await tool.apply();
  const idle = await tool.plan(0);
  endpoint.throttle = 0.2;
  const throttled = await tool.plan(0);
  endpoint.throttle = 0;
  return {
    "Cold plan": cold,
    [`Apply (floor ${time(FLOOR_SECONDS.apply * timeScale)})`]: apply,
    "No-change plan": idle,
    "No-change plan, 20% of calls throttled": throttled,
    [`Destroy (floor ${time(FLOOR_SECONDS.destroy * timeScale)})`]: await tool.destroy(),
  };
}

const compared = (rows: readonly (readonly [work: string, ours: Sample, theirs: Sample])[]) =>
  table(
    ["Work", "keelson", "OpenTofu", "Time", "Calls", "Memory"],
    rows.map(([work, ours, theirs]) => [
      work,
      figures(ours),
      figures(theirs),
      ...["seconds", "calls", "mebibytes"].map((it) => ratio(theirs[it], ours[it])),
    ]),
  );

export const reference: Suite = (bench) =>
  withTofu((tofu) =>
    withEndpoint(bench, async (endpoint) => {
      const run = async (name: ToolName) =>
        lifecycle(await alone(bench, tofu, endpoint, name), endpoint, bench.timeScale);
      const [ours, theirs] = [await run("keelson"), await run("opentofu")];
      return compared(Object.keys(ours).map((work) => [work, ours[work], theirs[work]]));
    }),
  );

export const large: Suite = (bench) =>
  withTofu((tofu) =>
    withEndpoint(bench, async (endpoint) => {
      const ours = await alone(bench, tofu, endpoint, "keelson", LARGE);
      const theirs = await alone(bench, tofu, endpoint, "opentofu", LARGE);
      const cold = [await ours.plan(2), await theirs.plan(2)] as const;
      await Promise.all([ours.apply(), theirs.apply(100)]);
      const idle = [await ours.plan(0), await theirs.plan(0)] as const;
      if (bench.endpoint) await Promise.all([ours.destroy(), theirs.destroy()]);
      return compared([
        ["Cold plan", ...cold],
        ["No-change plan", ...idle],
      ]);
    }),
  );

/** The tools mostly wait here, so they run at once, each on an emulator of its own. */
export const realTime: Suite = (bench) =>
  withTofu(async (tofu) => {
    const run = (name: ToolName) =>
      withEndpoint({ ...bench, timeScale: 1 }, async (endpoint) => {
        const tool = await alone(bench, tofu, endpoint, name);
        return { apply: await tool.apply(), destroy: await tool.destroy() };
      });
    const both = await Promise.all([run("keelson"), run("opentofu")]);
    return table(
      ["Work", "Floor", "keelson", "Over the floor", "OpenTofu", "Over the floor"],
      Object.entries(FLOOR_SECONDS).map(([work, floor]) => [
        `\`${work}\``,
        `${floor} s`,
        ...both.flatMap((it) => [figures(it[work]), time(it[work].seconds - floor)]),
      ]),
    );
  });
