// Copies a graph without going through bytes. A property test checks that the result equals that of a round trip.

import { copyOf } from "../bytes/memory.ts";
import { define, hasOwn } from "../core/intrinsics.ts";
import { MAX_DEPTH } from "../core/options.ts";
import type { Step } from "../core/places.ts";
import { globals } from "../core/platform.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "./array-keys.ts";
import { kindOfCopy, replaceChildren } from "./children.ts";
import { fillingOf, makeSparse, markAsBuffer, trackingView, type ViewConstructor } from "./construct.ts";
import { CutOuts, viewLike } from "./cut-outs.ts";
import { causeOf, ERROR_TYPES, errorFrom, errorType, fieldsOf, setCause } from "./errors.ts";
import { checkObjectCount } from "./identity.ts";
import { Inheritance } from "./inheritance.ts";
import { Kind, kindOf, looksOrdinary, realCollection, refuse } from "./kinds.ts";
import { type Level, located, routeToValue, Trail } from "./paths.ts";
import { isClonedByPlatform } from "./platform-objects.ts";
import { ABSENT } from "./properties.ts";
import {
  contentOf,
  ELEMENT_BYTES,
  factsOf,
  isTrimmed,
  maxByteLengthOf,
  rangeOf,
  tracksLength,
  VIEW_NAMES,
} from "./views.ts";

/** Copies a value that holds no other, and is of a kind that is too rare to be copied directly. */
export type CopyLeaf = (leaf: object) => object;

/** A container that is being copied: first its elements or `contents`, then its keys. */
class CopyLevel implements Level {
  readonly source: object;
  readonly copy: object;
  step: Step = 0;
  /** Copies the entries, members or scattered elements. Each `next` goes on until a child is left open. */
  contents: Iterator<void> | undefined;
  keys: readonly string[] | undefined;
  index = 0;
  /** An array's length when it was opened. */
  length = 0;

  constructor(source: object, copy: object) {
    this.source = source;
    this.copy = copy;
  }
}

/** An array up to this length is allocated whole even if it turns out to be holes. */
const ALLOCATED_MAX_LENGTH = 64;

class Copier {
  readonly #copies = new Map<object, object>();
  readonly #trail: Trail<CopyLevel>;
  readonly #inheritance = new Inheritance();
  readonly #copyLeaf: CopyLeaf;
  #cutOuts: CutOuts | undefined;

  constructor(trail: Trail<CopyLevel>, copyLeaf: CopyLeaf) {
    this.#trail = trail;
    this.#copyLeaf = copyLeaf;
  }

  run(root: unknown): unknown {
    const trail = this.#trail;
    const copy = this.#start(root);
    while (trail.depth > 0) {
      const level = trail.top;
      if (level.keys !== undefined) this.#copyProperties(level, level.keys);
      else if (level.contents === undefined) this.#copyElements(level);
      else level.contents.next();
    }
    const joined = this.#cutOuts?.joined(this.#copies);
    if (joined !== undefined && joined.size > 0)
      for (const each of this.#copies.values())
        replaceChildren(each, kindOfCopy(each), (child) => joined.get(child) ?? child);
    return copy;
  }

  /** Returns a whole leaf, or an empty container whose level then tops the trail. */
  #start(value: unknown): unknown {
    if (typeof value !== "object")
      return typeof value === "function" || typeof value === "symbol" ? refuse(value) : value;
    if (value === null) return value;
    const known = this.#copies.get(value);
    if (known !== undefined) return known;
    const copy = this.#startObject(value);
    checkObjectCount(this.#copies.size);
    this.#copies.set(value, copy);
    return copy;
  }

  #startObject(value: object): object {
    if (Array.isArray(value)) return this.#startArray(value);
    if (ArrayBuffer.isView(value)) return this.#copyView(value);
    const keys = looksOrdinary(value) ? Object.keys(value) : NO_KEYS;
    const kind = keys.length > 0 ? Kind.Object : kindOf(value);
    switch (kind) {
      case Kind.Object: {
        const level = this.#trail.push(new CopyLevel(value, {}));
        level.keys = keys === NO_KEYS ? Object.keys(value) : keys;
        return level.copy;
      }
      case Kind.Map:
        return this.#open(realCollection(value, Map), new Map(), this.#entries);
      case Kind.Set:
        return this.#open(realCollection(value, Set), new Set(), this.#members);
      case Kind.Date:
        return new Date(Date.prototype.getTime.call(value));
      case Kind.Error:
        return this.#startError(value as Error);
      case Kind.ArrayBuffer: {
        const content = contentOf(value as ArrayBuffer, kind);
        return maxByteLengthOf(value as ArrayBuffer, kind) === undefined
          ? copyOf(content).buffer
          : this.#copyLeaf(value);
      }
      default:
        return kind === Kind.Uncloneable && !isClonedByPlatform(value) ? refuse(value) : this.#copyLeaf(value);
    }
  }

