// The layout of a log, which `docs/formats/log.md` specifies. These words are used throughout `storage`:
//
// - A record's head is its first eight bytes: its length, and a checksum of that length which also encodes the kind of record.
// - A batch is the records that are written and synced together. If the sync fails, the writer cuts them off again.
// - The seal follows the last record once all are synced. It tells damage to the last batch from an unfinished write.
// - A mark is a record that holds no value, but says which journal this is or what a compaction has dropped.
//
// Three words say where a record is:
//
// - Its offset is the byte of the file at which it starts.
// - The file's base is added to each offset that a user is given. A compaction raises it, so that no old offset is valid.
// - Its position is the offset that it would have if the journal had never been compacted. Cursors and marks hold that.

import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import { DecodeError } from "../../core/errors.ts";
import type { Decoded, Format } from "../../core/format.ts";
import { type Codec, type CodecOptions, withMessageLimit } from "../../core/options.ts";
import { formatOf } from "../../formats/codec.ts";
import { knownShapesOf } from "../../formats/compact.ts";
import { LogError, messageOf } from "./errors.ts";

/** A transfer in text mode would change the line ending or stop at the Ctrl-Z, and so be noticed. */
export const LOG_MAGIC: Buffer = /* @__PURE__ */ Buffer.from("CWLOG\r\n\x1a", "latin1");

export enum LogVersion {
  /** Each record was synced before the next was written. Opening such a log for writing upgrades it. */
  Single = 1,
  /** Adds joined records and the seal. */
  Batched = 2,
  /** Adds marks, of which the first follows the header. Only a journal or a salvaged log needs them. */
  Marked = 3,
  /** Adds to a mark the last record that was dropped before it. Only a compaction writes such a file. */
  Compacted = 4,
}

/** Layout: magic, `u32` version. */
export function headerOf(version: LogVersion): Buffer {
  return Buffer.concat([LOG_MAGIC, Uint8Array.of(version, 0, 0, 0)]);
}

export const LOG_HEADER_BYTES = 12;

/** Whether `bytes` are the header of a version that we read, or the first part of one. */
export function beginsHeader(bytes: Buffer): boolean {
  const { Single, Batched, Marked, Compacted } = LogVersion;
  return [Single, Batched, Marked, Compacted].some((version) =>
    bytes.equals(headerOf(version).subarray(0, bytes.length)),
  );
}

/** A record's layout: `u32` length, `u32` CRC-32 of that length, payload, `u32` CRC-32 of the payload. */
export const RECORD_HEAD_BYTES = 8;
export const CHECKSUM_BYTES = 4;
export const RECORD_OVERHEAD_BYTES = 12;

/** Where a record is in its log. */
export interface RecordPosition {
  /** Where the record starts. */
  offset: number;
  /** Where the one after it starts, or will. */
  next: number;
}

/** The error for a record that passed its checksum and yet did not decode. */
function undecodable(cause: unknown, offset: number): LogError {
  // An error with a cause of its own comes from a registered type's `decode`, or from what this runtime can construct.
  const isDamage =
    cause instanceof DecodeError && !("cause" in cause) && ["MALFORMED", "TRUNCATED"].includes(cause.code);
  const advice = isDamage ? "" : "; open the log with the codec and limits that wrote it";
  const message = `the record at byte ${offset} cannot be decoded (${messageOf(cause)} of its payload)${advice}`;
  return new LogError(isDamage ? "CORRUPT" : "UNREADABLE", message, { cause, offset });
}

/** How the values of one log are written and read. */
export class RecordCodec {
  readonly maxBytes: number;
  /** The lists of keys from the option `shapes`, with which a record can also be read without the codec. */
  readonly knownShapes: Format["knownShapes"];
  readonly #format: Format;

