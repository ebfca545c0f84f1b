import { MAX_BYTES } from "../core/options.ts";
import { payloadOf, RECORD_HEAD_BYTES } from "../storage/log/records.ts";
import { Scanner } from "../storage/log/scanner.ts";
import { FrameParser } from "../transport/frame-parser.ts";
import { isMessage } from "../transport/frames.ts";
import type { Input } from "./input.ts";
import { warn } from "./terminal.ts";

/** A payload and where it starts in the input. In a log, also the record around it. */
export interface Located {
  bytes: Buffer;
  offset: number;
  record?: Buffer;
  logVersion?: number;
}

function* framesOf(stream: Buffer): Generator<Located> {
  const parser = new FrameParser(MAX_BYTES);
  parser.push(stream);
  for (let frame = parser.next(); frame !== undefined; frame = parser.next()) {
    if (isMessage(frame)) yield { bytes: Buffer.from(frame.payload), offset: frame.offset };
  }
  const fault = parser.unfinished();
  if (fault !== undefined) throw fault;
}

/** The one payload of the input, or those of a log or of a stream of frames. Each is valid until the next. */
export async function* payloadsOf(input: Input): AsyncGenerator<Located> {
  if (input.kind === "json") {
    throw new Error(
      "the input is not a payload or log, whether raw, hex or base64. To encode JSON, use `clonewire convert`",
    );
  }
  if (input.kind === "payload") return yield { bytes: input.bytes, offset: 0 };
  if (input.kind !== "log") return yield* framesOf(input.bytes);
  const scanner = new Scanner(input.source, MAX_BYTES);
  for await (const record of scanner) {
    yield { bytes: payloadOf(record), offset: scanner.start + RECORD_HEAD_BYTES, record, logVersion: scanner.version };
  }
  const tail = scanner.tornTail;
  if (tail !== undefined)
    warn(`the log ends in ${tail.byteLength} bytes that are not a whole record, at byte ${tail.offset}`);
}
