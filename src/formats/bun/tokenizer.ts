// Cuts a payload into labelled runs of bytes, for the inspector. It builds no values and checks only what it needs to
// find the next row, so the real reader still has the last word on whether a payload is valid.
import { Reader } from "../../bytes/reader.ts";
import type { Row } from "../../core/format.ts";
import { ERROR_TYPES } from "../../values/errors.ts";
import { VIEW_NAMES } from "../../values/views.ts";
import { readVersion } from "./decode/payload.ts";
import { readIndex, StringReader } from "./decode/strings.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC, KEY_OBJECT_TYPES } from "./layout.ts";
import { BlobStore, Fact, Mark, Tag, Version } from "./tags.ts";

/** Yields rows, and the steps of children for `tokenize` to run, so that depth costs no native stack. */
type Listing = Generator<Row | Listing, void>;

/** These match the names of tags. */
const NEVER_STORED = /^(CarriedObject|TransferredBuffer|SharedBuffer|MapEnd|SetEnd)$/;
const NEVER_POOLED = /^(Undefined|Null|Int32|Zero|One|False|True|Double|(Empty)?String|BigInt|Reference)$/;
const POOLED_SINCE_14 = /^(Date|RegExp|Error.*|DOMException|Blob|CryptoKey|KeyObject|X509Certificate)$/;

const sizeOf = (bytes: Uint8Array): string => `(${bytes.length} bytes)`;

class Tokenizer {
  readonly #input: Reader = new Reader();
  readonly #strings = new StringReader(this.#input);
  /** What each object of the pool is, and where. */
  readonly #objects: string[] = [];
  readonly #quote: (text: string) => string;
  #version = 0;
  /** Where the last row ended. */
  #end = 0;

  constructor(bytes: Uint8Array, quote: (text: string) => string) {
    this.#input.begin(bytes);
    this.#quote = quote;
  }

  /** The row for all that has been read since the last row. */
  #row(depth: number, text: string): Row {
    const start = this.#end;
    this.#end = this.#input.offset;
    return { start, end: this.#end, depth, text };
  }