  /** `options` must have been checked by `resolveOptions`. */
  constructor(options: CodecOptions & { codec: Codec }) {
    const settings = withMessageLimit(options);
    this.maxBytes = settings.maxBytes;
    this.#format = formatOf(settings);
    this.knownShapes = this.#format.knownShapes ?? knownShapesOf(options.shapes);
  }

  encode(value: unknown): Buffer {
    const payload = this.#format.encode(value);
    try {
      // A small Buffer from Node's pool would keep the pool's whole block in memory for as long as the record waits.
      const record = Buffer.allocUnsafeSlow(payload.measure() + RECORD_OVERHEAD_BYTES);
      payload.copyTo(record, RECORD_HEAD_BYTES);
      return withChecksums(record, 0);
    } finally {
      payload.release();
    }
  }

  decode(record: Buffer): unknown {
    return this.#format.decode(recordPayload(record));
  }

  /** Like `read`, but decodes a large record in slices and then returns a promise. The record's bytes must not change meanwhile. */
  readInSlices(record: Buffer, offset: number): Pick<Decoded, "value"> | Promise<Decoded> {
    const reading = this.#format.decodeInSlices?.(recordPayload(record));
    if (reading === undefined) return { value: this.read(record, offset) };
    return reading.catch((cause: unknown) => Promise.reject(undecodable(cause, offset)));
  }

  /** Like `decode`, but a failure is a `LogError` that names `offset`. */
  read(record: Buffer, offset: number): unknown {
    try {
      return this.decode(record);
    } catch (cause) {
      throw undecodable(cause, offset);
    }
  }
}

/** These bytes end a file whose records have all been synced. The next append overwrites them. */
export const SEAL: Buffer = /* @__PURE__ */ Buffer.from("\0\0\0\0CWSYNCED", "latin1");

/**
 * A mark has these bits of its length's checksum flipped. They span all four bytes, so that damage to one byte cannot turn a
 * record into a mark.
 */
const MARK_BITS = 0x4b52_414d;

/** What a record's head says of it. */
export enum Head {
  /** Its length fails the check, as a run of zeros does. */
  Invalid,
  /** It is the first of its batch, so all before it had been synced when it was written. */
  Leading,
  /** It was written together with the record before it. Its length's checksum is inverted. */
  Joined,
  /** It holds no value, but says something about the records after it. */
  Mark,
}

export function headAt(bytes: Buffer, at: number): Head {
  const difference = bytes.readUInt32LE(at) === 0 ? 1 : crc32(bytes.subarray(at, at + 4)) ^ bytes.readUInt32LE(at + 4);
  if (difference === 0) return Head.Leading;
  return difference === -1 ? Head.Joined : difference === MARK_BITS ? Head.Mark : Head.Invalid;
}

/** The size of the record whose valid head is at `at`. */
export function recordSize(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at) + RECORD_OVERHEAD_BYTES;
}

/** Fills in the head and the last checksum around a payload. */
function withChecksums(record: Buffer, flippedBits: number): Buffer {
  record.writeUInt32LE(record.length - RECORD_OVERHEAD_BYTES);
  record.writeInt32LE(crc32(record.subarray(0, 4)) ^ flippedBits, 4);
  record.writeUInt32LE(crc32(recordPayload(record)), record.length - CHECKSUM_BYTES);
  return record;
}

/** The bytes of a batch, in which every record but the first is given a `Joined` head. */
export function joinRecords(records: Buffer[]): Buffer {
  if (records.length === 1) return records[0];
  const bytes = Buffer.concat(records);
  for (let at = records[0].length; at < bytes.length; at += recordSize(bytes, at))
    bytes.writeInt32LE(~bytes.readInt32LE(at + 4), at + 4);
  return bytes;
}

/** A copy of a record, with the head of one that was written alone. */
export function unjoined(record: Buffer): Buffer {
  const copy = Buffer.from(record);
  copy.writeUInt32LE(crc32(copy.subarray(0, 4)), 4);
  return copy;
}

export function recordPayload(record: Buffer): Buffer {
  return record.subarray(RECORD_HEAD_BYTES, record.length - 4);
}

