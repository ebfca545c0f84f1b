import { MAX_BYTES } from "../core/options.ts";
import { Queue } from "../core/queue.ts";
import { LogError } from "../storage/log/errors.ts";
import { type ByteSource, openToRead } from "../storage/log/file.ts";
import { scanLog } from "../storage/log/reader.ts";
import { RECORD_HEAD_BYTES, recordPayload } from "../storage/log/records.ts";
import { Scanner } from "../storage/log/scanner.ts";
import { FrameParser } from "../transport/frame-parser.ts";
import { isMessage } from "../transport/frames.ts";
import type { Input } from "./input.ts";
import type { Encoded } from "./reading.ts";
import { warn } from "./terminal.ts";

/** A payload and where it starts in the input. In a log, also the record around it. */
export interface Located extends Encoded {
  offset: number;
  record?: Buffer;
  logVersion?: number;
}

function locatedIn(record: Buffer, { start, version }: Scanner): Located {
  return { bytes: recordPayload(record), offset: start + RECORD_HEAD_BYTES, record, logVersion: version };
}

function* framesOf(stream: Buffer): Generator<Located> {
  const parser = new FrameParser(MAX_BYTES);
  parser.push(stream);
  for (let frame = parser.next(); frame !== undefined; frame = parser.next()) {
    if (isMessage(frame)) yield { bytes: Buffer.from(frame.payload), offset: frame.offset, shapes: frame.shapes };
  }
  const fault = parser.unfinished();
  if (fault !== undefined) throw fault;
}

/** The one payload of the input, or those of a log or of a stream of frames. Those of a log start at `from`, and each is valid until the next. */
export async function* payloadsOf(input: Input, from: number = 0): AsyncGenerator<Located> {
  for await (const located of payloadsIn(input, from)) yield { ...located, knownShapes: input.knownShapes };
}

async function* payloadsIn(input: Input, from: number): AsyncGenerator<Located> {
  if (input.kind === "json") {
    throw new Error(
      "the input is not a payload or log, whether raw, hex or base64. To encode JSON, use `clonewire convert`",
    );
  }
  if (input.kind === "payload") return yield { bytes: input.bytes, offset: 0 };
  if (input.kind !== "log") return yield* framesOf(input.bytes);
  const scanner = new Scanner(input.source, MAX_BYTES, from);
  for await (const record of scanner) yield locatedIn(record, scanner);
  const tail = scanner.tornTail;
  if (tail !== undefined)
    warn(`the log ends in ${tail.byteLength} bytes that are not a whole record, at byte ${tail.offset}`);
}

/** Where the last `count` records of a log start. */
async function startOfLast(count: number, source: ByteSource): Promise<number> {
  const scanner = new Scanner(source, MAX_BYTES);
  const starts = new Queue<number>();
  try {
    for await (const _ of scanner) {
      starts.push(scanner.start);
      if (starts.length > count) starts.shift();
    }
  } catch (error) {
    // The records before the damage are shown first, and reading them ends with the same error.
    if (!(error instanceof LogError)) throw error;
  }
  return starts.first ?? scanner.end;
}

async function offsetOfLast(count: number, source: ByteSource): Promise<number> {
  return (await startOfLast(count, source)) + (await new Scanner(source, MAX_BYTES).readBase());
}

/** Like `payloadsOf`, for only the last `count`. */
export async function* lastPayloadsOf(input: Input, count: number): AsyncGenerator<Located> {
  if (input.kind === "log") return yield* payloadsOf(input, await startOfLast(count, input.source));
  const all: Located[] = [];
  for await (const located of payloadsOf(input)) all.push(located);
  yield* all.slice(Math.max(all.length - count, 0));
}

/** The payloads of the log at `path`, or its last `count`, and then each later one. */
export async function* followedPayloads(
  path: string,
  count: number | undefined,
  knownShapes: Input["knownShapes"],
): AsyncGenerator<Located> {
  const file = await openToRead(path);
  const from = await (count === undefined ? Promise.resolve(0) : offsetOfLast(count, file)).finally(file.close);
  yield* scanLog(path, { from, follow: true, maxBytes: MAX_BYTES }, "show", (record, scanner) => ({
    ...locatedIn(record, scanner),
    knownShapes,
  }));
}
