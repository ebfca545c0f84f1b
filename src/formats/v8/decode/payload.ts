import { foreignBytes } from "../../../bytes/diagnosis.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { DecodeError } from "../../../core/errors.ts";
import type { Decoded } from "../../../core/format.ts";
import type { DeserializeOptions } from "../../../core/options.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { type ReadSettings, readSettingsOf } from "../../../walk/settings.ts";
import { Tag, Version } from "../tags.ts";
import { Decoder, type Dialect } from "./decoder.ts";
import { readVarint } from "./scalars.ts";
import { walk } from "./walker.ts";

/** From this version of Chromium's wrapper on, its header also says where a trailer is. */
const FIRST_WITH_TRAILER = 21;
const TRAILER_OFFSET_TAG = 0xfe;
/** IndexedDB puts this in place of a version when the value is compressed or in another file. */
const INDEXED_DB_WRAPPING = 17;

interface Header {
  version: number;
  /** Whether Chromium wrote it, whose host objects are not Node's. */
  isChromium: boolean;
  /** Where Chromium's trailer starts, or 0. */
  trailerStart: number;
  trailerBytes: number;
}

function readVersion(input: Reader): number {
  const at = input.offset;
  if (input.u8() === Tag.Header) return readVarint(input);
  throw foreignBytes(input.bytes.subarray(at, input.end), at);
}

/** Layout: ff and a varint version. Chromium puts a header of its own, in the same layout, in front. */
function readHeader(input: Reader): Header {
  let at = 0;
  let version = readVersion(input);
  const next = input.peek();
  if (version === 0x42) throw foreignBytes(input.bytes.subarray(0, input.end), 0);
  if (version === INDEXED_DB_WRAPPING && (next === 1 || next === 2)) {
    input.fail(
      "UNSUPPORTED_TYPE",
      `IndexedDB has ${next === 1 ? "put this value in a file of its own" : "compressed this value with Snappy"}`,
      2,
    );
  }
  const hasTrailerOffset = version >= FIRST_WITH_TRAILER && next === TRAILER_OFFSET_TAG;
  const isChromium = hasTrailerOffset || (version >= 16 && next === Tag.Header);
  // Layout: the tag, then the trailer's offset as a big-endian `u64` and its size as a big-endian `u32`.
  const trailerTagAt = hasTrailerOffset ? input.take(13) : undefined;
  const trailerStart = trailerTagAt === undefined ? 0 : Number(input.view.getBigUint64(trailerTagAt + 1));
  const trailerBytes = trailerTagAt === undefined ? 0 : input.view.getUint32(trailerTagAt + 9);
  if (isChromium) {
    at = input.offset;
    version = readVersion(input);
  }
  if (version < Version.Oldest || version > Version.Newest) {
    input.fail("UNSUPPORTED_VERSION", `expected V8's format in version 13 to 16, found ${version}`, at);
  }
  return { version, isChromium, trailerStart, trailerBytes };
}

const decoders: Reusable<Decoder> = /* @__PURE__ */ new Reusable(() => new Decoder());

const NODE: Dialect = { host: "v8.serialize", hasEarlyViewFlags: false };
const MESSAGE: Dialect = { host: "message", hasEarlyViewFlags: false };
const WORKERD: Dialect = { host: "workerd", hasEarlyViewFlags: false };

/** Reads the header, and sets the decoder up for what it says. Returns where Chromium's trailer is, if there is one. */
export function openPayload(decoder: Decoder): ReturnType<typeof readHeader> {
  const header = readHeader(decoder.input);
  if (header.isChromium) decoder.host = "Chromium";
  decoder.viewsHaveFlags ||= header.version >= Version.ViewFlags;
  return header;
}

function readPayload(decoder: Decoder): Decoded {
  const { input, isWhole } = decoder;
  const { trailerStart, trailerBytes } = openPayload(decoder);
  const value = walk(decoder);
  // If other bytes may follow the payload, zeros after the value count as padding only before a trailer.
  while ((isWhole || input.offset < trailerStart) && input.peek() === Tag.Padding) input.offset++;
  if (input.offset === trailerStart) input.take(isWhole ? input.end - trailerStart : trailerBytes);
  decoder.checkEnd();
  return { value, end: input.offset };
}

/** Reads a payload in the `expected` dialect, and if that fails, in any other that it may be in. */
function read(
  bytes: Uint8Array,
  settings: ReadSettings,
  isWhole: boolean,
  expected: Dialect,
): Decoded & { dialect: Dialect } {
  const decoder = decoders.take();
  const readAs = (dialect: Dialect): Decoded & { dialect: Dialect } => {
    decoder.assume(dialect);
    const { value, end } = decoder.read(bytes, settings, isWhole, readPayload);
    return { value, end, dialect };
  };
  try {
    return readAs(expected);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    if (bytes[1] === Version.Oldest) return readAs({ ...expected, hasEarlyViewFlags: true });
    if (decoder.host !== "v8.serialize" || !decoder.hasMetHostObject) throw error;
    try {
      return readAs(WORKERD);
    } catch (second) {
      // Unless an object of workerd's was recognised, these are damaged bytes of Node's.
      throw second instanceof DecodeError && second.code === "UNSUPPORTED_TYPE" ? second : error;
    }
  } finally {
    decoders.giveBack(decoder);
  }
}

/** The dialect in which a payload can be read, or Node's if there is none. */
export function dialectOf(bytes: Uint8Array): Dialect {
  try {
    return read(bytes, readSettingsOf(), true, NODE).dialect;
  } catch {
    return NODE;
  }
}

/** Reads a whole payload, as a message of Node's advanced IPC if it `isMessage`. */
export function decode(
  bytes: Uint8Array,
  options: DeserializeOptions | undefined,
  isMessage: boolean = false,
): unknown {
  return read(bytes, readSettingsOf(options), true, isMessage ? MESSAGE : NODE).value;
}

/** Reads the payload at the start of `bytes`, which other bytes may follow. */
export function decodeFirst(bytes: Uint8Array, settings: ReadSettings): Decoded {
  return read(bytes, settings, false, NODE);
}
