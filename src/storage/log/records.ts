import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { DecodeError } from "../../core/errors.ts";
import type { Decoded, Format } from "../../core/format.ts";
import type { Codec } from "../../core/options.ts";
import { type CodecOptions, withMessageLimit } from "../../core/options.ts";
import { formatOf } from "../../formats/codec.ts";
import { LogError, messageOf } from "./errors.ts";

/** The line ending and the Ctrl-Z show up a transfer in text mode. */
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

export const LOG_VERSIONS: readonly LogVersion[] = [
  LogVersion.Single,
  LogVersion.Batched,
  LogVersion.Marked,
  LogVersion.Compacted,
];

/** Layout: magic, `u32` version. */
export function headerOf(version: LogVersion): Buffer {
  return Buffer.concat([LOG_MAGIC, Uint8Array.of(version, 0, 0, 0)]);
}

export const HEADER_BYTES = 12;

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

/** How the values of one log are written and read. */
export class RecordCodec {
  readonly maxBytes: number;
  readonly format: Format;

  /** `options` are resolved. */
  constructor(options: CodecOptions & { codec: Codec }) {
    const settings = withMessageLimit(options);
    this.maxBytes = settings.maxBytes;
    this.format = formatOf(settings);
  }

  encode(value: unknown): Buffer {
    const payload = this.format.encode(value);
    try {
      const length = payload.measure();
      // The memory is not from Node's pool, of which a record that is kept would pin a whole slab.
      const record = Buffer.allocUnsafeSlow(length + RECORD_OVERHEAD_BYTES);
      payload.copyTo(record, RECORD_HEAD_BYTES);
      record.writeUInt32LE(length, 0);
      record.writeUInt32LE(crc32(record.subarray(0, 4)), 4);
      record.writeUInt32LE(crc32(payloadOf(record)), record.length - 4);
      return record;
    } finally {
      payload.release();
    }
  }

  decode(record: Buffer): unknown {
    return this.format.decode(payloadOf(record));
  }

  /** Like `read`, and takes a large record in slices. The record must stay as it is until then. */
  readInSlices(record: Buffer, offset: number): Pick<Decoded, "value"> | Promise<Decoded> {
    const reading = this.format.decodeInSlices?.(payloadOf(record));
    return (
      reading?.catch((cause: unknown) => Promise.reject(undecodable(cause, offset))) ?? {
        value: this.read(record, offset),
      }
    );
  }

  /** Decodes the record that a log has at `offset`. */
  read(record: Buffer, offset: number): unknown {
    try {
      return this.decode(record);
    } catch (cause) {
      throw undecodable(cause, offset);
    }
  }
}

/** Follows records that were synced, at the end of the file only. */
export const SEAL: Buffer = /* @__PURE__ */ Buffer.from("\0\0\0\0CWSYNCED", "latin1");

/** They are in all four bytes, so that no damage to one byte turns a record into a mark. */
export const MARK_BITS = 0x4b52_414d;

/** What a record's head says of it. */
export enum Head {
  /** Its length fails the check, as a run of zeros does. */
  Invalid,
  /** All before it had been synced when it was written. */
  Leading,
  /** It was written together with the record before it. Its length's checksum is inverted. */
  Joined,
  /** It holds no value, but says something about the records after it. Its length's checksum has the bits of `MARK_BITS` flipped. */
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

/** The bytes of a batch. */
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

export function payloadOf(record: Buffer): Buffer {
  return record.subarray(RECORD_HEAD_BYTES, record.length - 4);
}

/** The checksum that a record has for its payload. */
export function checksumOf(record: Buffer): number {
  return record.readUInt32LE(record.length - CHECKSUM_BYTES);
}

export function isIntact(record: Buffer): boolean {
  return crc32(payloadOf(record)) === checksumOf(record);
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
