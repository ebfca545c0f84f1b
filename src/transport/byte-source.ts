// Where a reader gets its bytes from: a stream, an async iterable, or the body of a response or request.
import type { Readable } from "node:stream";
import type { BinaryInput } from "../core/options.ts";
import { isObject } from "../values/properties.ts";
import { LiveFrameType } from "./live/frames.ts";
import { type Producer, partKindOf, producerOf } from "./live/producers.ts";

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

async function startOf(response: Response): Promise<string> {
  const body = byteSourceOf(response);
  const timer = setTimeout(() => body.cancel(undefined), SHOWN_WAIT_MS);
  const decoder = new TextDecoder();
  let text = "";
  try {
    for (let next = await body.next(); !next.done; next = await body.next()) {
      text += decoder.decode((next.value as Uint8Array).subarray(0, 4 * SHOWN_CHARS), { stream: true });
      if (text.length >= SHOWN_CHARS) break;
    }
  } catch {
    // The status says more than a failure to read the body does.
  }
  clearTimeout(timer);
  body.cancel(undefined);
  return text.slice(0, SHOWN_CHARS);
}

/** The error for a response whose status is not OK. */
export async function errorOf(response: Response): Promise<Error> {
  const { status } = response;
  const message = `the server answered with status ${status}: ${JSON.stringify(await startOf(response))}`;
  return Object.assign(new Error(message), { code: "BAD_STATUS", status });
}
