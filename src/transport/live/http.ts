// Live values as the body of an HTTP response.
import { LIVE_RESPONSE, resolveOptions } from "../../core/resolver.ts";
import { LIVE_WRITE_FAMILIES, type LiveValue, liveStreamOf, type SerializeLiveOptions } from "./writer.ts";

/** Options for `liveResponse` and `sendLive`. */
export interface LiveResponseOptions<Types = Record<string, unknown>> extends SerializeLiveOptions<Types> {
  /** Default 200, or what the response has already. */
  status?: number;
  /** More headers. */
  headers?: ConstructorParameters<typeof Headers>[0];
}

/** A socket, or a stream of HTTP/2. */
interface Connection {
  readonly destroyed?: boolean;
  on?(event: "close", listener: () => void): unknown;
}

/** What `sendLive` uses of a response of `node:http`, `node:http2` or Express. */
export interface NodeResponse {
  statusCode: number;
  readonly destroyed?: boolean;
  readonly req?: { readonly method?: string; readonly socket?: Connection | null };
  readonly stream?: Connection;
  getHeader(name: string): unknown;
  setHeader(name: string, value: string | string[]): unknown;
  write(chunk: Uint8Array): boolean;
  end(): unknown;
  destroy(): unknown;
  on(event: "drain" | "close", listener: () => void): unknown;
}

const responseOptionsOf = (options: unknown, taker: string): LiveResponseOptions =>
  resolveOptions(options as LiveResponseOptions, taker, [...LIVE_WRITE_FAMILIES, LIVE_RESPONSE]);

/** A server throws away the body of such a response, and so would drain the producers for ever. */
const STATUSES_WITHOUT_BODY: readonly number[] = [204, 205, 304];

function checkedStatus(status: number = 200): number {
  if (Number.isInteger(status) && status >= 200 && status <= 599 && !STATUSES_WITHOUT_BODY.includes(status))
    return status;
  throw new RangeError(`a live value needs a status from 200 to 599 that allows a body, not ${status}`);
}

/** Adds the headers that stop compression, caches and proxies from buffering the body, which would delay the parts. */
function headersOf(given: LiveResponseOptions["headers"], caching: string = "no-store"): Headers {
  const headers = new Headers(given);
  headers.set("cache-control", `${headers.get("cache-control") ?? caching}, no-transform`);
  headers.set("x-accel-buffering", "no");
  headers.set("x-content-type-options", "nosniff");
  if (!headers.has("content-type")) headers.set("content-type", "application/octet-stream");
  return headers;
}

/**
 * A Response whose body is `serializeLive(value)`, with the headers that let each part through as soon as it is ready.
 *
 * @throws {DataCloneError} if the root cannot be written.
 */
export function liveResponse<Types>(value: LiveValue, options?: LiveResponseOptions<Types>): Response {
  const resolved = responseOptionsOf(options, "liveResponse");
  const body = liveStreamOf(value, resolved);
  try {
    return new Response(body, { status: checkedStatus(resolved.status), headers: headersOf(resolved.headers) });
  } catch (error) {
    body.cancel(error);
    throw error;
  }
}

function setStatusAndHeaders(response: NodeResponse, { status, headers: given }: LiveResponseOptions): void {
  const statusCode = checkedStatus(status ?? response.statusCode);
  const headers = headersOf(given, response.getHeader("cache-control")?.toString());
  const cookies = [response.getHeader("set-cookie") ?? [], headers.getSetCookie()].flat() as string[];
  headers.forEach((value, name) => void response.setHeader(name, name === "set-cookie" ? cookies : value));
  response.statusCode = statusCode;
}

/** For each connection, what to call when it closes. One listener serves all, however many requests a client has sent ahead. */
const watchers: WeakMap<Connection, Set<() => void>> = /* @__PURE__ */ new WeakMap();

/** A response queued behind another on its socket gets no `close` when the client leaves, so the socket is watched. */
function watchersOf(connection: Connection): Set<() => void> {
  const known = watchers.get(connection);
  if (known !== undefined) return known;
  const added = new Set<() => void>();
  connection.on?.("close", () => {
    for (const watcher of added) watcher();
  });
  watchers.set(connection, added);
  return added;
}

/**
 * Does what `liveResponse` does, for a response of `node:http` or Express. It resolves when the response has ended or the
 * client has left, and in that case stops the producers.
 *
 * @throws {DataCloneError} if the root cannot be written. The response is then untouched, and can still carry an error.
 */
export async function sendLive<Types>(
  response: NodeResponse,
  value: LiveValue,
  options?: LiveResponseOptions<Types>,
): Promise<void> {
  const resolved = responseOptionsOf(options, "sendLive");
  const reader = liveStreamOf(value, resolved).getReader();
  const connection: Connection = response.stream ?? response.req?.socket ?? {};
  let wake: (() => void) | undefined;
  let hasStopped = false;
  function stop(): void {
    hasStopped = true;
    reader.cancel().catch(() => {});
    wake?.();
  }
  try {
    if (response.destroyed === true || connection.destroyed === true) return;
    setStatusAndHeaders(response, resolved);
    response.on("drain", () => wake?.());
    response.on("close", stop);
    watchersOf(connection).add(stop);
    // Only the signal fails the stream. The client must then see a broken connection, and not an end.
    reader.closed.catch(() => response.destroy());
    if (response.req?.method === "HEAD") stop();
    while (!hasStopped) {
      const next = await reader.read().catch(() => undefined);
      if (next === undefined) return;
      if (next.done) break;
      if (!response.write(next.value) && !hasStopped) await new Promise<void>((resolve) => (wake = resolve));
    }
    response.end();
  } finally {
    watchers.get(connection)?.delete(stop);
    stop();
  }
}
