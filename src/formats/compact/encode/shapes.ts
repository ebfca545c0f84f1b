// An object's keys are written once, as a shape, and later objects with the same keys give only its number.

import { lengthOf } from "../../../bytes/text.ts";
import type { Writer } from "../../../bytes/writer.ts";
import type { SentShapes } from "../../../core/format.ts";
import { type List, newList, Pool } from "../../../core/intrinsics.ts";
import type { Inheritance } from "../../../values/inheritance.ts";
import { INHERITED_NAMES, mayBeInherited } from "../../../values/inheritance.ts";
import { BLANK_TEXTS, KEY_MAX_CHARS, MAX_SENT_SHAPES, SHAPE_MAX_KEYS, SHORT_COUNT } from "../layout.ts";
import { Tag } from "../tags.ts";
import type { BlockWriter } from "./blocks.ts";
import { putTagged } from "./numbers.ts";

/** Once the shapes of a payload have this many keys, its keys are data, and any other object is written as a dictionary. */
const MAX_PAYLOAD_KEYS = 0x1_0000;
/** Once the known shapes have more keys than this, they are dropped after the call. */
const RETAINED_KEYS = 0x8000;
const UNUSED: string[] = [];

/** A list of keys, with all that has been worked out about it. It lasts from one payload to the next. */
export class Shape {
  declare readonly keys: readonly string[];
  /** Its keys one after the other, and the length of each, which is how a payload declares them. */
  declare readonly text: string;
  declare readonly lengths: readonly number[];
  /** Whether none of its keys is a name that objects usually inherit, and whether none is one that they inherit now. */
  declare readonly isUsual: boolean;
  isPlain = false;
  /** The last prototype in this payload that `isAbsentFrom` has said so of. */
  plainPrototype: object | undefined = undefined;
  /** Its number in this payload, or -1. */
  id = -1;
  /** For each field, the last string that it had in this payload. */
  texts: string[] = UNUSED;
  /** Its keys as JSON, once a connection has needed that. */
  name: string | undefined = undefined;

  constructor(keys: readonly string[]) {
    this.keys = keys;
    this.text = keys.join("");
    this.lengths = keys.map(lengthOf);
    this.isUsual = !keys.some((key) => mayBeInherited(lengthOf(key)) && INHERITED_NAMES.includes(key));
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
  declare readonly shape: Shape;
  /** The position of the key that tells its shapes apart, and the branch for each such key. */
  position = 0;
  byKey: Map<string, Branch> | undefined = undefined;
  /** The one that was taken last time, which saves most lookups. */
  lastKey: string | undefined = undefined;
  lastBranch: Branch | undefined = undefined;

  constructor(shape: Shape) {
    this.shape = shape;
  }
}

/** The first position at which two lists of one length differ, or -1. */
function firstDifference(a: readonly string[], b: readonly string[]): number {
  // Unlike `===`, `Object.is` does not read two strings that are the same one.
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
  readonly #used = new Pool<Shape>();
  #keyCount = 0;
  #nextId = 0;
  #sent: SentShapes | undefined;

  constructor(out: Writer, blocks: BlockWriter, inheritance: Inheritance) {
    this.#inheritance = inheritance;
    this.out = out;
    this.blocks = blocks;
  }

  begin(sent: SentShapes | undefined): void {
    this.#sent = sent;
    this.#nextId = sent === undefined ? 0 : MAX_SENT_SHAPES;
  }

  reset(): void {
    const { items, size } = this.#used;
    for (let i = 0; i < size; i++) {
      items[i].id = -1;
      items[i].texts = UNUSED;
      items[i].plainPrototype = undefined;
    }
    this.#used.reset();
    this.#keyCount = 0;
    this.#sent = undefined;
    if (this.#retainedKeys <= RETAINED_KEYS) return;
    this.#trees = newList(SHAPE_MAX_KEYS + 1);
    this.#retainedKeys = 0;
  }

  /** The shape of an object with these keys, or `undefined` for a dictionary. What earlier payloads left has no say in that. */
  shapeOf(keys: readonly string[]): Shape | undefined {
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
  #add(keys: readonly string[], branch: Branch | undefined): Shape | undefined {
    if (this.#keyCount >= MAX_PAYLOAD_KEYS || keys.some(({ length }) => length > KEY_MAX_CHARS)) return undefined;
    const shape = new Shape(keys);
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
  put(shape: Shape, at: number): number {
    if (shape.id < 0 && this.#adopt(shape)) return this.#putNew(shape, at);
    if (shape.id >= SHORT_COUNT) return putTagged(this.out.view, at, Tag.Shape, shape.id);
    this.out.view.setUint8(at, Tag.ShortShape + shape.id);
    return at + 1;
  }

  /** Gives a shape its number. Returns whether the payload itself has to declare it. */
  #adopt(shape: Shape): boolean {
    const { keys } = shape;
    this.#used.add(shape);
    this.#keyCount += keys.length;
    shape.texts = BLANK_TEXTS.slice(0, keys.length);
    shape.isPlain = shape.isUsual && this.#inheritance.addsNoneOf(keys);
    if (this.#sent !== undefined) {
      shape.name ??= `[${keys.map((key) => JSON.stringify(key))}]`;
      shape.id = this.#sent.idOf(shape.name, keys);
    }
    if (shape.id >= 0) return false;
    shape.id = this.#nextId++;
    return true;
  }

  /** Layout: tag, `u8` count, and the `u8` length of each key. */
  #putNew({ text, lengths }: Shape, at: number): number {
    const { view } = this.out;
    view.setUint8(at, Tag.NewShape);
    view.setUint8(at + 1, lengths.length);
    for (let i = 0; i < lengths.length; i++) view.setUint8(at + 2 + i, lengths[i]);
    this.blocks.addText(text, lengthOf(text));
    return at + 2 + lengths.length;
  }
}
