import { isRead } from "../core/backend.ts";
import type { Random } from "../core/clock.ts";
import { errorClassOf } from "../engine/failure.ts";
import { onlyInAccount } from "./account-guard.ts";
import type { Aws, Patience } from "./aws.ts";
import type { Call, Input, Output, Service } from "./calls.ts";
import { type Access, type AccountClients, createClients } from "./clients.ts";
import { classify, codeOf, metadataOf } from "./errors.ts";
import { type FileTexts, redactor } from "./redactor.ts";
import { createRetrier, type RetryPolicy } from "./retries.ts";

export interface Connection extends Access, RetryPolicy {
  readonly region: string;
  /** The only account that calls may go to. */
  readonly account?: string;
  /** To share with other clusters in the account. */
  readonly clients?: AccountClients;
  /** To keep its secrets out of what AWS says. */
  readonly file?: FileTexts;
}

/** The calls that AWS deduplicates, and the field that takes the token. */
const TOKEN_FIELDS: readonly (readonly [RegExp, string])[] = [
  [
    /^ec2:Create(NatGateway|RouteTable|LaunchTemplate|LaunchTemplateVersion|VpcEndpoint|EgressOnlyInternetGateway)$/,
    "ClientToken",
  ],
  [
    /^eks:(Create|Update|AssociateEncryptionConfig|(Associate|Disassociate)IdentityProviderConfig)/,
    "clientRequestToken",
  ],
];

// Random rather than derived from a name, which would bring back a resource that has since been deleted.
const newToken = (random: Random) =>
  Array.from({ length: 5 }, () =>
    Math.floor(random() * 2 ** 32)
      .toString(16)
      .padStart(8, "0"),
  ).join("");

const PAGE_FIELDS = [
  ["NextToken", "NextToken"],
  ["nextToken", "nextToken"],
  ["NextMarker", "Marker"],
  ["Marker", "Marker"],
] as const;

function nextPage(page: Record<string, unknown>): object | undefined {
  const [from, to] = PAGE_FIELDS.find(([field]) => page[field]) ?? [];
  return from && to && page.IsTruncated !== false ? { [to]: page[from] } : undefined;
}

export function connect(connection: Connection): Aws {
  const { region, account, emit, file = {} } = connection;
  const clients = connection.clients ?? createClients(connection);
  const { clock, random, backend, pacer, share, inRegion } = account ? clients.inAccount(account) : clients;
  const { credentials, send: sendToAws } = inRegion(region);
  const redacted = redactor(file);
  const retrying = createRetrier(clock, random, connection);
  let kubernetes: Promise<(operation: string, input: unknown) => Promise<unknown>> | undefined;

  async function once(call: string, input: unknown, attempt: number): Promise<unknown> {
    const [service, operation] = call.split(":") as [Service | "kubernetes", string];
    const began = clock.now();
    const report = (reply: unknown, error?: string) =>
      emit?.({
        type: "call",
        call,
        attempt,
        milliseconds: clock.now() - began,
        requestId: metadataOf(reply).requestId,
        error,
      });
    try {
      if (service === "kubernetes")
        kubernetes ??= import("./kubernetes.ts").then((it) => it.kubernetesCaller(aws, connection.signal));
      const output = await (service === "kubernetes"
        ? (await kubernetes)?.(operation, input)
        : sendToAws(service, operation, input));
      report(output);
      return redacted.reply(input, output);
    } catch (error) {
      report(error, errorClassOf(error) ?? codeOf(error));
      throw redacted.error(input, classify(call, error));
    }
  }

  async function persistently<C extends Call>(name: C, given: Input<C>, patience?: Patience): Promise<Output<C>> {
    const tokenField = TOKEN_FIELDS.find(([calls]) => calls.test(name))?.[1];
    const input = tokenField ? { [tokenField]: newToken(random), ...(given as object) } : given;
    return (await retrying({
      call: name,
      repeatable: isRead(name) || tokenField !== undefined,
      most: patience?.attempts,
      pace: (send) => pacer(region, name, send),
      send: (attempt) => once(name, input, attempt),
    })) as Output<C>;
  }

  const anywhere: Aws["call"] = (name, input, patience) =>
    share(region, name, input, () => persistently(name, input, patience));
  const call = account ? onlyInAccount(account, anywhere) : anywhere;

  const find: Aws["find"] = (name, input) =>
    call(name, input).catch((error) => (errorClassOf(error) === "missing" ? undefined : Promise.reject(error)));

  const aws: Aws = {
    region,
    clock,
    random,
    backend,
    credentials,
    inRegion: (other) => (other === region ? aws : connect({ ...connection, region: other, clients })),
    call,
    find,
    async list<C extends Call, T>(name: C, input: Input<C>, items: (page: Output<C>) => readonly T[] | undefined) {
      const pages: (readonly T[])[] = [];
      // A page can be empty and still have a successor. Only the first may be missing, or a part would pass for the whole.
      for (let page = await find(name, input); page; ) {
        pages.push(items(page) ?? []);
        const next = nextPage(page as Record<string, unknown>);
        page = next ? await call(name, { ...(input as object), ...next } as Input<C>) : undefined;
      }
      return pages.flat() as T[];
    },
  };
  return aws;
}