  #open(source: object, copy: object, contents: (this: Copier, level: CopyLevel) => Iterator<void>): object {
    const level = this.#trail.push(new CopyLevel(source, copy));
    level.contents = contents.call(this, level);
    return copy;
  }

  #startArray(array: unknown[]): object {
    const { length } = array;
    const looksDense = length <= ALLOCATED_MAX_LENGTH || (hasOwn(array, length >>> 1) && hasOwn(array, length >>> 2));
    const copy: unknown[] = looksDense ? new Array(length) : [];
    if (!looksDense) makeSparse(fillingOf(copy), length);
    this.#trail.push(new CopyLevel(array, copy)).length = length;
    return copy;
  }

  #startError(error: Error): object {
    const cause = causeOf(error);
    const copy = errorFrom(ERROR_TYPES[errorType(error.name)], fieldsOf(error));
    if (cause === ABSENT) return copy;
    return this.#open(error, copy, function* (level): Generator<void, void> {
      level.step = "cause";
      yield setCause(copy, this.#start(cause));
      level.keys = NO_KEYS;
    });
  }

  #copyView(view: ArrayBufferView): object {
    const facts = factsOf(view);
    const { type, store, byteOffset, byteLength } = facts;
    const View = globals[VIEW_NAMES[type]] as ViewConstructor;
    const kind = kindOf(store);
    const step = ELEMENT_BYTES[type];
    let copy: ArrayBufferView;
    if (kind === Kind.ArrayBuffer && isTrimmed(view, facts, "shown-buffers")) {
      const bytes = copyOf(rangeOf(store, byteOffset, byteLength));
      copy = View === Uint8Array ? bytes : new View(bytes.buffer, 0);
      this.#cutOuts ??= new CutOuts();
      this.#cutOuts.add(facts, copy);
    } else if (maxByteLengthOf(store, kind) !== undefined && tracksLength(view, facts)) {
      copy = trackingView(View, this.#start(store) as ArrayBuffer, byteOffset, step);
    } else return viewLike(facts, this.#start(store) as ArrayBuffer, byteOffset);
    if (facts.isBuffer) markAsBuffer(copy as Uint8Array);
    return copy;
  }

  /** Goes on until a child is left open. */
  #copyProperties(level: CopyLevel, keys: readonly string[]): void {
    const source = level.source as Record<string, unknown>;
    const copy = level.copy as Record<string, unknown>;
    const trail = this.#trail;
    const isPlain = level.contents === undefined && !Array.isArray(copy);
    for (const { depth } = trail; trail.depth === depth; ) {
      if (level.index === keys.length) return void trail.pop();
      const key = keys[level.index++];
      // An earlier getter may have deleted it.
      if (level.index > 1 && !hasOwn(source, key)) continue;
      level.step = key;
      const value = this.#start(source[key]);
      if (isPlain && !hasOwn(Object.prototype, key)) copy[key] = value;
      else define(copy, key, value, true);
    }
  }

  /** Goes on until a child is left open, or there is a hole. */
  #copyElements(level: CopyLevel): void {
    const { length } = level;
    const source = level.source as unknown[];
    const copy = level.copy as unknown[];
    const trail = this.#trail;
    const showsHoles = this.#inheritance.showsHoles(Object.getPrototypeOf(source), length);
    for (let { index } = level, { depth } = trail; trail.depth === depth; level.index = ++index) {
      if (index === length) return void this.#startKeys(level, namedKeysOf(source, length));
      if (!showsHoles || !(index in source)) {
        level.contents = this.#scatteredElements(level);
        return;
      }
      level.step = index;
      const element = source[index];
      copy[index] = typeof element === "number" ? element : this.#start(element);
    }
  }

  #startKeys(level: CopyLevel, keys: readonly string[]): void {
    level.keys = keys;
    level.index = 0;
  }

  *#scatteredElements(level: CopyLevel): Generator<void, void> {
    const source = level.source as unknown[];
    const copy = level.copy as unknown[];
    for (const index of elementIndices(source, level.index, level.length)) {
      level.step = index;
      const element = this.#start(source[index]);
      if (this.#inheritance.hasNoElementsBelow(index + 1)) copy[index] = element;
      else define(copy, index, element, true);
      yield;
    }
    this.#startKeys(level, namedKeysOf(source, level.length));
  }

  *#entries(level: CopyLevel): Generator<void, void> {
    const { depth } = this.#trail;
    for (const [key, value] of Map.prototype.entries.call(level.source)) {
      level.step = ["keys", level.index];
      const keyCopy = this.#start(key);
      if (this.#trail.depth > depth) yield;
      level.step = routeToValue(key, level.index++);
      (level.copy as Map<unknown, unknown>).set(keyCopy, this.#start(value));
      if (this.#trail.depth > depth) yield;
    }
    this.#startKeys(level, Object.keys(level.source));
  }

  *#members(level: CopyLevel): Generator<void, void> {
    const { depth } = this.#trail;
    for (const member of Set.prototype.values.call(level.source)) {
      level.step = ["values", level.index++];
      (level.copy as Set<unknown>).add(this.#start(member));
      if (this.#trail.depth > depth) yield;
    }
    this.#startKeys(level, Object.keys(level.source));
  }
}

export function copyGraph(root: unknown, copyLeaf: CopyLeaf): unknown {
  const trail = new Trail<CopyLevel>();
  trail.begin(MAX_DEPTH);
  try {
    return new Copier(trail, copyLeaf).run(root);
  } catch (error) {
    throw located(error, trail.place());
  }
}
