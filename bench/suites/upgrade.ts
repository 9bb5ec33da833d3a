// Both reference files, three minor versions up. Restarts are the instances that EC2 started meanwhile.
import { EC2 } from "@aws-sdk/client-ec2";
import { parse } from "yaml";
import { plural } from "../../src/core/data.ts";
import { createSandbox } from "../../src/sandbox/index.ts";
import { type Bench, libraryOf, type Suite, workspace } from "../bench.ts";
import { withEndpoint } from "../endpoint.ts";
import { LARGE, RAISED_QUOTAS, REFERENCE } from "../files.ts";
import { table, time } from "../table.ts";

const MINORS = 3;
/** What the emulator's EKS takes for a step of the control plane, and to roll a group of two nodes. */
const SECONDS = { step: 600, roll: 420 };
/** For a client that rolls all groups at once, and spends no time on add-ons. */
const FLOOR_SECONDS = MINORS * SECONDS.step + SECONDS.roll;

const upgraded = (file: string) =>
  file.replace(/version: "1\.(\d+)"/, (_, minor) => `version: "1.${Number(minor) + MINORS}"`);

const filterFor = (file: string) => ({
  Filters: [{ Name: "tag:eks:cluster-name", Values: [parse(file).metadata.name] }],
});
const idsIn = ({ Reservations }): string[] => Reservations.flatMap((it) => it.Instances.map((one) => one.InstanceId));

interface Upgrade {
  readonly seconds: number;
  readonly calls: number;
  readonly nodes: number;
  readonly restarts: number;
}

/** The command line, in real time. */
const onEmulator = (bench: Bench, file: string): Promise<Upgrade> =>
  withEndpoint(bench, async (endpoint) => {
    const { keelson } = await workspace(bench, { "old.yaml": file, "new.yaml": upgraded(file) });
    const ec2 = new EC2({ endpoint: endpoint.url, region: parse(file).metadata.region });
    // moto remembers the instances that have ended.
    const count = async () => idsIn((await ec2.describeInstances(filterFor(file))) as never).length;
    const earlier = await count();
    await endpoint.measure(keelson("apply --yes -f old.yaml"));
    const before = await count();
    const { seconds, calls } = await endpoint.measure(keelson("apply --yes -f new.yaml"));
    const restarts = (await count()) - before;
    if (bench.endpoint) await endpoint.measure(keelson("destroy --yes -f new.yaml"));
    return { seconds, calls, nodes: before - earlier, restarts };
  });

/** The library, on a virtual clock, and with a Kubernetes API for the canary to ask. */
async function onSandbox(bench: Bench, file: string): Promise<Upgrade> {
  const { apply, parseConfig } = await libraryOf(bench);
  const backend = createSandbox({ quotas: RAISED_QUOTAS, faults: { latencyMs: bench.latencyMs } });
  const seen = new Set<string>();
  const look = () => {
    for (const id of Object.keys(backend.state.regions[parse(file).metadata.region].ec2.tables.instances)) seen.add(id);
  };
  await apply(parseConfig(file), { backend });
  look();
  const [nodes, began] = [seen.size, backend.clock.now()];
  backend.calls = [];
  // The sandbox forgets the instances that have ended.
  await apply(parseConfig(upgraded(file)), { backend, onEvent: (it) => it.type === "done" && look() });
  return {
    seconds: (backend.clock.now() - began) / 1000,
    calls: backend.calls.length,
    nodes,
    restarts: seen.size - nodes,
  };
}

export const upgrade: Suite = async (bench) => {
  const rows = [];
  for (const [name, file] of Object.entries({ "reference.yaml": REFERENCE, "large.yaml": LARGE })) {
    const waves = Math.ceil(Math.log2(parse(file).managedNodeGroups.length + 1));
    const row = (where: string, scale: number, { seconds, calls, nodes, restarts }: Upgrade) => [
      name,
      where,
      `${restarts} of ${plural(nodes, "node")}`,
      ...[seconds, FLOOR_SECONDS * scale, seconds - FLOOR_SECONDS * scale, (waves - 1) * SECONDS.roll * scale].map(
        time,
      ),
      calls,
    ];
    rows.push(row("Sandbox, real durations on a virtual clock", 1, await onSandbox(bench, file)));
    rows.push(row("Emulator", bench.timeScale, await onEmulator(bench, file)));
  }
  return table(["File", "On", "Restarts", "Time", "Floor", "Over the floor", "Of that, later waves", "Calls"], rows);
};
