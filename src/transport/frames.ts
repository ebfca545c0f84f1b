import { allocateOutput, joined } from "../bytes/memory.ts";
import { storeVarint, varintLength } from "../bytes/varint.ts";
import { DecodeError, shifted } from "../core/errors.ts";
import {
  type Decoded,
  type Format,
  NO_CONTEXT,
  type Payload,
  type ReceivedShapes,
  type WriteContext,
} from "../core/format.ts";
import { payloadOf } from "../formats/codec.ts";
import { ShapeSender } from "../formats/compact.ts";
import { afterHeader } from "./frame-cutter.ts";

/** A frame's first byte. In Bun's types, 1 to 4, a `u32` follows: the body's length, or a hello's version word. */
export enum FrameType {
  Hello = 1,
  Message = 2,
  /** A `node:cluster` control message. Never sent, since it crashes Bun 1.3. */
  Internal = 3,
  /** The body is an enveloped payload without its magic. */
  MessageWithBuffers = 4,
  // The last two types are rich mode's, and have their length as a varint.
  /** The body is a compact payload without its head, which may use the shapes that have been declared. */
  CompactMessage = 0x11,
  Shapes = 0x12,
}

/**
 * The version words of the hello frames that start and end a `SerializeStream`. They let a reader notice a stream that
 * is cut between two frames. Each is Bun's own word with one more flag, so other readers skip it as a hello.
 */
export enum StreamMark {
  Start = 0x0100_0002,
  End = 0x0200_0002,
}

/** The header of Bun's frames. It is as long as the envelope's magic, so one can overwrite the other in place. */
export const HEADER_BYTES = 5;

export interface WireFrame {
  type: FrameType;
  /** The `u32` in the header of one of Bun's frames. */
  word: number;
  /** A whole payload, magic included. It may be a view of the chunk that it came in. */
  payload: Uint8Array;
  /** Where that payload starts in the stream. */
  offset: number;
  /** For a compact message: the shapes that it may use. They hold until the next frame is cut. */
  shapes: ReceivedShapes | undefined;
}

type Allocate = (byteLength: number) => Uint8Array;

function writeHeader(frame: Uint8Array, type: FrameType, word: number): Uint8Array {
  frame[0] = type;
  for (let i = 0; i < 4; i++) frame[1 + i] = word >>> (8 * i);
  return frame;
}

export function helloFrame(word: number): Uint8Array {
  return writeHeader(allocateOutput(HEADER_BYTES), FrameType.Hello, word);
}

/** Assembles a payload as one of Bun's frames, in memory from `allocate`, and releases it. */
export function frameOf(payload: Payload, allocate: Allocate): Uint8Array {
  const { hasEnvelope } = payload;
  const frame = afterHeader(payload, hasEnvelope ? 0 : HEADER_BYTES, allocate);
  return writeHeader(
    frame,
    hasEnvelope ? FrameType.MessageWithBuffers : FrameType.Message,
    frame.length - HEADER_BYTES,
  );
}

function compactFrameOf(type: FrameType, payload: Payload, allocate: Allocate): Uint8Array {
  try {
    const length = payload.measure();
    const start = 1 + varintLength(length);
    const frame = allocate(start + length);
    frame[0] = type;
    storeVarint(frame, 1, length);
    payload.copyTo(frame, start);
    return frame;
  } finally {
    payload.release();
  }
}

/** Frames the values of one stream or channel in the compact format, in which each shape is sent once. */
export class CompactFramer {
  readonly #shapes = new ShapeSender();
  readonly #context: WriteContext = { ...NO_CONTEXT, shapes: this.#shapes };
  /** How many messages are being written. A getter may send one inside another, and shapes must not restart then. */
  #openCount = 0;

  /** Frames a message, after any new shapes. Send every result, in order, since later messages use those shapes. */
  frame(format: Format, value: unknown, allocate: Allocate): Uint8Array {
    if (this.#openCount++ === 0) this.#shapes.restartIfFull();
    let message: Uint8Array;
    try {
      message = compactFrameOf(FrameType.CompactMessage, format.encode(value, this.#context), allocate);
    } finally {
      this.#openCount--;
    }
    const declaration = this.#shapes.takeDeclaration();
    if (declaration === undefined) return message;
    return joined([compactFrameOf(FrameType.Shapes, payloadOf(declaration), allocate), message]);
  }
}

export function isMessage({ type }: WireFrame): boolean {
  return type === FrameType.Message || type === FrameType.MessageWithBuffers || type === FrameType.CompactMessage;
}

/** A fault's offset counts from the start of the stream. */
export function decodeFrame(format: Format, { payload, offset, shapes }: WireFrame): unknown {
  if (shapes !== undefined && format.reads !== "compact") {
    const reason =
      'this message was written in rich mode: pass "clonewire/rich" or one of its codecs as the codec, unwrapped';
    throw new DecodeError("FOREIGN_FORMAT", reason, offset);
  }
  try {
    return format.decode(payload, shapes && { carried: undefined, shapes });
  } catch (error) {
    throw shifted(error, offset);
  }
}

/** Reads a large message of rich mode in slices. It returns `undefined` for any other message. */
export function slicedFrame(format: Format, { payload, offset, shapes }: WireFrame): Promise<Decoded> | undefined {
  return format
    .decodeInSlices?.(payload, shapes && { carried: undefined, shapes })
    ?.catch((error: unknown) => Promise.reject(shifted(error, offset)));
}
