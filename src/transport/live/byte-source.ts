// Where a reader gets its bytes from: a stream, an async iterable, or the body of a response or request.
import type { Readable } from "node:stream";
import { copyOf, joined } from "../../bytes/memory.ts";
import type { BinaryInput } from "../../core/options.ts";
import { isObject } from "../../values/properties.ts";
import { LiveFrameType, opensLive } from "./frames.ts";
import { type Producer, partKindOf, producerOf } from "./producers.ts";

/** How much of a failed response is shown, and how long that may take to arrive. */
const SHOWN_CHARS = 200;
const SHOWN_BYTES = 4 * SHOWN_CHARS;
const SHOWN_WAIT_MS = 1000;
/** How much of one is read if it is a live value. */
const MAX_FAILED_VALUE_BYTES = 0x100_0000;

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

/**
 * As much of a failed response as is wanted and comes in time. The rest is cancelled, since a program that only reports the
 * error would otherwise leave the connection open, and the server at work.
 */
async function startOf(response: Response): Promise<Uint8Array<ArrayBuffer>> {
  const body = byteSourceOf(response);
  const timer = setTimeout(() => body.cancel(undefined), SHOWN_WAIT_MS);
  const chunks: Uint8Array[] = [];
  try {
    for (let length = 0, wanted = SHOWN_BYTES; length < wanted; ) {
      const { done, value } = await body.next();
      if (done) break;
      chunks.push(copyOf(value as Uint8Array));
      length += chunks[chunks.length - 1].length;
      if (wanted === SHOWN_BYTES && opensLive(joined(chunks))) wanted = MAX_FAILED_VALUE_BYTES;
    }
  } catch {
    // The status says more than a failure to read the body does.
  }
  clearTimeout(timer);
  body.cancel(undefined);
  return joined(chunks);
}

/** The error for a response whose status is not OK. If its body is a live value, `rootOf` reads that. */
export async function errorOf(
  response: Response,
  rootOf: (bytes: Producer<BinaryInput>) => Promise<unknown>,
): Promise<Error> {
  const { status } = response;
  const errorWith = (detail: string, fields?: object): Error =>
    Object.assign(
      new Error(`the server answered with status ${status}${detail}`),
      { code: "BAD_STATUS", status },
      fields,
    );
  const start = await startOf(response);
  if (!opensLive(start))
    return errorWith(
      `: ${JSON.stringify(new TextDecoder().decode(start.subarray(0, SHOWN_BYTES)).slice(0, SHOWN_CHARS))}`,
    );
  const results = [{ value: start }];
  return rootOf({ next: async () => results.shift() ?? { done: true }, cancel(): void {} }).then(
    (value) => errorWith(": see this error's value", { value }),
    (cause) => errorWith(", and a value that cannot be read", { cause }),
  );
}
