// The fast lane reads ordinary objects, arrays and the values that are whole in one token, by recursion. At any other
// token, and at the end of a block, it pauses: each level on the way out leaves a frame, and the general walker goes on.
// An error from the lane is final, so it must be the very error that the general walker would throw.
import type { Reader } from "../../../bytes/reader.ts";
import { store } from "../../../values/construct.ts";
import { LANE_DEPTH } from "../../../walk/lanes.ts";
import type { Box } from "../../../walk/policy.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, newFrame, Phase, type Shape } from "./frame.ts";
import { isNumberTag, readNumber, readScalar } from "./scalars.ts";

/** Stands for the tag after the last of a block. */
const NO_TAG = 0xff;

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly decoder: Decoder;
  declare private readonly input: Reader;
  declare private readonly objects: Decoder["objects"];
  /** Once this is set, `#value` returns the container that it has left open, or `undefined` if it has read nothing. */
  #isPaused = false;
  /** A container whose frame would be at this depth is left to the general walker. */
  #depthLimit = 0;
  #resumedDepth = 0;

  constructor(decoder: Decoder) {
    this.decoder = decoder;
    this.input = decoder.input;
    this.objects = decoder.objects;
  }

  /** Goes on with the innermost container, as far as the lane can. Returns whether it has read all of its contents. */
  resume(frame: Frame): boolean {
    const { decoder } = this;
    const { target, phase, shape, index, length } = frame;
    const depth = decoder.depth - 1;
    this.#isPaused = false;
    this.#resumedDepth = depth;
    this.#depthLimit = Math.min(depth + LANE_DEPTH, decoder.maxDepth + 1);
    if (phase === Phase.Data) return this.#data(frame, depth);
    if (!frame.isPlain || frame.hasKey) return false;
    if (phase === Phase.Fields) this.#fields(target as never, shape as Shape, index, depth);
    else if (phase === Phase.Pairs) this.#pairs(frame, depth);
    // After holes, the general walker decides whether an array that grows is to be sparse.
    else if (phase !== Phase.Elements || index > (target as unknown[]).length) return false;
    else if (frame.hasOnlyNumbers) return this.#moreNumbers(frame);
    else this.#elements(target as unknown[], length, index, depth);
    if (!this.#isPaused) frame.index = length;
    return !this.#isPaused;
  }

  #moreNumbers(frame: Frame): boolean {
    frame.index = this.#numbers(frame.target as number[], frame.length, frame.index);
    frame.hasOnlyNumbers = this.input.offset === this.input.end;
    return frame.index === frame.length;
  }

  #data(frame: Frame, depth: number): boolean {
    const value = this.#value(this.#peek(), depth + 1);
    if (this.#isPaused && value === undefined) return false;
    (frame.target as Box).value = value;
    frame.index = 1;
    return !this.#isPaused;
  }

  #peek(): number {
    const { input } = this;
    return input.offset < input.end ? input.view.getUint8(input.offset) : NO_TAG;
  }

  #pause(): undefined {
    this.#isPaused = true;
    return undefined;
  }

  /** Leaves the frame of an unfinished container, which has `index` children. */
  #leave(made: Frame, index: number, depth: number): void {
    const { decoder } = this;
    if (depth > this.#resumedDepth) decoder.frames[depth] = made;
    decoder.frames[depth].index = index;
    decoder.depth = Math.max(decoder.depth, depth + 1);
  }

  /** Reads the value whose `tag` is next. If it is a container, its frame would be at `depth`. */
  #value(tag: number, depth: number): unknown {
    const { input, decoder } = this;
    if (tag < Tag.ShortShape || (tag >= Tag.Uint8 && tag <= Tag.Carried)) {
      input.offset++;
      if (tag >= Tag.Uint8) return readScalar(decoder, tag);
      return tag < Tag.ShortText ? tag : decoder.text(tag - Tag.ShortText);
    }
    if (depth >= this.#depthLimit || tag > Tag.Array || tag === Tag.Repeat) return this.#pause();
    const at = input.offset++;
    if (tag < Tag.ShortArray) return this.#object(decoder.shapeAt(tag - Tag.ShortShape), depth);
    if (tag < Tag.Uint8) return this.#array(tag - Tag.ShortArray, at, depth);
    if (tag === Tag.Array) return this.#array(input.varint(), at, depth);
    if (tag === Tag.Dictionary)
      return this.#pairs(newFrame(this.objects.add({}), Phase.Pairs, input.varint(), true), depth);
    return this.#object(tag === Tag.Shape ? decoder.shapeAt(input.varint()) : decoder.readNewShape(), depth);
  }

  #object(shape: Shape, depth: number): object {
    const object = this.objects.add({});
    if (shape.isPlain === true) this.#fields(object, shape, 0, depth);
    else this.#oddFields(newFrame(object, Phase.Fields, shape.keys.length, false, shape), shape, depth);
    return object;
  }

  /** The value of the field at `index`. */
  #field(texts: string[], index: number, depth: number): unknown {
    const { input } = this;
    const tag = this.#peek();
    if (tag < Tag.ShortShape || tag === Tag.Repeat) {
      input.offset++;
      if (tag < Tag.ShortText) return tag;
      if (tag !== Tag.Repeat) texts[index] = this.decoder.text(tag - Tag.ShortText);
      return texts[index];
    }
    const value = this.#value(tag, depth + 1);
    if (tag === Tag.Text) texts[index] = value as string;
    return value;
  }

  #fields(object: Record<string, unknown>, shape: Shape, from: number, depth: number): void {
    const { keys, texts } = shape;
    for (let i = from | 0; i < keys.length; i++) {
      const value = this.#field(texts, i, depth);
      if (this.#isPaused === true) {
        if (value !== undefined) object[keys[i++]] = value;
        return void this.#leave(newFrame(object, Phase.Fields, keys.length, true, shape), i, depth);
      }
      object[keys[i]] = value;
    }
  }

  /** Does what `#fields` does for a shape with a key that a plain assignment will not do for. */
  #oddFields(frame: Frame, { keys, texts }: Shape, depth: number): void {
    let i = 0;
    while (i < keys.length && this.#isPaused === false) {
      const value = this.#field(texts, i, depth);
      if (!this.#isPaused || value !== undefined) store(frame, keys[i++], value, true, this.decoder);
    }
    if (this.#isPaused) this.#leave(frame, i, depth);
  }

  #pairs(frame: Frame, depth: number): object {
    let i = frame.index;
    while (i < frame.length && this.#isPaused === false) {
      const tag = this.#peek();
      const isText = (tag >= Tag.ShortText && tag < Tag.ShortShape) || tag === Tag.Text;
      const key = isText ? (this.#value(tag, depth) as string) : this.#pause();
      if (key === undefined) break;
      const value = this.#value(this.#peek(), depth + 1);
      frame.hasKey = this.#isPaused && value === undefined;
      frame.key = key;
      if (frame.hasKey) break;
      store(frame, key, value, true, this.decoder);
      i++;
    }
    if (this.#isPaused) this.#leave(frame, i, depth);
    return frame.target;
  }

  /** An array that may not be allocated whole is left to the general walker, from its token at `at`. */
  #array(length: number, at: number, depth: number): unknown[] | undefined {
    const { decoder } = this;
    if (!decoder.inheritance.hasNoElementsBelow(length) || !decoder.takeSlots(length)) {
      this.input.offset = at;
      return this.#pause();
    }
    const numbers = length > 0 && isNumberTag(this.#peek()) ? this.#numberArray(length, depth) : undefined;
    if (numbers !== undefined) return this.objects.add(numbers);
    const array: unknown[] = this.objects.add(new Array(length));
    this.#elements(array, length, 0, depth);
    return array;
  }

  /**
   * Reads an array that holds only numbers as far as this block shows, or else reads nothing. V8 learns from each `new Array`
   * in the source what it will hold, so this one is kept for numbers, which then stay unboxed.
   */
  #numberArray(length: number, depth: number): number[] | undefined {
    const { input } = this;
    const start = input.offset;
    const array: number[] = new Array(length);
    const count = this.#numbers(array, length, 0);
    if (count === length) return array;
    if (input.offset < input.end) {
      input.offset = start;
      return undefined;
    }
    this.#pause();
    const frame = newFrame(array, Phase.Elements, length, true);
    frame.hasOnlyNumbers = true;
    this.#leave(frame, count, depth);
    return array;
  }

  /** Reads elements for as long as they are numbers, and returns the index of the next. */
  #numbers(array: number[], length: number, from: number): number {
    const { input } = this;
    let i = from | 0;
    for (let tag = this.#peek(); i < length && isNumberTag(tag); tag = this.#peek()) {
      input.offset++;
      array[i++] = tag < Tag.ShortText ? tag : readNumber(input, tag);
    }
    return i;
  }

  #elements(array: unknown[], length: number, from: number, depth: number): void {
    for (let i = from | 0; i < length; i++) {
      const value = this.#value(this.#peek(), depth + 1);
      if (this.#isPaused === true) {
        if (value !== undefined) array[i++] = value;
        return void this.#leave(newFrame(array, Phase.Elements, length, true), i, depth);
      }
      array[i] = value;
    }
  }
}
