// Cuts a payload into labelled runs of bytes, for the inspector. It lets the general walker take one step at a time.

import type { Reader } from "../../bytes/reader.ts";
import { detailOf, type Quote, type Row, rowText } from "../../walk/listing.ts";
import { readSettingsOf } from "../../walk/settings.ts";
import { Decoder, Phase } from "./decode/decoder.ts";
import { NO_EXTRAS } from "./decode/extras.ts";
import { readVersion } from "./decode/payload.ts";
import { readIndex, StringReader } from "./decode/strings.ts";
import { advance, readValue } from "./decode/walker.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC } from "./layout.ts";
import { Fact, Tag, Version } from "./tags.ts";

/** Notes each string that is read, with its place in the pool. */
class WatchedStrings extends StringReader {
  readonly #quote: Quote;
  readonly #notes: string[] = [];

  constructor(input: Reader, quote: Quote) {
    super(input);
    this.#quote = quote;
  }

  /** The strings that were read since the last call. */
  takeNotes(): string {
    return this.#notes.splice(0).join(", ");
  }

  override readAt(at: number): string {
    const { size } = this;
    const text = super.readAt(at);
    this.#notes.push(`${this.#quote(text)} (${this.size > size ? `string #${size}` : "repeated"})`);
    return text;
  }
}

/** Makes a row of what it reads in each step. A step reads at most one key or index, and one leaf or the start of a container. */
class Tokenizer extends Decoder {
  override readonly strings: WatchedStrings;
  readonly #quote: Quote;
  /** What each object of the pool is, and where. */
  readonly #entries: string[] = [];
  /** The texts of the row in hand, and where that starts. */
  readonly #parts: string[] = [];
  #start = 0;

  constructor(bytes: Uint8Array, quote: Quote) {
    super();
    this.#quote = quote;
    this.strings = new WatchedStrings(this.input, quote);
    this.begin(bytes, { ...readSettingsOf(), maxDepth: Infinity }, true);
    this.extras = { ...NO_EXTRAS, readKey: (input) => input.sized() };
  }

  *rows(): Generator<Row, void> {
    const { input } = this;
    if (input.takeMagic(ENVELOPE_MAGIC)) yield this.#row(0, "Buffer envelope: [value, buffers]");
    this.version = readVersion(input);
    yield this.#row(0, `format version ${this.version}`);
    yield* this.#valueRows();
    if (!input.takeMagic(ANNEX_MAGIC)) return;
    yield this.#row(0, `annex version ${input.u8()}, length ${input.u32()}`);
    this.version = Version.CauseTag;
    while (input.offset < input.end) {
      const fact = input.u8();
      this.#parts.push(`fact ${Fact[fact] ?? fact} about`);
      yield* this.#valueRows();
      if (fact === Fact.Properties) yield* this.#valueRows();
      if (fact === Fact.Properties || fact === Fact.SymbolProperties || fact === Fact.Version) yield* this.#valueRows();
      else {
        this.strings.read();
        yield this.#row(1, `name ${this.strings.takeNotes()}`);
      }
    }
  }

  /** The row for all that has been read since the last row. */
  #row(depth: number, text: string): Row {
    const start = this.#start;
    this.#start = this.input.offset;
    return { start, end: this.#start, depth, text };
  }

  *#valueRows(): Generator<Row, void> {
    do {
      const { depth, top } = this;
      const firstNew = this.objects.size;
      try {
        if (top === undefined) this.readChild();
        else advance(this, top);
        // A step that reads no value reads the mark that ends a container, or the contents before its properties.
        if (this.#parts.length === 0) this.#parts.push(top === this.top ? "properties follow" : "end");
      } finally {
        // A value that is at fault still gets a row for its tag.
        const text = rowText(this.#parts.splice(0), firstNew, this.objects.size);
        if (this.input.offset > this.#start) yield this.#row(Math.min(depth, this.depth), text);
      }
    } while (this.depth > 0);
  }

  readChild(): unknown {
    const { input, objects, top } = this;
    const { offset: start } = input;
    const tag: Tag = input.bytes[start];
    const name = Tag[tag] ?? "invalid tag";
    if (top?.phase === Phase.Elements) this.#parts.push(`[${input.view.getUint32(start - 4, true)}]`);
    if (top?.phase === Phase.Properties) this.#parts.push(`${this.strings.takeNotes()}:`);
    this.#parts.push(name);
    const value = readValue(this);
    if (tag !== Tag.Reference && value instanceof Error) this.#parts.push(value.name);
    if (tag === Tag.Array) this.#parts.push(`length ${this.top?.length}`);
    else if (tag !== Tag.Reference) this.#parts.push(this.strings.takeNotes() || detailOf(value, this.#quote));
    // The store of a view comes before the view in the pool.
    for (let index = this.#entries.length; index < objects.size; index++)
      this.#entries.push(`the ${index < objects.size - 1 ? "ArrayBuffer" : name} at byte ${start}`);
    return value;
  }

  override readReference(): object {
    const { input, objects } = this;
    const at = input.offset;
    const index = readIndex(input, "object", objects.size);
    this.#parts.push(`to object #${index}, ${this.#entries[index]}`);
    input.offset = at;
    return super.readReference();
  }
}

/** The rows of a payload, as `tokenize` in formats/table.ts describes them. They end where the value or its annex does. */
export function tokenize(bytes: Uint8Array, quote: Quote): Generator<Row, void> {
  return new Tokenizer(bytes, quote).rows();
}
