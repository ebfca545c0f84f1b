import { Buffer } from "node:buffer";
import { Chunks } from "../../bytes/chunks.ts";
import { merged } from "../../core/options.ts";
import { PROGRESS, resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { RICH_READ_FAMILIES } from "../../rich/read-options.ts";
import { type FromStreamOptions, valueFrom } from "../../rich/streams.ts";
import { type ByteSource, openToRead } from "../log/file.ts";
import { FILE_MAGIC, looksSaved, payloadIn, SECTION_BYTES } from "./sections.ts";

/** Options for `load`, which also takes those of rich mode. There is no limit on the size unless `maxBytes` is given. */
export interface LoadOptions<Types = Record<string, unknown>> extends FromStreamOptions<Types> {
  /** Hears how many bytes of the file have been read. */
  onProgress?: (bytes: number) => void;
}

/** The bytes of a file from its start, through one reused piece of memory. */
function chunksIn(file: ByteSource, { signal, onProgress }: LoadOptions): Chunks {
  const memory = Buffer.allocUnsafeSlow(4 * SECTION_BYTES);
  let offset = 0;
  return new Chunks(async () => {
    signal?.throwIfAborted();
    const count = await file.read(memory, offset);
    if (count === 0) return undefined;
    offset += count;
    onProgress?.(offset);
    return memory.subarray(0, count);
  }, Infinity);
}

/** The payload in a file that `save` wrote, or that is just one payload. */
async function* payloadOfFile(file: ByteSource, options: LoadOptions): AsyncGenerator<Uint8Array, void> {
  const chunks = chunksIn(file, options);
  if (!looksSaved(await chunks.peek(FILE_MAGIC.length))) return yield* chunks.copies();
  // A type's `decode` or `migrate` may have side effects, so the whole file is verified before any of them runs.
  if (options.types !== undefined) for await (const _ of payloadIn(chunksIn(file, { signal: options.signal }), false));
  yield* payloadIn(chunks);
}

/**
 * Reads what `save` stored, or a file that holds one payload of the core, of rich mode or of `v8.serialize`. `T` is only a cast.
 *
 * @throws {DecodeError} for a file that is cut or damaged.
 */
export async function load<T = unknown>(path: string | URL, options?: LoadOptions): Promise<T> {
  const resolved = resolveOptions(options, "load", [...RICH_READ_FAMILIES, SIGNAL, PROGRESS]);
  const file = await openToRead(path);
  try {
    return (await valueFrom(payloadOfFile(file, resolved), merged({ maxBytes: Infinity }, resolved))) as T;
  } finally {
    await file.close();
  }
}
