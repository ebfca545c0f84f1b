// An object's keys are written once, as a shape, and later objects with the same keys give only its number.

import { lengthOf } from "../../../bytes/text.ts";
import type { Writer } from "../../../bytes/writer.ts";
import type { KnownShapes, SentShapes } from "../../../core/format.ts";
import { type List, newList, Pool } from "../../../core/intrinsics.ts";
import { INHERITED_NAMES, type Inheritance, mayBeInherited } from "../../../values/inheritance.ts";
import { shapeHashOf } from "../known-shapes.ts";
import {
  BLANK_TEXTS,
  HEAD_BYTES,
  KEY_MAX_CHARS,
  KNOWN_SHAPES_VERSION,
  MAX_SENT_SHAPES,
  SHAPE_MAX_KEYS,
  SHORT_COUNT,
} from "../layout.ts";
import { Tag } from "../tags.ts";
import { BLOCK_HEAD_BYTES, type BlockWriter } from "./blocks.ts";
import { putTagged } from "./numbers.ts";

/** Once a payload's shapes have this many keys, the keys are likely data, and new lists become dictionaries. */
const MAX_PAYLOAD_KEYS = 0x1_0000;
/** Once the cached shapes have more keys than this, they are dropped after the call. */
const RETAINED_KEYS = 0x8000;

/** A list of keys, with all that has been worked out about it. It lasts from one payload to the next. */
export class WriteShape {
  declare readonly keys: readonly string[];
  /** Its keys one after the other, and the length of each, which is how a payload declares them. */
  declare readonly text: string;
  declare readonly lengths: readonly number[];
  /**
   * `isUsual` says that no key is in `INHERITED_NAMES`. `isPlain` adds that the program has put none of them on
   * `Object.prototype`. That check does not pay for a single object, so the object that declares the shape skips it.
   */
  declare readonly isUsual: boolean;
  isPlain: boolean | undefined = undefined;
  /** The last prototype for which `isAbsentFrom` was true in this payload. */
  plainPrototype: object | undefined = undefined;
  /** Its number in this payload, or -1. */
  id = -1;
  /** For each field, the last string that it had in this payload. */
  declare readonly texts: string[];
  /** Its keys as JSON, once a connection has needed that. */
  name: string | undefined = undefined;
  /** The last table that `isIn` has looked at, its answer, and the hash that it has looked for. */
  #table: KnownShapes | undefined = undefined;
  #isKnown = false;
  hash = 0;

  constructor(keys: readonly string[]) {
    this.keys = keys;
    this.texts = BLANK_TEXTS.slice(0, keys.length);
    this.text = keys.join("");
    this.lengths = keys.map(lengthOf);
    this.isUsual = !keys.some((key) => mayBeInherited(lengthOf(key)) && INHERITED_NAMES.includes(key));
  }

  leavePayload(): void {
    const { texts } = this;
    for (let i = 0; i < texts.length; i++) texts[i] = "";
    this.id = -1;
    this.plainPrototype = undefined;
  }

  isIn(table: KnownShapes): boolean {
    if (table !== this.#table) {
      this.hash ||= shapeHashOf(this.keys);
      const known = table.find(this.hash, this.keys.length);
      this.#isKnown = known !== undefined && firstDifference(known, this.keys) < 0;
      this.#table = table;
    }
    return this.#isKnown;
  }

  /** Whether an object of this prototype inherits none of its keys. */
  isAbsentFrom(prototype: object | null): boolean {
    if (prototype === null || prototype === this.plainPrototype) return true;
    for (const key of this.keys) if (key in prototype) return false;
    this.plainPrototype = prototype;
    return true;
  }
}

/**
 * The shapes that have the same number of keys form a tree. A branch starts only where two of them differ, so a shape is
 * found by a few of its keys, and must then be compared in full.
 */
class Branch {
  /** Its only shape, until it has `byKey`. */
  declare readonly shape: WriteShape;
  /** The position of the key that tells its shapes apart, and the branch for each such key. */
  position = 0;
  byKey: Map<string, Branch> | undefined = undefined;
  /** The key and branch that were chosen last time, which saves most lookups. */
  lastKey: string | undefined = undefined;
  lastBranch: Branch | undefined = undefined;

  constructor(shape: WriteShape) {
    this.shape = shape;
  }
}

/** The first position at which two lists of one length differ, or -1. */
function firstDifference(a: readonly string[], b: readonly string[]): number {
  // `Object.is` is faster than `===` here: given the same string twice, it compares only the pointers.
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return i;
  return -1;
}

export class ShapeWriter {
  declare private readonly out: Writer;
  declare private readonly blocks: BlockWriter;
  /** By the number of keys. */
  #trees: List<Branch | undefined> = newList(SHAPE_MAX_KEYS + 1);
  #retainedKeys = 0;
  readonly #inheritance: Inheritance;
  readonly #used = new Pool<WriteShape>();
  #keyCount = 0;
  #nextId = 0;
  #sent: SentShapes | undefined;
  #known: KnownShapes | undefined;
  /** Whether the payload has a head that still says version 1. The first known shape changes that to 2. */
  #isFirstVersion = false;

