// A compaction moves records, so a journal's file says which journal it is, and where each record would be had none moved.
import { Buffer } from "node:buffer";
import { createHash, randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import { Head, headAt, isIntact, MARK_BITS, payloadOf, RECORD_HEAD_BYTES, RECORD_OVERHEAD_BYTES } from "./records.ts";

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

function markWith(number: number, id: string): Buffer {
  const mark = Buffer.alloc(RECORD_OVERHEAD_BYTES + NUMBER_BYTES + id.length / 2);
  mark.writeUInt32LE(mark.length - RECORD_OVERHEAD_BYTES);
  mark.writeInt32LE(crc32(mark.subarray(0, 4)) ^ MARK_BITS, 4);
  mark.writeBigUInt64LE(BigInt(number), RECORD_HEAD_BYTES);
  mark.write(id, RECORD_HEAD_BYTES + NUMBER_BYTES, "hex");
  mark.writeUInt32LE(crc32(payloadOf(mark)), mark.length - 4);
  return mark;
}

/** Layout: `u64` base, the id. */
export const originMark = ({ id, base }: Origin): Buffer => markWith(base, id);

/** Layout: the `u64` position of the next record. A record's position never changes. */
export const positionMark = (position: number): Buffer => markWith(position, "");

/** The number in a mark, and the id if it has one. It is `undefined` for a mark of neither size. */
export function readMark(mark: Buffer): { number: number; id: string } | undefined {
  const payload = payloadOf(mark);
  if (payload.length !== NUMBER_BYTES && mark.length !== ORIGIN_MARK_BYTES) return undefined;
  return { number: Number(payload.readBigUInt64LE()), id: payload.toString("hex", NUMBER_BYTES) };
}

/** What the bytes after a file's header say, if they are an intact first mark. */
export function originIn(bytes: Buffer): Origin | undefined {
  const isMark = bytes.length === ORIGIN_MARK_BYTES && headAt(bytes, 0) === Head.Mark && isIntact(bytes);
  const mark = isMark ? readMark(bytes) : undefined;
  return mark && { id: mark.id, base: mark.number };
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
