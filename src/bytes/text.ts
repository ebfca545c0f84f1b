import { NodeBuffer } from "./platform.ts";

/** Copies whole strings to and from the wire's two encodings. No method changes a code unit. */
export interface TextCodec {
  /** `text` must have no code unit above 0xFF. */
  writeLatin1(bytes: Uint8Array, offset: number, text: string, byteLength: number): void;
  writeUtf16(bytes: Uint8Array, offset: number, text: string, byteLength: number): void;
  readLatin1(bytes: Uint8Array, start: number, end: number): string;
  readUtf16(bytes: Uint8Array, start: number, end: number): string;
}

// Hot string code in this folder spells out `String.prototype.charCodeAt.call(text, i)`. V8 has many kinds of string,
// and a `text.charCodeAt(i)` that has seen several looks the method up for each character, at three times the cost.
// A helper function or a saved reference is not inlined reliably.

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

function fromCodeUnits(units: Uint8Array | Uint16Array): string {
  let text = "";
  for (let i = 0; i < units.length; i += UNITS_PER_CALL) {
    text += String.fromCharCode.apply(null, units.subarray(i, i + UNITS_PER_CALL) as unknown as number[]);
  }
  return text;
}

/** Below this many characters, a browser's TextEncoder or TextDecoder costs more than it saves. */
export const WEB_CODEC_MIN_CHARS = 96;

/**
 * For runtimes without Buffer. The standard codecs are fast but alter text: "latin1" means windows-1252, and
 * lone surrogates become U+FFFD. So their result is used only when it is provably unaltered.
 */
export function webText(): TextCodec {
  const encoder = new TextEncoder();
  const windows1252 = new TextDecoder("latin1");
  const utf16 = new TextDecoder("utf-16le", { ignoreBOM: true });
  // Decoders refuse shared and resizable memory, and a Uint16Array needs alignment: hence `slice`.
  return {
    writeLatin1(bytes: Uint8Array, offset: number, text: string, length: number): void {
      // If all of it fits in one byte per character, it was ASCII.
      if (
        length >= WEB_CODEC_MIN_CHARS &&
        encoder.encodeInto(text, bytes.subarray(offset, offset + length)).read === length
      )
        return;
      for (let i = 0; i < length; i++) bytes[offset + i] = String.prototype.charCodeAt.call(text, i);
    },
    writeUtf16(bytes: Uint8Array, offset: number, text: string, byteLength: number): void {
      for (let i = 0, at = offset; i < byteLength >> 1; i++) {
        const unit = String.prototype.charCodeAt.call(text, i);
        bytes[at++] = unit;
        bytes[at++] = unit >> 8;
      }
    },
    readLatin1(bytes: Uint8Array, start: number, end: number): string {
      // A short string's header ends in 0x80, so a window over several strings cannot pass the test below.
      if (end - start >= WEB_CODEC_MIN_CHARS && bytes.subarray(start, end).indexOf(0x80) < 0) {
        const text = windows1252.decode(bytes.slice(start, end));
        if (isLatin1(text)) return text;
      }
      return fromCodeUnits(bytes.subarray(start, end));
    },
    readUtf16(bytes: Uint8Array, start: number, end: number): string {
      const copy = bytes.slice(start, end);
      if (end - start >= WEB_CODEC_MIN_CHARS * 2) {
        const text = utf16.decode(copy);
        if (!text.includes("\ufffd")) return text;
      }
      return fromCodeUnits(new Uint16Array(copy.buffer));
    },
  };
}

const WIDE_UNIT = /[\u0100-\uffff]/;

/** Takes constant time on a string that the engine stores in one byte per character. */
export function isLatin1(text: string): boolean {
  return !WIDE_UNIT.test(text);
}

function platformText(): TextCodec {
  // Browser polyfills of Buffer lack these methods.
  return NodeBuffer?.prototype.latin1Slice ? bufferText(NodeBuffer.prototype) : webText();
}

export const textCodec: TextCodec = /* @__PURE__ */ platformText();
