// Makes whole strings of bytes, with the methods of Buffer where the runtime has that, and otherwise with TextDecoder.
import { NodeBuffer } from "../core/platform.ts";
import { isSteady } from "./reader.ts";

/**
 * Latin-1 strings are sliced from one decoded window of the input, which saves a native call for each.
 * A slice keeps its window alive, so this is also the most that a short string can pin.
 */
export const WINDOW_BYTES = 2048;

/** Every method but `readMasked` returns the text exactly as it was written. */
export interface TextInput {
  readUtf8(bytes: Uint8Array, start: number, end: number): string;
  /** `mayBeAscii` is a hint: `false` for a range that spans several records. */
  readLatin1(bytes: Uint8Array, start: number, end: number, mayBeAscii: boolean): string;
  readUtf16(bytes: Uint8Array, start: number, end: number): string;
  /**
   * Reads up to `WINDOW_BYTES` with the top bit of each byte cleared, so only the ASCII in it comes out right.
   * Returns `undefined` where that is no faster than `readLatin1`.
   */
  readMasked(bytes: Uint8Array, start: number, end: number): string | undefined;
}

/** `prototype` is Buffer's. These are the methods behind its `toString`, and they work on any Uint8Array. */
function bufferInput({ utf8Slice, latin1Slice, ucs2Slice }: BufferConstructor["prototype"]): TextInput {
  return {
    readUtf8: (bytes, start, end) => utf8Slice.call(bytes, start, end),
    readLatin1: (bytes, start, end) => latin1Slice.call(bytes, start, end),
    readUtf16: (bytes, start, end) => ucs2Slice.call(bytes, start, end),
    readMasked: () => undefined,
  };
}

/** Well below any engine's limit on the number of arguments. */
const UNITS_PER_CALL = 4096;
/** A plain array spreads into arguments far quicker than a typed one, and one without holes meets no inherited setter. */
const ZEROS: number[] = /* @__PURE__ */ Array.from(/* @__PURE__ */ new Uint8Array(UNITS_PER_CALL));

function fromCodeUnits(bytes: Uint8Array, start: number, end: number, width: number): string {
  let text = "";
  for (let at = start; at < end; ) {
    const units = ZEROS.slice(0, (end - at) / width);
    for (let i = 0; i < units.length; i++, at += width)
      units[i] = width === 1 ? bytes[at] : bytes[at] | (bytes[at + 1] << 8);
    text += String.fromCharCode.apply(null, units);
  }
  return text;
}

/** Below this many characters, a browser's TextDecoder costs more than it saves. */
export const WEB_CODEC_MIN_CHARS = 96;
/** A shorter window is not masked, since masking costs a copy, and a check of each string taken from the result. */
export const MASKED_MIN_BYTES = 768;

/** Safari's TextDecoder fails for good once 2 GiB have gone through it, so one is replaced after this many bytes. */
export const DECODER_MAX_BYTES = 0x1000_0000;

class RenewedDecoder {
  readonly #label: string;
  #native: TextDecoder;
  #byteCount = 0;

  constructor(label: string) {
    this.#label = label;
    this.#native = new TextDecoder(label, { ignoreBOM: true });
  }

  decode(bytes: Uint8Array): string {
    this.#byteCount += bytes.length;
    if (this.#byteCount > DECODER_MAX_BYTES) {
      this.#native = new TextDecoder(this.#label, { ignoreBOM: true });
      this.#byteCount = bytes.length;
    }
    return this.#native.decode(bytes);
  }
}

/** A window holds tags and numbers between its strings, which a UTF-8 decoder takes only once they are made ASCII. */
function maskedReader(utf8: RenewedDecoder | undefined): TextInput["readMasked"] {
  const words = new Int32Array(WINDOW_BYTES / 4);
  const copy = new Uint8Array(words.buffer);
  return (bytes, start, end) => {
    const length = end - start;
    if (utf8 === undefined || length < MASKED_MIN_BYTES) return undefined;
    copy.set(bytes.subarray(start, end));
    for (let i = 0; i * 4 < length; i++) words[i] &= 0x7f7f_7f7f;
    return utf8.decode(copy.subarray(0, length));
  };
}

/** Browsers decode no shared or resizable memory, so such bytes are copied. */
function steadyRange(bytes: Uint8Array, start: number, end: number): Uint8Array {
  return isSteady(bytes) ? bytes.subarray(start, end) : bytes.slice(start, end);
}

/** `undefined` where the runtime has no such decoder, as React Native has none or only that for UTF-8. */
function decoderFor(label: string): RenewedDecoder | undefined {
  try {
    return new RenewedDecoder(label);
  } catch {
    return undefined;
  }
}

/**
 * For runtimes without Buffer. The standard codecs are fast but alter text: "latin1" means windows-1252, and
 * lone surrogates become U+FFFD. So UTF-8 stands in for Latin-1, and a result is used only if provably unaltered.
 * Any other text is copied one code unit at a time, as is all text where the runtime lacks these codecs.
 */
export function webInput(): TextInput {
  const [utf8, utf16] = [decoderFor("utf-8"), decoderFor("utf-16le")];
  function read(
    bytes: Uint8Array,
    start: number,
    end: number,
    width: number,
    decoder: RenewedDecoder | undefined,
  ): string {
    if (decoder !== undefined && end - start >= WEB_CODEC_MIN_CHARS * width) {
      const text = decoder.decode(steadyRange(bytes, start, end));
      if (text.length * width === end - start && !text.includes("\ufffd")) return text;
    }
    return fromCodeUnits(bytes, start, end, width);
  }
  return {
    readUtf8: (bytes, start, end) => (utf8 ?? new TextDecoder()).decode(steadyRange(bytes, start, end)),
    readLatin1: (bytes, start, end, mayBeAscii) => read(bytes, start, end, 1, mayBeAscii ? utf8 : undefined),
    readUtf16: (bytes, start, end) => read(bytes, start, end, 2, utf16),
    readMasked: maskedReader(utf8),
  };
}

function platformInput(): TextInput {
  // Browser polyfills of Buffer lack these methods.
  return NodeBuffer?.prototype.latin1Slice ? bufferInput(NodeBuffer.prototype) : webInput();
}

export const textInput: TextInput = /* @__PURE__ */ platformInput();
