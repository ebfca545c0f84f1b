// Cuts a payload into labelled runs of bytes, for the inspector. It builds no values and checks only what it needs to
// find the next token, so the real reader still has the last word on whether a payload is valid.
import { Reader } from "../bytes/reader.ts";
import { ERROR_TYPES } from "../values/errors.ts";
import { VIEW_NAMES } from "../values/views.ts";
import { readVersion } from "./decode/payload.ts";
import { readIndex } from "./decode/pool-index.ts";
import { StringReader } from "./decode/strings.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC, KEY_OBJECT_TYPES } from "./layout.ts";
import { BlobStore, Fact, Mark, Tag, Version } from "./tags.ts";

/** A string of the payload, and its place in the string pool. */
export interface PooledText {
  text: string;
  index: number;
  isReference: boolean;
}

/** An earlier value that a reference names. */
export interface Referent {
  index: number;
  tag: Tag;
  start: number;
}

export type Meaning =
  /** Part of the frame around the values: a header, an end mark or the like. */
  | { type: "mark"; name: string }
  | { type: "key"; key: PooledText }
  | { type: "index"; index: number }
  /** Opens a fact of the annex. */
  | { type: "fact"; fact: number }
  /** `objectIndex` is set if the value enters the object pool. */
  | { type: "tag"; tag: Tag; objectIndex: number | undefined }
  /** Part of a value's body. One without a name is all of it. */
  | { type: "field"; name: string; value: number | string | PooledText | Referent | Uint8Array };

export type Token = Meaning & { start: number; end: number; depth: number };

/** Yields tokens, and the readers of children for `tokenize` to run, so that depth costs no native stack. */
type Steps = Generator<Token | Steps, void>;

const POOLED_SINCE_14: readonly Tag[] = [
  Tag.Date,
  Tag.RegExp,
  Tag.Error,
  Tag.ErrorWithCause,
  Tag.DOMException,
  Tag.Blob,
  Tag.CryptoKey,
  Tag.KeyObject,
  Tag.X509Certificate,
];
const NEVER_STORED: readonly Tag[] = [
  Tag.CarriedObject,
  Tag.TransferredBuffer,
  Tag.SharedBuffer,
  Tag.MapEnd,
  Tag.SetEnd,
];
const NEVER_POOLED: readonly Tag[] = [
  Tag.Undefined,
  Tag.Null,
  Tag.Int32,
  Tag.Zero,
  Tag.One,
  Tag.False,
  Tag.True,
  Tag.Double,
  Tag.String,
  Tag.EmptyString,
  Tag.BigInt,
  Tag.Reference,
];

class Tokenizer {
  readonly #input: Reader = new Reader();
  readonly #strings = new StringReader(this.#input);
  readonly #objects: Omit<Referent, "index">[] = [];
  #version = 0;
  /** Where the last token ended. */
  #end = 0;

  constructor(bytes: Uint8Array) {
    this.#input.begin(bytes);
  }

  /** The token for all that has been read since the last. */
  #token(depth: number, meaning: Meaning): Token {
    const start = this.#end;
    this.#end = this.#input.offset;
    return { ...meaning, start, end: this.#end, depth };
  }

