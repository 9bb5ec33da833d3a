import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export interface Moto {
  readonly url: string;
  stop(): Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts the `moto_server` that is on PATH, on a free loopback port. */
export async function startMoto(env: Readonly<Record<string, string>> = {}): Promise<Moto> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = spawn("moto_server", ["-H", "127.0.0.1", "-p", String(port)], {
    stdio: "ignore",
    env: { ...process.env, ...env },
  });
  await once(server, "spawn").catch((cause) => {
    throw new Error("This test needs moto_server on PATH.", { cause });
  });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill();
    await exited;
  };

  for (const deadline = Date.now() + 120_000; server.exitCode === null && Date.now() < deadline; await sleep(100)) {
    const reply = await fetch(`${url}/moto-api/`).catch(() => undefined);
    if (reply) return { url, stop };
  }
  await stop();
  throw new Error("moto_server did not start.");
}
