// The bytes of the canonical form, which `docs/formats/fingerprint.md` specifies. They are stored data, and never change.
import { lengthOf, putLatin1, putUtf16 } from "../bytes/text.ts";
import { textCodec } from "../bytes/text-codecs.ts";
import type { Writer } from "../bytes/writer.ts";

/** The byte that opens each form. Each is an ASCII character, by which the manual names it. */
export enum Tag {
  Digest = 0x23,
  Array = 0x41,
  Instance = 0x43,
  Encoded = 0x45,
  Builtin = 0x4b,
  Object = 0x4f,
  Ancestor = 0x5e,
  Holes = 0x5f,
  False = 0x66,
  BigInt = 0x69,
  Null = 0x6c,
  Number = 0x6e,
  Latin1 = 0x73,
  True = 0x74,
  Undefined = 0x75,
  Utf16 = 0x77,
  Symbol = 0x79,
}

/** A longer form is replaced by its digest. */
export const INLINE_MAX_BYTES = 1024;

/** Layout: tag, `u32` count of code units, then those as Latin-1 if all of them fit, or else as UTF-16. */
export function writeText(out: Writer, text: string): void {
  const length = lengthOf(text);
  const at = out.reserve(2 * length);
  const { view } = out;
  const isNarrow = putLatin1(out, at + 5, text, length);
  if (!isNarrow) putUtf16(out, at + 5, text, length);
  view.setUint8(at, isNarrow ? Tag.Latin1 : Tag.Utf16);
  view.setUint32(at + 1, length, true);
  out.offset = at + 5 + (isNarrow ? length : 2 * length);
}

/** Layout: tag, text. */
export function writeNamed(out: Writer, tag: Tag, text: string): void {
  out.u8(tag);
  writeText(out, text);
}

/** Layout: tag, the 64 hex digits as ASCII. */
export function writeDigest(out: Writer, digest: string): void {
  out.u8(Tag.Digest);
  putLatin1(out, out.offset, digest, digest.length);
  out.offset += digest.length;
}

/** Puts the runs of bytes that start at `starts`, of which the last ends where the output does, into the order of their bytes. */
export function sortRuns(out: Writer, starts: readonly number[]): void {
  if (starts.length < 2) return;
  // As Latin-1 strings they compare byte by byte, and the engine sorts strings faster than any comparison of ours.
  const runs = starts
    .map((start, i) => textCodec.readLatin1(out.bytes, start, starts[i + 1] ?? out.offset, false))
    .sort();
  let at = starts[0];
  for (const run of runs) {
    putLatin1(out, at, run, run.length);
    at += run.length;
  }
}
