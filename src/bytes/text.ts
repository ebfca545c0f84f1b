import { NodeBuffer } from "../core/platform.ts";
import { isSteady } from "./reader.ts";

/** Copies whole strings to and from the wire's two encodings. No method changes a code unit. */
export interface TextCodec {
  /** `text` must have no code unit above 0xFF. */
  writeLatin1(bytes: Uint8Array, offset: number, text: string, byteLength: number): void;
  writeUtf16(bytes: Uint8Array, offset: number, text: string, byteLength: number): void;
  /** `mayBeAscii` is a hint: `false` for a range that spans several records. */
  readLatin1(bytes: Uint8Array, start: number, end: number, mayBeAscii: boolean): string;
  readUtf16(bytes: Uint8Array, start: number, end: number): string;
}

// Hot string code spells out `String.prototype.charCodeAt.call(text, i)`. V8 has many kinds of string,
// and a `text.charCodeAt(i)` that has seen several looks the method up for each character, at three times the cost.
// A helper function or a saved reference is not inlined reliably.

/** A plain `text.length` that has seen several kinds of string also becomes a call. V8 knows that `text + ""` is a string, and reads its length directly. */
export function lengthOf(text: string): number {
  // biome-ignore lint/style/useTemplate: a template is a call too
  return (text + "").length;
}

/** The methods behind `Buffer#write` and `Buffer#toString`, which work on any Uint8Array. */
interface BufferMethods {
  latin1Write(text: string, offset: number, byteLength: number): number;
  ucs2Write(text: string, offset: number, byteLength: number): number;
  latin1Slice(start: number, end: number): string;
  ucs2Slice(start: number, end: number): string;
}

function bufferText({ latin1Write, ucs2Write, latin1Slice, ucs2Slice }: BufferMethods): TextCodec {
  return {
    writeLatin1: (bytes, offset, text, byteLength) => latin1Write.call(bytes, text, offset, byteLength),
    writeUtf16: (bytes, offset, text, byteLength) => ucs2Write.call(bytes, text, offset, byteLength),
    readLatin1: (bytes, start, end) => latin1Slice.call(bytes, start, end),
    readUtf16: (bytes, start, end) => ucs2Slice.call(bytes, start, end),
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

/** Below this many characters, a browser's TextEncoder or TextDecoder costs more than it saves. */
export const WEB_CODEC_MIN_CHARS = 96;

/** `undefined` where the runtime has no such decoder, as React Native has none or only that for UTF-8. */
function decoderFor(label: string): TextDecoder | undefined {
  try {
    return new TextDecoder(label, { ignoreBOM: true });
  } catch {
    return undefined;
  }
}

/**
 * For runtimes without Buffer. The standard codecs are fast but alter text: "latin1" means windows-1252, and
 * lone surrogates become U+FFFD. So UTF-8 stands in for Latin-1, and a result is used only if provably unaltered.
 * Any other text is copied one code unit at a time, as is all text where the runtime lacks these codecs.
 */
export function webText(): TextCodec {
  const encoder = globalThis.TextEncoder?.prototype.encodeInto === undefined ? undefined : new TextEncoder();
  const [utf8, utf16] = [decoderFor("utf-8"), decoderFor("utf-16le")];
  function read(
    bytes: Uint8Array,
    start: number,
    end: number,
    width: number,
    decoder: TextDecoder | undefined,
  ): string {
    if (decoder !== undefined && end - start >= WEB_CODEC_MIN_CHARS * width) {
      // Browsers decode no shared or resizable memory, so such bytes are copied first.
      const text = decoder.decode(isSteady(bytes) ? bytes.subarray(start, end) : bytes.slice(start, end));
      if (text.length * width === end - start && !text.includes("\ufffd")) return text;
    }
    return fromCodeUnits(bytes, start, end, width);
  }
  return {
    writeLatin1(bytes: Uint8Array, offset: number, text: string, length: number): void {
      const target = length >= WEB_CODEC_MIN_CHARS ? bytes.subarray(offset, offset + length) : undefined;
      // If all of the text fits in one byte per character, it was ASCII.
      if (target !== undefined && encoder?.encodeInto(text, target).read === length) return;
      for (let i = 0; i < length; i++) bytes[offset + i] = String.prototype.charCodeAt.call(text, i);
    },
    writeUtf16(bytes: Uint8Array, offset: number, text: string, byteLength: number): void {
      for (let i = 0, at = offset; i < byteLength >> 1; i++) {
        const unit = String.prototype.charCodeAt.call(text, i);
        bytes[at++] = unit;
        bytes[at++] = unit >> 8;
      }
    },
    readLatin1: (bytes, start, end, mayBeAscii) => read(bytes, start, end, 1, mayBeAscii ? utf8 : undefined),
    readUtf16: (bytes, start, end) => read(bytes, start, end, 2, utf16),
  };
}

const WIDE_UNIT = /[\u0100-\uffff]/;

/** Takes constant time on a string that the engine stores in one byte per character. */
export function isLatin1(text: string): boolean {
  // The engine keeps the subject of the last match alive, so a match is followed by one on a constant.
  return !(WIDE_UNIT.test(text) && WIDE_UNIT.test("\u0100"));
}

function platformText(): TextCodec {
  // Browser polyfills of Buffer lack these methods.
  return NodeBuffer?.prototype.latin1Slice ? bufferText(NodeBuffer.prototype) : webText();
}

export const textCodec: TextCodec = /* @__PURE__ */ platformText();

/** Adds a 32-bit word to a hash. */
export function mix(hash: number, word: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ word, 0x9e3779b1 | 0);
}
