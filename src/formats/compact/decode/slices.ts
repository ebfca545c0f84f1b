// Reads a payload a block at a time, holding no more of its bytes than that.
import type { Chunks } from "../../../bytes/chunks.ts";
import { explained } from "../../../bytes/diagnosis.ts";
import { afterVarint, varintBetween } from "../../../bytes/varint.ts";
import { DecodeError, shifted } from "../../../core/errors.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import { Pacer, SLICE_BYTES } from "../../../walk/pacer.ts";
import type { Revive } from "../../../walk/policy.ts";
import type { ReadSettings } from "../../../walk/settings.ts";
import { HEAD_BYTES, MAX_BLOCK_CHARS } from "../layout.ts";
import { Decoder } from "./decoder.ts";
import { endData, importKeys, readHead, rootOf, walkBlock } from "./payload.ts";

/** The varint that starts `at` bytes after the cursor, and where it ends. No byte after it is waited for. */
async function varintAt(chunks: Chunks, at: number): Promise<[value: number, end: number]> {
  for (let end = at + 1; ; ) {
    const bytes = await chunks.need(end);
    const after = afterVarint(bytes, at, bytes.length);
    if (after <= bytes.length) return [varintBetween(bytes, at, after), after];
    end = after;
  }
}

/** The size of the next block. Text of an impossible size is not waited for, so the decoder refuses it at once. */
async function blockSizeIn(chunks: Chunks): Promise<number> {
  const [low, high] = await chunks.need(2);
  const [head, end] = await varintAt(chunks, 2 + low + 0x100 * high);
  const textBytes = Math.floor(head / 4);
  return textBytes > 3 * MAX_BLOCK_CHARS ? end : end + textBytes;
}

class SliceReader {
  readonly #decoder = new Decoder();
  readonly #pacer = new Pacer();
  readonly #chunks: Chunks;
  readonly #signal: AbortSignal | undefined;

  constructor(chunks: Chunks, signal: AbortSignal | undefined) {
    this.#chunks = chunks;
    this.#signal = signal;
  }

  async read(settings: ReadSettings, revive: Revive): Promise<unknown> {
    const decoder = this.#decoder;
    const chunks = this.#chunks;
    decoder.begin(new Uint8Array(0), { ...settings, binary: "copy" }, false);
    decoder.start(revive, NO_CONTEXT);
    await this.#use(HEAD_BYTES, () => readHead(decoder));
    while (!decoder.isFinished) {
      await this.#use(await blockSizeIn(chunks), () => this.#readBlock());
      if (decoder.wantsData) {
        const bytes = await this.#readData();
        await this.#use(0, () => this.#endData(bytes));
      }
      await this.#rest();
    }
    if ((await chunks.peek(1)).length > 0)
      throw new DecodeError("MALFORMED", "stray bytes follow the value", chunks.offset);
    return this.#use(0, () => rootOf(decoder));
  }

  async #rest(): Promise<void> {
    if (this.#pacer.isDue) await this.#pacer.rest();
    this.#signal?.throwIfAborted();
  }

  /** Makes the next `byteLength` bytes the decoder's input while `action` runs, and steps over them. */
  async #use<T>(byteLength: number, action: () => T): Promise<Awaited<T>> {
    const decoder = this.#decoder;
    const chunks = this.#chunks;
    const bytes = await chunks.need(byteLength);
    decoder.input.reset();
    decoder.input.begin(bytes.subarray(0, byteLength));
    decoder.inputEnd = byteLength;
    decoder.base = chunks.offset;
    try {
      const result = await action();
      chunks.skip(byteLength);
      return result;
    } catch (error) {
      throw shifted(explained(error, decoder.input.offset), chunks.offset);
    }
  }

  #walk(): Promise<void> {
    walkBlock(this.#decoder);
    return importKeys(this.#decoder);
  }

  async #readBlock(): Promise<void> {
    this.#decoder.enterBlock();
    await this.#walk();
    this.#decoder.leaveBlock();
  }

  #endData(bytes: Uint8Array): Promise<void> {
    endData(this.#decoder, bytes);
    return this.#walk();
  }

  async #readData(): Promise<Uint8Array> {
    const chunks = this.#chunks;
    const [length, end] = await varintAt(chunks, 0);
    chunks.skip(end);
    chunks.checkSize(length);
    let bytes: Uint8Array;
    try {
      // The system provides zeroed memory only as it is written to, so a length that is a lie costs none.
      bytes = new Uint8Array(length);
    } catch (error) {
      throw explained(error, chunks.offset);
    }
    for (let filled = 0; filled < length; await this.#rest()) {
      const piece = (await chunks.need(1)).subarray(0, Math.min(length - filled, SLICE_BYTES));
      bytes.set(piece, filled);
      filled += piece.length;
      chunks.skip(piece.length);
    }
    return bytes;
  }
}

/** Reads the one payload that `chunks` hold, and gives the event loop a turn every few milliseconds. */
export function decodeInSlices(
  chunks: Chunks,
  settings: ReadSettings,
  revive: Revive,
  signal?: AbortSignal,
): Promise<unknown> {
  return new SliceReader(chunks, signal).read(settings, revive);
}
