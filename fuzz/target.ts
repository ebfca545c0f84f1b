import assert from "node:assert/strict";
import { getHeapStatistics } from "node:v8";
import { chunksOf } from "../src/bytes/chunks.ts";
import { finish } from "../src/bytes/memory.ts";
import { decode } from "../src/formats/bun/decode/payload.ts";
import { encode } from "../src/formats/bun/encode/payload.ts";
import { formatOf } from "../src/formats/codec.ts";
import { decode as decodeCompact } from "../src/formats/compact/decode/payload.ts";
import { decodeInSlices } from "../src/formats/compact/decode/slices.ts";
import { tokenize as tokenizeCompact } from "../src/formats/compact/tokenizer.ts";
import { decode as decodeV8 } from "../src/formats/v8/decode/payload.ts";
import { encode as encodeV8 } from "../src/formats/v8/encode/walker.ts";
import { tokenize } from "../src/formats/v8/tokenizer.ts";
import { DataCloneError, DecodeError, deserialize, deserializeAsync } from "../src/index.ts";
import { RICH } from "../src/rich/codec.ts";
import { richReaderOf } from "../src/rich/reading.ts";
import { createCodec, type RichCodec, type RichCodecOptions } from "../src/rich.ts";
import { LogError } from "../src/storage/log/errors.ts";
import { sourceOf } from "../src/storage/log/file.ts";
import { RecordCodec } from "../src/storage/log/records.ts";
import { Scanner } from "../src/storage/log/scanner.ts";
import { FrameParser } from "../src/transport/frame-parser.ts";
import { decodeFrame, isMessage } from "../src/transport/frames.ts";
import { objectsIn } from "../src/values/children.ts";
import { TYPES } from "../test/support/rich-cases.mjs";

/** The first byte of an input picks its parser. */
export const PARSERS = ["payload", "annex", "keys", "frames", "log", "v8", "compact"] as const;

/** Beyond this and a multiple of its own size, an input has allocated too much. The engine's own tables grow in steps. */
const ALLOWED_BYTES = 24 * 2 ** 20;
const MAX_BYTES = 2 ** 28;
const options: RichCodecOptions = { types: { ...TYPES, Point: { class: TYPES.Point, version: 3, migrate: Object } } };
const codec: RichCodec = createCodec(options);

function attempt(read: () => unknown): { value?: unknown; error?: DecodeError } {
  try {
    return { value: read() };
  } catch (error) {
    return { error: error as DecodeError };
  }
}

function canonicalBytes(value: unknown, usesLane: boolean): Uint8Array | undefined {
  try {
    return finish(
      encode(value, { backingStores: "whole" }, undefined, (encoder) => {
        encoder.usesLane = usesLane;
      }),
    );
  } catch (error) {
    assert.equal((error as DecodeError).code, "NEEDS_ASYNC");
    return undefined;
  }
}

/** The fast lanes must give the general walkers' error, or their value and then their bytes. */
function readBothWays(bytes: Uint8Array): unknown {
  const [fast, general] = [true, false].map((usesLane) => attempt(() => decode(bytes, undefined, undefined, usesLane)));
  assert.equal(fast.error?.message, general.error?.message);
  if (fast.error !== undefined) throw fast.error;
  assert.deepEqual(canonicalBytes(fast.value, true), canonicalBytes(general.value, false));
  return fast.value;
}

/** What decodes must also encode, and then stay the same. */
function readPayload(bytes: Uint8Array): void {
  const canonical = canonicalBytes(readBothWays(bytes), true);
  if (canonical !== undefined) assert.deepEqual(canonicalBytes(deserialize(canonical), true), canonical);
}

/** The same for V8's format. Whatever decodes must also be listed to its end. */
function readV8(bytes: Uint8Array): void {
  const write = (value: unknown): Uint8Array => finish(encodeV8(value, { views: "native", backingStores: "whole" }));
  const value = decodeV8(bytes, {});
  // These two come only from workerd's host objects, which are read but not written.
  const isReadOnly = (object: object): boolean => object instanceof DOMException || object instanceof Headers;
  if ([...objectsIn(value)].some(([object]) => isReadOnly(object))) return;
  const canonical = write(value);
  assert.deepEqual(write(decodeV8(canonical, {})), canonical);
  assert.equal([...tokenize(canonical, String)].at(-1)?.end, canonical.length);
}

/**
 * Whatever the compact format's reader takes must be listed to its end, and be read alike in slices. It may be refused
 * when written, as a RegExp with a field for its flags is, but what is written must be read and written again.
 */
async function readCompact(bytes: Uint8Array): Promise<void> {
  const { settings, revivers } = richReaderOf(options);
  const { value } = decodeCompact(bytes, settings, true, revivers.revive);
  assert.equal([...tokenizeCompact(bytes, String)].at(-1)?.end, bytes.length);
  const sliced = await decodeInSlices(chunksOf(bytes, MAX_BYTES), settings, revivers.revive);
  const written = rewritten(value);
  assert.deepEqual(rewritten(sliced), written);
  if (written !== undefined) assert.notEqual(rewritten(codec.deserialize(written)), undefined);
}

function rewritten(value: unknown): Uint8Array | undefined {
  try {
    return codec.serialize(value, { stacks: false });
  } catch (error) {
    if (error instanceof DataCloneError) return undefined;
    throw error;
  }
}

function readFrames(bytes: Uint8Array): void {
  const parser = new FrameParser(MAX_BYTES);
  const step = 1 + (bytes.length % 97);
  for (let at = 0; at < bytes.length; at += step) {
    parser.push(bytes.subarray(at, at + step));
    for (let frame = parser.next(); frame !== undefined; frame = parser.next())
      if (isMessage(frame)) decodeFrame(formatOf({ codec }), frame);
  }
  const fault = parser.unfinished();
  if (fault !== undefined) throw fault;
}

async function readLog(bytes: Uint8Array): Promise<void> {
  const scanner = new Scanner(sourceOf(Buffer.from(bytes)), MAX_BYTES);
  const codec = new RecordCodec({ codec: RICH });
  for await (const record of scanner) codec.read(record, scanner.start);
}

const READERS: ((bytes: Uint8Array) => unknown)[] = [
  readPayload,
  codec.deserialize,
  deserializeAsync,
  readFrames,
  readLog,
  readV8,
  readCompact,
];

export function usedBytes(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

/** Feeds one input to its parser. Returns the error's code or "ok", and throws if the parser misbehaved. */
export async function fuzz(input: Uint8Array): Promise<string> {
  const before = usedBytes();
  let outcome = "ok";
  try {
    await READERS[(input[0] ?? 0) % READERS.length](input.subarray(1));
  } catch (error) {
    if (!(error instanceof DecodeError || error instanceof LogError)) throw error;
    // The decoder reports any RangeError as a limit, which must not hide an overrun or a stack overflow.
    assert.doesNotMatch(String(error.cause), /outside the bounds|call stack|Invalid (typed )?array length/);
    outcome = error.code;
  }
  assert(usedBytes() - before < ALLOWED_BYTES + input.length * 500, "allocated far beyond its size");
  return outcome;
}

/** Changes if anything has touched a built-in prototype. */
export function prototypeState(): string {
  const types = [Object, Array, Map, Set, Error, Function, Uint8Array, Buffer];
  return types
    .map(({ prototype }) => [
      Object.getPrototypeOf(prototype)?.constructor.name,
      ...Reflect.ownKeys(prototype).map(String),
    ])
    .join();
}