  #mark(depth: number, name: string): Token {
    return this.#token(depth, { type: "mark", name });
  }

  #text(): PooledText {
    const input = this.#input;
    const pool = this.#strings;
    if (input.i32() === Mark.StringReference) {
      const index = readIndex(input, "string", pool.size);
      return { text: pool.items[index], index, isReference: true };
    }
    input.offset -= 4;
    return { text: this.#strings.read(), index: pool.size - 1, isReference: false };
  }

  #optionalText(): PooledText | string {
    return this.#input.i32() === 0 ? this.#text() : "absent";
  }

  #choice(what: string, names: Record<number, string>, max: number): string {
    return names[this.#input.choice(what, max)];
  }

  *payload(): Steps {
    const input = this.#input;
    if (input.takeMagic(ENVELOPE_MAGIC)) yield this.#mark(0, "Buffer envelope: [value, buffers]");
    this.#version = readVersion(input);
    yield this.#mark(0, `format version ${this.#version}`);
    yield this.#value(0);
    if (!input.takeMagic(ANNEX_MAGIC)) return;
    yield this.#mark(0, "annex");
    yield this.#mark(0, `annex version ${input.u8()}`);
    yield this.#mark(0, `annex length ${input.u32()}`);
    this.#version = Version.CauseTag;
    while (input.offset < input.end) {
      const fact = input.u8();
      yield this.#token(0, { type: "fact", fact });
      for (let count = fact === Fact.Properties ? 3 : 1; count > 0; count--) yield this.#value(0);
      if (fact !== Fact.Properties) yield this.#token(1, { type: "field", name: "name", value: this.#text() });
    }
  }

  #isPooled(tag: Tag): boolean {
    if (POOLED_SINCE_14.includes(tag)) return this.#version > Version.Legacy;
    return !NEVER_POOLED.includes(tag);
  }

  *#value(depth: number): Steps {
    const input = this.#input;
    const start = input.offset;
    const tag: Tag = input.u8();
    const isValid = tag in Tag && !NEVER_STORED.includes(tag);
    // A view enters the pool after its buffer, which follows the view's three fields.
    const hasNewStore = tag === Tag.View && input.bytes[start + 18] !== Tag.Reference;
    const objectIndex = isValid && this.#isPooled(tag) ? this.#objects.length + (hasNewStore ? 1 : 0) : undefined;
    if (objectIndex !== undefined && tag !== Tag.View) this.#objects.push({ tag, start });
    yield this.#token(depth, { type: "tag", tag, objectIndex });
    if (!isValid) input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, start);
    for (const [name, value] of this.#fields(tag)) yield this.#token(depth + 1, { type: "field", name, value });
    if (tag === Tag.Array) yield this.#elements(depth);
    else if (tag === Tag.Object) yield this.#properties(depth);
    else if (tag === Tag.Map || tag === Tag.Set) yield this.#members(tag === Tag.Map ? Tag.MapEnd : Tag.SetEnd, depth);
    else if (tag === Tag.Error || tag === Tag.ErrorWithCause) yield this.#cause(tag, depth);
    else if (tag === Tag.View) {
      yield this.#value(depth + 1);
      this.#objects.push({ tag, start });
    }
  }

  /** The body of a value, up to any children. */
  *#fields(tag: Tag): Generator<[string, (Meaning & { type: "field" })["value"]], void> {
    const input = this.#input;
    switch (tag) {
      case Tag.Array:
        return yield ["", `length ${input.u32()}`];
      case Tag.Int32:
        return yield ["", input.i32()];
      case Tag.Double:
      case Tag.Date:
      case Tag.BoxedNumber:
        return yield ["", input.f64()];
      case Tag.String:
      case Tag.BoxedString:
        return yield ["", this.#text()];
      case Tag.Reference: {
        const index = readIndex(input, "object", this.#objects.length);
        return yield ["", { index, ...this.#objects[index] }];
      }
      case Tag.RegExp:
        yield ["pattern", this.#text()];
        return yield ["flags", this.#text()];
      case Tag.DOMException:
        yield ["message", this.#text()];
        return yield ["name", this.#text()];
      case Tag.BigInt:
      case Tag.BoxedBigInt: {
        yield ["sign", input.u8()];
        const words = input.u32();
        yield ["words", words];
        return yield ["magnitude", input.borrow(words * 8)];
      }
      case Tag.ArrayBuffer:
      case Tag.ResizableBuffer: {
        const byteLength = input.u64();
        yield ["byteLength", byteLength];
        if (tag === Tag.ResizableBuffer) yield ["maxByteLength", input.u64()];
        return yield ["content", input.borrow(byteLength)];
      }
      case Tag.View: {
        yield ["kind", this.#choice("view kind", VIEW_NAMES, VIEW_NAMES.length - 1)];
        yield ["byteOffset", input.u64()];
        const byteLength = input.u64();
        return yield ["byteLength", byteLength > Number.MAX_SAFE_INTEGER ? "follows the buffer's" : byteLength];
      }
      case Tag.Error:
      case Tag.ErrorWithCause:
        yield ["type", ERROR_TYPES[input.choice("Error type", ERROR_TYPES.length - 1)].name];
        yield ["message", this.#optionalText()];
        yield ["line", input.u32()];
        yield ["column", input.u32()];
        yield ["sourceURL", this.#optionalText()];
        return yield ["stack", this.#optionalText()];
      case Tag.KeyObject: {
        const type = this.#choice("KeyObject type", KEY_OBJECT_TYPES, KEY_OBJECT_TYPES.length - 1);
        yield ["KeyObject type", type];
        if (type === "secret") return yield ["content", input.sized()];
        const byteLength = input.u64();
        yield ["byteLength", byteLength];
        return yield ["content", input.borrow(byteLength)];
      }
      case Tag.CryptoKey:
      case Tag.X509Certificate:
        return yield ["content", input.sized()];
      case Tag.Blob:
        yield* this.#blobFields();
    }
  }

  *#blobFields(): Generator<[string, number | string | Uint8Array], void> {
    const input = this.#input;
    yield ["record version", input.u8()];
    yield ["offset", input.u64()];
    yield ["type", input.sized()];
    yield ["type was set", input.u8()];
    const store = input.choice("Blob store", BlobStore.Empty);
    yield ["Blob store", BlobStore[store]];
    if (store === BlobStore.Path)
      input.fail("UNSUPPORTED_TYPE", "a Blob that names a file is never opened", input.offset);
    if (store === BlobStore.Memory) for (const name of ["content", "stored name"]) yield [name, input.sized()];
    const isFile = input.choice("File flag", 1);
    yield ["File flag", isFile];
    yield ["lastModified", input.f64()];
    if (isFile) yield ["name", input.sized()];
  }

  *#elements(depth: number): Steps {
    for (let index = this.#input.i32(); index !== Mark.End; index = this.#input.i32()) {
      if (index === Mark.ArrayProperties) {
        yield this.#mark(depth + 1, "named properties follow");
        return yield this.#properties(depth);
      }
      yield this.#token(depth + 1, { type: "index", index: index >>> 0 });
      yield this.#value(depth + 1);
    }
    yield this.#mark(depth, "end");
  }

  *#properties(depth: number): Steps {
    while (this.#input.i32() !== Mark.End) {
      this.#input.offset -= 4;
      yield this.#token(depth + 1, { type: "key", key: this.#text() });
      yield this.#value(depth + 1);
    }
    yield this.#mark(depth, "end");
  }

  *#members(endTag: Tag, depth: number): Steps {
    while (this.#input.u8() !== endTag) {
      this.#input.offset--;
      yield this.#value(depth + 1);
    }
    yield this.#mark(depth + 1, Tag[endTag]);
    yield this.#properties(depth);
  }

  *#cause(tag: Tag, depth: number): Steps {
    const marker = this.#version === Version.CauseMarkers ? this.#input.choice("cause marker", 1) : undefined;
    if (marker !== undefined) yield this.#token(depth + 1, { type: "field", name: "cause marker", value: marker });
    if (marker ?? tag === Tag.ErrorWithCause) yield this.#value(depth + 1);
  }
}

/**
 * The tokens of a payload, in order and without gaps. It ends where the value or its annex does.
 *
 * @throws {DecodeError} where the next token cannot be found, after all those before it.
 */
export function* tokenize(bytes: Uint8Array): Generator<Token, void> {
  const stack = [new Tokenizer(bytes).payload()];
  while (stack.length > 0) {
    const { done, value } = stack[stack.length - 1].next();
    if (done) stack.pop();
    else if ("type" in value) yield value;
    else stack.push(value);
  }
}
