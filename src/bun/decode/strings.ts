import type { Reader } from "../../bytes/reader.ts";
import { TextReader } from "../../bytes/text-reader.ts";
import { Pool } from "../../core/intrinsics.ts";
import { Mark } from "../tags.ts";
import { readIndex } from "./pool-index.ts";

/** Reads strings and keeps the payload's string pool. */
export class StringReader {
  readonly pool = new Pool<string>();
  readonly #input: Reader;
  readonly #text: TextReader;

  constructor(input: Reader) {
    this.#input = input;
    this.#text = new TextReader(input);
  }

  /** Starts a new pool. */
  reset(): void {
    this.pool.reset();
    this.#text.reset();
  }

  read(): string {
    const input = this.#input;
    const { pool } = this;
    const header = input.i32();
    if (header === (Mark.StringReference | 0)) return pool.items[readIndex(input, "string", pool.size)];
    if (header === (Mark.End | 0)) input.fail("MALFORMED", "expected a string", input.offset - 4);
    return pool.add(header < 0 ? this.#text.latin1(header ^ Mark.Latin1) : this.#text.utf16(header * 2));
  }

  /** Layout: `i32` 0 and a string, or else absent. Bun writes 1 for absent and also takes a negative flag. */
  readOptional(): string | undefined {
    const input = this.#input;
    const flag = input.i32();
    if (flag > 1) input.fail("MALFORMED", `invalid optional-string flag ${flag}`, input.offset - 4);
    return flag === 0 ? this.read() : undefined;
  }

  /** Returns `undefined` at the end of the properties. */
  readKey(): string | undefined {
    if (this.#input.u32() === Mark.End) return undefined;
    this.#input.offset -= 4;
    return this.read();
  }
}
