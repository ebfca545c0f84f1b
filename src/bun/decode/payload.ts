import { bytesOf, type Reader } from "../../bytes/reader.ts";
import {
  type BinaryInput,
  type DeserializeOptions,
  FOREIGN,
  limitOption,
  MAX_BYTES,
  MAX_DEPTH,
} from "../../core/options.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC, hasMagic } from "../layout.ts";
import { Version } from "../tags.ts";
import { MIN_ELEMENT_BYTES } from "./containers.ts";
import { type DecodeOptions, type DecodePlugin, Decoder, Scratch } from "./decoder.ts";
import { readEnvelope } from "./envelope.ts";
import { walk } from "./walker.ts";

/** Makes the plugin for one payload. */
export type DecodePluginFactory = (decoder: Decoder) => DecodePlugin;

/** Taken while in use, so a custom type that deserializes something else gets a scratch of its own. */
let spare: Scratch | undefined;

/** Steps over `magic` if it comes next. Input that ends inside it counts as truncated. */
function takeMagic(input: Reader, magic: readonly number[]): boolean {
  const left = input.end - input.offset;
  const found = hasMagic(input.bytes, input.offset, left < magic.length ? magic.slice(0, left) : magic);
  if (found) input.take(magic.length);
  return found;
}

function readVersion(input: Reader): number {
  const at = input.offset;
  // V8's own format opens with ff and its version.
  if (input.end - at >= 2 && input.bytes[at] === 0xff && input.bytes[at + 1] >= 13 && input.bytes[at + 1] < 32) {
    input.fail("FOREIGN_FORMAT", "these are the bytes of Node's v8.serialize, which v8.deserialize reads", at);
  }
  const version = input.u32();
  if (version < Version.Legacy || version > Version.CauseTag) {
    input.fail("UNSUPPORTED_VERSION", `expected format version 13 to 16, found ${version}`, at);
  }
  return version;
}

/** Only a whole annex may follow the root. Without a plugin to read it, the standard view stands. */
function readTail(decoder: Decoder, root: unknown): unknown {
  const { input, plugin } = decoder;
  if (takeMagic(input, ANNEX_MAGIC)) {
    const annexVersion = input.u8();
    const body = input.take(input.u32());
    if (input.offset === input.end) {
      input.offset = body;
      return plugin.readAnnex ? plugin.readAnnex(root, annexVersion) : root;
    }
  }
  return input.fail("MALFORMED", "stray bytes follow the value", input.offset);
}

/** Reads a whole payload with the given walker. */
export function readPayload(decoder: Decoder, bytes: Uint8Array, options: DecodeOptions | undefined): unknown {
  const { input } = decoder;
  const maxBytes = limitOption("maxBytes", options?.maxBytes, MAX_BYTES);
  decoder.maxDepth = limitOption("maxDepth", options?.maxDepth, MAX_DEPTH);
  if (bytes.length > maxBytes) input.fail("LIMIT", `the payload exceeds ${maxBytes} bytes`, 0);
  decoder.foreign = options?.[FOREIGN];
  input.begin(bytes);
  decoder.slotBudget = (bytes.length / MIN_ELEMENT_BYTES) | 0;
  try {
    const enveloped = takeMagic(input, ENVELOPE_MAGIC);
    decoder.version = readVersion(input);
    const root = enveloped ? readEnvelope(decoder) : walk(decoder);
    return input.offset === input.end ? root : readTail(decoder, root);
  } catch (error) {
    // The engine's own limits: on strings, BigInts, collections and memory.
    if (error instanceof RangeError || (error as { code?: string })?.code === "ERR_STRING_TOO_LONG") {
      input.fail("LIMIT", "a value is too large for this runtime", input.offset, error);
    }
    throw error;
  }
}

export function decode(input: BinaryInput, options: DecodeOptions | undefined, plug?: DecodePluginFactory): unknown {
  const bytes = bytesOf(input);
  const scratch = spare ?? new Scratch();
  spare = undefined;
  try {
    const decoder = new Decoder(scratch);
    if (plug !== undefined) decoder.plugin = plug(decoder);
    return readPayload(decoder, bytes, options);
  } finally {
    scratch.input.reset();
    scratch.strings.reset();
    spare = scratch;
  }
}

/**
 * Decodes a payload of version 13 to 16, bare or in the Buffer envelope.
 *
 * @returns a value that shares no memory with `input`.
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export function deserialize(input: BinaryInput, options?: DeserializeOptions): unknown {
  return decode(input, options);
}
