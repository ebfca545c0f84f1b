import { allocateOutput } from "../bytes/memory.ts";
import { shifted } from "../core/errors.ts";
import type { Format, Payload } from "../core/format.ts";
import type { DeserializeOptions } from "../core/options.ts";
import { putWord } from "./frame-cutter.ts";

/** The first byte of a frame. A `u32` follows: the body's length, or for a hello the version word. */
export enum FrameType {
  Hello = 1,
  Message = 2,
  /** A `node:cluster` control message. Never sent, since it crashes Bun 1.3. */
  Internal = 3,
  /** The body is an enveloped payload without its magic. */
  MessageWithBuffers = 4,
}

/**
 * The words of the two hellos around the frames of a `SerializeStream`, by which a reader notices a cut between two
 * frames. They are Bun's own hello with one more flag, so a reader that does not know them passes over them.
 */
export enum StreamMark {
  Start = 0x0100_0002,
  End = 0x0200_0002,
}

/** As long as the envelope's magic, so one can overwrite the other in place. */
export const HEADER_BYTES = 5;

export interface WireFrame {
  type: FrameType;
  word: number;
  /** A whole payload, magic included. It may be a view of the chunk that it came in. */
  payload: Uint8Array;
  /** Where that payload starts in the stream. */
  offset: number;
}

export function helloFrame(word: number): Uint8Array {
  return writeHeader(allocateOutput(HEADER_BYTES), FrameType.Hello, word);
}

function writeHeader(frame: Uint8Array, type: FrameType, word: number): Uint8Array {
  frame[0] = type;
  putWord(frame, 1, word);
  return frame;
}

/** Assembles a payload as one frame, in memory from `allocate`, and releases it. */
export function frameOf(payload: Payload, allocate: (byteLength: number) => Uint8Array): Uint8Array {
  try {
    const start = payload.hasEnvelope ? 0 : HEADER_BYTES;
    const frame = allocate(start + payload.measure());
    payload.copyTo(frame, start);
    return writeHeader(
      frame,
      payload.hasEnvelope ? FrameType.MessageWithBuffers : FrameType.Message,
      frame.length - HEADER_BYTES,
    );
  } finally {
    payload.release();
  }
}

export function isMessage({ type }: WireFrame): boolean {
  return type === FrameType.Message || type === FrameType.MessageWithBuffers;
}

/** A fault's offset counts from the start of the stream. */
export function decodeFrame(
  format: Format,
  { payload, offset }: Pick<WireFrame, "payload" | "offset">,
  options: DeserializeOptions,
): unknown {
  try {
    return format.decode(payload, options);
  } catch (error) {
    throw shifted(error, offset);
  }
}
