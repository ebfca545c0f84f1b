import type { Reader } from "../../../bytes/reader.ts";
import { TextReader } from "../../../bytes/text-reader.ts";
import { Pool } from "../../../core/intrinsics.ts";
import { indexWidth } from "../layout.ts";
import { Mark } from "../tags.ts";

/** Reads strings and keeps the payload's string pool. */
export class StringReader extends Pool<string> {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly input: Reader;
  declare private readonly text: TextReader;

  constructor(input: Reader) {
    super();
    this.input = input;
    this.text = new TextReader(input);
  }

  /** Starts a new pool. */
  override reset(): void {
    super.reset();
    this.text.reset();
  }

  read(): string {
    return this.readAt(this.input.offset);
  }

  readAt(at: number): string {
    const { input } = this;
    const header = input.i32At(at);
    input.offset = at + 4;
    if (header === Mark.StringReference) return this.items[readIndex(input, "string", this.size)];
    if (header === Mark.End) input.fail("MALFORMED", "expected a string", at);
    return this.add(header < 0 ? this.text.latin1(header ^ Mark.Latin1) : this.text.utf16(header * 2));
  }

  /** Layout: `i32` 0 and a string, or else absent. Bun writes 1 for absent and also takes a negative flag. */
  readOptional(): string | undefined {
    const { input } = this;
    const flag = input.i32();
    if (flag > 1) input.fail("MALFORMED", `invalid optional-string flag ${flag}`, input.offset - 4);
    return flag === 0 ? this.read() : undefined;
  }

  /** Returns `undefined` at the end of the properties. */
  readKey(): string | undefined {
    const { input } = this;
    return input.i32() === Mark.End ? undefined : this.readAt(input.offset - 4);
  }
}

/** Reads an index into a pool of `poolSize` entries. */
export function readIndex(input: Reader, pool: string, poolSize: number): number {
  const width = indexWidth(poolSize);
  const at = input.take(width);
  const { view } = input;
  const index = width === 1 ? view.getUint8(at) : width === 2 ? view.getUint16(at, true) : view.getUint32(at, true);
  if (index >= poolSize)
    input.fail("MALFORMED", `${pool} #${index} is referenced, but only ${poolSize} have been read`, at);
  return index;
}
