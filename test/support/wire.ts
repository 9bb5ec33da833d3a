import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import * as eks from "@aws-sdk/client-eks";
import { isRecord } from "../../src/core/data.ts";

export interface Reply {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: string | Buffer;
}

/** The numbers by which the SDK's schemas name a shape. */
const SHAPE = { operation: 9, number: 1, boolean: 2, list: 64 };

const resolved = (schema) => (typeof schema === "function" ? schema() : schema);

const ROUTES = Object.values(eks)
  .filter((schema) => Array.isArray(schema) && schema[0] === SHAPE.operation)
  .map(([, , operation, { http }, input]) => {
    const [, , , , names = [], members = []] = resolved(input);
    return {
      operation,
      method: http[0],
      path: new RegExp(`^${http[1].replace(/\{(\w+)\+?\}/g, "(?<$1>[^/]+)")}/?$`),
      query: names.flatMap((name, index) => {
        const [shape, traits] = Array.isArray(members[index]) ? members[index] : [];
        return traits?.httpQuery ? [{ name, shape, key: traits.httpQuery }] : [];
      }),
    };
  });

function fromQuery(shape, values: string[]) {
  if (shape === SHAPE.number) return Number(values[0]);
  if (shape === SHAPE.boolean) return values[0] === "true";
  return shape === SHAPE.list ? values : values[0];
}

/** Reads a restJson1 request by the SDK's own description of each operation. */
export function readEksRequest(method: string, url: string, body: Buffer) {
  const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
  const route = ROUTES.find((it) => it.method === method && it.path.test(pathname));
  if (!route) throw new Error(`EKS has no operation at ${method} ${pathname}`);
  const input = JSON.parse(body.toString() || "{}");
  for (const [name, value] of Object.entries(route.path.exec(pathname).groups ?? {}))
    input[name] = decodeURIComponent(value);
  for (const { name, shape, key } of route.query)
    if (searchParams.has(key)) input[name] = fromQuery(shape, searchParams.getAll(key));
  return { operation: route.operation, input };
}

/** AWS's JSON protocols send a time as seconds since the epoch. */
export function toWire(value: unknown): unknown {
  if (value instanceof Date) return value.getTime() / 1000;
  if (Array.isArray(value)) return value.map(toWire);
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toWire(item)])) : value;
}

export const jsonReply = (status: number, body: unknown, headers = {}): Reply => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(body),
});

/** An error in the protocol that the request came in. */
export function errorReply(service: string, headers: IncomingHttpHeaders, { name, message, $metadata }): Reply {
  const status = $metadata?.httpStatusCode ?? 400;
  if (!headers["content-type"]?.includes("x-www-form-urlencoded"))
    return jsonReply(status, { __type: name, message }, { "x-amzn-errortype": name });
  const error = `<Error><Code>${name}</Code><Message>${message.replace(/[<&]/g, " ")}</Message></Error>`;
  const body =
    service === "ec2" ? `<Response><Errors>${error}</Errors></Response>` : `<ErrorResponse>${error}</ErrorResponse>`;
  return { status, headers: { "content-type": "text/xml" }, body };
}
