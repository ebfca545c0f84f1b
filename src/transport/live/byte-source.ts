// Where a reader gets its bytes from: a stream, an async iterable, or the body of a response or request.
import type { Readable } from "node:stream";
import { joined } from "../../bytes/memory.ts";
import type { BinaryInput } from "../../core/options.ts";
import { isObject } from "../../values/properties.ts";
import { LiveFrameType, opensLive } from "./frames.ts";
import { type Producer, partKindOf, producerOf } from "./producers.ts";

/** How much of a failed response is shown, and how long that may take to arrive. */
const SHOWN_CHARS = 200;
const SHOWN_WAIT_MS = 1000;

const hasBody = (source: unknown): source is Response => isObject(source) && "bodyUsed" in source;

/** Destroying the request that a `node:http` server has got would also destroy the socket, on which it has yet to answer. */
function requestProducer(request: Readable): Producer {
  const iterator = request.iterator({ destroyOnReturn: false });
  const discardRest = (): unknown => request.resume();
  return { next: () => iterator.next(), cancel: () => void iterator.return?.().then(discardRest, discardRest) };
}

export function byteSourceOf(given: unknown): Producer<BinaryInput> {
  const source = hasBody(given) ? (given.body ?? new Blob([]).stream()) : given;
  const kind = isObject(source) ? partKindOf(source) : undefined;
  if (kind === undefined || kind === LiveFrameType.Promise)
    throw new TypeError("the source must be a Response, a ReadableStream or an async iterable of bytes");
  const { method, iterator } = source as Readable & { method?: unknown };
  const isRequest = typeof method === "string" && typeof iterator === "function";
  return (
    isRequest ? requestProducer(source as Readable) : producerOf(source as object, kind)
  ) as Producer<BinaryInput>;
}

export function isFailedResponse(source: unknown): source is Response {
  return hasBody(source) && source.ok === false;
}

/** The first bytes of a body: enough to show, or to tell that it is a live stream. */
async function startOf(body: Producer<BinaryInput>): Promise<Uint8Array> {
  const timer = setTimeout(() => body.cancel(undefined), SHOWN_WAIT_MS);
  let start: Uint8Array = new Uint8Array(0);
  try {
    while (start.length < 4 * SHOWN_CHARS && !opensLive(start)) {
      const { done, value } = await body.next();
      if (done) break;
      start = joined([start, value as Uint8Array]);
    }
  } catch {
    // The status says more than a failure to read the body does.
  }
  clearTimeout(timer);
  return start;
}

/** The error for a response whose status is not OK. If its body is a live value, `rootOf` reads that. */
export async function errorOf(
  response: Response,
  rootOf: (bytes: Producer<BinaryInput>) => Promise<unknown>,
  signal: AbortSignal | undefined,
): Promise<Error> {
  const { status } = response;
  const errorWith = (detail: string, fields?: object): Error =>
    Object.assign(
      new Error(`the server answered with status ${status}${detail}`),
      { code: "BAD_STATUS", status },
      fields,
    );
  const body = byteSourceOf(response);
  const start = await startOf(body);
  if (!opensLive(start)) {
    body.cancel(undefined);
    const text = new TextDecoder().decode(start.slice(0, 4 * SHOWN_CHARS));
    return errorWith(`: ${JSON.stringify(text.slice(0, SHOWN_CHARS))}`);
  }
  const unread = [Promise.resolve({ value: start })];
  try {
    const value = await rootOf({ next: () => unread.pop() ?? body.next(), cancel: (reason) => body.cancel(reason) });
    return errorWith(": see this error's value", { value });
  } catch (cause) {
    signal?.throwIfAborted();
    return errorWith(", and a value that cannot be read", { cause });
  }
}
