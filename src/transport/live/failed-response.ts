// The error that `deserializeLive` gives for a Response whose status is not OK.
import { copyOf, joined } from "../../bytes/memory.ts";
import type { ChunkReader } from "../../bytes/streams.ts";
import { opensLive } from "./frames.ts";

/** How much of a failed response is shown, and how long that may take to arrive. */
const EXCERPT_CHARS = 200;
const EXCERPT_BYTES = 4 * EXCERPT_CHARS;
const BODY_WAIT_MS = 1000;
/** How much of a failed response is read if its body is a live value. */
const MAX_FAILED_VALUE_BYTES = 0x100_0000;

/**
 * As much of a failed response as is wanted and comes in time. The rest is cancelled, since a program that only reports the
 * error would otherwise leave the connection open, and the server at work.
 */
async function readStart(body: ChunkReader): Promise<Uint8Array<ArrayBuffer>> {
  const timer = setTimeout(() => body.cancel(), BODY_WAIT_MS);
  const chunks: Uint8Array[] = [];
  try {
    for (let length = 0, wanted = EXCERPT_BYTES; length < wanted; ) {
      const { done, value } = await body.next();
      if (done) break;
      chunks.push(copyOf(value as Uint8Array));
      length += chunks[chunks.length - 1].length;
      if (wanted === EXCERPT_BYTES && opensLive(joined(chunks))) wanted = MAX_FAILED_VALUE_BYTES;
    }
  } catch {
    // The status says more than a failure to read the body does.
  }
  clearTimeout(timer);
  body.cancel();
  return joined(chunks);
}

/** The Error for a failed response. It quotes the body, or has it as `value` if it is live, read with `readRoot`. */
export async function badStatusError(
  status: number,
  body: ChunkReader,
  readRoot: (bytes: ChunkReader) => Promise<unknown>,
): Promise<Error> {
  const errorWith = (detail: string, fields?: object): Error =>
    Object.assign(
      new Error(`the server answered with status ${status}${detail}`),
      { code: "BAD_STATUS", status },
      fields,
    );
  const start = await readStart(body);
  if (!opensLive(start)) {
    const text = new TextDecoder().decode(start.subarray(0, EXCERPT_BYTES));
    return errorWith(`: ${JSON.stringify(text.slice(0, EXCERPT_CHARS))}`);
  }
  const results = [{ value: start }];
  return readRoot({ next: async () => results.shift() ?? { done: true }, cancel(): void {} }).then(
    (value) => errorWith(": see this error's value", { value }),
    (cause) => errorWith(", and a value that cannot be read", { cause }),
  );
}