  #text(): string {
    const input = this.#input;
    const pool = this.#strings;
    if (input.i32At(input.offset) !== Mark.StringReference)
      return `${this.#quote(pool.read())} (string #${pool.size - 1})`;
    input.offset += 4;
    const index = readIndex(input, "string", pool.size);
    return `${this.#quote(pool.items[index])} (reference to string #${index})`;
  }

  #optionalText(): string {
    return this.#input.i32() === 0 ? this.#text() : "absent";
  }

  *payload(): Listing {
    const input = this.#input;
    if (input.takeMagic(ENVELOPE_MAGIC)) yield this.#row(0, "Buffer envelope: [value, buffers]");
    this.#version = readVersion(input);
    yield this.#row(0, `format version ${this.#version}`);
    yield this.#value(0);
    if (!input.takeMagic(ANNEX_MAGIC)) return;
    yield this.#row(0, "annex");
    yield this.#row(0, `annex version ${input.u8()}`);
    yield this.#row(0, `annex length ${input.u32()}`);
    this.#version = Version.CauseTag;
    while (input.offset < input.end) {
      const fact = input.u8();
      yield this.#value(0, `fact ${Fact[fact] ?? fact} about `);
      if (fact === Fact.Properties) yield* [this.#value(0), this.#value(0)];
      else if (fact === Fact.SymbolProperties || fact === Fact.Version) yield this.#value(0);
      else yield this.#row(1, `name ${this.#text()}`);
    }
  }

  /** `label` is the text of a key or index that was just read, which shares the value's first row. */
  *#value(depth: number, label: string = ""): Listing {
    const input = this.#input;
    const start = input.offset;
    const tag: Tag = input.u8();
    const name = Tag[tag];
    if (name === undefined || NEVER_STORED.test(name)) {
      yield this.#row(depth, label + (name ?? "invalid tag"));
      input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, start);
    }
    const isPooled = POOLED_SINCE_14.test(name) ? this.#version > Version.Legacy : !NEVER_POOLED.test(name);
    // A view enters the pool after its buffer, which follows the view's three fields.
    const index = this.#objects.length + (tag === Tag.View && input.bytes[start + 18] !== Tag.Reference ? 1 : 0);
    const entry = `the ${name} at byte ${start}`;
    if (isPooled && tag !== Tag.View) this.#objects.push(entry);
    let summary = "";
    try {
      summary = this.#summary(tag);
    } finally {
      // If the body is at fault, the tag still gets its row.
      if (summary === "") input.offset = start + 1;
      yield this.#row(depth, `${label}${name}${summary && ` ${summary}`}${isPooled ? ` (object #${index})` : ""}`);
    }
    for (const field of this.#fields(tag)) yield this.#row(depth + 1, field);
    if (tag === Tag.Array) yield this.#elements(depth);
    else if (tag === Tag.Object) yield this.#properties(depth);
    else if (tag === Tag.Map || tag === Tag.Set) yield this.#members(tag === Tag.Map ? Tag.MapEnd : Tag.SetEnd, depth);
    else if (tag === Tag.Error || tag === Tag.ErrorWithCause) yield this.#cause(tag, depth);
    else if (tag === Tag.View) {
      yield this.#value(depth + 1);
      this.#objects.push(entry);
    }
  }

  /** Reads a body that fits in the row of its tag. */
  #summary(tag: Tag): string {
    const input = this.#input;
    if (tag === Tag.Array) return `length ${input.u32()}`;
    if (tag === Tag.Int32) return `${input.i32()}`;
    if (tag === Tag.String || tag === Tag.BoxedString) return this.#text();
    if (tag === Tag.Reference) {
      const index = readIndex(input, "object", this.#objects.length);
      return `to object #${index}, ${this.#objects[index]}`;
    }
    if (tag !== Tag.Double && tag !== Tag.Date && tag !== Tag.BoxedNumber) return "";
    const number = input.f64();
    return Object.is(number, -0) ? "-0" : `${number}`;
  }

  /** Reads any other body up to its children, and gives the text of a row for each field. */
  *#fields(tag: Tag): Generator<string, void> {
    const input = this.#input;
    switch (tag) {
      case Tag.RegExp:
        yield `pattern ${this.#text()}`;
        return yield `flags ${this.#text()}`;
      case Tag.DOMException:
        yield `message ${this.#text()}`;
        return yield `name ${this.#text()}`;
      case Tag.BigInt:
      case Tag.BoxedBigInt: {
        yield `sign ${input.u8()}`;
        const words = input.u32();
        yield `words ${words}`;
        return yield `magnitude ${sizeOf(input.borrow(words * 8))}`;
      }
      case Tag.ArrayBuffer:
      case Tag.ResizableBuffer:
        return yield* this.#content(tag === Tag.ResizableBuffer);
      case Tag.View: {
        yield `kind ${VIEW_NAMES[input.choice("view kind", VIEW_NAMES.length - 1)]}`;
        yield `byteOffset ${input.u64()}`;
        const byteLength = input.u64();
        return yield `byteLength ${byteLength > Number.MAX_SAFE_INTEGER ? "follows the buffer's" : byteLength}`;
      }
      case Tag.Error:
      case Tag.ErrorWithCause:
        yield `type ${ERROR_TYPES[input.choice("Error type", ERROR_TYPES.length - 1)].name}`;
        yield `message ${this.#optionalText()}`;
        yield `line ${input.u32()}`;
        yield `column ${input.u32()}`;
        yield `sourceURL ${this.#optionalText()}`;
        return yield `stack ${this.#optionalText()}`;
      case Tag.KeyObject: {
        const type = KEY_OBJECT_TYPES[input.choice("KeyObject type", KEY_OBJECT_TYPES.length - 1)];
        yield `KeyObject type ${type}`;
        return type === "secret" ? yield `content ${sizeOf(input.sized())}` : yield* this.#content(false);
      }
      case Tag.CryptoKey:
      case Tag.X509Certificate:
        return yield `content ${sizeOf(input.sized())}`;
      case Tag.Blob:
        yield* this.#blobFields();
    }
  }

  *#content(isResizable: boolean): Generator<string, void> {
    const input = this.#input;
    const byteLength = input.u64();
    yield `byteLength ${byteLength}`;
    if (isResizable) yield `maxByteLength ${input.u64()}`;
    yield `content ${sizeOf(input.borrow(byteLength))}`;
  }

  *#blobFields(): Generator<string, void> {
    const input = this.#input;
    yield `record version ${input.u8()}`;
    yield `offset ${input.u64()}`;
    yield `type ${sizeOf(input.sized())}`;
    yield `type was set ${input.u8()}`;
    const store = input.choice("Blob store", BlobStore.Empty);
    yield `Blob store ${BlobStore[store]}`;
    if (store === BlobStore.Path)
      input.fail("UNSUPPORTED_TYPE", "a Blob that names a file is never opened", input.offset);
    if (store === BlobStore.Memory)
      for (const name of ["content", "stored name"]) yield `${name} ${sizeOf(input.sized())}`;
    const isFile = input.choice("File flag", 1);
    yield `File flag ${isFile}`;
    yield `lastModified ${input.f64()}`;
    if (isFile) yield `name ${sizeOf(input.sized())}`;
  }

  *#elements(depth: number): Listing {
    for (let index = this.#input.i32(); index !== Mark.End; index = this.#input.i32()) {
      if (index === Mark.ArrayProperties) {
        yield this.#row(depth + 1, "named properties follow");
        return yield this.#properties(depth);
      }
      yield this.#value(depth + 1, `[${index >>> 0}] `);
    }
    yield this.#row(depth, "end");
  }

  *#properties(depth: number): Listing {
    const input = this.#input;
    while (input.i32At(input.offset) !== Mark.End) yield this.#value(depth + 1, `${this.#text()}: `);
    input.offset += 4;
    yield this.#row(depth, "end");
  }

  *#members(endTag: Tag, depth: number): Listing {
    while (this.#input.peek() !== endTag) yield this.#value(depth + 1);
    this.#input.offset++;
    yield this.#row(depth + 1, Tag[endTag]);
    yield this.#properties(depth);
  }

  *#cause(tag: Tag, depth: number): Listing {
    const marker = this.#version === Version.CauseMarkers ? this.#input.choice("cause marker", 1) : undefined;
    if (marker !== undefined) yield this.#row(depth + 1, `cause marker ${marker}`);
    if (marker ?? tag === Tag.ErrorWithCause) yield this.#value(depth + 1);
  }
}

/** The rows of a payload, as `tokenize` in formats/table.ts describes them. They end where the value or its annex does. */
export function* tokenize(bytes: Uint8Array, quote: (text: string) => string): Generator<Row, void> {
  const stack = [new Tokenizer(bytes, quote).payload()];
  while (stack.length > 0) {
    const { done, value } = stack[stack.length - 1].next();
    if (done) stack.pop();
    else if ("text" in value) yield value;
    else stack.push(value);
  }
}
