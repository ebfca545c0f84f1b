// A compaction moves records, so a journal's file says which journal it is, and where each record would be had none moved.
import { Buffer } from "node:buffer";
import { createHash, randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import {
  CHECKSUM_BYTES,
  HEADER_BYTES,
  Head,
  headAt,
  isIntact,
  MARK_BITS,
  payloadOf,
  RECORD_HEAD_BYTES,
  RECORD_OVERHEAD_BYTES,
} from "./records.ts";

const ID_BYTES = 16;
const NUMBER_BYTES = 8;

/** What the first mark of a file says. */
export interface Origin {
  /** The same in every file that a journal has had, in hex. */
  readonly id: string;
  /** What is added to a place in this file to give its offset. It is past every offset of the earlier files. */
  readonly base: number;
}

export const ORIGIN_MARK_BYTES: number = RECORD_OVERHEAD_BYTES + NUMBER_BYTES + ID_BYTES;

/** Where the first record of a journal starts: after its header, and its first mark if it was made with one. */
export const FIRST_POSITIONS: readonly number[] = [HEADER_BYTES, HEADER_BYTES + ORIGIN_MARK_BYTES];

/** A record that a compaction has dropped, as a cursor knows it. */
export interface Dropped {
  readonly position: number;
  readonly checksum: number;
}

/** What any later mark says. */
export interface PositionMark {
  /** That of the next record. A record's position never changes. */
  readonly position: number;
  /** The record that ended there, if it is known. A reader whose cursor is at its end has missed nothing. */
  readonly lastDropped: Dropped | undefined;
}

const DROPPED_BYTES = NUMBER_BYTES + CHECKSUM_BYTES;

/** Layout: `u64` number, the rest. */
function markWith(number: number, rest: Buffer): Buffer {
  const mark = Buffer.alloc(RECORD_OVERHEAD_BYTES + NUMBER_BYTES + rest.length);
  mark.writeUInt32LE(mark.length - RECORD_OVERHEAD_BYTES);
  mark.writeInt32LE(crc32(mark.subarray(0, 4)) ^ MARK_BITS, 4);
  mark.writeBigUInt64LE(BigInt(number), RECORD_HEAD_BYTES);
  rest.copy(mark, RECORD_HEAD_BYTES + NUMBER_BYTES);
  mark.writeUInt32LE(crc32(payloadOf(mark)), mark.length - 4);
  return mark;
}

/** Layout: `u64` base, the id. */
export const originMark = ({ id, base }: Origin): Buffer => markWith(base, Buffer.from(id, "hex"));

/** Layout: `u64` position, and perhaps the `u64` position and `u32` checksum of the last dropped record. */
export function positionMark({ position, lastDropped }: PositionMark): Buffer {
  if (lastDropped === undefined) return markWith(position, Buffer.alloc(0));
  const rest = Buffer.alloc(DROPPED_BYTES);
  rest.writeBigUInt64LE(BigInt(lastDropped.position));
  rest.writeUInt32LE(lastDropped.checksum, NUMBER_BYTES);
  return markWith(position, rest);
}

/** It is `undefined` for a mark of another size. */
export function positionIn(mark: Buffer): PositionMark | undefined {
  const payload = payloadOf(mark);
  const numberAt = (at: number): number => Number(payload.readBigUInt64LE(at));
  if (payload.length === NUMBER_BYTES) return { position: numberAt(0), lastDropped: undefined };
  if (payload.length !== NUMBER_BYTES + DROPPED_BYTES) return undefined;
  const checksum = payload.readUInt32LE(2 * NUMBER_BYTES);
  return { position: numberAt(0), lastDropped: { position: numberAt(NUMBER_BYTES), checksum } };
}

/** What the bytes after a file's header say, if they are an intact first mark. */
export function originIn(bytes: Buffer): Origin | undefined {
  if (!(bytes.length === ORIGIN_MARK_BYTES && headAt(bytes, 0) === Head.Mark && isIntact(bytes))) return undefined;
  const payload = payloadOf(bytes);
  return { id: payload.toString("hex", NUMBER_BYTES), base: Number(payload.readBigUInt64LE()) };
}

export const newOrigin = (): Origin => ({ id: randomBytes(ID_BYTES).toString("hex"), base: 0 });

/** A file without marks is known by its first record. */
export function originFrom(firstRecord: Buffer): Origin {
  return {
    id: createHash("sha256")
      .update(payloadOf(firstRecord))
      .digest("hex")
      .slice(0, 2 * ID_BYTES),
    base: 0,
  };
}
