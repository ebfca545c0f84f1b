import { allocateOutput, copyOf, joined } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type BinaryInput, type CodecOptions, withMessageLimit } from "../core/options.ts";
import { formatOf, resolveWithCodec } from "../formats/codec.ts";
import { CORE } from "../formats/core.ts";
import { FrameParser } from "./frame-parser.ts";
import { CompactFramer, decodeFrame, frameOf, helloFrame, isMessage, StreamMark, slicedFrame } from "./frames.ts";

/** Turns values into frames, one chunk each, and marks its end when it is closed. A value that cannot be cloned errors the stream. */
export class SerializeStream extends TransformStream<unknown, Uint8Array> {
  constructor(options: CodecOptions = {}) {
    const format = formatOf(withMessageLimit(resolveWithCodec(options, "SerializeStream", CORE)));
    const compact = format.writes === "compact" ? new CompactFramer() : undefined;
    const framed = (value: unknown): Uint8Array =>
      compact?.frame(format, value, allocateOutput) ?? frameOf(format.encode(value), allocateOutput);
    let start: Uint8Array | undefined = helloFrame(StreamMark.Start);
    // The start mark shares a chunk with the first frame, so that each value is still exactly one chunk.
    const send = (frame: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void => {
      controller.enqueue(start === undefined ? frame : joined([start, frame]));
      start = undefined;
    };
    super({
      transform: (value, controller) => send(framed(value), controller),
      flush: (controller) => send(helloFrame(StreamMark.End), controller),
    });
  }
}

function valuesOf(chunks: ReadableStreamDefaultReader<Uint8Array>, options: CodecOptions): ReadableStream<unknown> {
  const settings = withMessageLimit(resolveWithCodec(options, "DeserializeStream", CORE));
  const format = formatOf(settings);
  const parser = new FrameParser(settings.maxBytes);
  async function deliver(controller: ReadableStreamDefaultController<unknown>): Promise<void> {
    for (;;) {
      for (let frame = parser.next(); frame !== undefined; frame = parser.next()) {
        if (!isMessage(frame)) continue;
        const reading = slicedFrame(format, frame);
        return controller.enqueue(reading === undefined ? decodeFrame(format, frame) : (await reading).value);
      }
      const { done, value } = await chunks.read();
      if (done) break;
      parser.push(value);
    }
    const fault = parser.unfinished();
    if (fault !== undefined) throw fault;
    controller.close();
  }
  return new ReadableStream(
    {
      pull: (controller) =>
        deliver(controller).catch((error: unknown) => {
          controller.error(error);
          return chunks.cancel(error);
        }),
      cancel: (reason) => chunks.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}

/** Turns frames, chunked in any way, into values. Every value before a fault is delivered first. */
export class DeserializeStream extends TransformStream<BinaryInput, unknown> {
  constructor(options: CodecOptions = {}) {
    // Each chunk is copied, since the writer may reuse a chunk once its write resolves.
    super({ transform: (chunk, controller) => controller.enqueue(copyOf(bytesOf(chunk))) });
    // An error in a transform discards the values queued before it. So values are decoded one by one, as they are read.
    const chunks = this.readable.getReader() as ReadableStreamDefaultReader<Uint8Array>;
    Object.defineProperty(this, "readable", { value: valuesOf(chunks, options) });
  }
}
