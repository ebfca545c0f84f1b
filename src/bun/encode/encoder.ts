import { Writer } from "../../bytes/writer.ts";
import { DataCloneError, Refusal } from "../../core/errors.ts";
import { choiceOption, FOREIGN, limitOption, MAX_BYTES, MAX_DEPTH, type SerializeOptions } from "../../core/options.ts";
import { ObjectPool } from "../../values/identity.ts";
import type { Kind } from "../../values/kinds.ts";
import { indexWidth } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import { Frame, type Phase, pathOf } from "./frame.ts";
import { StringWriter } from "./strings.ts";

/** Stands for a child that is not to be written. */
export const ABSENT: unique symbol = Symbol();

/** How ports and async values take part in the walk. */
export interface ForeignWriter {
  /** Whether `write` is to write this object in place of the walker. */
  claims(value: object, kind: Kind): boolean;
  write(encoder: Encoder, value: object, kind: Kind): void;
}

export interface EncodeOptions extends SerializeOptions {
  [FOREIGN]?: ForeignWriter;
}

/** How rich mode takes part in the walk. */
export interface EncodePlugin {
  /** Sees each value before anything of it is written. Returns it, a replacement, or `ABSENT`. */
  visit?(value: unknown, frame: Frame | undefined): unknown;
  /** Hears of each Error or DOMException that is written, with the name that was read from it. */
  error?(error: Error, name: unknown, frame: Frame | undefined): void;
  /** Writes what follows the root value. */
  afterRoot?(): void;
  /** Runs when the size of everything is known. */
  seal?(): void;
}

const NO_PLUGIN: EncodePlugin = {};
const VERSIONS = [15, 16, 14, 13] as const;
const ENVELOPES = [true, false] as const;
const STORE_RULES = ["trim-buffers", "trim", "whole"] as const;

/** The part of the walker that is costly to make, and is reused between calls. */
export class Scratch {
  readonly out = new Writer();
  readonly strings = new StringWriter(this.out);
}

/** The walker's state for one payload. */
export class Encoder {
  readonly out: Writer;
  readonly strings: StringWriter;
  readonly objects = new ObjectPool();
  readonly maxDepth: number;
  readonly maxBigIntWords: number;
  readonly envelope: boolean;
  readonly backingStores: SerializeOptions["backingStores"];
  readonly onOmittedCause: SerializeOptions["onOmittedCause"];
  readonly foreign: ForeignWriter | undefined;
  maxVersion: number;
  plugin = NO_PLUGIN;
  hasCause = false;
  /** Whether the envelope lists even the Buffers that Bun's scan misses. */
  listsEveryBuffer = false;
  /** In the order met. */
  readonly buffers: object[] = [];
  /** Where each Error before the first cause ends, in case version 15 needs a marker there. */
  readonly errorEnds: number[] = [];
  /** For each reference: its offset, its index and the pool's size, in case the envelope shifts them by one. */
  readonly references: number[] = [];
  /** Pool entries before the root: 1 inside the envelope. */
  poolShift = 0;
  reservedBytes = 0;
  /** Entries that Bun 1.3's reader adds to its pool but its writer does not, and the index of the first. */
  #phantomCount = 0;
  #firstPhantom = 0;

  constructor(scratch: Scratch, options: EncodeOptions) {
    this.out = scratch.out;
    this.strings = scratch.strings;
    this.maxVersion = choiceOption("maxVersion", options.maxVersion, VERSIONS);
    // Bun 1.3 cannot read the envelope.
    this.envelope = choiceOption("envelope", options.envelope, ENVELOPES) && this.maxVersion > Version.Legacy;
    this.backingStores = choiceOption("backingStores", options.backingStores, STORE_RULES);
    this.maxDepth = limitOption("maxDepth", options.maxDepth, MAX_DEPTH);
    this.maxBigIntWords = limitOption("maxBigIntWords", options.maxBigIntWords, MAX_BYTES);
    this.onOmittedCause = options.onOmittedCause;
    this.foreign = options[FOREIGN];
  }

  /** Lets the plugin replace a value. */
  visit(value: unknown, frame: Frame | undefined): unknown {
    return this.plugin.visit === undefined ? value : this.plugin.visit(value, frame);
  }

  /** Comes before reading a property. A getter could change borrowed binary data, so that is copied before one runs. */
  guard(source: object, key: string | number): void {
    const { out } = this;
    if (out.borrowCredit > 0 && (--out.borrowCredit === 0 || lookupGetter.call(source, key))) out.settle();
  }

  /** Pools a new object and returns `true`, or writes a reference to a known one. */
  enter(value: object): boolean {
    const index = this.objects.intern(value);
    if (index >= 0) this.writeReference(index);
    return index < 0;
  }

  /** Lets the foreign writer write an object in place of the walker. Returns whether it did. */
  delegate(value: object, kind: Kind): boolean {
    if (!this.foreign?.claims(value, kind)) return false;
    this.foreign.write(this, value, kind);
    return true;
  }

  writeReference(index: number): void {
    const { out, poolShift } = this;
    const { size } = this.objects;
    if (
      this.#phantomCount > 0 &&
      (index >= this.#firstPhantom || indexWidth(size) !== indexWidth(size + this.#phantomCount))
    ) {
      throw new Refusal(
        "UNSAFE_FOR_VERSION",
        "Bun 1.3 misreads an object repeated after a BigInt, CryptoKey or certificate",
      );
    }
    out.u8(Tag.Reference);
    this.references.push(out.offset, index, size);
    out.index(index + poolShift, size + poolShift);
  }

  notePhantom(): void {
    if (this.maxVersion === Version.Legacy && this.#phantomCount++ === 0) this.#firstPhantom = this.objects.size;
  }

  open(parent: Frame | undefined, source: object, phase: Phase): Frame {
    const frame = new Frame(parent, source, phase);
    if (frame.depth > this.maxDepth) throw new Refusal("LIMIT", `nesting exceeds ${this.maxDepth} levels`);
    return frame;
  }
}

const { __lookupGetter__: lookupGetter } = Object.prototype as { __lookupGetter__(key: PropertyKey): unknown };

/** Gives a refusal its path. Anything else, such as what a getter threw, is returned as it is. */
export function located(error: unknown, frame?: Frame): unknown {
  return error instanceof Refusal ? new DataCloneError(error.code, error.reason, pathOf(frame)) : error;
}
