import { Buffer } from "node:buffer";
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
import type { FoundPayload } from "./reading.ts";
import { warn } from "./terminal.ts";

/** Each payload in the input. For a log they start at the offset `from`, and each is valid only until the next. */
export async function* payloadsOf(input: Input, from: number = 0): AsyncGenerator<FoundPayload> {
  const { knownShapes } = input;
  if (input.kind === "json") {
    const advice = "To encode JSON, use `clonewire convert`";
    throw new Error(`the input is not a payload or log, whether raw, hex or base64. ${advice}`);
  }
  if (input.kind === "payload") return yield input;
  if (input.kind !== "log") return yield* messagesIn(input.bytes, knownShapes);
  const scanner = new Scanner(input.source, MAX_BYTES, from);
  for await (const record of scanner) yield payloadOfRecord(record, scanner, knownShapes);
  const tail = scanner.tornTail;
  if (tail !== undefined)
    warn(`the log ends in ${tail.byteLength} bytes that are not a whole record, at byte ${tail.offset}`);
}

function payloadOfRecord(record: Buffer, { start, version }: Scanner, knownShapes: Input["knownShapes"]): FoundPayload {
  return { bytes: recordPayload(record), offset: start + RECORD_HEAD_BYTES, knownShapes, record, logVersion: version };
}

function* messagesIn(stream: Buffer, knownShapes: Input["knownShapes"]): Generator<FoundPayload> {
  const parser = new FrameParser(MAX_BYTES);
  parser.push(stream);
  for (let frame = parser.next(); frame !== undefined; frame = parser.next()) {
    if (isMessage(frame))
      yield { bytes: Buffer.from(frame.payload), offset: frame.offset, shapes: frame.shapes, knownShapes };
  }
  const fault = parser.unfinished();
  if (fault !== undefined) throw fault;
}

/** Where the last `count` records of a log start, and the log's base. */
async function startOfLast(count: number, source: ByteSource): Promise<{ offset: number; base: number }> {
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
  return { offset: starts.first ?? scanner.end, base: scanner.base };
}

/** Like `payloadsOf`, for only the last `count`. */
export async function* lastPayloadsOf(input: Input, count: number): AsyncGenerator<FoundPayload> {
  if (input.kind === "log") return yield* payloadsOf(input, (await startOfLast(count, input.source)).offset);
  const all: FoundPayload[] = [];
  for await (const payload of payloadsOf(input)) all.push(payload);
  yield* all.slice(Math.max(all.length - count, 0));
}

/** The payloads of the log at `path`, or its last `count`, and then each later one. */
export async function* followedPayloads(
  path: string,
  count: number | undefined,
  knownShapes: Input["knownShapes"],
): AsyncGenerator<FoundPayload> {
  const options = { from: 0, follow: true, maxBytes: MAX_BYTES };
  if (count !== undefined) {
    const file = await openToRead(path);
    const { offset, base } = await startOfLast(count, file).finally(file.close);
    options.from = base + offset;
  }
  yield* scanLog(path, options, "show", (record, scanner) => payloadOfRecord(record, scanner, knownShapes));
}
