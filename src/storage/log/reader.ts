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
export async function* readLog(
  path: string | URL,
  options: ReadLogOptions = {},
): AsyncGenerator<unknown, void, undefined> {
  const settings = new RecordCodec({ ...options, binary: "copy" });
  const file = await openToRead(path);
  try {
    const scanner = new Scanner(file, settings.maxBytes);
    await scanner.begin();
    for (
      let record = await scanner.next();
      record !== undefined;
      record = scanner.buffered() ?? (await scanner.next())
    ) {
      yield scanner.decode(record, settings);
    }
    if (scanner.tornTail !== undefined) options.onTornTail?.(scanner.tornTail);
  } finally {
    await file.close();
  }
}
