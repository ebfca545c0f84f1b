import { Buffer } from "node:buffer";
import { copyOf } from "../../bytes/memory.ts";
import type { CodecOptions } from "../../core/options.ts";
import { FOLLOWING, LOG_READING, SIGNAL } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { LogError } from "./errors.ts";
import { type ByteSource, checksumBefore, identityAt, openToRead } from "./file.ts";
import { following } from "./follower.ts";
import { CHECKSUM_BYTES, LOG_HEADER_BYTES, RecordCodec, type RecordPosition } from "./records.ts";
import { Scanner, type TornTail } from "./scanner.ts";
import { checkedOffset, rememberStop } from "./seek.ts";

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

/** A record that was delivered, and that its writer may yet undo. */
interface Delivered {
  /** The offset as the user was given it. It is `undefined` for the record before the one at which the reader started. */
  readonly offset: number | undefined;
  readonly next: number;
  readonly checksum: number;
}

/**
 * The bytes of a log that is followed. A follower sees records before they are durable, and their writer cuts them off again if
 * its sync fails. So each read checks that the records that were delivered are still there, and fails with `UNDONE` if not.
 */
class Deliveries implements ByteSource {
  readonly #file: ByteSource;
  /**
   * The delivered records of the last batch. A writer starts a batch only once the last is durable, so no earlier one can be
   * undone.
   */
  #delivered: Delivered[] = [];

  constructor(file: ByteSource) {
    this.#file = file;
  }

  size(): Promise<number> {
    return this.#file.size();
  }

  /** The check comes after the read, so that nothing is delivered that was written in place of an undone record. */
  async read(target: Uint8Array, offset: number): Promise<number> {
    const count = await this.#file.read(target, offset);
    await this.check();
    return count;
  }

  async check(): Promise<void> {
    const delivered = this.#delivered;
    if (delivered.length === 0) return;
    const start = delivered[0].next - CHECKSUM_BYTES;
    const bytes = Buffer.allocUnsafe(delivered[delivered.length - 1].next - start);
    const end = start + (await this.#file.read(bytes, start));
    const undone = delivered.find(
      ({ next, checksum }) => next > end || bytes.readUInt32LE(next - CHECKSUM_BYTES - start) !== checksum,
    );
    if (undone === undefined) return;
    const message = `the record that ends at byte ${undone.next} was delivered, but its append has been undone or the file was cut`;
    throw new LogError("UNDONE", `${message}: forget it and all after it`, { offset: undone.offset });
  }

  /** The record before `from` was delivered to an earlier reader, and may be undone too. */
  async startAt(from: number): Promise<void> {
    if (from > LOG_HEADER_BYTES)
      this.#delivered = [{ offset: undefined, next: from, checksum: await checksumBefore(this.#file, from) }];
  }

  /** Call it for each record before it is delivered. */
  note({ start, end, checksum, batchStart, base }: Scanner): void {
    if (batchStart === start) this.#delivered = [];
    this.#delivered.push({ offset: base + start, next: end, checksum: checksum as number });
  }
}

/** Yields what `take` makes of each record. The record's bytes are valid only until the next. */
export async function* scanLog<T>(
  path: string | URL,
  given: ReadLogOptions,
  taker: string,
  take: (record: Buffer, scanner: Scanner, codec: RecordCodec) => T | Promise<T>,
): AsyncGenerator<T, void, undefined> {
  const options = resolveWithCodec(given, taker, RICH, [LOG_READING, FOLLOWING, SIGNAL]);
  const codec = new RecordCodec(options);
  const { maxBytes } = codec;
  const { from = 0, signal } = options;
  const file = await openToRead(path, signal);
  const deliveries = options.follow ? new Deliveries(file) : undefined;
  const scanner = new Scanner(deliveries ?? file, maxBytes);
  // A file that is replaced is read to its end first, so it stays open between looks.
  async function* look(): AsyncGenerator<T, void> {
    if (scanner.end === 0) {
      scanner.end = await checkedOffset(file, from, maxBytes);
      await deliveries?.startAt(scanner.end);
    }
    const isReplaced = deliveries !== undefined && (await identityAt(path)) !== file.identity;
    await deliveries?.check();
    for await (const record of scanner) {
      deliveries?.note(scanner);
      yield take(record, scanner, codec);
    }
    if (isReplaced)
      throw new LogError("REPLACED", "the log was compacted, replaced or deleted: read the new file from its start");
    if (deliveries === undefined && scanner.tornTail !== undefined) options.onTornTail?.(scanner.tornTail);
  }
  try {
    yield* following(path, options, look);
  } finally {
    rememberStop(file, scanner);
    await file.close();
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
  return scanLog(path, options, "readLog", (record, scanner, codec) =>
    withValue(record, scanner, codec, options, (value: T) => value),
  );
}

/** Like `readLog`, and gives each value with its offset. To resume after a record, pass its `next` as `from`. */
export function readRecords<T = unknown>(
  path: string | URL,
  options: ReadLogOptions = {},
): AsyncGenerator<LogRecord<T>, void, undefined> {
  return scanLog(path, options, "readRecords", (record, scanner, codec) =>
    withValue(record, scanner, codec, options, (value: T) => ({
      value,
      offset: scanner.base + scanner.start,
      next: scanner.base + scanner.end,
    })),
  );
}
