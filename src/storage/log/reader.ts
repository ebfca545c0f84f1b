import { Buffer } from "node:buffer";
import { copyOf } from "../../bytes/memory.ts";
import type { CodecOptions } from "../../core/options.ts";
import { FOLLOWING, LOG_READING, SIGNAL } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { Deliveries } from "./delivered.ts";
import { LogError } from "./errors.ts";
import { identityAt, openToRead } from "./file.ts";
import { following } from "./follower.ts";
import { RecordCodec, type RecordPosition } from "./records.ts";
import { Scanner, type TornTail } from "./scanner.ts";
import { noteStop, placeOf } from "./seek.ts";

/** Options for `readLog` and `readRecords`. */
export interface ReadLogOptions extends CodecOptions {
  /** Called at the end if the file stops inside a record, as it does while an append is under way. Never called with `follow`. */
  onTornTail?: (tail: TornTail) => void;
  /** Where to start: the `offset` or `next` of a record. Default 0, the start of the file. */
  from?: number;
  /** With `true`, reading waits at the end of the file for later appends, from any process. */
  follow?: boolean;
  /** Ends the reading, without an error. */
  signal?: AbortSignal;
}

/** A value, and where it is in its log. */
export interface LogRecord<T = unknown> extends RecordPosition {
  value: T;
}

/** Yields what `take` makes of each record. The record's bytes are valid only until the next. */
export async function* scan<T>(
  path: string | URL,
  given: ReadLogOptions,
  taker: string,
  take: (record: Buffer, scanner: Scanner, codec: RecordCodec) => T | Promise<T>,
): AsyncGenerator<T, void, undefined> {
  const options = resolveWithCodec(given, taker, RICH, [LOG_READING, FOLLOWING, SIGNAL]);
  const codec = new RecordCodec(options);
  const { maxBytes } = codec;
  const { from = 0, signal } = options;
  const file = await openToRead(path);
  const deliveries = options.follow ? new Deliveries(file) : undefined;
  const scanner = new Scanner(deliveries ?? file, maxBytes);
  // A file that is replaced is read to its end first, so it stays open between looks.
  async function* look(): AsyncGenerator<T, void> {
    const isReplaced = deliveries !== undefined && (await identityAt(path)) !== file.identity();
    await deliveries?.check();
    for await (const record of scanner) {
      deliveries?.note(record, scanner);
      yield take(record, scanner, codec);
    }
    if (isReplaced)
      throw new LogError("REPLACED", "the log was compacted, replaced or deleted: read the new file from its start");
    if (deliveries === undefined && scanner.tornTail !== undefined) options.onTornTail?.(scanner.tornTail);
  }
  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    signal?.removeEventListener("abort", onAbort);
    if (closing === undefined) noteStop(file, scanner);
    closing ??= file.close();
    return closing;
  }
  // The caller may never ask for another record, so an abort does not wait for that.
  const onAbort = (): void => void close().catch(() => {});
  try {
    scanner.end = await placeOf(file, from, maxBytes);
    await deliveries?.startAt(scanner.end);
    signal?.addEventListener("abort", onAbort);
    yield* following(path, options, look);
  } finally {
    await close();
  }
}

/** Gives `make` the record's value, and returns its result, which is a promise only for a large record. */
function withValue<T>(
  record: Buffer,
  { start }: Scanner,
  codec: RecordCodec,
  { binary }: ReadLogOptions,
  make: (value: never) => T,
): T | Promise<T> {
  // The scanner reuses its memory, so views need a copy of the record to be views of.
  const read = codec.readInSlices(binary === "view" ? Buffer.from(copyOf(record).buffer) : record, start);
  return read instanceof Promise ? read.then(({ value }) => make(value as never)) : make(read.value as never);
}

/**
 * Streams the values that a log holds when reading starts, or with `follow` later ones too. Takes no lock and changes nothing.
 *
 * @throws {LogError} at a damaged record, after yielding all before it.
 */
export function readLog<T = unknown>(
  path: string | URL,
  options: ReadLogOptions = {},
): AsyncGenerator<T, void, undefined> {
  return scan(path, options, "readLog", (record, scanner, codec) =>
    withValue(record, scanner, codec, options, (value: T) => value),
  );
}

/** Like `readLog`, and gives each value with its place in the file. To resume after a record, pass its `next` as `from`. */
export function readRecords<T = unknown>(
  path: string | URL,
  options: ReadLogOptions = {},
): AsyncGenerator<LogRecord<T>, void, undefined> {
  return scan(path, options, "readRecords", (record, scanner, codec) =>
    withValue(record, scanner, codec, options, (value: T) => ({
      value,
      offset: scanner.base + scanner.start,
      next: scanner.base + scanner.end,
    })),
  );
}
