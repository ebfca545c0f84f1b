import { foreignBytes } from "../../../bytes/diagnosis.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { Tag, Version } from "../tags.ts";
import { readVarint } from "./scalars.ts";

/** Chromium's own version, from which its header also says where a trailer is. */
const FIRST_WITH_TRAILER = 21;
const TRAILER_OFFSET_TAG = 0xfe;
/** IndexedDB puts this in place of a version when the value is compressed or in another file. */
const INDEXED_DB_WRAPPING = 17;

export interface Header {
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

/** Layout: ff and a varint version, before which Chromium puts the same of its own. */
export function readHeader(input: Reader): Header {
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
