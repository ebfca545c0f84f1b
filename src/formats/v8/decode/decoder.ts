import { TextReader } from "../../../bytes/text-reader.ts";
import type { Filling } from "../../../values/construct.ts";
import { PayloadReader } from "../../../walk/payload-reader.ts";
import { Tag } from "../tags.ts";
import { KeyGuesser, type ReadCard } from "./keys.ts";
import { readTag, readVarint } from "./scalars.ts";

/** The program that embeds V8, which lays out host objects in its own way. `"message"` is Node's advanced IPC. */
export type Host = "v8.serialize" | "message" | "Chromium" | "workerd";

/** What a payload does not say about itself, and a reader has to be told or to guess. */
export interface Dialect {
  readonly host: Host;
  /** Some releases of V8 wrote the flags of views while they still called the version 13. */
  readonly hasEarlyViewFlags: boolean;
}

/** What an open container expects next. */
export enum Phase {
  Properties,
  /** The elements of a dense array. */
  Elements,
  /** The named keys of a dense array. */
  DenseProperties,
  /** The elements and named keys of a sparse array. */
  SparseProperties,
  Entries,
  Members,
  /** The parts of an Error, from its cause on. */
  ErrorParts,
  /** The own properties of an Error that workerd wrote. */
  ErrorProperties,
}

/** One level of the walker's stack: a container that is being filled. */
export interface ReadLevel extends Filling {
  phase: Phase;
  /** How many children have been started. */
  index: number;
  /** An array's declared length. */
  length: number;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  /** The card of the last key read here or above. `keyBits` has the `bit` of each of this object's keys so far. */
  card: ReadCard;
  keyBits: number;
  readonly parent: ReadLevel | undefined;
}

/** The state of reading one payload in V8's format. */
export class Decoder extends PayloadReader<object> {
  /** The innermost open container, and how many are open. */
  top: ReadLevel | undefined;
  depth = 0;
  readonly keys: KeyGuesser = new KeyGuesser(this.input, this.inheritance);
  readonly text: TextReader = new TextReader(this.input);
  host: Host = "v8.serialize";
  viewsHaveFlags = true;
  /** Survives `reset`, so that after a failure the caller can decide whether to try workerd's dialect. */
  hasMetHostObject = false;
  /** The elements of all dense arrays so far. Each takes at least a byte of the input. */
  #denseElementCount = 0;

  /** Call it before each payload. */
  assume({ host, hasEarlyViewFlags }: Dialect): void {
    this.host = host;
    this.viewsHaveFlags = hasEarlyViewFlags;
    this.hasMetHostObject = false;
  }

  override reset(): void {
    super.reset();
    this.text.reset();
    this.keys.reset();
    this.top = undefined;
    this.depth = this.#denseElementCount = 0;
  }

  /** Throws if opening another level would exceed `maxDepth`. */
  checkDepth(): void {
    if (this.depth >= this.maxDepth) this.failTooDeep();
  }

  open(target: object, phase: Phase): ReadLevel {
    this.checkDepth();
    this.depth++;
    const parent = this.top;
    const card = parent === undefined ? this.keys.root : parent.card;
    this.top = {
      target,
      phase,
      slotCount: 0,
      isSparse: false,
      index: 0,
      length: 0,
      mapKey: undefined,
      card,
      keyBits: 0,
      parent,
    };
    return this.top;
  }

  close(): void {
    this.depth--;
    this.top = this.top?.parent;
  }

  /** Reads the length of a dense array. It is believed only while the input is long enough to fill every such array. */
  readDenseLength(): number {
    const { input } = this;
    const length = readVarint(input);
    this.#denseElementCount += length;
    if (this.#denseElementCount > input.end)
      input.fail("TRUNCATED", `the input is too short for an array of ${length} elements`, input.offset);
    return length;
  }

  /** Reads a string. `tag` is given if the string's tag has been read already. */
  string(tag: Tag = readTag(this.input)): string {
    const { input } = this;
    const at = input.offset - 1;
    if (tag === Tag.Latin1String) return this.text.latin1(readVarint(input));
    if (tag === Tag.Utf8String) return input.utf8(readVarint(input));
    if (tag !== Tag.Utf16String) input.fail("MALFORMED", "expected a string", at);
    const byteLength = readVarint(input);
    return byteLength % 2 === 0
      ? this.text.utf16(byteLength)
      : input.fail("MALFORMED", "a two-byte string has an odd length", at);
  }

  /** Reads a count that the end of a container repeats. */
  checkCount(expected: number): void {
    const at = this.input.offset;
    const found = readVarint(this.input);
    if (found !== expected)
      this.input.fail("MALFORMED", `a container ends with the count ${found}, not ${expected}`, at);
  }
}
