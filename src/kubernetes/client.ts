import type { KubeReply, KubeRequest } from "../core/backend.ts";
import { type Clock, MINUTE, SECOND } from "../core/clock.ts";
import { isRecord } from "../core/data.ts";
import { KeelsonError, messageOf } from "../core/error.ts";
import { CallError, type ErrorClass } from "../engine/failure.ts";
import type { Kube } from "./objects.ts";

/** A new access entry takes a few seconds to reach the API server. */
const ACCESS_DELAYS = [1, 2, 4, 8].map((seconds) => seconds * SECOND);
/** What was learnt about a server is trusted this long: its endpoint may be opened, or the cluster made again. */
const MEMORY = MINUTE;
const LOST_REPLY = /^(ECONNRESET|EPIPE)$/;
/** The server reports a manifest's unknown or mistyped field as an error of its own, with status 500. */
export const BAD_MANIFEST = /failed to (create typed patch|convert new) object/;

export type Exchange = (request: KubeRequest) => Promise<KubeReply>;

interface Connection {
  readonly since: number;
  readonly exchange: Promise<Exchange>;
  /** Why it could not be reached. */
  down?: unknown;
  /** Waiting for access did not help. */
  denied?: boolean;
}

function classOfStatus(status: number, reason: unknown, message: unknown): ErrorClass {
  if (status === 404) return "missing";
  if (status === 409) return reason === "AlreadyExists" ? "exists" : "busy";
  if (status === 429) return "throttled";
  // A namespace that is being deleted forbids all creation, evictions included.
  if (status === 403 && /because it is being terminated/.test(String(message))) return "busy";
  if (status === 401 || status === 403) return "denied";
  if (BAD_MANIFEST.test(String(message))) return "refused";
  return status >= 500 ? "uncertain" : "refused";
}

function refusal(call: string, cluster: string, { status, body }: KubeReply): CallError {
  const { reason, message = `status ${status}` } = isRecord(body) ? body : {};
  const errorClass = classOfStatus(status, reason, message);
  const fix =
    errorClass === "denied"
      ? "Give your IAM role or user an entry with AmazonEKSClusterAdminPolicy under accessConfig.accessEntries, or run as one that has access."
      : undefined;
  return new CallError(call, errorClass, `The Kubernetes API of ${cluster} refused ${call}: ${message}`, { fix });
}

const unreachable = (call: string, cluster: string, cause: unknown) =>
  new CallError(call, "unreachable", `The Kubernetes API of ${cluster} cannot be reached: ${messageOf(cause)}.`, {
    fix: /certificate/i.test(messageOf(cause))
      ? "Its certificate must come from the cluster's own authority. If a proxy inspects TLS, add the endpoint to NO_PROXY."
      : "Run again from a network that reaches the endpoint: inside the VPC, or from an address in vpc.publicAccessCIDRs.",
    cause,
  });

/** Gives the way to one cluster's API server, for one call. `open` finds the server and signs requests to it. */
export function connector(
  open: (cluster: string, call: string) => Promise<Exchange>,
  clock: Clock,
): (cluster: string, call: string, purpose: "read" | "write") => Kube {
  const connections = new Map<string, Connection>();

  function connect(cluster: string, call: string): Connection {
    const known = connections.get(cluster);
    if (known && clock.now() - known.since < MEMORY) return known;
    const connection = { since: clock.now(), exchange: open(cluster, call) };
    connections.set(cluster, connection);
    connection.exchange.catch(() => connections.delete(cluster));
    return connection;
  }

  async function exchange(cluster: string, call: string, connection: Connection, request: KubeRequest) {
    const ask = await connection.exchange;
    if (connection.down) throw unreachable(call, cluster, connection.down);
    try {
      return await ask(request);
    } catch (cause) {
      if (cause instanceof KeelsonError) throw cause;
      const code = isRecord(cause) ? cause.code : undefined;
      if (typeof code !== "string") throw cause;
      if (LOST_REPLY.test(code)) {
        throw new CallError(call, "uncertain", `The reply to ${call} was lost: ${messageOf(cause)}.`, { cause });
      }
      // A name that does not resolve fails at once, and may resolve a second later.
      if (!/^(ENOTFOUND|EAI_AGAIN|ENETUNREACH)$/.test(code)) connection.down = cause;
      throw unreachable(call, cluster, cause);
    }
  }

  return (cluster, call, purpose) =>
    async <T>(request: KubeRequest) => {
      const connection = connect(cluster, call);
      const delays = [...ACCESS_DELAYS];
      for (;;) {
        const reply = await exchange(cluster, call, connection, request);
        if (reply.status >= 200 && reply.status < 300) return reply.body as T;
        const error = refusal(call, cluster, reply);
        // Reads do not wait: a plan has granted nobody any access.
        if (error.errorClass !== "denied" || connection.denied || purpose === "read") throw error;
        const delay = delays.shift();
        if (delay === undefined) {
          connection.denied = true;
          throw error;
        }
        await clock.sleep(delay);
      }
    };
}
