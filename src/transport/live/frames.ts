// The frames of a live stream, which `docs/formats/live.md` specifies.

import { copyOf } from "../../bytes/memory.ts";
import { afterVarint, MAX_VARINT_BYTES, storeVarint, varintBetween } from "../../bytes/varint.ts";
import { DecodeError } from "../../core/errors.ts";
import type { Payload, ReceivedShapes } from "../../core/format.ts";
import { LARGE_BYTES, MAX_DECLARATION_BYTES, ShapeReceiver } from "../../formats/compact.ts";
import { checkFrameSize, FrameCutter, wordAt } from "../frame-cutter.ts";

/** "CWLV", and the version of the stream. */
const HEAD: readonly number[] = [0x43, 0x57, 0x4c, 0x56, 2];

/** In version 1, a frame's header is a `u8` type, the `u32` length of its payload and the `u32` id of its part. */
const FIRST_VERSION = 1;
const FIRST_HEADER_BYTES = 9;

export enum LiveFrameType {
  // These three have a payload.
  Item = 1,
  /** A promise's value, or what an iterable returned. It closes its part. */
  Return = 2,
  /** It closes its part. */
  Throw = 3,
  // The next three have no payload. Each gives the id and kind of a part that the next payload holds.
  Promise = 4,
  Iterable = 5,
  Stream = 6,
  // These three belong to no part.
  Shapes = 7,
  /** It is empty, and only shows that the writer is still there. */
  KeepAlive = 8,
  /** What an async `onError` has answered for an Error in the next payload. */
  Answer = 9,
}

export type PartKind = LiveFrameType.Promise | LiveFrameType.Iterable | LiveFrameType.Stream;

/** The root value is delivered as if by a promise with this id. */
export const ROOT_ID = 0;

export interface Message {
  /** Up to `LARGE_BYTES`, this may be a view of a chunk that the source will reuse, so it must be copied to be kept. */
  readonly payload: Uint8Array;
  /** Where the payload starts in the stream. */
  readonly payloadOffset: number;
  /** The shapes that the payload may use. Version 1 has whole payloads instead. */
  readonly shapes: ReceivedShapes | undefined;
}

export interface LiveFrame extends Message {
  /** The parser deals with the stream's head and with `Shapes` itself, and reports each as a `KeepAlive`. */
  readonly type: LiveFrameType;
  readonly id: number;
  /** Where the frame starts in the stream. */
  readonly offset: number;
}

/** Whether the first bytes of a stream, of which there are at least four, are those of a live one. */
export function opensLive(start: Uint8Array): boolean {
  return HEAD.slice(0, -1).every((byte, i) => start[i] === byte);
}

/** A header is a `u8` type, the varint id of the part, and the varint length of the payload. */
const MAX_HEADER_BYTES = 1 + 2 * MAX_VARINT_BYTES;
const FIRST_CAPACITY = 512;
/** A buffer up to this size is reused, and its chunk is a copy. A larger one is handed out as the chunk itself. */
const KEPT_MAX_BYTES = 0x8000;

/** The frames that are written but not yet read, which will be one chunk. */
export class ChunkBuilder {
  #bytes = new Uint8Array(FIRST_CAPACITY);
  length: number = HEAD.length;

  constructor() {
    this.#bytes.set(HEAD);
  }

  /** Adds a frame, and releases its payload. */
  add(type: LiveFrameType, id: number, payload?: Payload): void {
    try {
      const size = payload?.measure() ?? 0;
      const needed = this.length + MAX_HEADER_BYTES + size;
      if (needed > this.#bytes.length) this.#grow(Math.max(needed, 2 * this.#bytes.length));
      this.#bytes[this.length] = type;
      const at = storeVarint(this.#bytes, storeVarint(this.#bytes, this.length + 1, id), size);
      payload?.copyTo(this.#bytes, at);
      this.length = at + size;
    } finally {
      payload?.release();
    }
  }

  #grow(capacity: number): void {
    const grown = new Uint8Array(capacity);
    grown.set(this.#bytes.subarray(0, this.length));
    this.#bytes = grown;
  }

  /** Hands out the chunk and starts a new one. The caller owns the result. */
  take(): Uint8Array<ArrayBuffer> {
    const bytes = this.#bytes;
    const { length } = this;
    this.length = 0;
    if (bytes.length <= KEPT_MAX_BYTES) return bytes.slice(0, length);
    this.#bytes = new Uint8Array(0);
    return bytes.subarray(0, length);
  }
}

function versionIn(head: Uint8Array): number {
  if (!opensLive(head)) {
    const start = JSON.stringify(String.fromCharCode(...head));
    throw new DecodeError("FOREIGN_FORMAT", `not from serializeLive (an error page?): the stream starts ${start}`, 0);
  }
  if (head[4] === FIRST_VERSION || head[4] === HEAD[4]) return head[4];
  throw new DecodeError("UNSUPPORTED_VERSION", `expected live stream version 1 or 2, found ${head[4]}`, 4);
}

export class LiveFrameParser extends FrameCutter<LiveFrame> {
  readonly #shapes = new ShapeReceiver();
  #isFirstVersion = false;
  /** The id and size of the header that `sizeOf` read last, kept for `frameOf`. */
  #id = 0;
  #headerBytes = 0;

  protected sizeOf(bytes: Uint8Array, at: number, end: number, offset: number): number {
    if (offset === 0) {
      if (end - at >= HEAD.length)
        this.#isFirstVersion = versionIn(bytes.subarray(at, at + HEAD.length)) === FIRST_VERSION;
      return HEAD.length;
    }
    const type = bytes[at];
    const isOld = this.#isFirstVersion;
    if (type < LiveFrameType.Item || type > (isOld ? LiveFrameType.Stream : LiveFrameType.Answer))
      throw new DecodeError("MALFORMED", `invalid frame type 0x${type.toString(16)}`, offset);
    const lengthAt = afterVarint(bytes, at + 1, end);
    const bodyAt = isOld ? at + FIRST_HEADER_BYTES : afterVarint(bytes, lengthAt, end);
    if (bodyAt > end) return bodyAt - at;
    const length = isOld ? wordAt(bytes, at + 1) : varintBetween(bytes, lengthAt, bodyAt);
    this.#id = isOld ? wordAt(bytes, at + 5) : varintBetween(bytes, at + 1, lengthAt);
    this.#headerBytes = bodyAt - at;
    if (type > LiveFrameType.Throw && type !== LiveFrameType.Shapes && type !== LiveFrameType.Answer && length > 0)
      throw new DecodeError("MALFORMED", "a frame that names a part has a payload", offset);
    checkFrameSize(length, type === LiveFrameType.Shapes ? MAX_DECLARATION_BYTES : this.maxBytes, offset);
    return this.#headerBytes + length;
  }

  protected frameOf(bytes: Uint8Array, offset: number, isBorrowed: boolean): LiveFrame {
    const body = bytes.subarray(this.#headerBytes);
    // A large payload is copied, since it is decoded in slices, and the source may reuse the chunk in between.
    const payload = isBorrowed && body.length > LARGE_BYTES ? copyOf(body) : body;
    if (bytes[0] === LiveFrameType.Shapes) this.#shapes.declare(payload, offset);
    const type = offset === 0 || bytes[0] === LiveFrameType.Shapes ? LiveFrameType.KeepAlive : bytes[0];
    const shapes = this.#isFirstVersion ? undefined : this.#shapes.shapes;
    return { type, id: this.#id, payload, offset, payloadOffset: offset + this.#headerBytes, shapes };
  }
}
