import { deserialize } from "../bun/decode/payload.ts";
import { Payload } from "../bun/encode/payload.ts";
import { ENVELOPE_MAGIC } from "../bun/layout.ts";
import { shifted } from "../core/errors.ts";
import type { CodecOptions } from "../core/message-options.ts";

/** The first byte of a frame. A `u32` follows: the body's length, or for a hello the version word. */
export enum FrameType {
  Hello = 1,
  Message = 2,
  /** A `node:cluster` control message. Never sent, since it crashes Bun 1.3. */
  Internal = 3,
  /** The body is an enveloped payload without its magic. */
  MessageWithBuffers = 4,
}

/** As long as the envelope's magic, so one can overwrite the other in place. */
export const HEADER_BYTES = 5;

export interface WireFrame {
  type: FrameType;
  word: number;
  /** A whole payload, magic included. Valid until the parser is used again. */
  payload: Uint8Array;
  /** Where that payload starts in the stream. */
  offset: number;
}

export function writeHeader(frame: Uint8Array, type: FrameType, word: number): Uint8Array {
  frame[0] = type;
  for (let i = 0; i < 4; i++) frame[1 + i] = word >>> (i * 8);
  return frame;
}

/** What `encodeFrame` needs of a payload, whichever codec made it. */
type Encoded = Pick<Payload, "isEnveloped" | "measure" | "copyTo" | "release">;

function encodedBytes(bytes: Uint8Array): Encoded {
  return {
    isEnveloped: bytes[0] === ENVELOPE_MAGIC[0],
    measure: (): number => bytes.length,
    copyTo(target: Uint8Array, offset: number): number {
      target.set(bytes, offset);
      return offset + bytes.length;
    },
    release(): void {},
  };
}

/** Encodes one message into memory from `allocate`. The core writes there directly. */
export function encodeFrame(
  value: unknown,
  options: CodecOptions,
  allocate: (byteLength: number) => Uint8Array,
): Uint8Array {
  const payload = options.codec ? encodedBytes(options.codec.serialize(value, options)) : new Payload(value, options);
  try {
    const start = payload.isEnveloped ? 0 : HEADER_BYTES;
    const frame = allocate(start + payload.measure());
    const end = payload.copyTo(frame, start);
    return writeHeader(
      frame,
      payload.isEnveloped ? FrameType.MessageWithBuffers : FrameType.Message,
      end - HEADER_BYTES,
    );
  } finally {
    payload.release();
  }
}

export function isMessage({ type }: WireFrame): boolean {
  return type === FrameType.Message || type === FrameType.MessageWithBuffers;
}

/** A fault's offset counts from the start of the stream. */
export function decodeFrame({ payload, offset }: WireFrame, options: CodecOptions): unknown {
  try {
    return options.codec === undefined ? deserialize(payload, options) : options.codec.deserialize(payload, options);
  } catch (error) {
    throw shifted(error, offset);
  }
}
