// Copies whole strings into bytes. Each runtime has its own fastest way, and `npm run bench:strings` times the ways on any of them.
import { NodeBuffer } from "../core/platform.ts";

/** Every method writes the text exactly: none replaces or drops a code unit. */
export interface TextOutput {
  /** Up to this length, copying a string by hand beats calling one of the methods that write. */
  readonly handMaxChars: number;
  /** Returns `false` if `text` has a code unit above 0xFF. */
  writeLatin1(bytes: Uint8Array, offset: number, text: string, length: number): boolean;
  writeUtf16(bytes: Uint8Array, offset: number, text: string, byteLength: number): void;
  /** For a text without lone surrogates. Returns the number of bytes, or 0 if the runtime cannot write them. */
  writeUtf8(bytes: Uint8Array, offset: number, text: string, maxByteLength: number): number;
}

const WIDE_UNIT = /[\u0100-\uffff]/;

/** On V8, this takes constant time for a string that is stored in one byte per character. */
export function isLatin1(text: string): boolean {
  // Text in a non-Latin script usually shows that in its first character, which saves both RegExp tests below.
  if (text !== "" && String.prototype.charCodeAt.call(text, 0) > 0xff) return false;
  // The engine keeps the subject of the last successful match alive. Matching a constant afterwards frees `text`.
  return !(WIDE_UNIT.test(text) && WIDE_UNIT.test("\u0100"));
}

/** `fits` says whether a text is Latin-1. */
export function bufferOutput(handMaxChars: number, fits: (text: string, length: number) => boolean): TextOutput {
  // These are the methods behind `Buffer#write`, and they work on any Uint8Array.
  const { latin1Write, ucs2Write, utf8Write } = (NodeBuffer as BufferConstructor).prototype;
  return {
    handMaxChars,
    writeLatin1: (bytes, offset, text, length) =>
      fits(text, length) && latin1Write.call(bytes, text, offset, length) >= 0,
    writeUtf16: (bytes, offset, text, byteLength) => ucs2Write.call(bytes, text, offset, byteLength),
    writeUtf8: (bytes, offset, text, maxByteLength) => utf8Write.call(bytes, text, offset, maxByteLength),
  };
}

/** For Bun, where `isLatin1` reads each character in turn. Counting UTF-8 bytes recognises ASCII many times as fast. */
export function isAsciiOrLatin1(text: string, length: number): boolean {
  if (String.prototype.charCodeAt.call(text, 0) > 0xff) return false;
  return NodeBuffer?.byteLength(text) === length || isLatin1(text);
}

/** For runtimes without Buffer. TextEncoder writes only UTF-8, so any text but ASCII is copied one code unit at a time. */
export function webOutput(): TextOutput {
  const encoder = globalThis.TextEncoder?.prototype.encodeInto === undefined ? undefined : new TextEncoder();
  return {
    handMaxChars: 512,
    writeLatin1(bytes: Uint8Array, offset: number, text: string, length: number): boolean {
      if (!isLatin1(text)) return false;
      // If all of the text fits in one byte per character, it was ASCII.
      if (encoder?.encodeInto(text, bytes.subarray(offset, offset + length)).read === length) return true;
      for (let i = 0; i < length; i++) bytes[offset + i] = String.prototype.charCodeAt.call(text, i);
      return true;
    },
    writeUtf16(bytes: Uint8Array, offset: number, text: string, byteLength: number): void {
      for (let i = 0, at = offset; i < byteLength >> 1; i++) {
        const unit = String.prototype.charCodeAt.call(text, i);
        bytes[at++] = unit;
        bytes[at++] = unit >> 8;
      }
    },
    writeUtf8: (bytes, offset, text, maxByteLength) =>
      encoder?.encodeInto(text, bytes.subarray(offset, offset + maxByteLength)).written ?? 0,
  };
}

function platformOutput(): TextOutput {
  // Browser polyfills of Buffer lack these methods.
  if (!NodeBuffer?.prototype.latin1Write) return webOutput();
  const { node, bun, deno } = globalThis.process?.versions ?? {};
  if (bun !== undefined) return bufferOutput(32, isAsciiOrLatin1);
  // Deno's Buffer writes one character at a time.
  if (deno !== undefined) return { ...webOutput(), handMaxChars: 64 };
  // From Node 22 on, a native call costs a third of what it did.
  return bufferOutput(Number.parseInt(node, 10) >= 22 ? 16 : 40, isLatin1);
}

export const textOutput: TextOutput = /* @__PURE__ */ platformOutput();
