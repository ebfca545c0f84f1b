// An object's keys are written once, as a shape, and later objects with the same keys give only its number.

import { lengthOf } from "../../../bytes/text.ts";
import type { Writer } from "../../../bytes/writer.ts";
import type { SentShapes } from "../../../core/format.ts";
import { Pool } from "../../../core/intrinsics.ts";
import type { Inheritance } from "../../../values/inheritance.ts";
import { INHERITED_NAMES } from "../../../values/inheritance.ts";
import { BLANK_TEXTS, KEY_MAX_CHARS, MAX_SENT_SHAPES, SHAPE_MAX_KEYS, SHORT_COUNT } from "../layout.ts";
import { Tag } from "../tags.ts";
import type { BlockWriter } from "./blocks.ts";
import { putTagged } from "./numbers.ts";

/** Once the shapes of a payload have this many keys, its keys are data, and any other object is written as a dictionary. */
const MAX_PAYLOAD_KEYS = 0x1_0000;
/** A larger tree of shapes is dropped after the call. */
const RETAINED_SHAPES = 0x8000;
const UNUSED: string[] = [];

/** A list of keys, as a node in the tree of all lists that start alike. The tree lasts from one payload to the next. */
export class Shape {
  /** The last key of the list. */
  declare readonly key: string;
  /** The list with one more key that was needed last, and by that key all of them, once there are several. */
  last: Shape | undefined = undefined;
  longer: Map<string, Shape> | undefined = undefined;
  /** Its number in this payload, or -1. */
  id = -1;
  /** For each field, the last string that it had in this payload. */
  texts: string[] = UNUSED;
  /** Whether none of its keys is a name that objects usually inherit, and whether none is one that they inherit now. */
  declare readonly isUsual: boolean;
  isPlain = false;
  /** Its keys as JSON, once a connection has needed that. */
  name: string | undefined = undefined;

  constructor(key: string, shorter: Shape | undefined) {
    this.key = key;
    this.isUsual = shorter?.isUsual !== false && !INHERITED_NAMES.includes(key);
  }
}

export class ShapeWriter {
  declare private readonly out: Writer;
  declare private readonly blocks: BlockWriter;
  #root = new Shape("", undefined);
  #nodeCount = 0;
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
    }
    this.#used.reset();
    this.#keyCount = 0;
    this.#sent = undefined;
    if (this.#nodeCount <= RETAINED_SHAPES) return;
    this.#root = new Shape("", undefined);
    this.#nodeCount = 0;
  }

  /** The shape of an object with these keys, or `undefined` for a dictionary. What earlier payloads left has no say in that. */
  shapeOf(keys: readonly string[]): Shape | undefined {
    const { length } = keys;
    if (length > SHAPE_MAX_KEYS) return undefined;
    let shape: Shape | undefined = this.#root;
    for (let i = 0; i < length && shape !== undefined; i++) {
      const last: Shape | undefined = shape.last;
      shape = last !== undefined && Object.is(last.key, keys[i]) ? last : this.#longer(shape, keys, i);
    }
    return shape !== undefined && (shape.id >= 0 || this.#keyCount < MAX_PAYLOAD_KEYS) ? shape : undefined;
  }

  /** The shape of the keys up to `index`, given that of those before it. */
  #longer(shape: Shape, keys: readonly string[], index: number): Shape | undefined {
    const next = shape.longer?.get(keys[index]) ?? this.#add(shape, keys, index);
    if (next !== undefined) shape.last = next;
    return next;
  }

  /** Adds the nodes for all the keys from `index` on, unless they get no shape. Returns the first. */
  #add(shape: Shape, keys: readonly string[], index: number): Shape | undefined {
    const rest = keys.slice(index);
    if (this.#keyCount >= MAX_PAYLOAD_KEYS || rest.some(({ length }) => length > KEY_MAX_CHARS)) return undefined;
    let shorter = shape;
    const nodes = rest.map((key) => {
      shorter = new Shape(key, shorter);
      return shorter;
    });
    for (let i = 1; i < nodes.length; i++) nodes[i - 1].last = nodes[i];
    this.#nodeCount += nodes.length;
    if (shape.last !== undefined) shape.longer ??= new Map([[shape.last.key, shape.last]]);
    shape.longer?.set(rest[0], nodes[0]);
    return nodes[0];
  }

  /** Stores the token that opens an object of this shape, and returns the offset after it. */
  put(shape: Shape, keys: readonly string[], at: number): number {
    if (shape.id < 0 && this.#adopt(shape, keys)) return this.#putNew(keys, at);
    if (shape.id >= SHORT_COUNT) return putTagged(this.out.view, at, Tag.Shape, shape.id);
    this.out.view.setUint8(at, Tag.ShortShape + shape.id);
    return at + 1;
  }

  /** Gives a shape its number. Returns whether the payload itself has to declare it. */
  #adopt(shape: Shape, keys: readonly string[]): boolean {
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
  #putNew(keys: readonly string[], at: number): number {
    const { view } = this.out;
    view.setUint8(at, Tag.NewShape);
    view.setUint8(at + 1, keys.length);
    for (let i = 0; i < keys.length; i++) {
      const length = lengthOf(keys[i]);
      view.setUint8(at + 2 + i, length);
      this.blocks.addText(keys[i], length);
    }
    return at + 2 + keys.length;
  }
}
