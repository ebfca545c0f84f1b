import { Buffer } from "node:buffer";
import { copyOf } from "../../bytes/memory.ts";
import type { CodecOptions } from "../../core/options.ts";
import { openToRead } from "./file.ts";
import { RecordCodec } from "./records.ts";
import { Scanner, type TornTail } from "./scanner.ts";

/** Options for `readLog`. */
export interface ReadLogOptions extends CodecOptions {
  /** Called at the end if the file stops inside a record, as it does while an append is under way. */
  onTornTail?: (tail: TornTail) => void;
}

/**
 * Streams the values that a log holds when reading starts. Takes no lock and changes nothing.
 *
 * @throws {LogError} at a damaged record, after yielding all before it.
 */
export async function* readLog<T = unknown>(
  path: string | URL,
  options: ReadLogOptions = {},
): AsyncGenerator<T, void, undefined> {
  const codec = new RecordCodec(options);
  const file = await openToRead(path);
  try {
    const scanner = new Scanner(file, codec.maxBytes);
    // The scanner reuses its memory, so views need a copy of the record to be views of.
    for await (const record of scanner)
      yield scanner.decode(options.binary === "view" ? Buffer.from(copyOf(record).buffer) : record, codec) as T;
    if (scanner.tornTail !== undefined) options.onTornTail?.(scanner.tornTail);
  } finally {
    await file.close();
  }
}
