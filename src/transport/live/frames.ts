// The frames of a live stream, which `docs/live.md` specifies.
import { DecodeError } from "../../core/errors.ts";
import { checkFrameSize, FrameCutter, putWord, wordAt } from "../frame-cutter.ts";

/** "CWLV", and the version of the stream. */
export const HEAD: readonly number[] = [0x43, 0x57, 0x4c, 0x56, 1];

/** Layout: `u8` type, `u32` length of the payload, `u32` id of the part. */
export const HEADER_BYTES = 9;

export enum LiveFrameType {
  // These three have a payload.
  Item = 1,
  /** A promise's value, or what an iterable returned. It closes its part. */
  Return = 2,
  /** It closes its part. */
  Throw = 3,
  // These three have none. Each names a part that the next payload holds, and says what kind of part that is.
  Promise = 4,
  Iterable = 5,
  Stream = 6,
}

export type PartKind = LiveFrameType.Promise | LiveFrameType.Iterable | LiveFrameType.Stream;

/** The root value is delivered as if by a promise with this id. */
export const ROOT_ID = 0;

/** The name of the type that a FormData is written as. Its data is the array of its entries. */
export const FORM_DATA = "FormData";

export interface LiveFrame {
  /** `undefined` for the head. */
  readonly type: LiveFrameType | undefined;
  readonly id: number;
  /** It may be a view of the chunk that it came in. */
  readonly payload: Uint8Array;
  /** Where the frame starts in the stream. */
  readonly offset: number;
}

export function writeHeader(bytes: Uint8Array, at: number, type: LiveFrameType, length: number, id: number): void {
  bytes[at] = type;
  putWord(bytes, at + 1, length);
  putWord(bytes, at + 5, id);
}

function checkHead(head: Uint8Array): void {
  if (HEAD.slice(0, -1).some((byte, i) => head[i] !== byte)) {
    const start = JSON.stringify(String.fromCharCode(...head));
    throw new DecodeError("FOREIGN_FORMAT", `not from serializeLive (an error page?): the stream starts ${start}`, 0);
  }
  if (head[4] !== HEAD[4])
    throw new DecodeError("UNSUPPORTED_VERSION", `expected live stream version ${HEAD[4]}, found ${head[4]}`, 4);
}

export class LiveFrameParser extends FrameCutter<LiveFrame> {
  readonly #maxBytes: number;

  constructor(maxBytes: number) {
    super();
    this.#maxBytes = maxBytes;
  }

  protected sizeOf(bytes: Uint8Array, at: number, offset: number): number {
    if (offset === 0) {
      checkHead(bytes.subarray(at, at + HEAD.length));
      return HEAD.length;
    }
    const type = bytes[at];
    const length = wordAt(bytes, at + 1);
    if (type < LiveFrameType.Item || type > LiveFrameType.Stream)
      throw new DecodeError("MALFORMED", `invalid frame type 0x${type.toString(16)}`, offset);
    if (type >= LiveFrameType.Promise && length > 0)
      throw new DecodeError("MALFORMED", "a frame that names a part has a payload", offset);
    checkFrameSize(length, this.#maxBytes, offset);
    return HEADER_BYTES + length;
  }

  protected frameOf(bytes: Uint8Array, offset: number): LiveFrame {
    const type = offset === 0 ? undefined : bytes[0];
    return { type, id: wordAt(bytes, 5), payload: bytes.subarray(HEADER_BYTES), offset };
  }
}
