import { explained } from "../../bytes/diagnosis.ts";
import { bytesOf, isSteady, type Reader } from "../../bytes/reader.ts";
import { Build } from "../../core/build.ts";
import { offeredHooks } from "../../core/format.ts";
import { NO_READ_HOOKS, type ReadHooks } from "../../core/hooks.ts";
import {
  BINARY_RULES,
  type BinaryInput,
  choiceOption,
  type DeserializeOptions,
  limitOption,
  MAX_BYTES,
  MAX_DEPTH,
} from "../../core/options.ts";
import { markAsBuffer } from "../../values/construct.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC } from "../layout.ts";
import { Version } from "../tags.ts";
import { type Decoder, LANE_FAILED, STORE_IS_SHARED } from "./decoder.ts";
import { readEnvelope } from "./envelope.ts";
import { Lane, Limit } from "./lane.ts";
import { walk } from "./walker.ts";

/** Taken while in use, so a custom type that deserializes something else gets one of its own. */
let spare: Lane | undefined;

function newLane(): Lane {
  // The first Buffer makes V8 drop all code that handles a Uint8Array, and a function that is caught with a compiled
  // loop may never be compiled again. So that happens now.
  if (Build.NodeCode > 0) markAsBuffer(new Uint8Array(0));
  return new Lane();
}

export function readVersion(input: Reader): number {
  const at = input.offset;
  // V8's own format opens with ff and its version.
  if (input.end - at >= 2 && input.bytes[at] === 0xff && input.bytes[at + 1] >= 13 && input.bytes[at + 1] < 32) {
    input.fail("FOREIGN_FORMAT", "these are the bytes of v8.serialize, which clonewire/v8 reads", at);
  }
  const version = input.u32();
  if (version < Version.Legacy || version > Version.CauseTag) {
    input.fail("UNSUPPORTED_VERSION", `expected format version 13 to 16, found ${version}`, at);
  }
  return version;
}

/** Only a whole annex may follow the root. Without hooks that read it, the standard view stands. */
function readTail(decoder: Decoder, root: unknown): unknown {
  const { input } = decoder;
  if (input.takeMagic(ANNEX_MAGIC)) {
    const version = input.u8();
    const body = input.take(input.u32());
    if (input.offset === input.end) {
      input.offset = body;
      return decoder.hooks.readAnnex(root, version, decoder);
    }
  }
  return input.fail("MALFORMED", "stray bytes follow the value", input.offset);
}

function readPayload(decoder: Decoder, bytes: Uint8Array, options: DeserializeOptions | undefined): unknown {
  const { input } = decoder;
  const maxBytes = limitOption("maxBytes", options?.maxBytes, MAX_BYTES);
  decoder.maxDepth = limitOption("maxDepth", options?.maxDepth, MAX_DEPTH);
  if (choiceOption("binary", options?.binary, BINARY_RULES) === "view" && isSteady(bytes)) decoder.lender = bytes;
  if (bytes.length > maxBytes) input.fail("LIMIT", `the payload exceeds ${maxBytes} bytes`, 0);
  input.begin(bytes);
  decoder.slotBudget = bytes.length;
  try {
    const isEnveloped = input.takeMagic(ENVELOPE_MAGIC);
    decoder.version = readVersion(input);
    const root = isEnveloped ? readEnvelope(decoder) : walk(decoder);
    return input.offset === input.end ? root : readTail(decoder, root);
  } catch (error) {
    throw explained(error, input);
  }
}

/** Reads a whole payload. Tests turn `usesLane` off, to compare the fast lane with the general walker. */
export function decode(
  bytes: Uint8Array,
  options: DeserializeOptions | undefined,
  hooks: ReadHooks = NO_READ_HOOKS,
  usesLane: boolean = true,
): unknown {
  const lane = spare ?? newLane();
  const { decoder } = lane;
  spare = undefined;
  decoder.hooks = hooks;
  decoder.laneDepth = usesLane ? Limit.Depth : 0;
  let retry: unknown;
  try {
    return readPayload(decoder, bytes, options);
  } catch (error) {
    if (error !== STORE_IS_SHARED && error !== LANE_FAILED) throw error;
    retry = error;
  } finally {
    decoder.reset();
    lane.reset();
    spare = lane;
  }
  if (retry === LANE_FAILED) return decode(bytes, options, hooks, false);
  return decode(bytes, { ...options, binary: "copy" }, hooks, usesLane);
}

/**
 * Decodes a payload of version 13 to 16, bare or in the Buffer envelope.
 *
 * @returns a value that shares no memory with `input`, unless `binary` is `"view"`.
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export function deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  return decode(bytesOf(input), options, offeredHooks(options)) as T;
}