export function checksumOf(record: Buffer): number {
  return record.readUInt32LE(record.length - CHECKSUM_BYTES);
}

export function isIntact(record: Buffer): boolean {
  return crc32(recordPayload(record)) === checksumOf(record);
}

// A compaction moves records, so a journal's file has marks, which say which journal it is and what the positions are.

const ID_BYTES = 16;
const U64_BYTES = 8;

/** What the first mark of a file says: which journal the file belongs to, and its base. */
export interface Origin {
  /** The same in every file that a journal has had, in hex. */
  readonly id: string;
  /** The file's base, which is past every offset that a user was given in the journal's earlier files. */
  readonly base: number;
}

export const ORIGIN_MARK_BYTES: number = RECORD_OVERHEAD_BYTES + U64_BYTES + ID_BYTES;

/** A record that a compaction has dropped, as a cursor knows it. */
export interface Dropped {
  readonly position: number;
  readonly checksum: number;
}

/** What any later mark says. */
export interface PositionMark {
  /** The position of the next record. */
  readonly position: number;
  /** The dropped record that ended at `position`, if it is known. A reader that had got to its end has missed nothing. */
  readonly lastDropped: Dropped | undefined;
}

const DROPPED_BYTES = U64_BYTES + CHECKSUM_BYTES;

/** Layout: `u64` number, the rest. */
function markWith(number: number, rest: Buffer): Buffer {
  const mark = Buffer.alloc(RECORD_OVERHEAD_BYTES + U64_BYTES + rest.length);
  mark.writeBigUInt64LE(BigInt(number), RECORD_HEAD_BYTES);
  rest.copy(mark, RECORD_HEAD_BYTES + U64_BYTES);
  return withChecksums(mark, MARK_BITS);
}

/** What a new file starts with. A journal's has a mark of its origin, whose layout is: `u64` base, the id. */
export function fileStartOf(origin: Origin | undefined, version: LogVersion = LogVersion.Marked): Buffer {
  if (origin === undefined) return headerOf(LogVersion.Batched);
  return Buffer.concat([headerOf(version), markWith(origin.base, Buffer.from(origin.id, "hex"))]);
}

/** Layout: `u64` position, and perhaps the `u64` position and `u32` checksum of the last dropped record. */
export function positionMark({ position, lastDropped }: PositionMark): Buffer {
  if (lastDropped === undefined) return markWith(position, Buffer.alloc(0));
  const rest = Buffer.alloc(DROPPED_BYTES);
  rest.writeBigUInt64LE(BigInt(lastDropped.position));
  rest.writeUInt32LE(lastDropped.checksum, U64_BYTES);
  return markWith(position, rest);
}

/** What a mark says of the next record's position. It is `undefined` for any other mark, such as a file's first. */
export function positionIn(mark: Buffer): PositionMark | undefined {
  const payload = recordPayload(mark);
  const numberAt = (at: number): number => Number(payload.readBigUInt64LE(at));
  if (payload.length === U64_BYTES) return { position: numberAt(0), lastDropped: undefined };
  if (payload.length !== U64_BYTES + DROPPED_BYTES) return undefined;
  const checksum = payload.readUInt32LE(2 * U64_BYTES);
  return { position: numberAt(0), lastDropped: { position: numberAt(U64_BYTES), checksum } };
}

/** What the bytes after a file's header say, if they are an intact first mark. */
export function originIn(bytes: Buffer): Origin | undefined {
  if (!(bytes.length === ORIGIN_MARK_BYTES && headAt(bytes, 0) === Head.Mark && isIntact(bytes))) return undefined;
  const payload = recordPayload(bytes);
  return { id: payload.toString("hex", U64_BYTES), base: Number(payload.readBigUInt64LE()) };
}

export const newOrigin = (): Origin => ({ id: randomBytes(ID_BYTES).toString("hex"), base: 0 });
