// Layout of a block: `u16` length of its tokens, the tokens, a varint for the size and encoding of its text, the text.
// A string's token holds only its length. Its characters join the block's text, which is converted in one native call.

import { lengthOf, putLatin1, putUtf16 } from "../../../bytes/text.ts";
import { textOutput } from "../../../bytes/text-output.ts";
import { putVarint, varintLength } from "../../../bytes/varint.ts";
import { Writer } from "../../../bytes/writer.ts";
import { MAX_BLOCK_CHARS, SHORT_COUNT } from "../layout.ts";
import { Tag, TextEncoding } from "../tags.ts";
import { putTagged } from "./numbers.ts";

export const BLOCK_HEAD_BYTES = 2;
/** A block ends at the first value after it has this many bytes of tokens, or this many characters of text. */
const FULL_TOKEN_BYTES = 0x8000;
const FULL_CHARS = 0x2000;
/** The walker stops after this many bytes of tokens, so that a stream can look at the clock and a tree for a cycle. */
const STRETCH_BYTES = 0x800;
/** A longer string gets blocks to itself, which saves joining it to others. */
export const JOINED_MAX_CHARS = 0x1000;
/** Stands for the offset after a value that takes more than storing one token. Nothing has been stored then. */
export const NO_SCALAR = -1;
/** This many characters, spread over a text, stand for all of it when its encoding is chosen. */
const SAMPLED_CHARS = 32;

/** Whether UTF-8 would be clearly the smaller. It is slower than UTF-16, and most of all on text that is mostly not ASCII. */
function isMostlyAscii(text: string, length: number): boolean {
  const count = Math.min(length, SAMPLED_CHARS);
  let ascii = 0;
  for (let i = 0; i < count; i++) if (String.prototype.charCodeAt.call(text, (i * length) / count) < 0x80) ascii++;
  return 4 * ascii > 3 * count;
}

const textHead = (byteLength: number, encoding: TextEncoding): number => byteLength * 4 + encoding;

/** Returns `false` if the runtime cannot write UTF-8. The size is known only later, so its varint is padded. */
function writeUtf8(out: Writer, text: string, length: number): boolean {
  const width = varintLength(textHead(3 * length, TextEncoding.Utf8));
  const at = out.makeRoom(3 * length);
  const byteLength = textOutput.writeUtf8(out.bytes, at + width, text, 3 * length);
  if (byteLength === 0) return false;
  const head = textHead(byteLength, TextEncoding.Utf8);
  for (let i = 0; i < width; i++) out.bytes[at + i] = ((head >> (7 * i)) & 0x7f) | (i < width - 1 ? 0x80 : 0);
  out.offset = at + width + byteLength;
  return true;
}

function writeBlockText(out: Writer, text: string, length: number): void {
  const at = out.makeRoom(2 * length);
  let start = putVarint(out.view, at, textHead(length, TextEncoding.Latin1));
  if (putLatin1(out, start, text, length)) out.offset = start + length;
  // An engine from before 2023 lacks `isWellFormed`, and then writes UTF-16.
  else if (!(isMostlyAscii(text, length) && text.isWellFormed?.() && writeUtf8(out, text, length))) {
    start = putVarint(out.view, at, textHead(2 * length, TextEncoding.Utf16));
    putUtf16(out, start, text, length);
    out.offset = start + 2 * length;
  }
}

/** Pieces of a payload that are made only when a stream gets to them. */
export type Pieces = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export interface PieceStream {
  /** Leaves `pieces` for later, at an offset between two blocks. `canChange` says that the program can write to their memory. */
  postpone(at: number, pieces: Pieces, canChange: boolean): void;
}

export class BlockWriter {
  // Only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly out: Writer;
  /** Where the tokens of the open block start. */
  start = 0;
  /** Up to this offset a token can be stored without a check. It is -1 once the block has enough text. */
  limit = 0;
  /** The text of the open block so far. */
  text = "";
  charCount = 0;
  /** Set while the payload is written as a stream. */
  stream: PieceStream | undefined;

  constructor(out: Writer) {
    this.out = out;
  }

  open(): void {
    this.start = this.out.offset = this.out.reserve(0) + BLOCK_HEAD_BYTES;
  }

  /** A block without tokens is taken back. */
  close(): void {
    const { out, start, text, charCount } = this;
    this.reset();
    if (out.offset === start) out.offset -= BLOCK_HEAD_BYTES;
    else {
      out.view.setUint16(start - BLOCK_HEAD_BYTES, out.offset - start, true);
      writeBlockText(out, text, charCount);
    }
  }

  reset(): void {
    this.text = "";
    this.charCount = 0;
  }

  /** Opens the next block if this one is full, and moves `limit` on. */
  makeRoom(): void {
    const { out } = this;
    if (out.offset - this.start > FULL_TOKEN_BYTES || this.charCount > FULL_CHARS) this.#next();
    this.limit = Math.min(out.reserve(0) + STRETCH_BYTES, out.limit, this.start + FULL_TOKEN_BYTES);
  }

  #next(): void {
    this.close();
    this.open();
  }

  addText(text: string, length: number): void {
    this.text += text;
    this.charCount += length;
    if (this.charCount > FULL_CHARS) this.limit = -1;
  }

  /** Stores the token of a string, and returns the offset after it. That is `NO_SCALAR` if it is too long to join the open block. */
  putText(text: string, at: number): number {
    const { view } = this.out;
    const length = lengthOf(text);
    if (length > JOINED_MAX_CHARS) return NO_SCALAR;
    this.addText(text, length);
    if (length >= SHORT_COUNT) return putTagged(view, at, Tag.Text, length);
    view.setUint8(at, Tag.ShortText + length);
    return at + 1;
  }

  /** There must be room for a token. */
  writeText(text: string): void {
    const { out } = this;
    const end = this.putText(text, out.offset);
    if (end === NO_SCALAR) this.#writeLongText(text);
    else out.offset = end;
  }

  #writeLongText(text: string): void {
    let from = this.writePiece(text, 0);
    if (this.stream !== undefined && from < text.length)
      this.stream.postpone(this.out.offset - BLOCK_HEAD_BYTES, blocksOf(text, from), false);
    else while (from < text.length) from = this.writePiece(text, from);
  }

  /** Writes as much of a long string as one block holds, and returns where the rest starts. */
  writePiece(text: string, from: number): number {
    const { out } = this;
    let to = Math.min(from + MAX_BLOCK_CHARS, text.length);
    // Half of a surrogate pair would keep both blocks from being UTF-8.
    if (to < text.length && (text.charCodeAt(to) & 0xfc00) === 0xdc00) to--;
    if (this.charCount > 0) this.#next();
    out.u8(to < text.length ? Tag.TextPart : Tag.Text);
    out.varint(to - from);
    this.addText(text.slice(from, to), to - from);
    this.#next();
    return to;
  }

  /** Ends the block with a token that announces binary data, and lets `write` put that and its length after the block. */
  writeDataBlock(write: () => void): void {
    this.out.u8(Tag.DataBlock);
    this.close();
    write();
    this.open();
  }
}

/** The blocks that hold a long string, from `start` on. */
function* blocksOf(text: string, start: number): Generator<Uint8Array, void> {
  const out = new Writer();
  const blocks = new BlockWriter(out);
  out.begin(0, Infinity);
  blocks.open();
  for (let from = start; from < text.length; blocks.start = out.offset) {
    from = blocks.writePiece(text, from);
    yield out.takeBefore(out.offset - BLOCK_HEAD_BYTES);
  }
}
