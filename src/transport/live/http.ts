// Live values as the body of an HTTP response.
import { LIVE_RESPONSE, resolveOptions } from "../../core/resolver.ts";
import { LIVE_WRITE_FAMILIES, liveStreamOf } from "./stream.ts";
import type { SerializeLiveOptions } from "./writer.ts";

/** Options for `liveResponse` and `sendLive`. */
export interface LiveResponseOptions<Types = Record<string, unknown>> extends SerializeLiveOptions<Types> {
  /** Default 200, or what the response has already. */
  status?: number;
  /** More headers. */
  headers?: ConstructorParameters<typeof Headers>[0];
}

/** What `sendLive` uses of a response of `node:http`, `node:http2` or Express. */
export interface NodeResponse {
  statusCode: number;
  readonly destroyed?: boolean;
  readonly req?: { readonly method?: string };
  getHeader(name: string): unknown;
  setHeader(name: string, value: string | string[]): unknown;
  write(chunk: Uint8Array): boolean;
  end(): unknown;
  destroy(): unknown;
  on(event: "drain" | "close", listener: () => void): unknown;
}

/** Compression, a cache or a proxy would each hold the body back until they have much of it, unless these tell them not to. */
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
export function liveResponse<Types>(value: unknown, options?: LiveResponseOptions<Types>): Response {
  const resolved = resolveOptions(options as LiveResponseOptions, "liveResponse", [
    ...LIVE_WRITE_FAMILIES,
    LIVE_RESPONSE,
  ]);
  const body = liveStreamOf(value, resolved);
  try {
    return new Response(body, { status: resolved.status, headers: headersOf(resolved.headers) });
  } catch (error) {
    body.cancel(error);
    throw error;
  }
}

function writeHead(response: NodeResponse, { status, headers: given }: LiveResponseOptions): void {
  const headers = headersOf(given, response.getHeader("cache-control")?.toString());
  const cookies = [response.getHeader("set-cookie") ?? [], headers.getSetCookie()].flat() as string[];
  headers.forEach((value, name) => void response.setHeader(name, name === "set-cookie" ? cookies : value));
  response.statusCode = status ?? response.statusCode;
}

/**
 * Does what `liveResponse` does, for a response of `node:http` or Express. It resolves when the response has ended or the
 * client has left, and in that case stops the producers.
 *
 * @throws {DataCloneError} if the root cannot be written. The response is then untouched, and can still carry an error.
 */
export async function sendLive<Types>(
  response: NodeResponse,
  value: unknown,
  options?: LiveResponseOptions<Types>,
): Promise<void> {
  const resolved = resolveOptions(options as LiveResponseOptions, "sendLive", [...LIVE_WRITE_FAMILIES, LIVE_RESPONSE]);
  const reader = liveStreamOf(value, resolved).getReader();
  let wake: (() => void) | undefined;
  let hasStopped = false;
  function stop(): void {
    hasStopped = true;
    reader.cancel().catch(() => {});
    wake?.();
  }
  try {
    if (response.destroyed === true) return;
    writeHead(response, resolved);
    response.on("drain", () => wake?.());
    response.on("close", stop);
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
    stop();
  }
}
