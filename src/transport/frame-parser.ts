import { copyOf } from "../bytes/memory.ts";
import { afterVarint, varintBetween } from "../bytes/varint.ts";
import { DecodeError } from "../core/errors.ts";
import { MAX_DECLARATION_BYTES, ShapeReceiver } from "../formats/compact.ts";
import { ENVELOPE_MAGIC } from "../formats/table.ts";
import { checkFrameSize, FrameCutter, wordAt } from "./frame-cutter.ts";
import { FrameType, HEADER_BYTES, StreamMark, type WireFrame } from "./frames.ts";

function badType(type: number, offset: number): DecodeError {
  const reason = `invalid frame type 0x${type.toString(16)}`;
  if (offset > 0) return new DecodeError("MALFORMED", reason, offset);
  const guess = 'Node\'s own IPC, which needs protocol: "node", or JSON, or an unframed payload?';
  return new DecodeError("FOREIGN_FORMAT", `not clonewire or Bun frames (${guess}): ${reason}`, 0);
}

function cutShort(offset: number): DecodeError {
  return new DecodeError("TRUNCATED", "the stream stops between two frames, before its writer had closed it", offset);
}

/** Cuts a byte stream into Bun's frames and rich mode's. */
export class FrameParser extends FrameCutter<WireFrame> {
  readonly #shapes = new ShapeReceiver();
  /** Whether a stream has marked its start, and not yet its end. */
  #awaitsEnd = false;

  protected sizeOf(bytes: Uint8Array, at: number, end: number, offset: number): number {
    const type = bytes[at];
    if (!(type in FrameType)) throw badType(type, offset);
    const isCompact = type >= FrameType.CompactMessage;
    const bodyAt = isCompact ? afterVarint(bytes, at + 1, end) : at + HEADER_BYTES;
    if (bodyAt > end || type === FrameType.Hello) return bodyAt - at;
    const length = isCompact ? varintBetween(bytes, at + 1, bodyAt) : wordAt(bytes, at + 1);
    const limit = type === FrameType.Shapes ? MAX_DECLARATION_BYTES : this.maxBytes;
    checkFrameSize(type === FrameType.MessageWithBuffers ? HEADER_BYTES + length : length, limit, offset);
    return bodyAt - at + length;
  }

  protected frameOf(bytes: Uint8Array, offset: number, isBorrowed: boolean): WireFrame {
    const type: FrameType = bytes[0];
    const isCompact = type >= FrameType.CompactMessage;
    const word = isCompact ? 0 : wordAt(bytes, 1);
    if (type === FrameType.MessageWithBuffers) {
      const payload = isBorrowed ? copyOf(bytes) : bytes;
      payload.set(ENVELOPE_MAGIC);
      return { type, word, payload, offset, shapes: undefined };
    }
    const bodyAt = isCompact ? afterVarint(bytes, 1, bytes.length) : HEADER_BYTES;
    const payload = bytes.subarray(bodyAt);
    if (type === FrameType.Hello && word in StreamMark) this.#mark(word, offset);
    if (type === FrameType.Shapes) this.#shapes.declare(payload, offset);
    return { type, word, payload, offset: offset + bodyAt, shapes: isCompact ? this.#shapes.shapes : undefined };
  }

  /** Several streams may follow one another, as in a file that is appended to. */
  #mark(mark: StreamMark, offset: number): void {
    if (mark === StreamMark.Start && this.#awaitsEnd) throw cutShort(offset);
    this.#awaitsEnd = mark === StreamMark.Start;
  }

  override unfinished(): DecodeError | undefined {
    return super.unfinished() ?? (this.#awaitsEnd ? cutShort(this.offset) : undefined);
  }
}
