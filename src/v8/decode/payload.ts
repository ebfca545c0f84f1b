import { explained } from "../../bytes/diagnosis.ts";
import { bytesOf, isSteady } from "../../bytes/reader.ts";
import { DecodeError } from "../../core/errors.ts";
import {
  BINARY_RULES,
  type BinaryInput,
  choiceOption,
  type DeserializeOptions,
  limitOption,
  MAX_BYTES,
  MAX_DEPTH,
  NO_OPTIONS,
} from "../../core/options.ts";
import { Tag, Version } from "../tags.ts";
import { Decoder } from "./decoder.ts";
import { readHeader } from "./header.ts";
import { Lane } from "./lane.ts";
import { walk } from "./walker.ts";

/** Taken while in use. */
let spare: Lane | undefined;

function readPayload(
  decoder: Decoder,
  bytes: Uint8Array,
  options: DeserializeOptions,
  isMessage: boolean,
  hasOldFlags: boolean,
): unknown {
  const { input } = decoder;
  const maxBytes = limitOption("maxBytes", options.maxBytes, MAX_BYTES);
  decoder.maxDepth = limitOption("maxDepth", options.maxDepth, MAX_DEPTH);
  if (choiceOption("binary", options.binary, BINARY_RULES) === "view" && isSteady(bytes)) decoder.lender = bytes;
  if (bytes.length > maxBytes) input.fail("LIMIT", `the payload exceeds ${maxBytes} bytes`, 0);
  input.begin(bytes);
  decoder.denseBudget = bytes.length;
  // An element of a sparse array takes a key and a value.
  decoder.sparseBudget = (bytes.length / 3) | 0;
  try {
    const { version, isChromium, trailerStart } = readHeader(input);
    decoder.host = isChromium ? "Chromium" : isMessage ? "message" : "v8.serialize";
    decoder.viewsHaveFlags = hasOldFlags || version >= Version.ViewFlags;
    const root = walk(decoder);
    while (input.offset < input.end && input.bytes[input.offset] === Tag.Padding) input.offset++;
    if (input.offset < input.end && input.offset !== trailerStart)
      input.fail("MALFORMED", "stray bytes follow the value", input.offset);
    return root;
  } catch (error) {
    throw explained(error, input);
  }
}

/** Reads a whole payload, as a message of Node's advanced IPC if it `isMessage`. Tests turn `usesLane` off. */
export function decode(
  bytes: Uint8Array,
  options: DeserializeOptions,
  isMessage: boolean = false,
  usesLane: boolean = true,
): unknown {
  const lane = spare ?? new Lane(new Decoder());
  const { decoder } = lane;
  const read = (hasOldFlags: boolean): unknown => {
    spare = undefined;
    decoder.lane = usesLane ? lane : undefined;
    try {
      return readPayload(decoder, bytes, options, isMessage, hasOldFlags);
    } finally {
      decoder.reset();
      lane.reset();
      spare = lane;
    }
  };
  if (bytes[1] !== Version.Oldest) return read(false);
  // Some releases of V8 wrote the flags of views while they still called the version 13.
  try {
    return read(false);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return read(true);
  }
}

/**
 * Decodes V8's format in versions 13 to 16, as Node, Deno, Deno KV or Chromium wrote it.
 *
 * @returns a value that shares no memory with `input`, unless `binary` is `"view"`.
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export function deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  return decode(bytesOf(input), options ?? NO_OPTIONS) as T;
}