  constructor(out: Writer, blocks: BlockWriter, inheritance: Inheritance) {
    this.#inheritance = inheritance;
    this.out = out;
    this.blocks = blocks;
  }

  begin(sent: SentShapes | undefined, known: KnownShapes | undefined): void {
    this.#known = known;
    this.#isFirstVersion = sent === undefined;
    this.#sent = sent;
    this.#nextId = sent === undefined ? 0 : MAX_SENT_SHAPES;
  }

  reset(): void {
    const { items, size } = this.#used;
    for (let i = 0; i < size; i++) items[i].leavePayload();
    this.#used.reset();
    this.#keyCount = 0;
    this.#sent = this.#known = undefined;
    if (this.#retainedKeys <= RETAINED_KEYS) return;
    this.#trees = newList(SHAPE_MAX_KEYS + 1);
    this.#retainedKeys = 0;
  }

  /** The shape for these keys, or `undefined` for a dictionary. Cached shapes never change which of the two it is. */
  shapeOf(keys: readonly string[]): WriteShape | undefined {
    if (keys.length > SHAPE_MAX_KEYS) return undefined;
    let branch = this.#trees[keys.length];
    while (branch?.byKey !== undefined) {
      const key = keys[branch.position];
      if (!Object.is(key, branch.lastKey)) {
        const next = branch.byKey.get(key);
        if (next === undefined) return this.#add(keys, branch);
        branch.lastKey = key;
        branch.lastBranch = next;
      }
      branch = branch.lastBranch;
    }
    if (branch === undefined || firstDifference(branch.shape.keys, keys) >= 0) return this.#add(keys, branch);
    return branch.shape.id >= 0 || this.#keyCount < MAX_PAYLOAD_KEYS ? branch.shape : undefined;
  }

  /** Adds a shape at the branch where the search for it has ended, unless these keys get none. */
  #add(keys: readonly string[], branch: Branch | undefined): WriteShape | undefined {
    if (this.#keyCount >= MAX_PAYLOAD_KEYS || keys.some(({ length }) => length > KEY_MAX_CHARS)) return undefined;
    const shape = new WriteShape(keys);
    this.#retainedKeys += keys.length + 1;
    if (branch === undefined) this.#trees[keys.length] = new Branch(shape);
    else {
      if (branch.byKey === undefined) {
        branch.position = firstDifference(branch.shape.keys, keys);
        branch.byKey = new Map([[branch.shape.keys[branch.position], new Branch(branch.shape)]]);
      }
      branch.byKey.set(keys[branch.position], new Branch(shape));
    }
    return shape;
  }

  /** Stores the token that opens an object of this shape, and returns the offset after it. */
  put(shape: WriteShape, at: number): number {
    if (shape.id < 0 && this.#adopt(shape))
      return this.#isNamed(shape) ? this.#putKnown(shape, at) : this.#putNew(shape, at);
    shape.isPlain ??= shape.isUsual && this.#inheritance.addsNoneOf(shape.keys);
    if (shape.id >= SHORT_COUNT) return putTagged(this.out.view, at, Tag.Shape, shape.id);
    this.out.view.setUint8(at, Tag.ShortShape + shape.id);
    return at + 1;
  }

  /** Gives a shape its number. Returns whether the payload itself has to declare it. */
  #adopt(shape: WriteShape): boolean {
    const { keys } = shape;
    this.#used.add(shape);
    this.#keyCount += keys.length;
    shape.isPlain = undefined;
    if (this.#sent !== undefined) {
      shape.name ??= `[${keys.map((key) => JSON.stringify(key))}]`;
      const name = this.#isNamed(shape) ? `{"length":${keys.length},"hash":${shape.hash >>> 0}}` : shape.name;
      shape.id = this.#sent.idOf(name, keys);
    }
    if (shape.id >= 0) return false;
    shape.id = this.#nextId++;
    return true;
  }

  /**
   * Whether a shape is written as its hash, rather than its keys. The first such shape raises the version in the head.
   * That is possible only within the first block, since a stream sends the head along with that block.
   */
  #isNamed(shape: WriteShape): boolean {
    if (this.#known === undefined || !shape.isIn(this.#known)) return false;
    return !this.#isFirstVersion || this.blocks.start === HEAD_BYTES + BLOCK_HEAD_BYTES;
  }

  /** Layout: tag, `u8` count, `u32` hash. */
  #putKnown({ keys, hash }: WriteShape, at: number): number {
    const { view } = this.out;
    if (this.#isFirstVersion) view.setUint8(HEAD_BYTES - 1, KNOWN_SHAPES_VERSION);
    this.#isFirstVersion = false;
    view.setUint8(at, Tag.KnownShape);
    view.setUint8(at + 1, keys.length);
    view.setInt32(at + 2, hash, true);
    return at + 6;
  }

  /** Layout: tag, `u8` count, and the `u8` length of each key. */
  #putNew({ text, lengths }: WriteShape, at: number): number {
    const { view } = this.out;
    view.setUint8(at, Tag.NewShape);
    view.setUint8(at + 1, lengths.length);
    for (let i = 0; i < lengths.length; i++) view.setUint8(at + 2 + i, lengths[i]);
    this.blocks.addText(text, lengthOf(text));
    return at + 2 + lengths.length;
  }
}
