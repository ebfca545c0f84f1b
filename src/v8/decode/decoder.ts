import { Reader } from "../../bytes/reader.ts";
import { TextReader } from "../../bytes/text-reader.ts";
import { type List, newList, Pool } from "../../core/intrinsics.ts";
import type { Filling } from "../../values/construct.ts";
import { Inheritance } from "../../values/inheritance.ts";
import type { Shape } from "../../values/shapes.ts";
import { Tag } from "../tags.ts";
import type { Lane } from "./lane.ts";
import { readTag, readVarint } from "./scalars.ts";

/** What an open container expects next. */
export enum Phase {
  Properties,
  /** Those of a dense array. */
  Elements,
  DenseProperties,
  /** The elements of a sparse array are among them. */
  SparseProperties,
  Entries,
  Members,
  /** The parts of an Error, from its cause on. */
  ErrorParts,
}

/** One level of the walker's stack: a container that is being filled. */
export class Frame implements Filling {
  readonly target: object;
  phase: Phase;
  count = 0;
  isSparse = false;
  /** How many elements, pairs or items have been started. */
  index = 0;
  /** An array's declared length. */
  length = 0;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  /** For the fast lane: the shape of the key before, or else above. */
  shape: Shape | undefined;

  constructor(target: object, phase: Phase) {
    this.target = target;
    this.phase = phase;
  }
}

/** Nothing in a payload says whose host objects it holds. */
export type Host = "v8.serialize" | "message" | "Chromium";

/** The parts that read one payload. It is reused, and keeps no value between payloads. */
export class Decoder {
  readonly input: Reader = new Reader();
  readonly text: TextReader = new TextReader(this.input);
  readonly objects = new Pool<object>();
  readonly inheritance = new Inheritance();
  /** The open containers, by depth. */
  frames: List<Frame> = newList();
  depth = 0;
  maxDepth = 0;
  lane: Lane | undefined;
  host: Host = "v8.serialize";
  viewsHaveFlags = true;
  /** The caller's own bytes, if Buffers and Uint8Arrays may be views of them. */
  lender: Uint8Array | undefined;
  /** Array slots that may still be allocated ahead of their elements. */
  denseBudget = 0;
  sparseBudget = 0;
  reservedBytes = 0;

  reset(): void {
    this.input.reset();
    this.text.reset();
    this.objects.reset();
    this.inheritance.reset();
    if (this.frames.length > 64) this.frames = newList();
    else for (let i = 0; i < this.frames.length; i++) this.frames[i] = undefined as never;
    this.lender = undefined;
    this.depth = this.reservedBytes = 0;
  }

  open(target: object, phase: Phase): Frame {
    if (this.depth >= this.maxDepth) this.input.fail("LIMIT", "nesting exceeds maxDepth", this.input.offset - 1);
    const frame = new Frame(target, phase);
    this.frames[this.depth++] = frame;
    return frame;
  }

  /** Reads the body of a string whose tag was read last. */
  string(tag: Tag = readTag(this.input)): string {
    const { input } = this;
    const at = input.offset - 1;
    if (tag === Tag.Latin1String) return this.text.latin1(readVarint(input));
    if (tag === Tag.Utf8String)
      return new TextDecoder("utf-8", { ignoreBOM: true }).decode(input.borrow(readVarint(input)));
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
